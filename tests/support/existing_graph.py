"""A graph as another service leaves it: plain indexes and no constraints."""

from tests.support.play_model import query

PLAIN_INDEXES = [
    *(
        f"CREATE INDEX {name}_id_idx IF NOT EXISTS FOR (n:{name.title()}) ON (n.{name}_id)"
        for name in ("user", "product", "category", "retailer", "community")
    ),
    "CREATE INDEX purchased_last_idx IF NOT EXISTS FOR ()-[r:PURCHASED]-() ON (r.last)",
]


def create_plain_indexes(graph):
    for statement in PLAIN_INDEXES:
        query(graph, statement)


def index_names(graph):
    return {row["name"] for row in query(graph, "SHOW RANGE INDEXES YIELD name")}
