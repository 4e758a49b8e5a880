"""The nearest games as the published records have them."""

import json

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.records.layout import COOCCURRENCE, open_records
from playgraph_dagster.snapshots import shelf


def related_in_records(graph: Graph, location: str) -> list[Row]:
    outputs = open_records(location)
    shelf.require_own(graph, outputs, *shelf.read(outputs).readable)
    where = f"{COOCCURRENCE} in {outputs.location}"
    content = outputs.read(COOCCURRENCE)
    if content is None:
        raise PlayGraphError(f"There is no {where}. Run `playgraph records build` first.")
    try:
        return list(json.loads(content)["games"])
    except (ValueError, LookupError, TypeError):
        raise PlayGraphError(f"{where} is damaged. Run `playgraph records build` again.") from None
