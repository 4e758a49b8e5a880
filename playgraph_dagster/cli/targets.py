"""Wraps every command: refuses misspelt settings, and lets one that writes name its target."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from playgraph_dagster.cli.output import say
from playgraph_dagster.local import elsewhere
from playgraph_dagster.operations import near_misses
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.settings import without_secrets
from playgraph_dagster.storage.store import check_location

# Any other command counts as one that writes.
READ_ONLY = (
    "query",
    "sql",
    "audience",
    "campaign",
    "export",
    "check",
    "status",
    "doctor",
    "metrics",
    "mcp",
    "dlq list",
    "corrections list",
)


@dataclass
class _Running:
    writes: bool
    locations: dict[str, str]
    """By flag, such as `--out`."""
    named: set[str] = field(default_factory=set)


_running: ContextVar[_Running | None] = ContextVar("command", default=None)


def name(what: str, address: str) -> None:
    """Say once, before the work, where the running command writes."""
    line = f"{what}: {without_secrets(address)}"
    if (running := _running.get()) and running.writes and line not in running.named:
        running.named.add(line)
        say(line, "dim")


def given_locations() -> dict[str, str]:
    return running.locations if (running := _running.get()) else {}


def guard(command: Any, words: str = "") -> None:
    """Put these steps before `command`, or before each one under it."""
    for word, child in getattr(command, "commands", {}).items():
        guard(child, f"{words} {word}".strip())
    if not hasattr(command, "commands") and words != "demo":  # That one ignores all settings.
        command.callback = _guarded(command.callback, words)


def is_writing(words: str) -> bool:
    return not {words, words.split()[0]} & set(READ_ONLY)


def _guarded(callback: Callable[..., Any], words: str) -> Callable[..., Any]:
    writes = is_writing(words)

    @wraps(callback)
    def run(**options: Any) -> Any:
        # A build checks the remaining variables itself, once it has withdrawn the daily lists.
        near_misses.refuse(os.environ, only_of_targets=words == "records build")
        locations = {f"--{key}": options[key] for key in ("out", "save") if options.get(key)}
        for flag, location in locations.items():
            check_location(location, flag)
        # Such a command may change the output before it opens the graph.
        if writes and "out" in options and elsewhere.uses_local_graph():
            elsewhere.refuse_beside_local_graph(elsewhere.given_with(locations))
        token = _running.set(_Running(writes, locations))
        try:
            if "out" in options and (out := options["out"] or RecordsSettings.peek("records_out")):
                name("Records", out)
            if save := options.get("save"):
                say(f"File: {save}", "dim")
            return callback(**options)
        finally:
            _running.reset(token)

    return run
