import base64
import hmac
import json
import time
from collections.abc import Mapping
from typing import cast

from .types import WebhookEvent

_TOLERANCE_SECONDS = 300


def verify_webhook(body: bytes | str, headers: Mapping[str, str], secret: str) -> WebhookEvent:
    """Gives the event in a webhook's request, and raises ValueError unless Errand signed it in the last five minutes.

    `body` is the request's as it came, before any parsing. `secret` is the notifier's `whsec_` secret.
    """
    key = base64.b64decode(secret.removeprefix("whsec_"))
    if not key:
        raise ValueError("The webhook's secret is empty.")
    given = {name.lower(): value for name, value in headers.items()}
    timestamp = given.get("webhook-timestamp", "")
    if not timestamp.isdecimal() or abs(time.time() - float(timestamp)) > _TOLERANCE_SECONDS:
        raise ValueError("The webhook's timestamp is missing, or over five minutes from now.")

    content = body.encode() if isinstance(body, str) else body
    signed = f"{given.get('webhook-id')}.{timestamp}.".encode() + content
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    if not any(hmac.compare_digest(expected, one) for one in given.get("webhook-signature", "").encode().split()):
        raise ValueError("The webhook's signature does not match. Check the secret, and pass the body unparsed.")
    return cast(WebhookEvent, json.loads(content))
