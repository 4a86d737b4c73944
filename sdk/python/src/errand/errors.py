import httpx

from .types import ErrorInfo


class ErrandError(Exception):
    """Errand refused a request, or could not be reached. If it was a call, nothing was sent to the service."""

    def __init__(self, info: ErrorInfo, response: httpx.Response | None = None) -> None:
        super().__init__(info, response)
        headers = response.headers if response else httpx.Headers()
        self.code = info["code"]
        self.message = info["message"]
        self.details = info.get("details", [])
        self.rule = info.get("rule")
        """The rule or limit that refused the call."""
        self.status = response.status_code if response else 0
        """The HTTP status, or 0 if there was no answer."""
        self.execution_id: str | None = headers.get("Errand-Execution-Id")
        """The record of the refusal, if it has one."""
        seconds = headers.get("Retry-After", "")
        self.retry_after = int(seconds) if seconds.isdecimal() else None
        """Seconds after which it may work."""

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"

    @property
    def temporary(self) -> bool:
        """Whether the same request may work a moment later."""
        return self.status == 0 or self.status >= 500 or self.code == "RATE_LIMITED"


class UnknownOutcomeError(Exception):
    """Errand's answer was lost, so the call may have happened. Run it again with the key to learn its outcome."""

    def __init__(self, idempotency_key: str) -> None:
        super().__init__(idempotency_key)
        self.idempotency_key = idempotency_key

    def __str__(self) -> str:
        return f"The call may have happened. Repeat it with the idempotency key {self.idempotency_key} to find out."
