"""The flags that would supply the fields a file lacks. They are shown, and never applied."""

import dataclasses
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from playgraph_dagster.ingestion.locations import some_of
from playgraph_dagster.ingestion.names import FieldMatcher, reportable
from playgraph_dagster.ingestion.times import TimeParser
from playgraph_dagster.sources.files.reading import folded

LIKELY_USER = (
    r".*(user|player|customer|member|shopper|household|account)(id|uuid|key|no|number)?",
    r"uid|(user|player)name",
)
LIKELY_TIME = (
    r".*(timestamp|(occurred|event|purchased|awarded|created)(at|on|time|date|ts)).*",
    r"(?!.*(expir|update|birth|zone))((.*time|.*date|ts|at)(utc|local|ms)?)",
)

_COLUMNS_SHOWN = 60
_COLUMNS_TRIED = 1_000
_DEEPEST = 3

Guesses = dict[str, str | None]
"""For each missing field, the column that probably holds it."""


def map_flags(guesses: Guesses) -> list[str]:
    pairs = (f"{column or 'COLUMN'}={field}" for field, column in guesses.items())
    return [f"--map {shlex.quote(pair)}" for pair in pairs]


@dataclasses.dataclass(frozen=True)
class Expected:
    """What a subject needs of a file."""

    likely_names: Mapping[str, Sequence[str]]
    """For each required field, patterns for what others call it, the likeliest first."""
    flags: Callable[[Guesses], list[str]] = map_flags
    times: Mapping[str, TimeParser] = dataclasses.field(default_factory=dict)
    """The fields that hold a time, each with its parser."""

    def lacking(self, fields: Mapping[str, object], matcher: FieldMatcher) -> list[str]:
        """The required fields that have no column at all, as opposed to a blank one."""
        supplied = {ours for _, ours in matcher.sources(fields)} | matcher.defaults.keys()
        return [field for field in self.likely_names if field not in supplied]

    def missing(
        self, fields: Mapping[str, object], reason: str, matcher: FieldMatcher
    ) -> list[str]:
        """The lacking fields that `reason` names. All of them if it names the first."""
        lacking = self.lacking(fields, matcher)
        blamed = [field for field in lacking if f"{field} is missing" in reason]
        return lacking if next(iter(self.likely_names)) in blamed else blamed

    def advice(
        self, fields: Mapping[str, object], missing: Iterable[str], matcher: FieldMatcher
    ) -> str:
        columns = [reportable(name) for name in islice(_paths(fields), _COLUMNS_TRIED)]
        taken = {theirs for theirs, _ in matcher.sources(fields)}
        guesses: Guesses = {}
        for field in missing:
            free = [name for name in columns if name not in taken and name not in guesses.values()]
            likely = (
                name
                for pattern in self.likely_names[field]
                for name in free
                if re.fullmatch(pattern, folded(name))
            )
            # A column of the right name is only ever missed because it was mapped elsewhere.
            same = (name for name in columns if folded(name) == folded(field))
            guesses[field] = next(same, None) or next(likely, None)
        flags = " ".join(self.flags(guesses))
        return f"Its columns are {some_of(columns, _COLUMNS_SHOWN)}. Try adding: {flags}"


def _paths(fields: Mapping[str, object], at: str = "") -> Iterator[str]:
    for name, value in fields.items():
        is_time = any(re.fullmatch(pattern, folded(name[:100])) for pattern in LIKELY_TIME)
        if isinstance(value, dict) and at.count(".") < _DEEPEST and not is_time:
            yield from _paths(value, f"{at}{name}.")
        else:
            yield f"{at}{name}"
