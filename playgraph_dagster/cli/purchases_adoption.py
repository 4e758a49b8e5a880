"""The `playgraph purchases` commands for a graph that another service has written."""

from typing import Annotated

import typer

from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.cli.output import SOME_FAILED, AsJson, print_json, print_rows, printable, say
from playgraph_dagster.cli.purchases import purchases, say_damaged
from playgraph_dagster.clock import utc_now

DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Count what there is to do, and write nothing.")
]


@purchases.command()
def adopt(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Take over the purchases that another service has written.

    Merges duplicate nodes, replaces plain indexes, migrates product ids, caps arrays and recounts.
    It can be stopped and run again.
    """
    from playgraph_dagster.purchases import ownership, takeover

    if not dry_run:
        ownership.require_handed_over()
    with open_graph() as graph:
        found = takeover.survey(graph)
        damaged = [] if dry_run else takeover.take_over(graph, utc_now(), say)
    say_damaged(damaged)
    _summarise(found, dry_run, as_json)
    if damaged:
        raise typer.Exit(SOME_FAILED)


@purchases.command()
def migrate_ids(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Merge products with base64 ids into their UUID twins, keeping every purchase.

    It can be stopped and run again. An id that cannot be decoded is reported and left alone.
    """
    from playgraph_dagster.purchases import migration

    with open_graph() as graph:
        found = left = migration.survey(graph)
        damaged = []
        if not dry_run:
            say(f"Migrating {found.products:,} products")
            damaged = migration.migrate(graph, utc_now())
            left = migration.survey(graph)
    say_damaged(damaged)
    for product_id in found.undecodable_examples:
        say(printable(f"Product {product_id!r} is neither a UUID nor base64 of one."), "yellow")
    counts = {
        "products": found.products,
        "edges": found.edges,
        "undecodable": found.undecodable,
        "left": left.products + left.undecodable,
    }
    _summarise(counts, dry_run, as_json)
    if counts["left"] and not dry_run:
        raise typer.Exit(SOME_FAILED)


@purchases.command()
def merge_duplicates(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Merge the users, products, categories, retailers and communities that share an id.

    Every relationship moves to the copy that stays. `adopt` does this too.
    """
    from playgraph_dagster.purchases import duplicates

    with open_graph() as graph:
        groups = duplicates.find(graph) if dry_run else duplicates.merge(graph)
    rows = [group | {"copies": len(group["copies"])} for group in groups]
    print_rows(rows, as_json=as_json, title="Duplicates" if dry_run else "Merged")
    if dry_run:
        say("Dry run: nothing was written.")


def _summarise(counts: dict[str, int], dry_run: bool, as_json: bool) -> None:
    if as_json:
        print_json(counts)
    else:
        print_rows([counts])
    if dry_run:
        say("Dry run: nothing was written.")
