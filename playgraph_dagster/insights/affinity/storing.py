"""Puts a build's findings in Neo4j, where services read them. A reader sees one whole build."""

import secrets
from collections.abc import Iterable, Iterator
from datetime import datetime

from more_itertools import chunked

from playgraph_dagster.clock import iso
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.rules import AFFINITY
from playgraph_dagster.ingestion.splitting import BATCH_SIZE

_DELETED_AT_ONCE = 5_000


def store(graph: Graph, at: datetime, games: Iterable[Row]) -> bool:
    """Returns False if the graph has a build for a later moment, which then stays.

    The build before stays too, until the next one begins, for whoever is still reading it.
    """
    schema.ensure(graph, AFFINITY)
    while graph.write("affinity/delete_others", limit=_DELETED_AT_ONCE)[0]["deleted"]:
        pass
    build, count = secrets.token_hex(8), 0
    for nodes in chunked(_nodes(build, games), BATCH_SIZE):
        graph.write("affinity/add", build=build, nodes=nodes)
        count += len(nodes)
    (row,) = graph.write("affinity/switch", build=build, at=iso(at), count=count)
    if not row["is_whole"]:
        raise PlayGraphError(
            "Another build wrote affinity to the graph at the same time. Build again when it ends."
        )
    return bool(row["is_newest"])


def _nodes(build: str, games: Iterable[Row]) -> Iterator[Row]:
    """Rank 0 stands for the game itself, which may have no finding."""
    for game in games:
        shared = {name: game[name] for name in ("app_id", "app_name", "players", "other_shoppers")}
        ranked: list[Row] = [{}, *game["findings"]]
        for rank, finding in enumerate(ranked):
            yield {"key": f"{build}/{game['app_id']}", "rank": rank, **shared, **finding}
