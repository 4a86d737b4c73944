// Runs a function. The worker calls the methods that this file exports.
const scope = require("./scope.js");

// Taken before a script can replace them.
const { stringify } = JSON;
const { isArray } = Array;
const { keys } = Object;

/** @typedef {{default?: unknown}} Namespace */
/** @type {Promise<Namespace>} */
let loading;
/** @type {Namespace | undefined} */
let loaded;
/** @type {Map<Promise<unknown>, unknown>} */
const unhandled = new Map();
let callsTools = false;

/** A return value that is not in the shape of a result. */
class ShapeError extends Error {}

/** @param {unknown} thrown */
function fail(thrown) {
  let text = "The function threw a value that cannot be shown.";
  try {
    text = thrown instanceof ShapeError ? thrown.message : require("./inspect.js").describeThrown(thrown);
  } catch {
    // The text above stands.
  }
  host.fail(text);
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
function isRecord(value) {
  return typeof value === "object" && value !== null && !isArray(value);
}

/**
 * @param {string} what
 * @param {string} wanted
 * @param {unknown} value
 */
function misshapen(what, wanted, value) {
  const got = value === null || value === undefined ? String(value) : isArray(value) ? "an array" : `a value of type ${typeof value}`;
  return new ShapeError(`${what} must be ${wanted}, but is ${got}.`);
}

/**
 * @param {string} what
 * @param {unknown} value
 */
function toJSON(what, value) {
  try {
    return stringify(value) ?? "null";
  } catch (error) {
    throw new ShapeError(`${what} cannot be written as JSON: ${error}`);
  }
}

/** @param {unknown} trace */
function tracesToJSON(trace) {
  if (!isArray(trace)) throw misshapen("The function's trace", "an array", trace);
  if (trace.length > 10_000) throw new ShapeError("The function returned more than the limit of 10,000 traces.");
  let text = "";
  for (let i = 0; i < trace.length; i++) {
    const entry = trace[i];
    const type = isRecord(entry) ? entry.type : undefined;
    if (typeof type !== "string") throw misshapen(`The type of trace[${i}]`, "a string", type);
    text += `{"type":${stringify(type)},"payload":${toJSON(`trace[${i}].payload`, entry.payload)}`;
    for (const key of keys(entry)) {
      if (key === "type" || key === "payload" || entry[key] === undefined) continue;
      text += `,${stringify(key)}:${toJSON(`trace[${i}].${key}`, entry[key])}`;
    }
    text += "},";
  }
  return text;
}

/** @param {unknown} next */
function pathOf(next) {
  if (!isRecord(next)) throw misshapen("The function's next", 'an object such as {path: "success"}', next);
  const path = next.listen ? undefined : (next.path ?? undefined);
  if (path !== undefined && typeof path !== "string") throw misshapen("The function's next.path", "a string", path);
  return path;
}

/**
 * Finds a missing await, which JSON would turn into {}.
 * @param {Record<string, unknown>} outputVars
 */
function refusePromises(outputVars) {
  if (outputVars instanceof Promise) throw new ShapeError("The function's outputVars is a promise; put await before it.");
  /** @type {[string, object][]} */
  const unseen = [["", outputVars]];
  for (let next = unseen.pop(); next; next = unseen.pop()) {
    const [place, holder] = next;
    if ("toJSON" in holder && typeof holder.toJSON === "function") continue; // its members are not what is written
    for (const key of keys(holder)) {
      const value = /** @type {Record<string, unknown>} */ (holder)[key];
      if (typeof value !== "object" || value === null) continue;
      const name = isArray(holder) ? `${place}[${key}]` : place ? `${place}.${key}` : key;
      if (!(value instanceof Promise)) unseen.push([name, value]);
      else if (isArray(holder)) throw new ShapeError(`The output variable ${place} is a list with promises; use await Promise.all(…).`);
      else throw new ShapeError(`The output variable ${name} is a promise; put await before it.`);
    }
  }
}

/** @param {unknown} result */
function succeed(result) {
  if (!isRecord(result)) throw misshapen("What a function returns", "an object such as {outputVars: {…}}", result);
  const { outputVars, next, trace } = result;
  const variables = toJSON("The function's outputVars", outputVars ?? {});
  if (variables[0] !== "{") throw misshapen("The function's outputVars", "a plain object", outputVars);
  if (isRecord(outputVars) && variables.includes("{}")) refusePromises(outputVars);
  const path = next === undefined || next === null ? undefined : pathOf(next);
  const traces = trace === undefined || trace === null ? "" : tracesToJSON(trace);
  for (const key of keys(result)) {
    if (key !== "outputVars" && key !== "next" && key !== "trace") {
      host.log(`The returned key ${stringify(key)} is not used: a function returns outputVars, next and trace.`);
    }
  }
  host.succeed(variables, traces, path !== undefined, path ?? "");
}

module.exports = {
  /**
   * @param {string} name
   * @param {string} fetchKind
   */
  load(name, fetchKind) {
    if (fetchKind === "voiceflow") scope.provide(["fetch"], () => require("./voiceflow.js"));
    loading = import(name);
    loading.then(
      (namespace) => (loaded = namespace),
      () => {},
    );
  },

  /**
   * @param {unknown} input the inputs, or their JSON text if it holds a number that needs care
   * @param {number} isText
   * @param {number} hasTools
   */
  async run(input, isText, hasTools) {
    callsTools = Boolean(hasTools);
    try {
      const main = (loaded ?? (await loading)).default;
      if (typeof main !== "function") throw misshapen("The file's default export", "a function", main);
      const inputVars = isText ? require("./numbers.js").parseExactly(String(input)) : input;
      let result;
      try {
        result = await main(hasTools ? { inputVars, tools: { call: require("./tools.js").call } } : { inputVars });
      } finally {
        scope.runLastCheck();
      }
      succeed(result ?? {});
    } catch (thrown) {
      fail(thrown);
    }
  },

  /** @param {number} id */
  fire(id) {
    try {
      require("./timers.js").fire(id);
    } catch (thrown) {
      fail(thrown);
    }
  },

  /**
   * @param {number} id
   * @param {ReplyHead} head
   * @param {ArrayBuffer} body
   */
  reply(id, head, body) {
    require("./fetch.js").receive(id, head, body);
  },

  /**
   * @param {number} id
   * @param {AnswerHead} head
   * @param {ArrayBuffer} body
   */
  answer(id, head, body) {
    require("./tools.js").receive(id, head, body);
  },

  /**
   * @param {Promise<unknown>} promise
   * @param {unknown} reason
   * @param {number} handled
   */
  noteRejection(promise, reason, handled) {
    if (handled) unhandled.delete(promise);
    else unhandled.set(promise, reason);
  },

  finish() {
    if (unhandled.size === 0) return;
    // Code that forgot an await must not succeed when one of its calls failed, or was never made.
    if (callsTools) return fail(unhandled.values().next().value);
    for (const reason of [...unhandled.values()].slice(0, 10)) {
      host.log(`Unhandled promise rejection: ${require("./inspect.js").describeThrown(reason)}`);
    }
  },
};

scope.onUncaught(fail);
