"""`playgraph records build` and `restore`."""

import os
from dataclasses import asdict
from datetime import datetime
from functools import partial
from typing import Annotated

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.cli.corrections import Rehearse, approval
from playgraph_dagster.cli.options import (
    Out,
    Yes,
    flag,
    time_option,
)
from playgraph_dagster.cli.output import AsJson, fail_if, print_counts, print_json, print_rows, say
from playgraph_dagster.clock import iso, utc_now
from playgraph_dagster.operations import daily_lists, near_misses
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.records.layout import REPORT, open_records
from playgraph_dagster.records.settings import RecordsSettings

records = typer.Typer(no_args_is_help=True, help="The daily records: files made from a snapshot.")
app.add_typer(records, name="records")


@records.command()
def build(
    out: Out = None,
    at: Annotated[
        datetime | None,
        time_option(
            "Compute every figure as of this moment, in an --out of its own. No zone means UTC."
        ),
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Read the whole graph, not only what has changed.")
    ] = False,
    accept_loss: Annotated[
        bool,
        flag("--accept-loss", "What the last snapshot holds and the graph lacks is to stay gone."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Take a snapshot of the graph, and publish its records, analytics and report."""
    with LocalUnlessSet() as connections:
        if at is None and (location := RecordsSettings.peek("records_out") if out is None else out):
            daily_lists.refuse_another_graphs(connections, location)
            if daily_lists.withdraw(location):
                say("The daily lists are withdrawn until they are built anew.", style="dim")
        near_misses.refuse(os.environ)
        settings = RecordsSettings.load()
        outputs = open_records(settings.location() if out is None else out)
        graph, journal = connections.graph, connections.unchecked_journal
        from playgraph_dagster.corrections.backing_up import take_snapshot
        from playgraph_dagster.records.build import build_records
        from playgraph_dagster.snapshots.taking import SnapshotOptions

        _announce("snapshot")
        options = SnapshotOptions(PurchaseSettings.load(), full, at is None, accept_loss)
        snapshot, effort = take_snapshot(
            graph, journal, outputs, at or utc_now(), settings, options
        )
        for note in effort.notes:
            say(note)
        # Services read the graph for today, so a build for another moment writes only its files.
        live = None if at else graph
        published = build_records(outputs, snapshot, settings, at is not None, _announce, live)
        failures = [*published.problems]
        failures += [] if at else daily_lists.save_all(connections, outputs, snapshot, say)
    row = {"snapshot": snapshot.id, "files": published.files}
    row |= snapshot.totals.model_dump(include={"players", "pairs", "milestones"})
    row |= {"rows_read": effort.rows_read, "files_written": published.written}
    print_counts(row, as_json)
    if snapshot.later_milestones:
        later = snapshot.later_milestones
        say(f"Milestones after {iso(snapshot.at)}, and so in no figure: {later:,}.")
    say(f"The report is {outputs.location.rstrip('/')}/{REPORT}")
    for failure in failures:
        say(failure, "red")
    fail_if(failures)


@records.command()
def restore(
    out: Out = None,
    snapshot: Annotated[
        str | None, typer.Option(metavar="ID", help="This snapshot.", show_default="the newest")
    ] = None,
    accept_loss: Annotated[
        bool, flag("--accept-loss", "What the journal lacks is gone for good.")
    ] = False,
    yes: Yes = False,
    dry_run: Rehearse = False,
    as_json: AsJson = False,
) -> None:
    """Rebuild the graph from the newest snapshot and the journal.

    It only adds to what the graph has. Interrupted and run again, it goes on where it stopped.
    """
    from playgraph_dagster.corrections.restore import choosing, restoring

    settings = RecordsSettings.load()
    outputs = open_records(settings.location() if out is None else out)
    options = restoring.RestoreOptions(
        PurchaseSettings.load(), settings.records_memory_mb, snapshot, accept_loss
    )
    with LocalUnlessSet() as connections:
        graph, journal = connections.graph, connections.unchecked_journal
        approve = approval(connections, yes, dry_run)
        result = restoring.restore(
            graph,
            outputs,
            journal,
            connections.purchase_queue,
            options,
            approve,
            partial(say, style="dim"),
        )
    if as_json:
        print_json(asdict(result))
    else:
        print_rows(result.steps, title=f"Snapshot {result.snapshot_id}")
    for note in result.notes + result.problems:
        say(note, "yellow")
    say(f"Journal entries {'to apply' if dry_run else 'applied'}: {result.journal_entries:,}")
    say("\n".join([f"{choosing.BY_ITSELF} Without Dagster:", *result.catch_up.steps()]))
    if dry_run:
        say("Dry run: nothing was changed.")
    fail_if(result.problems)


def _announce(step: str) -> None:
    say(f"Building {step}", style="dim")
