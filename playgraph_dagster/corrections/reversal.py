"""Reverses stored milestones by hand, or takes that back."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from more_itertools import chunked

from playgraph_dagster.corrections import by_hand
from playgraph_dagster.corrections.journal import Approve, HandLine, Journal
from playgraph_dagster.corrections.milestone_list import NamedMilestone
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph, Row, Transaction
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.play.annotation import Annotation
from playgraph_dagster.play.storing import annotations

_PROBLEMS_SHOWN = 5


@dataclass
class Reversed:
    milestones: list[Row] = field(default_factory=list)
    """Each with its original points, and its `result`."""
    changed: int = 0
    points: int = 0
    """Taken back or, by an undo, given back."""
    journal_entry: str | None = None

    def counts(self) -> dict[str, int]:
        unchanged = len(self.milestones) - self.changed
        return {"changed": self.changed, "unchanged": unchanged, "points": self.points}


def reverse(
    graph: Graph,
    journal: Journal,
    wanted: Sequence[NamedMilestone],
    undo: bool,
    approve: Approve,
    now: datetime,
) -> Reversed:
    """If one of them cannot be found, nothing changes."""
    schema.ensure(graph)
    result, lines, problems = Reversed(), dict[tuple[str, str, str], HandLine](), []
    is_ahead = journal.is_ahead(graph, "reverse")
    for milestone, matches in _look_up(graph, wanted):
        problem = _problem(milestone, matches, undo)
        if problem or isinstance(matches, str):
            problems.append(f"{milestone.origin}: {problem}" if milestone.origin else problem)
            continue
        ((app_id, points, note),) = matches
        keys = {"user_id": milestone.user_id, "app_id": app_id}
        keys["transaction_id"] = milestone.transaction_id
        if (key := (milestone.user_id, app_id, milestone.transaction_id)) in lines:
            continue
        outcome = _outcome(note, undo)
        result.milestones.append({**keys, "points": points, "result": outcome})
        changes = note.by_hand_ms is not None if undo else not note.is_reversed
        # A reset removes a reversal by event, and must leave this one.
        if changes or is_ahead or (not undo and note.by_hand_ms is None):
            made_at = by_hand.moment_after(note, now)
            at = None if undo else made_at
            lines[key] = HandLine.model_validate(
                {**keys, "made_at": made_at, "at": at, "reason": milestone.reason}
            )
        if changes:
            result.changed += 1
            result.points += max(0, points - note.taken_by_events)
    if problems:
        more = len(problems) - _PROBLEMS_SHOWN
        shown = problems[:_PROBLEMS_SHOWN] + [f"And {more:,} more."] * (more > 0)
        raise PlayGraphError("\n".join([*shown, "Nothing was changed."]))
    verb = "gives back" if undo else "takes back"
    if lines and approve(f"This {verb} {result.points:,} points. Milestones: {len(lines):,}."):
        result.journal_entry = by_hand.make(graph, journal, "reverse", [*lines.values()], now).id
    return result


_Matches = list[tuple[str, int, Annotation]]
"""Each game that has the transaction, with its original points and its annotation."""


def _look_up(
    graph: Graph, wanted: Sequence[NamedMilestone]
) -> Iterator[tuple[NamedMilestone, _Matches | str]]:
    """Text says which of the three was not found."""

    def read(transaction: Transaction, some: list[NamedMilestone]) -> list[_Matches | str]:
        keys = [(each.user_id, each.game, each.transaction_id) for each in some]
        rows = transaction.run("play/annotations/find_milestones", keys=keys)
        notes, _ = annotations.read(
            transaction, ((app_id, row["user_id"]) for row in rows for app_id, _ in row["games"])
        )
        found: list[_Matches | str] = []
        for (user_id, game, id), row in zip(keys, rows, strict=True):
            matches = []
            for app_id, points in [g for g in row["games"] if g[0] == game] or row["games"]:
                pair = notes.get((app_id, user_id))
                note = pair.stored.get(id, Annotation()) if pair else Annotation()
                if points is not None:
                    matches.append((app_id, points if note.points is None else note.points, note))
            lacking = "transaction" if row["games"] else "game" if row["is_user"] else "user"
            found.append(matches or lacking)
        return found

    for some in chunked(wanted, BATCH_SIZE):
        yield from zip(some, graph.read_with(partial(read, some=some)), strict=True)


def _problem(milestone: NamedMilestone, matches: _Matches | str, undo: bool) -> str:
    user, game, id = milestone.user_id, milestone.game, milestone.transaction_id
    see = f"`playgraph query ledger --user={shlex.quote(user)}` lists their milestones."
    if isinstance(matches, str):
        return {
            "user": f"No user has the id {user!r}.",
            "game": f"User {user!r} has not played {game!r}. {see}",
            "transaction": f"User {user!r} has no transaction {id!r} in {game!r}. {see}",
        }[matches]
    if len(matches) > 1:
        app_ids = ", ".join(repr(app_id) for app_id, _, _ in matches)
        return f"User {user!r} has transaction {id!r} in {app_ids}. Name one game by its id."
    note = matches[0][2]
    if undo and note.takebacks and note.by_hand_ms is None:
        return f"An event reversed transaction {id!r} of user {user!r}, and that cannot be undone."
    return ""


def _outcome(note: Annotation, undo: bool) -> str:
    if not undo:
        return "already reversed" if note.is_reversed else "reversed"
    if note.is_reversed_by_event:
        return "still reversed by an event"
    if note.takebacks:
        return f"given back, less the {note.taken_by_events:,} that an event reversed"
    return "given back" if note.is_reversed else "was not reversed"
