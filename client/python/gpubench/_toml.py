"""Python's values as TOML's."""

from __future__ import annotations

import datetime
import json
import numbers
from collections.abc import Mapping


def dumps(value: object) -> str:
    """On one line. Raises TypeError for a value that TOML has no form for."""
    if isinstance(value, (bool, str)):
        # TOML has JSON's escapes but for surrogates, and also forbids a plain DEL.
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, numbers.Real):
        return repr(int(value) if isinstance(value, numbers.Integral) else float(value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{dumps(str(k))} = {dumps(v)}" for k, v in value.items()) + "}"
    if isinstance(value, (list, tuple, range)):
        return "[" + ", ".join(map(dumps, value)) + "]"
    raise TypeError(f"A key of a suite cannot have a {type(value).__name__} as its value.")
