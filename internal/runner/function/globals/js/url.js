const { Pairs, readPairs, withOnly, valuesOf, byName } = require("./pairs.js");

/** @param {unknown} value */
const toText = (value) => `${value}`.toWellFormed();

/** @param {string} text */
function encodeForm(text) {
  return encodeURIComponent(text).replace(/%20|[!'()~]/g, (found) => (found === "%20" ? "+" : `%${found.charCodeAt(0).toString(16).toUpperCase()}`));
}

/**
 * @param {string} query
 * @returns {[string, string][]}
 */
function parseQuery(query) {
  const fields = (query[0] === "?" ? query.slice(1) : query).split("&").filter(Boolean);
  return fields.map((field) => {
    const equals = `${field}=`.indexOf("=");
    return [host.decodeForm(field.slice(0, equals)), host.decodeForm(field.slice(equals + 1))];
  });
}

/**
 * Makes params follow a URL's query, and tell the URL when they change.
 * @type {(params: URLSearchParams, query: string, onChange: () => void) => void}
 */
let follow;

/** @extends {Pairs<string>} */
class URLSearchParams extends Pairs {
  /** @type {[string, string][]} */
  #list;
  #onChange = () => {};

  static {
    follow = (params, query, onChange) => {
      params.#list = parseQuery(query);
      params.#onChange = onChange;
    };
  }

  /** @param {unknown} [init] */
  constructor(init = "") {
    super();
    this.#list = typeof init === "object" && init !== null ? readPairs(init).map(([name, value]) => [toText(name), toText(value)]) : parseQuery(`${init ?? ""}`);
  }

  get size() {
    return this.#list.length;
  }

  /**
   * @param {unknown} name
   * @param {unknown} value
   */
  append(name, value) {
    this.#list.push([toText(name), toText(value)]);
    this.#onChange();
  }

  /**
   * @param {unknown} name
   * @param {unknown} value
   */
  set(name, value) {
    this.#list = withOnly(this.#list, toText(name), toText(value));
    this.#onChange();
  }

  /**
   * @param {unknown} name
   * @param {unknown} [value]
   */
  delete(name, value) {
    this.#list = this.#list.filter((pair) => pair[0] !== toText(name) || (value !== undefined && pair[1] !== toText(value)));
    this.#onChange();
  }

  sort() {
    this.#list.sort(byName);
    this.#onChange();
  }

  /** @param {unknown} name */
  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  /** @param {unknown} name */
  getAll(name) {
    return valuesOf(this.#list, toText(name));
  }

  /**
   * @param {unknown} name
   * @param {unknown} [value]
   */
  has(name, value) {
    return this.getAll(name).some((found) => value === undefined || found === toText(value));
  }

  /** @returns {IterableIterator<[string, string]>} */
  *entries() {
    for (let i = 0; i < this.#list.length; i++) yield [...this.#list[i]];
  }

  toString() {
    return this.#list.map(([name, value]) => `${encodeForm(name)}=${encodeForm(value)}`).join("&");
  }

  get [Symbol.toStringTag]() {
    return "URLSearchParams";
  }
}

/**
 * @param {unknown} text
 * @param {unknown} [base]
 */
const parse = (text, base) => host.parseURL(`${text}`, base !== undefined, `${base}`);

/**
 * @param {unknown} text
 * @param {unknown} [base]
 */
function mustParse(text, base) {
  const parts = parse(text, base);
  if (!parts) throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: `${text}` });
  return parts;
}

class URL {
  #parsed;
  /** @type {URLSearchParams | undefined} */
  #params;
  #paramsChanged = false;

  static {
    for (const part of /** @type {const} */ (["href", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"])) {
      Object.defineProperty(URL.prototype, part, {
        enumerable: true,
        configurable: true,
        /** @this {URL} */
        get() {
          return this.#parts[part];
        },
        /** @this {URL} */
        set(value) {
          const { href } = this.#parts;
          this.#parsed = part === "href" ? mustParse(value) : host.changeURL(href, part, `${value}`);
          if (part === "href" || part === "search") this.#followQuery();
        },
      });
    }
  }

  /**
   * @param {unknown} text
   * @param {unknown} [base]
   */
  constructor(text, base) {
    this.#parsed = mustParse(text, base);
  }

  /** @type {(text: unknown, base?: unknown) => boolean} */
  static canParse = (text, base) => parse(text, base) !== undefined;

  /** @type {(text: unknown, base?: unknown) => URL | null} */
  static parse = (text, base) => (URL.canParse(text, base) ? new URL(text, base) : null);

  // The query is written only when it is read, so that many appends take linear time.
  get #parts() {
    if (this.#paramsChanged) this.#parsed = host.changeURL(this.#parsed.href, "search", `${this.#params}`);
    this.#paramsChanged = false;
    return this.#parsed;
  }

  #followQuery() {
    if (!this.#params) return;
    follow(this.#params, this.#parsed.search, () => {
      this.#paramsChanged = true;
    });
  }

  get searchParams() {
    if (!this.#params) {
      this.#params = new URLSearchParams();
      this.#followQuery();
    }
    return this.#params;
  }

  /** @returns {string} */
  get origin() {
    const { protocol, host, pathname } = this.#parts;
    if (protocol === "blob:" && /^https?:/.test(pathname)) return URL.parse(pathname)?.origin ?? "null";
    return /^(https?|wss?|ftp):$/.test(protocol) ? `${protocol}//${host}` : "null";
  }

  toString() {
    return this.#parts.href;
  }

  toJSON() {
    return this.#parts.href;
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return `URL { ${this} }`;
  }

  get [Symbol.toStringTag]() {
    return "URL";
  }
}

module.exports = { URL, URLSearchParams };
