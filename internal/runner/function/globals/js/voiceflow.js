// Voiceflow's fetch gives a reply whose body is already parsed.
const { parseJSON } = require("./bytes.js");
const standard = require("./fetch.js");

const parseTypes = /** @type {const} */ (["json", "text", "arrayBuffer", "blob"]);

/**
 * @param {ArrayBuffer} body
 * @param {number} status
 */
function readJSON(body, status) {
  try {
    return body.byteLength === 0 ? null : parseJSON(body);
  } catch {
    throw new SyntaxError(`The reply, with status ${status}, is not JSON. Read it with fetch(url, init, {parseType: "text"}).`);
  }
}

/**
 * @param {unknown} input
 * @param {Parameters<typeof standard.fetch>[1]} [init]
 * @param {{parseType?: (typeof parseTypes)[number]}} [options]
 */
async function fetch(input, init, options) {
  const asked = options?.parseType;
  if (asked && !parseTypes.includes(asked)) throw new TypeError(`parseType is "${asked}"; it must be json, text, arrayBuffer or blob`);
  const response = await standard.fetch(input, init);
  const { ok, status, statusText, url, redirected, type, headers } = response;
  // Scripts read a header as headers.get("etag") or as headers.etag.
  for (const name of headers.keys()) {
    if (!(name in headers)) Reflect.set(headers, name, headers.get(name));
  }
  /** @type {Record<string, unknown>} */
  const reply = { ok, status, statusText, url, redirected, type, headers };
  const parseType = asked || (headers.get("content-type")?.toLowerCase().includes("application/json") ? "json" : "text");
  if (parseType === "json") reply.json = readJSON(await response.arrayBuffer(), status);
  else reply[parseType] = await response[parseType]();
  return reply;
}

module.exports = { fetch };
