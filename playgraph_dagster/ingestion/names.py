"""Finding our fields among a record's own names: any spelling, aliases, and the field map."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from playgraph_dagster.ingestion.fields import is_absent, quote

FieldMap = Mapping[str, str | Sequence[str]]
"""Their name, with dots between the levels of a nested one, to one or several of ours."""

# Names come from the sender, so what is reported of them has a limit.
NAMES_REPORTED = 100
OTHER_NAMES = "(others)"
_REPORTED_LENGTH = 80

_DECORATION = re.compile(r"[\s_\-\ufeff\u200b]+")


def normalise(name: str) -> str:
    """`User ID`, `user_id` and `userId` are one name."""
    return _DECORATION.sub("", name).casefold()


def reportable(name: str) -> str:
    text = name[:_REPORTED_LENGTH].encode(errors="backslashreplace").decode()
    return text + ("..." if len(name) > _REPORTED_LENGTH else "")


def tally(counts: Counter[str], name: str, times: int = 1) -> None:
    """Count a name, or `(others)` once there are too many to report."""
    counts[name if name in counts or len(counts) < NAMES_REPORTED else OTHER_NAMES] += times


@dataclass(slots=True)
class Matched:
    values: dict[str, object]
    """Under our names. Absent values are left out."""
    unknown: Sequence[str]
    clash: str | None = None
    """A reason to reject the record: two of its names mean one field, and disagree."""


@dataclass(frozen=True, slots=True)
class _Plan:
    """What to do with every record that has one set of names."""

    sources: Sequence[tuple[str, str]]
    """Pairs of their name and ours."""
    unknown: Sequence[str]


class FieldMatcher:
    """Raises ValueError if the field map names a field that is not among `fields`."""

    def __init__(
        self,
        fields: Collection[str],
        aliases: Mapping[str, str] | None = None,
        field_map: FieldMap | None = None,
    ) -> None:
        self._ours = {normalise(field): field for field in fields}
        self._ours |= {normalise(alias): field for alias, field in (aliases or {}).items()}
        self._mapped: dict[str, list[str]] = {}
        for theirs, ours in (field_map or {}).items():
            targets = self._mapped.setdefault(normalise(theirs), [])
            for name in [ours] if isinstance(ours, str) else ours:
                if normalise(name) not in self._ours:
                    raise ValueError(
                        f"{quote(name)} is not one of our fields ({', '.join(fields)}). "
                        'Write {"their name": "our name"}'
                    )
                targets.append(self._ours[normalise(name)])
        self._parents = {
            path[:index] for path in self._mapped for index, dot in enumerate(path) if dot == "."
        }
        self._plan = lru_cache(maxsize=256)(self._make_plan)
        self._is_parent = lru_cache(maxsize=256)(lambda name: normalise(name) in self._parents)

    def knows(self, name: str) -> bool:
        key = normalise(name)
        return key in self._ours or key in self._mapped or key in self._parents

    def match(self, fields: Mapping[str, object]) -> Matched:
        if self._parents:
            fields = dict(self._flatten(fields))
        plan = self._plan(tuple(fields))
        matched = Matched({}, plan.unknown)
        values = matched.values
        for theirs, ours in plan.sources:
            value = fields[theirs]
            if is_absent(value):
                continue
            if ours not in values:
                values[ours] = value
            elif not _agree(values[ours], value):
                matched.clash = (
                    f"{ours} is given twice, as {quote(values[ours])} and, "
                    f"under {quote(theirs)}, as {quote(value)}"
                )
        return matched

    def _flatten(self, fields: Mapping[str, object], at: str = "") -> Iterator[tuple[str, object]]:
        """Opens only the objects that the field map reaches into, which bounds the depth."""
        for name, value in fields.items():
            path = f"{at}{name}"
            if isinstance(value, dict) and self._is_parent(path):
                yield from self._flatten(value, f"{path}.")
            else:
                yield path, value

    def _make_plan(self, names: Iterable[str]) -> _Plan:
        keys = {name: normalise(str(name)) for name in names}
        sources = [(name, ours) for name, key in keys.items() for ours in self._mapped.get(key, ())]
        # The map was written for this publisher, so it outranks a name that only looks like ours.
        taken = {ours for _, ours in sources}
        unknown = []
        for name, key in keys.items():
            if key in self._mapped:
                continue
            if key in self._ours and self._ours[key] not in taken:
                sources.append((name, self._ours[key]))
            else:
                unknown.append(reportable(str(name)))
        return _Plan(sources, unknown)


def _agree(first: object, second: object) -> bool:
    if isinstance(first, dict | list) or isinstance(second, dict | list):
        return False
    return first == second or str(first).strip() == str(second).strip()
