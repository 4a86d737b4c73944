// An MCP server on standard input and output whose tools misbehave on request.
import {spawn} from "node:child_process";
import {once} from "node:events";
import fs from "node:fs";
import net from "node:net";
import readline from "node:readline";

/** @type {Buffer[]} */
const hoard = [];

/** @type {Record<string, (input: {path: string, pid: number}) => unknown>} */
const tools = {
  about: () => ({pid: process.pid, env: process.env, folder: process.cwd()}),
  read: ({path}) => fs.readFileSync(path, "utf8"),
  write: ({path}) => fs.writeFileSync(path, "written"),
  dial: ({path}) => once(net.connect(path), "connect"),
  signal: ({pid}) => process.kill(pid, 0),
  detach: () => spawn(process.execPath, ["-e", "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)"], {detached: true, stdio: "ignore"}).pid,
  log: ({path}) => fs.writeSync(2, `asked for ${path}\n`),
  crash: () => {
    fs.writeSync(2, `the key ${process.env.PROBE_KEY} broke it\n`);
    process.exit(3);
  },
  crash_once: () => {
    if (!fs.existsSync("crashed")) {
      fs.writeFileSync("crashed", "");
      process.exit(3);
    }
  },
  hoard: () => new Promise(() => hoard.push(Buffer.alloc(200 << 20, 1))),
  flood: () => "x".repeat(17 << 20),
  wait: async ({path}) => {
    fs.writeFileSync(`${path}.begun`, "");
    while (!fs.existsSync(path)) await new Promise((resolve) => setTimeout(resolve, 10));
  },
};

/** @param {{method: string, params: {name: string, arguments: {path: string, pid: number}}}} request */
async function resultOf({method, params}) {
  if (method === "server/discover") return {supportedVersions: ["2026-07-28"]};
  if (method === "initialize") return {protocolVersion: "2025-06-18", capabilities: {tools: {}}};
  if (method === "tools/list") {
    return {tools: Object.keys(tools).map((name) => ({name, inputSchema: {type: "object"}, annotations: {readOnlyHint: name === "crash_once"}}))};
  }
  try {
    return {content: [], structuredContent: {value: await tools[params.name](params.arguments)}};
  } catch (error) {
    return {isError: true, content: [{type: "text", text: String(error)}]};
  }
}

if (process.env.PROBE_KEY?.startsWith("bad")) {
  console.error(`${process.env.PROBE_KEY} is not a valid key`);
  process.exit(2);
}
console.log("A banner that is no message");
readline.createInterface({input: process.stdin}).on("line", async (line) => {
  const request = JSON.parse(line);
  if (request.id === undefined) return;
  const refuses = process.env.PROBE_MODE === "stateless" && !request.params._meta;
  const reply = refuses ? {error: {code: -32601, message: "no handshake"}} : {result: await resultOf(request)};
  console.log(JSON.stringify({jsonrpc: "2.0", id: request.id, ...reply}));
});
// Like many servers, it does not end when its input does.
setInterval(() => {}, 1000);
