// Stops a function that was written for Voiceflow's fetch, where .json and .text are the body, but was given the
// standard one, where they are methods. Such a function throws nothing, and would succeed with empty values.
const { define } = require("./language.js");
const { reportUncaught, beforeEnding } = require("./scope.js");

const remedy = "If the function was written for Voiceflow, set fetch: voiceflow in errand.yaml.";

/**
 * The replies whose method was looked up and has not been called, each with the error that says where.
 * @type {Map<object, TypeError>}
 */
const uncalled = new Map();

/**
 * Fails the call even if the script catches the error.
 * @param {TypeError} error
 * @returns {never}
 */
function stop(error) {
  reportUncaught(error);
  throw error;
}

function stopIfMisread() {
  for (const [reply, error] of uncalled) {
    // A library may look for one method and then read the body with another.
    if (!Reflect.get(reply, "bodyUsed")) stop(error);
  }
}

/** @param {Function} replies the class */
function watch(replies) {
  const { prototype } = replies;
  for (const name of ["json", "text"]) {
    const method = Reflect.get(prototype, name);
    /** @type {(this: object) => unknown} */
    const called = function () {
      uncalled.delete(this);
      return method.call(this);
    };
    Object.defineProperty(prototype, name, {
      configurable: true,
      get() {
        const message = `The reply's .${name} was used as a value, but it is a method: write await response.${name}().`;
        if (this instanceof replies && Reflect.get(this, "url")) uncalled.set(this, new TypeError(`${message} ${remedy}`));
        return called;
      },
      set(value) {
        uncalled.delete(this);
        define(this, name, value);
      },
    });
  }
  beforeEnding(stopIfMisread);
}

/** @param {unknown} options the third argument of fetch */
function stopIfParsing(options) {
  if (Object(options).parseType !== undefined) stop(new TypeError(`The standard fetch has no parseType. ${remedy}`));
}

module.exports = { watch, stopIfMisread, stopIfParsing };
