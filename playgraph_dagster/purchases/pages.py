"""Counts the purchase graph, and walks its nodes in pages."""

from collections.abc import Iterator

from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.pages import id_pages, row_pages
from playgraph_dagster.ingestion.splitting import BATCH_SIZE


def size_of(graph: Graph) -> dict[str, int]:
    return graph.read("purchases/size")[0]


def ids(graph: Graph, kind: str, size: int = BATCH_SIZE) -> Iterator[list[str]]:
    """Of `shoppers`, `products`, `categories` or `communities`."""
    return id_pages(graph, f"purchases/pages/{kind}", size)


def old_products(graph: Graph) -> Iterator[list[Row]]:
    """Those whose `id` is not a UUID, with their number of `edges`."""
    return row_pages(graph, "adoption/old_ids", BATCH_SIZE)
