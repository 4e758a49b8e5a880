"""`playgraph reverse`, `complete`, `erase`, `export` and `corrections`."""

import sys
from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from playgraph_dagster.checks.check import OFFENDERS_SHOWN
from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.cli.options import Out, User, Yes, flag, name_option, time_option
from playgraph_dagster.cli.output import (
    AsCsv,
    AsJson,
    confirm,
    fail_if,
    print_counts,
    print_json,
    print_rows,
    say,
)
from playgraph_dagster.cli.reading import reads_files, remark
from playgraph_dagster.clock import utc_now
from playgraph_dagster.corrections import (
    applying,
    completion,
    erasure,
    milestone_list,
    reversal,
    user_list,
)
from playgraph_dagster.corrections.journal import FOLDER, Approve
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.locations import some_of
from playgraph_dagster.ingestion.reading_options import ReadingOptions
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.purchases.settings import PurchaseSettings

corrections = typer.Typer(no_args_is_help=True, help="The journal of corrections made by hand.")
app.add_typer(corrections, name="corrections")

Rehearse = Annotated[bool, flag("--dry-run", "Say what would change, and change nothing.")]
Users = Annotated[list[str] | None, name_option("--user", "A user's id. Repeatable.")]
UserFile = Annotated[str | None, flag("--file", "An id on each line, or a user_id column.")]


def approval(connections: Connections, yes: bool, dry_run: bool) -> Approve:
    def approve(what: str) -> bool:
        journal = connections.unchecked_journal.store.address(FOLDER)
        say(f"{what} The database is {connections.graph.name}, and the journal {journal}.")
        if not (yes or dry_run):
            confirm("Go on?", "nothing was changed")
        return not dry_run

    return approve


@app.command()
@reads_files
def reverse(
    reading: ReadingOptions,
    user: Annotated[str | None, name_option("--user", "The user's id.")] = None,
    game: Annotated[str | None, name_option("--game", "The game's id, or its name.")] = None,
    transaction: Annotated[str | None, name_option("--transaction", "The milestone's id.")] = None,
    reason: Annotated[str | None, flag("--reason", "Why, for the ledger.")] = None,
    file: Annotated[
        str | None,
        flag("--file", "Many: user_id, app_id, transaction_id and, if you like, reason."),
    ] = None,
    undo: Annotated[bool, flag("--undo", "Take back a reversal that was made by hand.")] = False,
    yes: Yes = False,
    dry_run: Rehearse = False,
    as_json: AsJson = False,
) -> None:
    """Take back a milestone's points, and its completion of the game. No replay undoes it."""
    wanted = milestone_list.named(user, game, transaction, reason, file, reading, remark)
    with LocalUnlessSet() as connections:
        approve = approval(connections, yes, dry_run)
        result = reversal.reverse(
            connections.graph, connections.journal, wanted, undo, approve, utc_now()
        )
        if as_json:
            print_json(result.counts() | asdict(result))
        else:
            print_rows(result.milestones[:OFFENDERS_SHOWN])
            if len(result.milestones) > 1:
                print_rows([result.counts()], title="In all")
        _close(connections, result.journal_entry, dry_run)


@app.command()
def complete(
    user: User,
    game: Annotated[str, name_option("--game", "The game's id, or its name.")],
    at: Annotated[
        datetime | None, time_option("When it was completed, if not now. No zone means UTC.")
    ] = None,
    undo: Annotated[bool, flag("--undo", "Remove the completion that was made by hand.")] = False,
    as_json: AsJson = False,
) -> None:
    """Mark a user's game completed, in place of any completion that was made by hand."""
    if undo and at:
        raise PlayGraphError("--undo takes no --at. To correct the time, give --at alone.")
    with LocalUnlessSet() as connections:
        now = utc_now()
        at = None if undo else at or now
        result = completion.complete(connections.graph, connections.journal, user, game, at, now)
    print_counts(asdict(result), as_json)
    if note := result.remark(at):
        say(note)


