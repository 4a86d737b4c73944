export { Errand, type ExecutionFilter, isFinished, type Options, type RunOptions, type ToolQuery } from "./client.js";
export { ErrandError, UnknownOutcomeError } from "./errors.js";
export { Decimal, parse, stringify } from "./json.js";
export type * from "./types.js";
export { verifyWebhook } from "./webhook.js";
