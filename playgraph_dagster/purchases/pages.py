"""Walks all the nodes of a kind in id order, so that no transaction has to hold them all."""

from collections.abc import Iterator
from functools import partial

from playgraph_dagster.graph.client import Graph, Row, Transaction
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.purchases.ownership import SCAN_SECONDS


def rows(graph: Graph, statement: str, size: int = BATCH_SIZE) -> Iterator[list[Row]]:
    def read(after: str, transaction: Transaction) -> list[Row]:
        return transaction.run(statement, after=after, limit=size)

    after = ""
    while page := graph.read_with(partial(read, after), SCAN_SECONDS):
        yield page
        after = page[-1]["id"]


def ids(graph: Graph, kind: str, size: int = BATCH_SIZE) -> Iterator[list[str]]:
    """Of `shoppers`, `products`, `categories` or `communities`."""
    for page in rows(graph, f"purchases/pages/{kind}", size):
        yield [row["id"] for row in page]
