"""A snapshot's real brands, for statements to read."""

from playgraph_dagster.insights.item_ids import brand_id
from playgraph_dagster.snapshots.database import Database
from playgraph_dagster.snapshots.tables import columns


def add_brands(database: Database) -> None:
    """The table `brands`, with each spelling's `brand_id`, and the view `product_brands`."""
    spellings = ((text, brand_id(text)) for (text,) in database.tuples("insights/brand_spellings"))
    database.create("brands", columns("brand", "brand_id"), (row for row in spellings if row[1]))
    database.run("insights/product_brands")
