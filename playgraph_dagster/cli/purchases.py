"""`playgraph purchases`: full loads, and taking over what another service has written."""

from collections.abc import Sequence
from typing import Annotated

import typer
from rich.progress import track

from playgraph_dagster.cli.app import purchases
from playgraph_dagster.cli.connections import open_graph, open_queues
from playgraph_dagster.cli.options import flag
from playgraph_dagster.cli.output import (
    AsJson,
    fail_if,
    messages,
    print_counts,
    print_rows,
    printable,
    say,
)
from playgraph_dagster.cli.reading import reads_files, remark
from playgraph_dagster.clock import utc_now
from playgraph_dagster.ingestion.listed import read_user_ids_at
from playgraph_dagster.ingestion.reading_options import ReadingOptions
from playgraph_dagster.ingestion.splitting import Culprit
from playgraph_dagster.purchases import ownership
from playgraph_dagster.purchases.adoption import duplicates, migration, takeover
from playgraph_dagster.purchases.settings import PurchaseSettings

OnlyCount = Annotated[bool, flag("--dry-run", "Count what there is to do, and write nothing.")]


@purchases.command()
@reads_files
def enqueue(
    reading: ReadingOptions,
    file: Annotated[str, typer.Argument(help="A user id on each line, or a user_id column.")],
    rate: Annotated[float, typer.Option(min=0.01, max=1000, help="Requests a second.")] = 10,
    lookback_days: Annotated[
        int, typer.Option(min=1, max=36_500, help="How much of each history to fetch.")
    ] = 365,
    dry_run: Annotated[bool, flag("--dry-run", "Only list the users.")] = False,
    as_json: AsJson = False,
) -> None:
    """Ask for a full load of each user's purchase history. Asking twice is harmless."""
    from playgraph_dagster.purchases.feeds import full_load

    user_ids = read_user_ids_at(file, reading, remark)
    if dry_run:
        print_rows([{"user_id": user_id} for user_id in user_ids], as_json=as_json)
        return
    queue = open_queues(of_purchases=True).main
    watched = track(user_ids, "Sending", console=messages, transient=True)
    refusals = full_load.enqueue(queue, watched, lookback_days, rate)
    for refusal in refusals:
        say(f"{refusal.message.body}: {refusal.reason}", "red")
    print_counts({"sent": len(user_ids) - len(refusals), "refused": len(refusals)}, as_json)
    fail_if(refusals)


@purchases.command()
def adopt(dry_run: OnlyCount = False, as_json: AsJson = False) -> None:
    """Take over the purchases that another service has written.

    Merges duplicate nodes, replaces plain indexes, migrates product ids, caps arrays and recounts.
    It can be stopped and run again.
    """
    settings = PurchaseSettings.load()
    if not dry_run:
        ownership.require_handed_over(settings)
    with open_graph() as graph:
        found = takeover.survey(graph)
        damaged = [] if dry_run else takeover.take_over(graph, settings, utc_now(), say)
    print_counts(found, as_json)
    _close(dry_run, damaged)
    fail_if(damaged)


@purchases.command()
def migrate_ids(dry_run: OnlyCount = False, as_json: AsJson = False) -> None:
    """Merge products with base64 ids into their UUID twins, keeping every purchase.

    It can be stopped and run again. An id that cannot be decoded is reported and left alone.
    """
    with open_graph() as graph:
        found = left = migration.survey(graph)
        damaged = []
        if not dry_run:
            say(f"Migrating {found.products:,} products")
            damaged, left = migration.migrate(graph, utc_now()), migration.survey(graph)
    for product_id in found.undecodable_examples:
        say(printable(f"Product {product_id!r} is neither a UUID nor base64 of one."), "yellow")
    counts = {"products": found.products, "edges": found.edges, "undecodable": found.undecodable}
    counts["left"] = left.products + left.undecodable
    print_counts(counts, as_json)
    _close(dry_run, damaged)
    fail_if(counts["left"] and not dry_run)


@purchases.command()
def merge_duplicates(dry_run: OnlyCount = False, as_json: AsJson = False) -> None:
    """Merge the users, games, products, categories, retailers and communities that share an id.

    Every relationship moves to the copy that stays. `adopt` does this too.
    """
    with open_graph() as graph:
        groups = duplicates.find(graph) if dry_run else duplicates.merge(graph)
    rows = [group | {"copies": len(group["copies"])} for group in groups]
    print_rows(rows, as_json=as_json, title="Duplicates" if dry_run else "Merged")
    _close(dry_run)


def _close(dry_run: bool, damaged: Sequence[Culprit[str]] = ()) -> None:
    for user in damaged:
        say(printable(f"User {user.item!r} was passed over. {user.reason}"), "red")
    if dry_run:
        say("Dry run: nothing was written.")
