"""The milestones that a person names for a reversal: one, or a file of them."""

from collections.abc import Callable
from dataclasses import dataclass

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.fields import FieldError, parse_id, parse_text
from playgraph_dagster.ingestion.listed import refusal, rows_at, unsaid
from playgraph_dagster.ingestion.names import FieldMatcher, normalise
from playgraph_dagster.ingestion.reading_options import AS_USUAL, ReadingOptions
from playgraph_dagster.play.models import ALIASES, REVERSAL_TYPE

LONGEST_LIST = 1_000_000

_KEYS = ("userId", "appId", "transactionId")
_COLUMNS = FieldMatcher(
    (*_KEYS, "reason", "eventType"),
    {"trans_uuid": ALIASES["trans_uuid"], "user": "userId", "game": "appId", "game_id": "appId"}
    | {"transaction": "transactionId"},
)


@dataclass(frozen=True, slots=True)
class NamedMilestone:
    user_id: str
    game: str
    """An id, or a name."""
    transaction_id: str
    reason: str | None = None
    origin: str = ""


def named(
    user_id: str | None,
    game: str | None,
    id: str | None,
    reason: str | None,
    file: str | None,
    reading: ReadingOptions = AS_USUAL,
    say: Callable[[str], None] = unsaid,
) -> list[NamedMilestone]:
    """One milestone, or those of a file. `reason` is for the rows that have none."""
    try:
        reason = parse_text(reason) if reason and reason.strip() else None
    except FieldError as error:
        raise PlayGraphError(f"The reason {error}.") from None
    if user_id and game and id and not file:
        return [NamedMilestone(user_id, game, id, reason)]
    if user_id or game or id or not file:
        raise PlayGraphError("Give either a user, a game and a transaction, or a file.")
    found: list[NamedMilestone] = []
    for origin, row in rows_at(file, _COLUMNS, reading, say):
        found.append(_from_row(origin, row, reason))
        if len(found) > LONGEST_LIST:
            raise PlayGraphError(f"{file} has over {LONGEST_LIST:,} rows. Split it.")
    if not found:
        raise PlayGraphError(f"{file} names no milestone.")
    return found


def _from_row(origin: str, row: dict[str, object], reason: str | None) -> NamedMilestone:
    if normalise(str(row.get("eventType", REVERSAL_TYPE))) != normalise(REVERSAL_TYPE):
        raise refusal(
            origin, f"its eventType is not {REVERSAL_TYPE}. A file of events is for ingest"
        )
    values = {}
    for name in (*_KEYS, "reason"):
        try:
            if name in row:
                values[name] = (parse_id if name in _KEYS else parse_text)(row[name])
            elif name in _KEYS:
                raise FieldError("is missing. The columns are user_id, app_id and transaction_id")
        except FieldError as error:
            raise refusal(origin, f"{name} {error}") from None
    user_id, game, id = (values[name] for name in _KEYS)
    return NamedMilestone(user_id, game, id, values.get("reason", reason), origin)
