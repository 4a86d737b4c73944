// Intl and the toLocale… methods. The host checks the options and does the formatting.

/** @param {unknown} locales */
function localeList(locales) {
  if (locales === null) throw new TypeError("The locale is null; leave it out or pass undefined");
  return locales === undefined ? [] : typeof locales === "string" ? [locales] : Array.from(Object(locales), (tag) => `${tag}`);
}

/**
 * Writes down what is asked for, with every option as a string. Intl itself ignores a name that it does not know.
 * @param {unknown} locales
 * @param {unknown} given
 * @param {string[]} names
 */
function requestFor(locales, given = {}, names) {
  if (given === null) throw new TypeError("The options are null; leave them out or pass undefined");
  /** @type {Record<string, string>} */
  const options = {};
  for (const name of names) {
    const value = Object(given)[name];
    if (value === undefined) continue;
    const isFlag = name === "hour12" || name === "numeric" || name === "ignorePunctuation" || (name === "useGrouping" && !(value && typeof value === "string"));
    options[name] = `${isFlag ? Boolean(value) : value}`;
  }
  return { locales: localeList(locales), options };
}

const dateOptions = (
  "calendar numberingSystem timeZone hour12 hourCycle weekday era year month day dayPeriod " +
  "hour minute second fractionalSecondDigits timeZoneName dateStyle timeStyle"
).split(" ");
const numberOptions = (
  "numberingSystem style currency currencyDisplay currencySign notation minimumIntegerDigits minimumFractionDigits maximumFractionDigits " +
  "minimumSignificantDigits maximumSignificantDigits useGrouping signDisplay roundingMode roundingIncrement roundingPriority trailingZeroDisplay"
).split(" ");
const collatorOptions = "usage sensitivity numeric ignorePunctuation caseFirst collation".split(" ");

/**
 * @param {unknown} locales
 * @param {unknown} options
 * @param {"any" | "all" | "date" | "time"} shows what is shown if the options ask for nothing
 */
const dateRequest = (locales, options, shows) => JSON.stringify({ ...requestFor(locales, options, dateOptions), shows });
/** @type {(locales: unknown, options: unknown) => string} */
const numberRequest = (locales, options) => JSON.stringify(requestFor(locales, options, numberOptions));
/** @type {(locales: unknown, options: unknown) => string} */
const collatorRequest = (locales, options) => JSON.stringify(requestFor(locales, options, collatorOptions));

/** @param {unknown} date */
const timeOf = (date) => (date === undefined ? Date.now() : Number(date));

/**
 * Keeps every digit of a BigInt, a decimal string or an exact input.
 * @param {unknown} value
 */
function digitsOf(value) {
  const exact = typeof value === "string" || (typeof value === "object" && value instanceof require("./numbers.js").ExactDecimal);
  if (typeof value === "bigint" || (exact && /^[+-]?\d+(\.\d*)?(e[+-]?\d{1,3})?$/i.test(`${value}`))) return `${value}`;
  const number = Number(value);
  return Object.is(number, -0) ? "-0" : `${number}`;
}

/**
 * Gives options their types back.
 * @param {Record<string, string>} resolved
 */
function typed(resolved) {
  const restore = (/** @type {string} */ name, /** @type {string} */ value) => (name !== "caseFirst" && /^(\d+|true|false)$/.test(value) ? JSON.parse(value) : value);
  return Object.fromEntries(Object.entries(resolved).map(([name, value]) => [name, restore(name, value)]));
}

/** @param {string} name */
function unsupported(name) {
  // biome-ignore lint/complexity/useArrowFunction: it is called with new.
  return function () {
    throw new TypeError(`Intl.${name} is not supported in functions`);
  };
}

class DateTimeFormat {
  #request;
  #resolved;

  /**
   * @param {unknown} [locales]
   * @param {unknown} [options]
   */
  constructor(locales, options) {
    this.#request = dateRequest(locales, options, "any");
    this.#resolved = host.resolveDates(this.#request);
  }

