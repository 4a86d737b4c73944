// fetch is a message to the server, which checks the address and makes the request.
const { Body, takeContent, peekContent, fill } = require("./body.js");
const { Headers, receivedHeaders } = require("./headers.js");
const misread = require("./misread.js");

/** @typedef {InstanceType<typeof import("./events.js").AbortSignal>} Signal */
/** @typedef {{method?: unknown, headers?: unknown, body?: unknown, redirect?: unknown, signal?: Signal | null, integrity?: string}} RequestInit */
/** @typedef {{status?: number, statusText?: string, headers?: unknown}} ResponseInit */

/** @param {unknown} address */
function parseAddress(address) {
  const parts = host.parseURL(`${address}`, false, "");
  if (!parts) throw new TypeError(`Failed to parse URL from ${address}`);
  if (parts.username || parts.password) throw new TypeError("A request cannot be made from a URL that includes credentials; send an Authorization header");
  return parts.href;
}

/** @param {string} method */
function normalMethod(method) {
  const upper = method.toUpperCase();
  if (/^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/.test(upper)) return upper;
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(method) || /^(CONNECT|TRACE|TRACK)$/.test(upper)) throw new TypeError(`'${method}' is not an HTTP method that fetch can use.`);
  return method;
}

/** @type {(request: Request) => Signal | undefined} */
let givenSignal;

class Request extends Body {
  /** @type {string} */
  #url;
  /** @type {string} */
  #method;
  /** @type {string} */
  #redirect;
  /** @type {Signal | undefined} */
  #signal;

  static {
    givenSignal = (request) => request.#signal;
  }

  /**
   * @param {unknown} input
   * @param {RequestInit | null} [init]
   */
  constructor(input, init) {
    const base = input instanceof Request ? input : undefined;
    const url = base?.url ?? parseAddress(input);
    const method = normalMethod(`${init?.method ?? base?.method ?? "GET"}`);
    const body = init?.body ?? (base && takeContent(base));
    if (body !== null && body !== undefined && (method === "GET" || method === "HEAD")) throw new TypeError("Request with GET/HEAD method cannot have body.");
    if (init?.integrity) throw new TypeError("The fetch option integrity is not supported");
    super(body, new Headers(init?.headers ?? base?.headers));
    this.#url = url;
    this.#method = method;
    this.#redirect = `${init?.redirect ?? base?.redirect ?? "follow"}`;
    this.#signal = init?.signal ?? (base ? base.#signal : undefined);
    if (!["follow", "manual", "error"].includes(this.#redirect)) throw new TypeError(`redirect is "${this.#redirect}"; it must be follow, manual or error`);
  }

  /** @returns {string} */
  get url() {
    return this.#url;
  }

  /** @returns {string} */
  get method() {
    return this.#method;
  }

  /** @returns {string} */
  get redirect() {
    return this.#redirect;
  }

  get signal() {
    const { AbortSignal } = require("./events.js");
    this.#signal ??= new AbortSignal();
    return this.#signal;
  }

  clone() {
    return new Request(this.#url, { method: this.#method, headers: this.headers, body: peekContent(this), redirect: this.#redirect, signal: this.#signal });
  }

  get [Symbol.toStringTag]() {
    return "Request";
  }
}

const bodilessStatuses = [204, 205, 304];

/** @type {(head: Omit<ReplyHead, "headers">, headers: InstanceType<typeof Headers>, content: ArrayBuffer | null) => Response} */
let makeResponse;

class Response extends Body {
  /** @type {Omit<ReplyHead, "headers">} */
  #head;

  static {
    makeResponse = (head, headers, content) => {
      const response = new Response();
      response.#head = head;
      fill(response, headers, content);
      return response;
    };
  }

  /**
   * @param {unknown} [body]
   * @param {ResponseInit | null} [init]
   */
  constructor(body = null, init) {
    const status = Number(init?.status ?? 200);
    if (!(status >= 200 && status <= 599)) throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    if (body !== null && bodilessStatuses.includes(status)) throw new TypeError(`A response with status ${status} cannot have a body`);
    super(body, new Headers(init?.headers));
    this.#head = { status, statusText: `${init?.statusText ?? ""}`, url: "", redirected: false };
  }

  /**
   * @param {unknown} value
   * @param {ResponseInit} [init]
   */
  static json(value, init) {
    const headers = new Headers(init?.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    const text = JSON.stringify(value);
    if (text === undefined) throw new TypeError("Value is not JSON serializable");
    return new Response(text, { ...init, headers });
  }

  /** @param {unknown} address */
  static redirect(address, status = 302) {
    if (![301, 302, 303, 307, 308].includes(status)) throw new RangeError(`Invalid status code ${status}`);
    return new Response(null, { status, headers: { location: parseAddress(address) } });
  }

  static error() {
    return makeResponse({ status: 0, statusText: "", url: "", redirected: false }, new Headers(), null);
  }

  get status() {
    return this.#head.status;
  }

  get statusText() {
    return this.#head.statusText;
  }

  get ok() {
    return this.status >= 200 && this.status <= 299;
  }

  get url() {
    return this.#head.url;
  }

  get redirected() {
    return this.#head.redirected;
  }

  get type() {
    return this.status === 0 ? "error" : this.url ? "basic" : "default";
  }

  clone() {
    return makeResponse(this.#head, new Headers(this.headers), peekContent(this)?.slice(0) ?? null);
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return { status: this.status, statusText: this.statusText, url: this.url, headers: this.headers };
  }

  get [Symbol.toStringTag]() {
    return "Response";
  }
}

misread.watch(Response);

/** @type {Map<number, (head: ReplyHead, body: ArrayBuffer) => void>} */
const pending = new Map();

/**
 * @param {unknown} input
 * @param {RequestInit | null} [init]
 * @param {unknown} [extended]
 * @returns {Promise<Response>}
 */
async function fetch(input, init, extended) {
  misread.stopIfParsing(extended);
  const request = new Request(input, init);
  const { url, method, redirect, headers } = request;
  if (method !== "GET" && method !== "HEAD") misread.stopIfMisread();
  const signal = givenSignal(request);
  signal?.throwIfAborted();
  // Made now, so that its stack shows the caller.
  const failure = new TypeError("fetch failed");
  const id = host.request(JSON.stringify({ url: url.split("#")[0], method, redirect, headers: [...headers] }), takeContent(request) ?? new ArrayBuffer(0));

  return new Promise((resolve, reject) => {
    const abort = () => {
      pending.delete(id);
      host.abort(id);
      reject(signal?.reason);
    };
    signal?.addEventListener("abort", abort);
    pending.set(id, (head, body) => {
      signal?.removeEventListener("abort", abort);
      if (head.error) return reject(Object.assign(failure, { message: `fetch failed: ${head.error}`, cause: new Error(head.error) }));
      resolve(makeResponse(head, receivedHeaders(head.headers), method === "HEAD" || bodilessStatuses.includes(head.status) ? null : body));
    });
  });
}

/**
 * @param {number} id
 * @param {ReplyHead} head
 * @param {ArrayBuffer} body
 */
function receive(id, head, body) {
  pending.get(id)?.(head, body);
  pending.delete(id);
}

module.exports = { fetch, Request, Response, receive };
