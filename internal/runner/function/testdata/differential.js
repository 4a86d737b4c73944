// biome-ignore-all lint/correctness/noUnusedVariables: the expressions use them.
// The test puts its expressions below this text, and runs the whole in Errand and in Node.
let base;
const moment = new Date("2024-03-05T19:08:09.123Z");
const dateLocales = ["en-US", "en-GB", "sv-SE"];
const numberLocales = ["en-US", "en-GB", "en-IN", "sv-SE", "de-DE", "fr-FR", "es-ES", "pt-BR", "nl-NL", "zh-CN", "ko", "ja-JP", "tr", "ru"];

const utf8 = (text) => new TextEncoder().encode(text);
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const echo = async (path, init) => (await fetch(base + path, init)).json();
const hmacKey = (hash) => crypto.subtle.importKey("raw", utf8("key"), { name: "HMAC", hash }, true, ["sign", "verify"]);
const parts = (url) => ["href", "origin", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"].map((part) => url[part]);

// Keeps the differences that JSON would lose.
function describe(value) {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? value : `<${typeof value} ${Object.is(value, -0) ? "-0" : value}>`;
  if (Array.isArray(value)) return value.map(describe);
  if (value instanceof ArrayBuffer) return `<ArrayBuffer ${new Uint8Array(value)}>`;
  if (value instanceof Date || value instanceof RegExp || ArrayBuffer.isView(value)) return `<${value.constructor.name} ${value.toJSON?.() ?? value}>`;
  if (Symbol.iterator in value) return [value.constructor.name, ...[...value].map(describe)];
  return Object.fromEntries(Object.keys(value).sort().map((name) => [name, describe(value[name])]));
}

export default async function main({ inputVars }) {
  base = inputVars.base;
  const results = [];
  for (const expression of expressions) {
    results.push(await expression().then((value) => JSON.stringify(describe(value)), (error) => `throws ${error.name}: ${error.message}`));
  }
  return { outputVars: { results } };
}
