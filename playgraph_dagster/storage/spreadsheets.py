"""Users' text in a file that a spreadsheet may open."""

import json
from datetime import datetime

from playgraph_dagster.clock import iso

_FORMULA_STARTS = ("=", "+", "-", "@")


def inert(text: str) -> str:
    """With an apostrophe before anything that would run as a formula.

    Text that only looks guarded gets one too, so that a reader can always take one off.
    """
    bare = text.lstrip("'")
    is_formula = bare.lstrip().startswith(_FORMULA_STARTS) or bare.startswith(("\t", "\r", "\n"))
    return f"'{text}" if is_formula else text


def cell(value: object) -> object:
    """A value as a CSV file gets it."""
    if isinstance(value, str):
        return inert(value)
    if isinstance(value, list | dict):
        return json.dumps(value, default=as_text, ensure_ascii=False)
    return iso(value) if isinstance(value, datetime) else value


def as_text(value: object) -> str:
    return iso(value) if isinstance(value, datetime) else str(value)
