"""Turns what a person typed into the values that an audience's statement is given."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.fields import FieldError, parse_text, parse_whole_number, quote
from playgraph_dagster.insights.audiences.definitions import (
    NAMED_KINDS,
    Audience,
    AudienceParameter,
)
from playgraph_dagster.insights.item_ids import derived_id
from playgraph_dagster.snapshots.database import Database

# A time that is further back than this many days is out of DuckDB's range.
_LARGEST_NUMBER = 100_000_000
_CHANCE = re.compile(r"(?P<number>[0-9]*\.?[0-9]+) ?(?P<percent>%?)")


def check(audience: Audience, given: Mapping[str, Sequence[str]]) -> None:
    """What can be told without the snapshot."""
    declared = {parameter.name: parameter for parameter in audience.parameters}
    problems = [f"There is no parameter {name!r}." for name in given if name not in declared]
    problems += (
        f"The parameter {name} is missing."
        for name, parameter in declared.items()
        if not (parameter.is_optional or given.get(name))
    )
    if audience.one_of and not any(map(given.get, audience.one_of)):
        problems.append(f"Give {' or '.join(audience.one_of)}.")
    if problems:
        raise PlayGraphError(f"{' '.join(problems)} {audience.usage()}")


def bind(
    database: Database, audience: Audience, given: Mapping[str, Sequence[str]]
) -> dict[str, object]:
    """An absent one is None. A game, retailer, category or product is a sorted list of ids.

    A brand is a sorted list of its spellings in `products.brand`.
    """
    values: dict[str, object] = {}
    for parameter in audience.parameters:
        texts = given.get(parameter.name) or ([parameter.default] if parameter.default else [])
        try:
            values[parameter.name] = _value(database, parameter, texts) if texts else None
        except FieldError as error:
            raise PlayGraphError(f"The parameter {parameter.name} {error}.") from None
    for upper, lower in audience.greater:
        high, low = values.get(upper), values.get(lower)
        if isinstance(high, int | float) and isinstance(low, int | float) and high <= low:
            raise PlayGraphError(
                f"The parameter {upper} is {high}, and must be more than {lower}, which is {low}. "
                f"Raise {upper}, or lower {lower}. {audience.usage()}"
            )
    return values


def _value(database: Database, parameter: AudienceParameter, texts: Sequence[str]) -> object:
    texts = list(dict.fromkeys(map(parse_text, texts)))
    if parameter.kind in NAMED_KINDS:
        return sorted({id for text in texts for id in _ids(database, parameter.kind, text)})
    if len(texts) > 1:
        raise FieldError("has more than one value")
    if parameter.kind == "chance":
        return _chance(texts[0])
    return (
        texts[0] if parameter.kind == "text" else parse_whole_number(texts[0], 0, _LARGEST_NUMBER)
    )


def _chance(text: str) -> float:
    if written := _CHANCE.fullmatch(text):
        chance = Decimal(written["number"]) / (100 if written["percent"] else 1)
        if chance <= 1:
            return float(chance)
    raise FieldError(f"is not a chance from 0 to 1: {quote(text)}. Write it like 0.25 or 25%")


def _ids(database: Database, kind: str, text: str) -> list[str]:
    def find(text: str) -> list[str]:
        rows = database.tuples(
            "insights/find", kind=kind, text=text, derived_id=derived_id(kind, text)
        )
        return [id for (id,) in rows]

    # A name may have a comma in it, so the whole is tried first.
    if ids := find(text):
        return ids
    pieces = {piece.strip(): find(piece.strip()) for piece in text.split(",") if piece.strip()}
    if pieces and all(pieces.values()):
        return [id for ids in pieces.values() for id in ids]
    unknown = next(piece for piece in pieces if not pieces[piece]) if any(pieces.values()) else text
    nearest = [
        repr(name) for (name,) in database.tuples("insights/nearest", kind=kind, text=unknown)
    ]
    raise PlayGraphError(
        f"No {kind} in the snapshot has the id or name {unknown!r}. "
        + (f"The nearest are {', '.join(nearest)}." if nearest else "It has none at all.")
    )
