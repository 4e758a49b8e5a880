"""Merges base64 products into their UUID twins, in place.

The old ids that are left are the only record of progress, so a run can stop anywhere.
"""

from dataclasses import dataclass, field
from datetime import datetime

from playgraph_dagster.checks.check import OFFENDERS_SHOWN
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.rules import PURCHASES
from playgraph_dagster.ingestion.splitting import BATCH_SIZE, Culprit
from playgraph_dagster.purchases import pages, writer
from playgraph_dagster.purchases.adoption import shoppers
from playgraph_dagster.purchases.ids import to_uuid
from playgraph_dagster.purchases.locks import write_locked


@dataclass
class OldIds:
    products: int = 0
    """Those whose id can be decoded."""
    edges: int = 0
    """Their PURCHASED edges."""
    undecodable: int = 0
    undecodable_examples: list[str] = field(default_factory=list)


def survey(graph: Graph) -> OldIds:
    found = OldIds()
    for page in pages.old_products(graph):
        for row in page:
            if to_uuid(row["id"]):
                found.products += 1
                found.edges += row["edges"]
            else:
                found.undecodable += 1
                if found.undecodable <= OFFENDERS_SHOWN:
                    found.undecodable_examples.append(row["id"])
    return found


def migrate(graph: Graph, now: datetime) -> list[Culprit[str]]:
    """Returns the buyers too damaged to move. An undecodable product stays, purchases and all."""
    _prepare(graph)
    damaged: list[Culprit[str]] = []
    for page in pages.old_products(graph):
        old_ids = [row["id"] for row in page if to_uuid(row["id"])]
        while buyers := graph.read(
            "adoption/buyers",
            product_ids=old_ids,
            skipped=[culprit.item for culprit in damaged],
            limit=BATCH_SIZE,
        ):
            damaged += writer.adopt(graph, sorted(row["user_id"] for row in buyers), now)
            writer.recompute(graph, now)
        write_locked(graph, shoppers.adopt_products, old_ids, now)
    writer.recompute(graph, now)
    return damaged


def _prepare(graph: Graph) -> None:
    """Migration may come before the hand-over, so the other service's plain indexes may stay."""
    changes = schema.plan(graph, PURCHASES)
    if duplicates := schema.find_duplicates(graph, changes):
        raise schema.SchemaError(
            f"More than one {duplicates[0]['label']} has the id {duplicates[0]['value']!r}, "
            "so nothing was changed. Run `playgraph purchases merge-duplicates` first."
        )
    schema.apply(graph, [change for change in changes if not change.replaces])
