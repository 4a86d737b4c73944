// The worker keeps the times, and this file the callbacks.
const { reportUncaught } = require("./scope.js");

/** @type {Map<number, {callback: Function, args: unknown[], every?: number}>} */
const timers = new Map();
let lastID = 0;

/**
 * @param {unknown} callback
 * @returns {asserts callback is Function}
 */
function checkCallback(callback) {
  if (typeof callback !== "function") throw new TypeError('The "callback" argument must be a function');
}

/**
 * @param {unknown} callback
 * @param {number} delay
 * @param {unknown[]} args
 * @param {boolean} repeats
 */
function start(callback, delay, args, repeats) {
  checkCallback(callback);
  host.setTimer(++lastID, delay);
  timers.set(lastID, { callback, args, every: repeats ? delay : undefined });
  return lastID;
}

/** @param {unknown} delay */
function milliseconds(delay) {
  const number = Number(delay);
  return number >= 1 && number < 2 ** 31 ? number : 1;
}

/** @param {unknown} id */
function clear(id) {
  if (timers.delete(Number(id))) host.clearTimer(Number(id));
}

/** @type {number | undefined} */
let origin;

module.exports = {
  /** @type {(callback: unknown, delay?: unknown, ...args: unknown[]) => number} */
  setTimeout: (callback, delay, ...args) => start(callback, milliseconds(delay), args, false),
  /** @type {(callback: unknown, delay?: unknown, ...args: unknown[]) => number} */
  setInterval: (callback, delay, ...args) => start(callback, milliseconds(delay), args, true),
  /** @type {(callback: unknown, ...args: unknown[]) => number} */
  setImmediate: (callback, ...args) => start(callback, 0, args, false),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,

  /** @param {unknown} callback */
  queueMicrotask(callback) {
    checkCallback(callback);
    Promise.resolve()
      .then(() => void callback())
      .catch(reportUncaught);
  },

  performance: {
    get timeOrigin() {
      origin ??= Date.now();
      return origin;
    },
    now() {
      origin ??= Date.now();
      return Date.now() - origin;
    },
  },

  /** @param {number} id */
  fire(id) {
    const timer = timers.get(id);
    if (!timer) return;
    if (timer.every === undefined) timers.delete(id);
    else host.setTimer(id, timer.every);
    Reflect.apply(timer.callback, undefined, timer.args);
  },
};
