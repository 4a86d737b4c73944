"""Runs tools on an Errand server."""

from .client import AsyncErrand, Errand, is_finished
from .errors import ErrandError, UnknownOutcomeError
from .types import Execution, Tool
from .webhook import verify_webhook

__all__ = [
    "AsyncErrand",
    "Errand",
    "ErrandError",
    "Execution",
    "Tool",
    "UnknownOutcomeError",
    "is_finished",
    "verify_webhook",
]
