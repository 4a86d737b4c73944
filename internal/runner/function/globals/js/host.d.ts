// What the worker, written in Go, offers to the files in this folder. Scripts cannot reach it.

interface Host {
  /** Gives one of these files as a function. */
  load(name: string): (host: Host, require: (name: string) => unknown, module: { exports: unknown }) => void;

  /** outputVars is a JSON object; traces is JSON objects, each followed by a comma. */
  succeed(outputVars: string, traces: string, hasPath: boolean, path: string): void;
  fail(message: string): void;
  log(line: string): void;
  /** Says that the script reads the clock. A replayable call gets its own time. */
  readClock(): number | undefined;
  /** The driver's fire(id) is called once, after the delay. */
  setTimer(id: number, milliseconds: number): void;
  clearTimer(id: number): void;
  /** head is a wire.Request. The driver's reply() is called with the id that this returns. */
  request(head: string, body: ArrayBuffer): number;
  abort(id: number): void;
  /** The driver's answer() is called with the id that this returns. */
  callTool(name: string, input: string): number;

  fillRandom(buffer: ArrayBuffer): void;
  randomUUID(): string;
  digest(hash: string, data: ArrayBuffer): ArrayBuffer;
  hmac(hash: string, key: ArrayBuffer, data: ArrayBuffer): ArrayBuffer;

  /** Whether a JSON number means the same as the nearest double. */
  isExact(number: string): number;
  hasInexactNumber(json: ArrayBuffer): number;
  encodeText(text: string): ArrayBuffer;
  encodingName(label: string): string;
  decodeText(encoding: string, data: ArrayBuffer, fatal: boolean): string;
  unfinishedBytes(encoding: string, data: ArrayBuffer): number;
  toBase64(binary: string): string | undefined;
  fromBase64(text: string): string | undefined;

  parseURL(text: string, hasBase: boolean, base: string): URLParts | undefined;
  changeURL(href: string, part: string, value: string): URLParts;
  decodeForm(text: string): string;
  parseMultipart(contentType: string, body: ArrayBuffer): { name: string; filename: string; type: string; base64: string }[];

  /** request is {locales, options} as JSON. These give the resolved options. */
  resolveDates(request: string): Record<string, string>;
  resolveNumbers(request: string): Record<string, string>;
  resolveCollator(request: string): Record<string, string>;
  formatDate(request: string, milliseconds: number, asParts: boolean): string | IntlPart[];
  formatNumber(request: string, number: string, asParts: boolean): string | IntlPart[];
  compareText(request: string, a: string, b: string): number;
  canonicalLocale(tag: string): string;
  changeCase(tag: string, text: string, upper: boolean): string;
}

type URLParts = Record<"href" | "protocol" | "username" | "password" | "host" | "hostname" | "port" | "pathname" | "search" | "hash", string>;

interface IntlPart {
  type: string;
  value: string;
}

/** A wire.Response. */
interface ReplyHead {
  error?: string;
  status: number;
  statusText: string;
  url: string;
  redirected: boolean;
  headers: [string, string][];
}

/** A tool.Answer. */
interface AnswerHead {
  status: string;
  executionId?: string;
  code?: string;
  message?: string;
}

declare const host: Host;

interface JSON {
  rawJSON(text: string): unknown;
}

interface Uint8ArrayConstructor {
  fromBase64(text: string, options?: { alphabet: string }): Uint8Array<ArrayBuffer>;
}

interface Uint8Array {
  toBase64(options: { alphabet: string; omitPadding: boolean }): string;
}