@app.command()
@reads_files
def erase(
    reading: ReadingOptions,
    users: Users = None,
    file: UserFile = None,
    allow_unknown: Annotated[
        bool, flag("--allow-unknown", "Also erase ids of which the graph has nothing yet.")
    ] = False,
    yes: Yes = False,
    dry_run: Rehearse = False,
    as_json: AsJson = False,
) -> None:
    """Remove all Play data and purchases of some users, and ignore their records from now on.

    It cannot be undone. The next records build takes them out of the records and snapshots.
    """
    user_ids = user_list.named("erase", users or (), file, reading, remark)
    settings = PurchaseSettings.load()
    with LocalUnlessSet() as connections:
        graph, journal = connections.graph, connections.journal
        approve = approval(connections, yes, dry_run)
        result = erasure.erase(
            graph, journal, user_ids, settings, allow_unknown, approve, utc_now()
        )
        print_counts(result.counts(), as_json)
        _close(connections, result.journal_entry, dry_run)
    if not dry_run:
        say(erasure.STILL_TO_DO)


@app.command()
@reads_files
def export(
    reading: ReadingOptions,
    users: Users = None,
    file: UserFile = None,
    save: Annotated[
        str | None,
        flag("--save", "To a .json file, or to a folder with a file for each user; here or in S3."),
    ] = None,
    out: Out = None,
    as_json: Annotated[bool, flag("--json", "With --save, print the counts as JSON.")] = False,
) -> None:
    """All that we hold about a user, as one JSON document. Several users give a list of them."""
    from playgraph_dagster.corrections.export import ERASED, UNKNOWN, gathered
    from playgraph_dagster.operations.reaching import ConfiguredStores

    user_ids = user_list.named("export", users or (), file, reading, remark)
    as_list = bool(file) or len(user_ids) > 1
    with (
        LocalUnlessSet() as connections,
        gathered(ConfiguredStores(connections, out), user_ids, utc_now()) as found,
    ):
        if save:
            print_counts({**found.counts(), "saved": found.save(save, as_list)}, as_json)
        else:
            sys.stdout.writelines(found.text(as_list))
    for gap in found.gaps():
        remark(gap)
    if erased := found.with_status(ERASED):
        remark(f"Erased, so there is nothing to export: {some_of([*map(repr, erased)])}.")
    if unknown := found.with_status(UNKNOWN):
        remark(f"Nothing is held under the id {some_of([*map(repr, unknown)])}. Check for a typo.")
    fail_if(unknown)


@corrections.command("list")
def list_journal(as_json: AsJson = False, as_csv: AsCsv = False) -> None:
    """Show every correction made by hand, oldest first, and whether the graph has it."""
    with LocalUnlessSet() as connections:
        journal = connections.unchecked_journal
        rows = list(applying.listing(connections.graph, journal))
    print_rows(rows, as_json=as_json, as_csv=as_csv, title=str(journal))


@corrections.command()
def apply(
    accept_loss: Annotated[
        bool,
        flag("--accept-loss", "What the graph or the journal has lost is gone for good."),
    ] = False,
    yes: Yes = False,
    dry_run: Rehearse = False,
    as_json: AsJson = False,
) -> None:
    """Apply the journal's entries that the graph lacks, as after a restore from a backup."""
    with LocalUnlessSet() as connections:
        graph, journal = connections.graph, connections.unchecked_journal
        approve, settings = approval(connections, yes, dry_run), PurchaseSettings.load()
        lacking = applying.apply(graph, journal, settings, approve, utc_now(), accept_loss)
    print_counts({"lacking": len(lacking), "applied": 0 if dry_run else len(lacking)}, as_json)
    if not lacking:
        say(f"The graph has every entry in {journal.store.address(FOLDER)}.")


def _close(connections: Connections, entry: str | None, dry_run: bool) -> None:
    if entry:
        say(f"The journal has it as {connections.journal.store.address(FOLDER)}/{entry}.jsonl")
    else:
        say("Dry run: nothing was changed." if dry_run else "Nothing was changed.")
