// Shapes the global object. Nothing here costs a call anything until a script uses it.
const { define } = require("./language.js");

/**
 * Adds globals whose file is loaded on first use.
 * @param {string[]} names
 * @param {() => Record<string, unknown>} load
 */
function provide(names, load) {
  for (const name of names) {
    Object.defineProperty(globalThis, name, {
      configurable: true,
      get() {
        const value = load()[name];
        Reflect.defineProperty(globalThis, name, { value, writable: true });
        return value;
      },
      set: (value) => define(globalThis, name, value),
    });
  }
}

provide(["console"], () => require("./console.js"));
provide(["setTimeout", "setInterval", "setImmediate", "clearTimeout", "clearInterval", "clearImmediate", "queueMicrotask", "performance"], () => require("./timers.js"));
provide(["TextEncoder", "TextDecoder", "atob", "btoa"], () => require("./encoding.js"));
provide(["URL", "URLSearchParams"], () => require("./url.js"));
provide(["DOMException"], () => require("./exception.js"));
provide(["Event", "EventTarget", "AbortController", "AbortSignal"], () => require("./events.js"));
provide(["Blob", "File", "FormData"], () => require("./blob.js"));
provide(["Headers"], () => require("./headers.js"));
provide(["fetch", "Request", "Response"], () => require("./fetch.js"));
provide(["structuredClone"], () => require("./clone.js"));
provide(["crypto", "CryptoKey"], () => require("./crypto.js"));
provide(["Intl"], () => require("./intl.js"));
define(globalThis, "self", globalThis);
define(globalThis, "global", globalThis);
Reflect.deleteProperty(globalThis, "Atomics");
Reflect.deleteProperty(globalThis, "SharedArrayBuffer");

// The engine's own versions of these ignore their arguments.
for (const [owner, names] of Object.entries({
  Date: ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"],
  Number: ["toLocaleString"],
  BigInt: ["toLocaleString"],
  Array: ["toLocaleString"],
  String: ["localeCompare", "toLocaleLowerCase", "toLocaleUpperCase"],
})) {
  for (const name of names) {
    /** @type {(this: unknown, ...args: unknown[]) => unknown} */
    const method = function (...args) {
      return Reflect.apply(require("./intl.js").methods[owner][name], this, args);
    };
    define(Reflect.get(globalThis, owner).prototype, name, method);
  }
}

// Large integers arrive as BigInt, and must leave digit for digit.
const { rawJSON } = JSON;
define(BigInt.prototype, "toJSON", /** @this {bigint} */ function () {
  return rawJSON(`${this}`);
});

// The worker reuses the state after a program's top level only if that never looked at the clock.
const realNow = Date.now;
const now = () => host.readClock() ?? realNow();
define(Date, "now", now);
const WatchedDate = new Proxy(Date, {
  apply: (target) => String(new target(now())),
  construct: (target, args, newTarget) => Reflect.construct(target, args.length === 0 ? [now()] : args, newTarget),
});
define(Date.prototype, "constructor", WatchedDate);
define(globalThis, "Date", WatchedDate);

/** @type {(thrown: unknown) => void} */
let uncaught;
let lastCheck = () => {};

module.exports = {
  provide,
  /** @param {(thrown: unknown) => void} handler */
  onUncaught: (handler) => (uncaught = handler),
  /** @param {() => void} check runs when the function has returned or thrown, and may fail the call */
  beforeEnding: (check) => (lastCheck = check),
  runLastCheck: () => lastCheck(),
  /**
   * Fails the call with what a callback threw.
   * @param {unknown} thrown
   */
  reportUncaught: (thrown) => uncaught(thrown),
};
