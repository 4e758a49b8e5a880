"""Small files that unpack to a great deal."""

import gzip
import io
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.sources.files import data_file
from playgraph_dagster.sources.records import Record
from tests.support.data_files import read, saved

LONG = "x" * 100_000


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(data_file, "MAX_UNPACKED_BYTES", 2**20)
    monkeypatch.setattr("playgraph_dagster.sources.files.parquet.MAX_GROUP_BYTES", 2**20)


def parquet(column, **options):
    content = io.BytesIO()
    pq.write_table(pa.table({"name": column}), content, compression="zstd", **options)
    return content.getvalue()


DELTA = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
REPEATED = {
    "dictionary": lambda: parquet([LONG] * 300),
    "dictionary type": lambda: parquet(pa.array([LONG] * 300).dictionary_encode()),
    "after a null": lambda: parquet([None] + [LONG] * 299),
    "shared prefix": lambda: parquet([LONG] * 300, **DELTA),
    "fixed length": lambda: parquet(pa.array([LONG.encode()] * 300, pa.binary(len(LONG)))),
    "in a struct": lambda: parquet([None] + [{"a": 1, "b": LONG}] * 299),
    "in a list": lambda: parquet([[]] + [[LONG]] * 299),
    "in a map": lambda: parquet(pa.array([[("k", LONG)]] * 300, pa.map_(pa.utf8(), pa.utf8()))),
}


@pytest.mark.parametrize("shape", REPEATED)
def test_parquet_rows_that_share_a_long_value_are_read_a_few_at_a_time(shape):
    file = saved("a.parquet", REPEATED[shape]())
    before = pa.total_allocated_bytes()

    held = [pa.total_allocated_bytes() - before for record in file if isinstance(record, Record)]

    assert len(held) == 300
    assert max(held) < 150 * len(LONG)


@pytest.mark.parametrize(
    "content",
    [
        lambda: parquet([LONG] * 300, use_dictionary=False),
        lambda: parquet([[0] * 500_000]),
        lambda: gzip.compress(b"id,name\n7," + b"x" * 2**21),
        lambda: gzip.compress(b"\n" * 2**21),
    ],
)
def test_a_file_that_unpacks_too_far_fails_its_check(low_limits, content):
    with pytest.raises(PlayGraphError, match=r"unpacks to over .* 250 times its size"):
        saved("a", content()).check()


def test_a_repeated_value_counts_once_against_the_limit(low_limits):
    assert len(read("a.parquet", parquet([LONG] * 20 + ["Go"] * 1_981))) == 2_001


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,name\n" + "," * 1_500_001 + "\n8,Go\n"),
        ("a.jsonl", '\n{"id": [' + "0," * 1_500_001 + '0]}\n{"id": "8", "name": "Go"}\n'),
    ],
    ids=["csv", "json"],
)
def test_a_record_of_too_many_values_costs_only_itself(name, text):
    records = read(name, text)
    assert "limit of 1,500,000 values" in records["2"]
    assert records["3"] == {"id": "8", "name": "Go"}


def test_a_table_of_too_many_columns_is_refused():
    with pytest.raises(PlayGraphError, match="over 10,000 columns"):
        read("a.csv", "id,name," + ",".join(f"c{n}" for n in range(9_999)))


def test_sparks_int96_times_are_utc():
    at = datetime(2026, 3, 1, 12, tzinfo=UTC)
    content = parquet([at], use_deprecated_int96_timestamps=True, store_schema=False)
    assert read("a.parquet", content) == {"1": {"name": at}}
