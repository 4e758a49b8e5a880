"""Brings the constraints and indexes of both subjects up to date, as a person asks for it."""

from dataclasses import dataclass

from playgraph_dagster.graph import rules, schema
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.purchases import ownership
from playgraph_dagster.purchases.settings import PurchaseSettings


@dataclass(frozen=True)
class SchemaChanges:
    changes: list[schema.Change]
    duplicates: list[Row]
    refusal: str = ""
    """Why they were not made, and what to do."""


def wanted(graph: Graph, settings: PurchaseSettings) -> list[rules.Rule]:
    """All that any writer would create, so that none needs the right to."""
    # While another service writes purchases, its indexes on them are not ours to replace.
    of_purchases = rules.PURCHASES if ownership.may_write(graph, settings) else ()
    return list(dict.fromkeys((*rules.PLAY, *rules.AFFINITY, *of_purchases)))


def apply(
    graph: Graph, settings: PurchaseSettings, *, replace_indexes: bool, dry_run: bool
) -> SchemaChanges:
    changes = schema.plan(graph, wanted(graph, settings))
    blocking = ", ".join(change.replaces for change in changes if change.replaces)
    refusal = ""
    if duplicates := schema.find_duplicates(graph, changes):
        refusal = (
            f"Merge these duplicates (at most {schema.DUPLICATES_SHOWN} of a label are shown), "
            "for example with `playgraph purchases merge-duplicates`, then run this again."
        )
    elif blocking and not (replace_indexes or dry_run):
        refusal = (
            f"Add --replace-indexes to replace {blocking}. "
            "A constraint brings its own index, which serves the same queries."
        )
    elif not dry_run:
        schema.apply(graph, changes)
    return SchemaChanges(changes, duplicates, refusal)
