// biome-ignore-all lint/suspicious/noExplicitAny: JSON that a function has not typed must stay usable.
// biome-ignore-all lint/suspicious/noConfusingVoidType: a function may have no return statement.
// Types for Errand functions. In TypeScript:
//
//   export default async function main({inputVars}: Errand.Args<{price: number}>): Promise<Errand.Result> { … }
//
// In JavaScript, put /** @type {Errand.Main<{price: number}>} */ above the function.

/// <reference lib="es2024" />
/// <reference lib="dom" />

declare namespace Errand {
  /** What a function is called with. Bound secrets arrive among the inputs. */
  interface Args<Inputs = Record<string, any>> {
    inputVars: Inputs;
    /** Only a function that has `uses` gets this. */
    tools: Tools;
  }

  /** The input of each tool, by its full name. `errand types` fills this in. */
  // biome-ignore lint/suspicious/noEmptyInterface: another file adds its members.
  interface ToolInputs {}

  interface Tools {
    /** Gives the tool's output, or throws a ToolError. It may wait for a person's approval. */
    call<Name extends ToolName>(name: Name, input?: Name extends keyof ToolInputs ? ToolInputs[Name] : object): Promise<any>;
  }

  type ToolName = [keyof ToolInputs] extends [never] ? string : keyof ToolInputs;

  interface ToolError extends Error {
    status: "failed" | "unknown" | "refused" | "denied" | "expired" | "succeeded";
    code: string;
    executionId?: string;
    output: any;
  }

  /** What a function returns. Every key is optional. */
  interface Result<Outputs = Record<string, unknown>> {
    outputVars?: Outputs;
    /** A path must be one of those that errand.yaml declares. */
    next?: { path: string } | { listen: boolean; [key: string]: unknown };
    trace?: Trace[];
  }

  interface Trace {
    type: string;
    payload?: unknown;
    [key: string]: unknown;
  }

  type Main<Inputs = Record<string, any>, Outputs = Record<string, unknown>> = (
    args: Args<Inputs>,
  ) => Result<Outputs> | void | Promise<Result<Outputs> | void>;

  /** A reply under `fetch: voiceflow`. It holds the body that parseType names, or else json or text by its content type. */
  interface VoiceflowResponse {
    ok: boolean;
    status: number;
    statusText: string;
    url: string;
    redirected: boolean;
    headers: Headers & Record<string, string>;
    json?: any;
    text?: string;
    arrayBuffer?: ArrayBuffer;
    blob?: Blob;
  }

  /** The type of fetch under `fetch: voiceflow`: `const get = fetch as unknown as Errand.VoiceflowFetch`. */
  type VoiceflowFetch = (
    url: string | URL | Request,
    init?: RequestInit,
    options?: { parseType?: "json" | "text" | "arrayBuffer" | "blob" },
  ) => Promise<VoiceflowResponse>;
}
