"""What `playgraph doctor` says about a service."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from playgraph_dagster.errors import PlayGraphError


@dataclass(frozen=True)
class Finding:
    state: Literal["ok", "warning", "failed", "not set"]
    detail: str


def attempt(probe: Callable[[], Finding]) -> Finding:
    """One service's failure must not hide the state of the next."""
    try:
        return probe()
    except (PlayGraphError, OSError) as error:
        return Finding("failed", str(error))


def not_set(variable: str) -> Finding:
    return Finding("not set", f"{variable} turns it on.")
