"""Turns what a person typed into the values that an audience's statement is given."""

from collections.abc import Mapping, Sequence

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.fields import FieldError, parse_text, parse_whole_number
from playgraph_dagster.insights.audiences.definitions import Audience, AudienceParameter
from playgraph_dagster.purchases.ids import category_id, to_uuid
from playgraph_dagster.snapshots.database import Database

# A time that is further back than this many days is out of DuckDB's range.
_LARGEST_NUMBER = 100_000_000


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
    """An absent one is None. A game, retailer, category or product is a sorted list of ids."""
    values: dict[str, object] = {}
    for parameter in audience.parameters:
        texts = given.get(parameter.name) or ([parameter.default] if parameter.default else [])
        try:
            values[parameter.name] = _value(database, parameter, texts) if texts else None
        except FieldError as error:
            raise PlayGraphError(f"The parameter {parameter.name} {error}.") from None
    return values


def as_asked(
    audience: Audience, given: Mapping[str, Sequence[str]], values: Mapping[str, object]
) -> list[tuple[str, object]]:
    """The values, with names in place of the ids that they stand for in today's snapshot."""
    asked = dict(values)
    for parameter in audience.parameters:
        if isinstance(values[parameter.name], list):
            texts = ",".join(given.get(parameter.name) or [parameter.default or ""])
            asked[parameter.name] = sorted({text.strip().casefold() for text in texts.split(",")})
    return sorted(asked.items())


def _value(database: Database, parameter: AudienceParameter, texts: Sequence[str]) -> object:
    texts = list(dict.fromkeys(map(parse_text, texts)))
    if parameter.kind not in ("number", "text"):
        return sorted({id for text in texts for id in _ids(database, parameter.kind, text)})
    if len(texts) > 1:
        raise FieldError("has more than one value")
    return (
        texts[0] if parameter.kind == "text" else parse_whole_number(texts[0], 0, _LARGEST_NUMBER)
    )


def _ids(database: Database, kind: str, text: str) -> list[str]:
    def find(text: str) -> list[str]:
        derived = {"category": category_id(text), "product": to_uuid(text)}.get(kind)
        rows = database.tuples("insights/find", kind=kind, text=text, derived_id=derived)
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
