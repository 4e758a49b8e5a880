"""A user's next games. What they have played comes from the graph, so it is never a day old."""

import json
from itertools import groupby
from operator import itemgetter

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.reading import Answer, ReadOptions, fetch
from playgraph_dagster.records.layout import COOCCURRENCE, open_records
from playgraph_dagster.records.recommending import Overlap, Recommendation, nearest, recommend
from playgraph_dagster.snapshots import shelf
from playgraph_dagster.storage.store import Store


def next_games(
    graph: Graph, user_id: str, location: str | None, min_support: int, options: ReadOptions
) -> Answer[Recommendation]:
    """By the records at `location` or, without any, by what they would hold now."""
    if location is None:
        related = related_in_graph(graph, user_id, min_support, options)
    else:
        outputs = open_records(location)
        shelf.require_own(graph, outputs, *shelf.read(outputs).readable)
        related = related_in_records(outputs)
    played = {edge["app_id"] for edge in fetch(graph, "records/edges", options, user_ids=[user_id])}
    if not played:
        return Answer([], unknown=f"No user with the id {user_id!r} has played a game.")
    rows = recommend(related, played)
    return Answer(rows[: options.limit], len(rows) > options.limit)


def related_in_records(outputs: Store) -> list[Row]:
    where = f"{COOCCURRENCE} in {outputs.location}"
    content = outputs.read(COOCCURRENCE)
    if content is None:
        raise PlayGraphError(f"There is no {where}. Run `playgraph records build` first.")
    try:
        return list(json.loads(content)["games"])
    except (ValueError, LookupError, TypeError):
        raise PlayGraphError(f"{where} is damaged. Run `playgraph records build` again.") from None


def related_in_graph(
    graph: Graph, user_id: str, min_support: int, options: ReadOptions
) -> list[Row]:
    """What a build would now write for this user's games."""
    rows = fetch(graph, "records/overlaps", options, user_id=user_id, min_support=min_support)
    return [
        {
            "app_id": app_id,
            "players": players,
            "nearest": nearest(players, population, (Overlap(**row["other"]) for row in group)),
        }
        for (app_id, players, population), group in groupby(
            rows, itemgetter("app_id", "players", "population")
        )
    ]
