"""Users' text in a file that a spreadsheet may open."""

import json
from datetime import datetime

from playgraph_dagster.clock import iso

_FORMULA_STARTS = ("=", "+", "-", "@")


def inert(text: str) -> str:
    """With an apostrophe before anything that would run as a formula."""
    return f"'{text}" if _needs_guard(text) else text


def unguarded(text: str) -> str:
    """What `inert` was given."""
    return text[1:] if text.startswith("'") and _needs_guard(text) else text


def _needs_guard(text: str) -> bool:
    """Text that only looks guarded is guarded too, so that one apostrophe can always come off."""
    bare = text.lstrip("'")
    return bare.lstrip().startswith(_FORMULA_STARTS) or bare.startswith(("\t", "\r", "\n"))


def cell(value: object) -> object:
    """A value as a CSV file gets it."""
    if isinstance(value, str):
        return inert(value)
    if isinstance(value, list | dict):
        return json.dumps(value, default=as_text, ensure_ascii=False)
    return iso(value) if isinstance(value, datetime) else value


def as_text(value: object) -> str:
    return iso(value) if isinstance(value, datetime) else str(value)
