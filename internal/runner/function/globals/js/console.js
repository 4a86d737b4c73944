// Console lines become debug traces.

/** @param {unknown} value */
const show = (value) => (typeof value === "string" ? value : require("./inspect.js").inspect(value));

/** @type {Record<string, (value: unknown) => string>} */
const specifiers = {
  s: show,
  d: (value) => show(typeof value === "bigint" ? value : Number(value)),
  // biome-ignore lint/correctness/useParseIntRadix: as in Node, 0x10 is sixteen.
  i: (value) => show(typeof value === "bigint" ? value : parseInt(String(value))),
  f: (value) => show(parseFloat(String(value))),
  j: (value) => String(JSON.stringify(value)),
  o: (value) => require("./inspect.js").inspect(value),
  O: (value) => require("./inspect.js").inspect(value),
  c: () => "",
};

/** @param {unknown[]} values */
function log(...values) {
  const [first, ...rest] = values;
  if (typeof first === "string" && rest.length > 0 && first.includes("%")) {
    const head = first.replace(/%([sdifjoOc%])/g, (whole, letter) => (letter === "%" ? "%" : rest.length ? specifiers[letter](rest.shift()) : whole));
    values = [head, ...rest];
  }
  host.log(values.map(show).join(" "));
}

/** @type {Map<string, number>} */
const counts = new Map();
/** @type {Map<string, number>} */
const starts = new Map();

function timeLog(label = "default") {
  if (starts.has(label)) log(`${label}: ${Date.now() - Number(starts.get(label))}ms`);
}

/** @param {unknown[]} label */
function group(...label) {
  if (label.length > 0) log(...label);
}

const console = {
  log,
  info: log,
  debug: log,
  warn: log,
  error: log,
  trace: log,
  group,
  groupCollapsed: group,
  groupEnd() {},
  /** @param {unknown} value */
  dir: (value) => log(value),
  /** @param {unknown} value */
  table: (value) => log(value),
  /**
   * @param {unknown} condition
   * @param {unknown[]} values
   */
  assert(condition, ...values) {
    if (!condition) log(values.length ? "Assertion failed:" : "Assertion failed", ...values);
  },
  count(label = "default") {
    counts.set(label, (counts.get(label) ?? 0) + 1);
    log(`${label}: ${counts.get(label)}`);
  },
  countReset: (label = "default") => void counts.delete(label),
  time: (label = "default") => void starts.set(label, Date.now()),
  timeLog,
  timeEnd(label = "default") {
    timeLog(label);
    starts.delete(label);
  },
};

module.exports = { console };
