"""Repairs both subjects. The command and the job both call this."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from playgraph_dagster.checks.repairs import Repairs
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.reading import ReadOptions, fetch
from playgraph_dagster.play.upkeep import repair as play
from playgraph_dagster.purchases import ownership
from playgraph_dagster.purchases.pages import size_of
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.purchases.upkeep import repair as purchases


@dataclass
class Repaired:
    subjects: dict[str, Repairs] = field(default_factory=dict)
    skipped: str = ""
    """Why purchases were left alone."""

    def summary(self, dry_run: bool) -> str:
        found = sum(repairs.counts()["found"] for repairs in self.subjects.values())
        if dry_run:
            advice = " To mend them, repair without the dry run." if found else ""
            return f"Dry run: nothing was written. Problems found: {found:,}.{advice}"
        if not found:
            return "Nothing was damaged."
        return (
            "Events that met the damage may be dead letters now. Send them back with "
            "`playgraph dlq redrive`, and `playgraph dlq redrive --purchases`."
        )


def repair(
    graph: Graph,
    settings: PurchaseSettings,
    user_ids: Sequence[str] = (),
    dry_run: bool = False,
    accept_loss: bool = False,
) -> Repaired:
    """Without `user_ids`, the whole graph."""
    for user_id in user_ids:
        if not fetch(graph, "play/reads/find_user", ReadOptions(), user_id=user_id):
            raise PlayGraphError(f"No user has the id {user_id!r}, so nothing was changed.")
    if dry_run and any(change.rule.is_unique for change in schema.plan(graph)):
        raise schema.SchemaError("The graph lacks its constraints. Run `playgraph schema apply`.")
    result = Repaired({"play": play.repair(graph, user_ids, dry_run, accept_loss=accept_loss)})
    if any(size_of(graph).values()):
        try:
            result.subjects["purchases"] = purchases.repair(
                graph, settings, user_ids, dry_run, accept_loss=accept_loss
            )
        except ownership.NotHandedOverError as error:
            result.skipped = str(error)
    return result
