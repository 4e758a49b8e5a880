"""Finding our fields among a record's own names: any spelling, aliases, and the field map."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from playgraph_dagster.ingestion.fields import is_null, quote

FieldMap = Mapping[str, str | Sequence[str]]
"""Their name, with dots between the levels of a nested one, to one or several of ours."""

# Names come from the sender, so what is reported of them has a limit.
NAMES_REPORTED = 100
OTHER_NAMES = "(others)"
_REPORTED_LENGTH = 80
_PLANNED_CHARACTERS = 200_000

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
    """Raises ValueError if a map or a default names a field that is not among `fields`.

    `overrides` is a second field map, which outranks the first. `defaults` fill absent fields.
    """

    def __init__(
        self,
        fields: Collection[str],
        aliases: Mapping[str, str] | None = None,
        field_map: FieldMap | None = None,
        overrides: FieldMap | None = None,
        defaults: Mapping[str, str] | None = None,
    ) -> None:
        self.fields = fields
        self._ours = {normalise(field): field for field in fields}
        self._ours |= {normalise(alias): field for alias, field in (aliases or {}).items()}
        self._unmapped = {key: [field] for key, field in self._ours.items()}
        self._maps = self._resolved(overrides or {}), self._resolved(field_map or {})
        self.defaults = {self.field(name): value for name, value in (defaults or {}).items()}
        self.unmet = {normalise(name): name for name in overrides or {}}
        """The names in `overrides` that no record has had so far."""
        paths = {path for mapped in self._maps for path in mapped}
        self._parents = {
            path[:index] for path in paths for index, dot in enumerate(path) if dot == "."
        }
        self._known = self._ours.keys() | paths | self._parents
        self._plans: dict[tuple[str, ...], _Plan] = {}
        self._planned_characters = 0

    def field(self, name: str) -> str:
        """Our own spelling of one of our fields."""
        if normalise(name) not in self._ours:
            raise ValueError(f"{quote(name)} is not one of our fields ({', '.join(self.fields)})")
        return self._ours[normalise(name)]

    def knows(self, name: str) -> bool:
        return name in self.fields or normalise(name) in self._known

    def sources(self, fields: Mapping[str, object]) -> Sequence[tuple[str, str]]:
        """Pairs of their name and ours, even where the value is absent."""
        return self._plan(tuple(name for name, _ in self._flatten(fields))).sources

    def match(self, fields: Mapping[str, object], attributes: Collection[str] = ()) -> Matched:
        """A field that one of the message's `attributes` names gets no default."""
        if self._parents:
            fields = dict(self._flatten(fields))
        plan = self._plan(tuple(fields))
        matched = Matched({}, plan.unknown)
        values = matched.values
        for theirs, ours in plan.sources:
            value = fields[theirs]
            if is_null(value):
                continue
            if ours not in values:
                values[ours] = value
            elif not _agree(values[ours], value):
                matched.clash = (
                    f"{ours} is given twice, as {quote(values[ours])} and, "
                    f"under {quote(theirs)}, as {quote(value)}"
                )
        if self.defaults:
            named = {self._ours.get(normalise(name)) for name in attributes}
            for field in self.defaults.keys() - values.keys() - named:
                values[field] = self.defaults[field]
        return matched

    def _resolved(self, field_map: FieldMap) -> dict[str, list[str]]:
        mapped: dict[str, list[str]] = {}
        for theirs, ours in field_map.items():
            try:
                targets = [self.field(name) for name in ([ours] if isinstance(ours, str) else ours)]
            except ValueError as error:
                raise ValueError(f"{error}. Their name comes first, and ours second") from None
            mapped.setdefault(normalise(theirs), []).extend(targets)
        return mapped

    def _flatten(self, fields: Mapping[str, object], at: str = "") -> Iterator[tuple[str, object]]:
        """Opens only the objects that the field map reaches into, which bounds the depth."""
        for name, value in fields.items():
            path = f"{at}{name}"
            if isinstance(value, dict) and normalise(path) in self._parents:
                yield from self._flatten(value, f"{path}.")
            else:
                yield path, value

    def _plan(self, names: tuple[str, ...]) -> _Plan:
        plan = self._plans.get(names)
        if plan is None:
            # Bounded by size rather than count, as the sender chooses how long the names are.
            if self._planned_characters > _PLANNED_CHARACTERS:
                self._plans, self._planned_characters = {}, 0
            self._planned_characters += sum(len(str(name)) + 1 for name in names)
            plan = self._plans[names] = self._make_plan(names)
        return plan

    def _make_plan(self, names: Iterable[str]) -> _Plan:
        unread = {name: normalise(str(name)) for name in names}
        for key in unread.values():
            self.unmet.pop(key, None)
        sources: list[tuple[str, str]] = []
        # A map was written for this publisher, so it outranks a name that only looks like ours.
        for mapped in (*self._maps, self._unmapped):
            taken = {ours for _, ours in sources}
            sources += [
                (name, ours)
                for name, key in unread.items()
                for ours in mapped.get(key, ())
                if ours not in taken
            ]
            if mapped is not self._unmapped:
                unread = {name: key for name, key in unread.items() if key not in mapped}
        read = {name for name, _ in sources}
        return _Plan(sources, [reportable(str(name)) for name in unread if name not in read])


def _agree(first: object, second: object) -> bool:
    if isinstance(first, dict | list) or isinstance(second, dict | list):
        return False
    return first == second or str(first).strip() == str(second).strip()
