"""Which graph a database holds. Its journal and snapshots record the id, so that none is mixed up.

A database gets an id with its first journal or snapshot. After a restore it has the lost one's.
"""

import secrets
from typing import NamedTuple

from pydantic import BaseModel

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.rules import BOOKKEEPING

IF_IT_WAS_LOST = (
    "If this database takes a lost one's place, run `playgraph records restore` or, without a "
    "snapshot, `playgraph corrections apply --accept-loss`."
)


class Identity(NamedTuple):
    id: str | None = None
    journal: str | None = None
    """Where its journal was last found."""
    has_snapshots: bool = False


class OwningGraph(BaseModel):
    """The graph that a journal or a snapshot belongs to."""

    id: str
    database: str
    """Where it was at the time. Only messages use this, since an address may change."""

    def __str__(self) -> str:
        return f"graph {self.id} (last seen as {self.database})"


def of(graph: Graph) -> Identity:
    return next((Identity(**row) for row in graph.read("identity/read")), Identity())


def claim(graph: Graph, id: str | None = None) -> OwningGraph:
    """A graph that has no id gets this one, or a new one."""
    if not (found := of(graph).id):
        schema.ensure(graph, BOOKKEEPING)
        found = graph.write("identity/claim", id=id or secrets.token_hex(8))[0]["id"]
    return OwningGraph(id=found, database=graph.name)


def require(graph: Graph, owner: OwningGraph | None, what: str, setting: str) -> None:
    """Refuse to use `what`, which `setting` names, with any graph but its owner."""
    if owner is None or (id := of(graph).id) == owner.id:
        return
    holds = f"holds graph {id}" if id else "is another, or has been emptied"
    raise PlayGraphError(
        f"{what} belongs to {owner}, but the database {graph.name} {holds}. Nothing was changed. "
        f"Check NEO4J_URI and {setting}." + ("" if id else f" {IF_IT_WAS_LOST}")
    )
