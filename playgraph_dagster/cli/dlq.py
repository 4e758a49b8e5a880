"""`playgraph dlq`: list, redrive and discard."""

import shlex
from collections import Counter
from dataclasses import replace
from typing import Annotated

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import LocalUnlessSet, open_queues
from playgraph_dagster.cli.options import Yes, flag, name_option
from playgraph_dagster.cli.output import (
    AsCsv,
    AsJson,
    confirm,
    fail_if,
    print_counts,
    print_json,
    print_rows,
    printable,
    say,
)
from playgraph_dagster.clock import from_ms
from playgraph_dagster.corrections import safekeeping
from playgraph_dagster.corrections.set_aside import OwnerReader
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.erasures import digest_of
from playgraph_dagster.ingestion import dead_letters, discarding
from playgraph_dagster.ingestion.dead_letter_format import DeadLetter
from playgraph_dagster.ingestion.report import OWNERLESS_KEPT_FOR
from playgraph_dagster.purchases.feeds.settings import KafkaSettings
from playgraph_dagster.settings import Neo4jSettings
from playgraph_dagster.storage.store import Store

_BODY_SHOWN = 120
_REASONS_SHOWN = 10

Purchases = Annotated[
    bool, typer.Option("--purchases", help="The dead letters of purchases, not of Play.")
]

dlq = typer.Typer(no_args_is_help=True, help="See, send back or discard the dead letters.")
app.add_typer(dlq, name="dlq")


