"""A returned or void line is no purchase and no visit, and takes nothing back."""

import csv
from pathlib import Path

import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from playgraph_dagster.clock import utc_now
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.purchases import writer
from playgraph_dagster.purchases.feeds import receipts
from playgraph_dagster.purchases.feeds.settings import Feed, KafkaSettings
from tests.support.play_model import NOW, query
from tests.support.purchase_feeds import as_receipts, factoid_bytes, receipt_bytes
from tests.support.purchase_model import assert_purchases_are, bought, line

RETAIL_FLAGS = [
    *("--map=CustomerID=user_id", "--map=InvoiceNo=receipt_id", "--map=StockCode=product_id"),
    *("--map=InvoiceDate=timestamp", "--map=Description=name"),
    *("--timezone=Europe/London", "--product-namespace=online-retail"),
]

lines = st.builds(
    line,
    st.integers(0, 4),
    st.integers(0, 5),
    st.integers(0, 2),
    st.sampled_from(["u1", "u2"]),
    store_name=st.sampled_from(["Aldi", "CVS"]),
)
quantities = st.sampled_from([None, 1, 0.45, 0, -1, -0.45])


def from_a_feed(source, item, quantity):
    batch, (receipt,) = Batch(), as_receipts([item])
    receipt["items"][0]["quantity"] = quantity
    if source == "history":
        receipts.add_receipt(batch, "m", receipt, NOW)
    else:
        value = (factoid_bytes if source is Feed.FACTOIDS else receipt_bytes)(receipt)
        decoder = receipts.decoder_for(source, KafkaSettings())
        receipts.add_record(batch, "t/0/0", value, source, decoder, NOW)
    return batch


@settings(
    derandomize=True,
    max_examples=8,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(
    st.lists(
        st.tuples(st.sampled_from(["file", "history", *Feed]), lines, quantities),
        min_size=8,
        max_size=25,
    )
)
def test_returns_from_any_source_leave_the_graph_of_what_was_bought(graph, cli, deliveries):
    query(graph, "MATCH (n) DETACH DELETE n")
    fed = Batch()
    with Path("lines.csv").open("w") as file:
        table = csv.writer(file)
        table.writerow(["user_id", "receipt_id", "product_id", "timestamp", "store_name", "qty"])
        for source, item, quantity in deliveries:
            if source == "file":
                keys = item.user_id, item.receipt_id, item.product_id
                table.writerow([*keys, item.at_ms, item.store_name, quantity])
            else:
                batch = from_a_feed(source, item, quantity)
                fed.events += batch.events
                fed.outcomes += batch.outcomes

    counts = fed.append(lambda items: writer.write(graph, items, utc_now())).outcomes
    loaded = cli("purchases", "ingest", "lines.csv", "--json").json

    items = bought((item, quantity) for _, item, quantity in deliveries)
    assert_purchases_are(graph, items, utc_now())
    assert counts.ignored + loaded["ignored"] == len(deliveries) - len(items)
    assert counts.received + sum(map(loaded.get, counts.counts())) == len(deliveries)


def test_a_real_shops_purchases_equal_a_count_in_pandas(graph, cli, shared_data):
    table = pd.read_csv(shared_data / "online_retail.csv.gz", dtype=str, nrows=3000)
    table.to_csv("slice.csv", index=False)

    result = cli("purchases", "ingest", "slice.csv", "--json", *RETAIL_FLAGS).json

    sold = table[table.Quantity.astype(int) > 0]
    known = sold.dropna(subset="CustomerID")
    purchases = known.drop_duplicates(["CustomerID", "InvoiceNo", "StockCode"])
    assert result["ignored_by_rule"] == {"returned or void": len(table) - len(sold)}
    assert (result["written"], result["known"]) == (len(purchases), len(known) - len(purchases))
    assert result["rejected"] == len(sold) - len(known)
    stored = query(
        graph, "MATCH (u)-[r:PURCHASED]->() RETURN u.user_id AS id, sum(r.times) AS times"
    )
    assert {r["id"]: r["times"] for r in stored} == purchases.CustomerID.value_counts().to_dict()
    (visits,) = query(graph, "MATCH (v:Visit) RETURN count(v) AS count")
    assert visits["count"] == len(purchases.drop_duplicates(["CustomerID", "InvoiceNo"]))
