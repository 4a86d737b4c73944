export type { ExecutionFilter, Options, RunOptions, ScriptOptions, ToolQuery, WaitOptions } from "./client.js";
export { Errand, isFinished } from "./client.js";
export { ErrandError, UnknownOutcomeError } from "./errors.js";
export { Decimal, parse, stringify } from "./json.js";
export type * from "./types.js";
export { verifyWebhook } from "./webhook.js";