@dlq.command("list")
def list_letters(
    user: Annotated[str | None, name_option("--user", "Only this user's letters.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="Stop after this many.")] = 100_000,
    purchases: Purchases = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Show the dead letters and their reasons. They stay in the queue.

    The table shortens each body; --json and --csv give all of it, and its attributes.
    """
    queue = open_queues(purchases).dead_letters
    listing = dead_letters.peek(queue) if user else dead_letters.peek(queue, limit)
    letters = _owned_by(user, listing.letters) if user else listing.letters
    rows = [_row(letter, in_full=as_json or as_csv) for letter in letters[:limit]]
    print_rows(rows, as_json=as_json, as_csv=as_csv, title="Dead letters")
    if len(letters) > limit:
        say(f"Stopped after {limit:,} of this user's {len(letters):,}.", "yellow")
    if not listing.complete:
        say(f"Stopped after {len(listing.letters):,}. The queue may hold more.", "yellow")


@dlq.command()
def redrive(
    ids: Annotated[
        list[str] | None,
        typer.Option("--id", help="Send only this letter; may be repeated.", show_default="all"),
    ] = None,
    purchases: Purchases = False,
    as_json: AsJson = False,
) -> None:
    """Send dead letters back to the queue, as they first arrived.

    Mend the cause first: a message that is still bad comes straight back.
    """
    result = dead_letters.redrive(open_queues(purchases), ids or ())
    print_counts({"redriven": result.sent, "refused": len(result.refusals)}, as_json)
    for refusal in result.refusals:
        say(f"{refusal.message.id} is still a dead letter. {refusal.reason}", "red")
    if not result.complete:
        say("The queue holds more than one pass takes. Run this again for the rest.", "yellow")
    fail_if(result.refusals or not result.complete)


@dlq.command()
def discard(
    ids: Annotated[
        list[str] | None,
        typer.Option("--id", help="Only this letter; may be repeated.", show_default="all"),
    ] = None,
    reason: Annotated[
        str | None, flag("--reason", "Only letters whose reason contains this, in any case.")
    ] = None,
    purchases: Purchases = False,
    yes: Yes = False,
    dry_run: Annotated[bool, flag("--dry-run", "Only show which letters would go.")] = False,
    as_json: AsJson = False,
) -> None:
    """Save dead letters to a file that loads once it is mended, then delete them."""
    if reason is not None and not reason.strip():
        raise PlayGraphError("--reason is blank. Give a part of the reason, or leave the flag out.")
    queue = open_queues(purchases).dead_letters
    store = _staging_that_erasure_reaches()
    # No letter stays hidden while the question waits, and one that arrives meanwhile is left.
    listing = dead_letters.peek(queue)
    chosen = dead_letters.choose(listing.letters, ids or (), reason or "", otherwise="discarded")
    _show_reasons(chosen)
    saved: list[dict[str, str]] = []
    reader = OwnerReader(LocalUnlessSet().settings)

    def save(letters: list[DeadLetter]) -> None:
        letters = [replace(letter, owner=reader.of_letter(letter)) for letter in letters]
        files = _mendable_files(letters, purchases)
        folder = discarding.save(store, letters, files)
        for file in files:
            path = store.address(f"{folder}/{file.name}")
            command = f"playgraph {file.command} {shlex.quote(path)}"
            saved.append({"file": path, "load_with": command})
            say(f"Saved to {path}\nOnce it is mended, load it with: {command}")
        if ownerless := sum(not letter.owner for letter in letters):
            say(
                f"Letters without a readable user id: {ownerless:,}. They may be an erased user's, "
                f"so housekeeping may delete them after {OWNERLESS_KEPT_FOR.days} days.",
                "yellow",
            )

    gone: set[str] = set()
    if dry_run:
        say("Dry run: nothing was saved or deleted.")
    elif chosen:
        if not yes:
            confirm(f"Save them in {store.location}, and delete them?", "none was discarded")
        gone = dead_letters.remove(queue, [letter.stored.id for letter in chosen], save)
    counts = {"chosen": len(chosen), "discarded": len(gone)}
    if as_json:
        print_json({**counts, "ids": [letter.id for letter in chosen], "files": saved})
    else:
        print_rows([counts])
    if left := not dry_run and len(chosen) - len(gone):
        say(f"{left:,} could not be deleted, or another reader has them. Run this again.", "red")
    if not listing.complete:
        say("The queue holds more than one pass takes. Run this again for the rest.", "yellow")
    fail_if(left or not listing.complete)


def _owned_by(user_id: str, letters: list[DeadLetter]) -> list[DeadLetter]:
    owners = list(map(OwnerReader(LocalUnlessSet().settings).of_letter, letters))
    if ownerless := owners.count(None):
        say(f"Letters without a readable user id, which may be theirs: {ownerless:,}.", "yellow")
    digest = digest_of(user_id)
    return [letter for letter, owner in zip(letters, owners, strict=True) if owner == digest]


def _show_reasons(letters: list[DeadLetter]) -> None:
    reasons = Counter(letter.reason for letter in letters)
    say(f"Dead letters to discard: {len(letters):,}")
    for reason, count in reasons.most_common(_REASONS_SHOWN):
        say(printable(f"{count:>7,}  {reason}"))
    if len(reasons) > _REASONS_SHOWN:
        say(f"Other reasons: {len(reasons) - _REASONS_SHOWN:,}")


def _mendable_files(letters: list[DeadLetter], purchases: bool) -> list[discarding.MendableFile]:
    if not purchases:
        return discarding.of_events(letters)
    from playgraph_dagster.purchases.feeds.discarding import of_purchases

    return of_purchases(letters, LocalUnlessSet().settings(KafkaSettings))


def _row(letter: DeadLetter, in_full: bool) -> dict[str, object]:
    message = letter.original
    row: dict[str, object] = {
        "id": letter.id,
        "sent_at": from_ms(message.sent_at_ms) if message.sent_at_ms else None,
        "reason": letter.reason,
        "body": message.body,
    }
    if in_full:
        row["attributes"] = message.attributes
    elif len(message.body) > _BODY_SHOWN:
        row["body"] = message.body[:_BODY_SHOWN] + "…"
    return row


def _staging_that_erasure_reaches() -> Store:
    with LocalUnlessSet() as connections:
        journal = connections.unchecked_journal
        if connections.settings(Neo4jSettings).uri:
            safekeeping.require_own(connections.graph, journal)
    return journal.store
