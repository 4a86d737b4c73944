// tools.call is a message to the server, which runs the tool as any other call.
const { parseJSON } = require("./bytes.js");
const { define } = require("./language.js");

/** A tool that did not succeed. */
class ToolError extends Error {}
define(ToolError.prototype, "name", "ToolError");

/** @type {Map<number, (head: AnswerHead, output: unknown) => void>} */
const pending = new Map();

/**
 * @param {string} key
 * @param {unknown} value
 */
function refusePromise(key, value) {
  if (value instanceof Promise) throw new TypeError(`The input ${key && `${key} `}is a promise; put await before it`);
  return value;
}

/**
 * @param {unknown} name
 * @param {unknown} [input]
 */
async function call(name, input) {
  if (typeof name !== "string") {
    throw new TypeError('tools.call takes a name and an input: tools.call("shop.get_order", {id: "7"})');
  }
  // Made now, so that its stack shows the caller.
  const failure = new ToolError();
  const id = host.callTool(name, JSON.stringify(input ?? {}, refusePromise) ?? "null");
  return new Promise((resolve, reject) => {
    pending.set(id, ({ status, code, message, executionId }, output) => {
      if (status === "succeeded" && !code) return resolve(output);
      define(failure, "message", `${name}: ${message}`);
      // A script that returns its errors, as those of Promise.allSettled, must show their words.
      define(failure, "toJSON", () => ({ status, code, message: failure.message, executionId }));
      // Not enumerable, so that an error which nobody catches does not print it.
      define(failure, "output", output);
      reject(Object.assign(failure, { status, code, executionId }));
    });
  });
}

/**
 * @param {number} id
 * @param {AnswerHead} head
 * @param {ArrayBuffer} body
 */
function receive(id, head, body) {
  pending.get(id)?.(head, body.byteLength === 0 ? null : parseJSON(body));
  pending.delete(id);
}

module.exports = { call, receive, ToolError };
