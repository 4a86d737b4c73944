// What Request and Response have in common. A body is always whole; nothing streams.
const { isBinary, bufferOf, utf8Text, parseJSON } = require("./bytes.js");

/** @typedef {InstanceType<typeof import("./headers.js").Headers>} Headers */

/** A body's content, offered to code that reads a stream. */
class OneChunk {
  #take;

  /** @param {() => ArrayBuffer} take */
  constructor(take) {
    this.#take = take;
  }

  /** @param {OneChunk} stream */
  static drain(stream) {
    return stream.#take();
  }

  async *[Symbol.asyncIterator]() {
    const content = this.#take();
    if (content.byteLength > 0) yield new Uint8Array(content);
  }

  getReader() {
    const chunks = this[Symbol.asyncIterator]();
    return { read: () => chunks.next(), cancel: async () => void (await chunks.return()), releaseLock() {} };
  }

  async cancel() {
    this.#take();
  }
}

/**
 * @param {unknown} body
 * @returns {[content: ArrayBuffer, type: string]}
 */
function encodeBody(body) {
  if (isBinary(body)) return [bufferOf(body).slice(0), ""];
  if (body instanceof OneChunk) return [OneChunk.drain(body), ""];
  if (typeof body === "object") {
    const { Blob, FormData, contentOf, encodeMultipart } = require("./blob.js");
    const blob = body instanceof FormData ? encodeMultipart(body) : body;
    if (blob instanceof Blob) return [contentOf(blob).slice(0), blob.type];
    if (body instanceof require("./url.js").URLSearchParams) return [host.encodeText(`${body}`), "application/x-www-form-urlencoded;charset=UTF-8"];
  }
  return [host.encodeText(`${body}`), "text/plain;charset=UTF-8"];
}

/**
 * Uses up a message's body.
 * @type {(message: Body) => ArrayBuffer | null}
 */
let takeContent;
/**
 * Leaves the body to be read again.
 * @type {(message: Body) => ArrayBuffer | null}
 */
let peekContent;
/**
 * Gives a message its headers and content without a copy.
 * @type {(message: Body, headers: Headers, content: ArrayBuffer | null) => void}
 */
let fill;

class Body {
  #headers;
  /** @type {ArrayBuffer | null} */
  #content = null;
  #used = false;
  /** @type {OneChunk | undefined} */
  #stream;

  static {
    peekContent = (message) => {
      if (message.#used) throw new TypeError("Body is unusable: Body has already been read");
      return message.#content;
    };
    takeContent = (message) => {
      const content = peekContent(message);
      message.#used = content !== null;
      message.#content = null;
      return content;
    };
    fill = (message, headers, content) => {
      message.#headers = headers;
      message.#content = content;
    };
  }

  /**
   * @param {unknown} body
   * @param {Headers} headers
   */
  constructor(body, headers) {
    this.#headers = headers;
    if (body === null || body === undefined) return;
    const [content, type] = encodeBody(body);
    this.#content = content;
    if (type && !headers.has("content-type")) headers.set("content-type", type);
  }

  get headers() {
    return this.#headers;
  }

  get bodyUsed() {
    return this.#used;
  }

  get body() {
    if (this.#content === null && !this.#used) return null;
    this.#stream ??= new OneChunk(() => this.#take());
    return this.#stream;
  }

  #take() {
    return takeContent(this) ?? new ArrayBuffer(0);
  }

  async arrayBuffer() {
    return this.#take();
  }

  async bytes() {
    return new Uint8Array(this.#take());
  }

  async text() {
    return utf8Text(this.#take());
  }

  /** @returns {Promise<unknown>} */
  async json() {
    return parseJSON(this.#take());
  }

  async blob() {
    const { Blob } = require("./blob.js");
    return new Blob([this.#take()], { type: this.#headers.get("content-type")?.replace(/;\s+/g, ";") });
  }

  async formData() {
    return require("./blob.js").decodeFormData(this.#headers.get("content-type") ?? "", this.#take());
  }
}

module.exports = { Body, takeContent, peekContent, fill };
