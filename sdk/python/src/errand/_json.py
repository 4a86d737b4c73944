"""JSON that rounds nothing: a number that a float cannot hold is a Decimal."""

import json
import re
import uuid
from decimal import Decimal
from typing import Any


def _fraction(text: str) -> float | Decimal:
    exact, nearest = Decimal(text), float(text)
    return nearest if Decimal(repr(nearest)) == exact else exact


def _whole(text: str) -> int | Decimal:
    try:
        return int(text)
    except ValueError:  # Python limits the digits of an int that it reads
        return Decimal(text)


def loads(text: str | bytes) -> Any:
    return json.loads(text, parse_float=_fraction, parse_int=_whole)


def dumps(value: object) -> str:
    # A Decimal passes through json.dumps as a string, behind a mark that no real string starts with.
    mark = uuid.uuid4().hex

    def marked(member: object) -> str:
        if isinstance(member, Decimal) and member.is_finite():
            return f"{mark}{member}"
        raise TypeError(f"JSON cannot hold this {type(member).__name__}")

    text = json.dumps(value, default=marked, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    return re.sub(f'"{mark}([^"]+)"', r"\1", text) if mark in text else text