  get format() {
    return (/** @type {unknown} */ date) => host.formatDate(this.#request, timeOf(date), false);
  }

  /** @param {unknown} [date] */
  formatToParts(date) {
    return host.formatDate(this.#request, timeOf(date), true);
  }

  resolvedOptions() {
    return typed(this.#resolved);
  }
}

class NumberFormat {
  #request;
  #resolved;

  /**
   * @param {unknown} [locales]
   * @param {unknown} [options]
   */
  constructor(locales, options) {
    this.#request = numberRequest(locales, options);
    this.#resolved = host.resolveNumbers(this.#request);
  }

  get format() {
    return (/** @type {unknown} */ value) => host.formatNumber(this.#request, digitsOf(value), false);
  }

  /** @param {unknown} value */
  formatToParts(value) {
    return host.formatNumber(this.#request, digitsOf(value), true);
  }

  resolvedOptions() {
    return typed(this.#resolved);
  }
}

class Collator {
  #request;
  #resolved;

  /**
   * @param {unknown} [locales]
   * @param {unknown} [options]
   */
  constructor(locales, options) {
    this.#request = collatorRequest(locales, options);
    this.#resolved = host.resolveCollator(this.#request);
  }

  /** @returns {(a: unknown, b: unknown) => number} */
  get compare() {
    return (a, b) => host.compareText(this.#request, `${a}`, `${b}`);
  }

  resolvedOptions() {
    return typed(this.#resolved);
  }
}

/** @param {unknown} locales */
const getCanonicalLocales = (locales) => [...new Set(localeList(locales).map((tag) => host.canonicalLocale(tag)))];

/** @type {Record<string | symbol, unknown>} */
// biome-ignore lint/suspicious/noShadowRestrictedNames: this is what becomes the global.
const Intl = { getCanonicalLocales, [Symbol.toStringTag]: "Intl" };

for (const Kind of [DateTimeFormat, NumberFormat, Collator]) {
  /** @param {string} tag */
  const supports = (tag) => {
    try {
      return Boolean(new Kind(tag));
    } catch {
      return false;
    }
  };
  Object.assign(Kind, { supportedLocalesOf: (/** @type {unknown} */ locales) => getCanonicalLocales(locales).filter(supports) });
  Object.defineProperty(Kind.prototype, Symbol.toStringTag, { value: `Intl.${Kind.name}` });
  for (const method of Kind === Collator ? [] : ["formatRange", "formatRangeToParts"]) {
    Object.defineProperty(Kind.prototype, method, { value: unsupported(`${Kind.name}.${method}`) });
  }
  // These three may be called without new.
  Intl[Kind.name] = new Proxy(Kind, { apply: (_target, _receiver, args) => Reflect.construct(Kind, args) });
}
for (const name of ["DisplayNames", "DurationFormat", "ListFormat", "Locale", "PluralRules", "RelativeTimeFormat", "Segmenter", "supportedValuesOf"]) {
  Intl[name] = unsupported(name);
}

/** @typedef {(this: unknown, ...args: unknown[]) => unknown} Method */

/**
 * @param {"all" | "date" | "time"} shows
 * @returns {Method}
 */
const dateMethod = (shows) =>
  function (locales, options) {
    const time = Date.prototype.getTime.call(this);
    return Number.isNaN(time) ? "Invalid Date" : host.formatDate(dateRequest(locales, options, shows), time, false);
  };

/** @type {Method} */
const numberMethod = function (locales, options) {
  return host.formatNumber(numberRequest(locales, options), digitsOf(Object(this).valueOf()), false);
};

/**
 * @param {boolean} upper
 * @returns {Method}
 */
const caseMethod = (upper) =>
  function (locales) {
    return host.changeCase(localeList(locales)[0] ?? "en-US", `${this}`, upper);
  };

// Sorting calls localeCompare very often, mostly without options.
const plainCollator = collatorRequest(undefined, undefined);

/** @type {Record<string, Record<string, Method>>} */
const methods = {
  Date: { toLocaleString: dateMethod("all"), toLocaleDateString: dateMethod("date"), toLocaleTimeString: dateMethod("time") },
  Number: { toLocaleString: numberMethod },
  BigInt: { toLocaleString: numberMethod },
  Array: {
    toLocaleString(/** @type {unknown} */ locales, /** @type {unknown} */ options) {
      return Array.from(Object(this), (item) => (item === null || item === undefined ? "" : Object(item).toLocaleString(locales, options))).join(",");
    },
  },
  String: {
    localeCompare(other, locales, options) {
      return host.compareText(locales === undefined && options === undefined ? plainCollator : collatorRequest(locales, options), `${this}`, `${other}`);
    },
    toLocaleLowerCase: caseMethod(false),
    toLocaleUpperCase: caseMethod(true),
  },
};

module.exports = { Intl, methods };
