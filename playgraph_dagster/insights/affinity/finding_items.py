"""What a text names in the live graph. It may read every product, so ask the findings first."""

from base64 import b64encode, urlsafe_b64encode
from uuid import UUID

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.reading import ReadOptions, fetch
from playgraph_dagster.insights.item_ids import brand_id, derived_id

_MOST_OF_ONE_NAME = 1_000
_NEAREST_READ, _NEAREST_SHOWN = 50, 5


def find_items(
    graph: Graph, kind: str, text: str, options: ReadOptions
) -> tuple[list[str], list[str]]:
    """The ids that findings would have or, if there are none, the nearest names."""
    own_id = derived_id(kind, text)
    ids = [text, own_id or text, *(_older_forms(own_id) if own_id and kind == "product" else [])]
    asked = {"kind": kind, "ids": ids, "name": text, "limit": _MOST_OF_ONE_NAME}
    if found := fetch(graph, "insights/find_items", options, **asked):
        return [derived_id(kind, row["item"]) or row["item"] for row in found], []
    near = fetch(
        graph, "insights/nearest_items", options, kind=kind, text=text, limit=_NEAREST_READ
    )
    names = [row["name"] for row in near if kind != "brand" or brand_id(row["name"])]
    if own_id and any(derived_id(kind, name) == own_id for name in names):  # Another spelling.
        return [own_id], []
    return [], names[:_NEAREST_SHOWN]


def _older_forms(uuid: str) -> list[str]:
    """Another service may store a product under base64 of its UUID alone."""
    padded = [
        encode(raw).decode()
        for raw in (UUID(uuid).bytes, uuid.encode())
        for encode in (b64encode, urlsafe_b64encode)
    ]
    return [*padded, *(form.rstrip("=") for form in padded)]
