import json

from playgraph_dagster.clock import utc_now
from tests.support.old_purchases import of_bytes, of_text
from tests.support.purchase_model import assert_purchases_are, line, product

MILK = {"name": "Milk, 2%", "brand": "Acme", "category": "Dairy"}
FILE = f"""\
user_id,receipt_id,product_id,timestamp,store_name,zip,name,brand,category
007,r1,{of_bytes(product(1))},2026-01-02T00:00:00Z,Aldi,02134,"Milk, 2%",Acme,Dairy
007,r2,{of_text(product(1))},2026-01-05,,,,,
007,r1,12345,2026-01-02T00:00:00Z,Aldi,02134,,,
007,r1,{product(2).upper()},2026-01-02T00:00:00Z,Aldi,02134,,,
007,r1,{product(1)},2026-01-02T00:00:00Z,Aldi,02134,,,
007,,{product(1)},2026-01-02T00:00:00Z,Aldi,02134,,,
"""


def counts(result):
    return [result.json[name] for name in ("written", "known", "ignored", "rejected")]


def test_a_file_needs_no_setting_and_a_bad_line_spares_the_rest(graph, cli, tmp_path):
    (path := tmp_path / "lines.csv").write_text(FILE)

    first, again = (cli("purchases", "ingest", path, "--json") for _ in range(2))

    assert (first.exit_code, counts(first), counts(again)) == (1, [3, 1, 0, 2], [0, 4, 0, 2])
    assert "lines.csv:4: product_id is neither a UUID nor base64 of one: '12345'" in first.stderr
    assert "lines.csv:7: receipt_id is missing" in first.stderr
    at_aldi = {"user": "007", "store_name": "Aldi", "zip_code": "02134"}
    items = [line("r1", 1, **at_aldi, **MILK), line("r2", 4, 1, "007"), line("r1", 1, 2, **at_aldi)]
    assert_purchases_are(graph, items, utc_now())


def test_a_dry_run_shows_lines_as_read_and_needs_no_graph(cli, tmp_path):
    record = {"User ID": 7, "receiptId": "r", "product_id": product(1), "timestamp": 1767225600}
    (path := tmp_path / "lines.jsonl").write_text(json.dumps(record | {"price": 1}))

    result = cli("purchases", "ingest", path, "--dry-run", "--json")

    assert (result.exit_code, result.json["unknown_fields"]) == (0, {"price": 1})
    (sample,) = result.json["samples"]
    assert (sample["user_id"], sample["timestamp"]) == ("7", "2026-01-01T00:00:00.000Z")


def test_a_file_of_several_chunks_loses_no_line(graph, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("playgraph_dagster.ingestion.bulk.EVENTS_PER_WINDOW", 900)
    rows = [f"u{n % 7},r{n},{product(n % 40)},2026-01-02" for n in range(1100)]
    (path := tmp_path / "lines.csv").write_text("\n".join([FILE.split(",store")[0], "u,,,", *rows]))

    result = cli("purchases", "ingest", path, "--json")

    assert counts(result) == [1100, 0, 0, 1]
    assert result.stderr.count("receipt_id is missing") == 1
