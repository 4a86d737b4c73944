import type { ErrorInfo, FieldError } from "./types.js";

/** Errand refused a request, or could not be reached. If it was a call, nothing was sent to the service. */
export class ErrandError extends Error {
  override readonly name = "ErrandError";
  readonly code: string;
  readonly details: FieldError[];
  /** The rule or limit that refused the call. */
  readonly rule?: string;
  /** The HTTP status, or 0 if there was no answer. */
  readonly status: number;
  /** The record of the refusal, if it has one. */
  readonly executionId?: string;
  /** Seconds after which it may work. */
  readonly retryAfter?: number;

  constructor(info: ErrorInfo, response?: Response, options?: ErrorOptions) {
    super(info.message, options);
    this.code = info.code;
    this.details = info.details ?? [];
    this.rule = info.rule;
    this.status = response?.status ?? 0;
    this.executionId = response?.headers.get("Errand-Execution-Id") ?? undefined;
    this.retryAfter = Number(response?.headers.get("Retry-After")) || undefined;
  }
}

/** Errand's answer was lost, so the call may have happened. Run it again with `idempotencyKey` to learn its outcome. */
export class UnknownOutcomeError extends Error {
  override readonly name = "UnknownOutcomeError";
  readonly idempotencyKey: string;

  constructor(idempotencyKey: string, cause: unknown) {
    super(`The call may have happened. Repeat it with the idempotency key ${idempotencyKey} to find out.`, { cause });
    this.idempotencyKey = idempotencyKey;
  }
}
