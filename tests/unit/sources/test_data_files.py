import gzip
import io
import os
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.sources.files import DataFile
from tests.support.data_files import knows, read, saved

ROW = {"id": "7", "name": "Go"}
LONG_TABLE = ("id,name\n" + "".join(f"{n},Go\n" for n in range(30_000))).encode()


def parquet(table):
    content = io.BytesIO()
    pq.write_table(table, content)
    return content.getvalue()


FORMATS = {
    "csv": b"id,name\n7,Go\n",
    "jsonl": b'{"id": "7", "name": "Go"}\n',
    "parquet": parquet(pa.Table.from_pylist([ROW])),
}


@pytest.mark.parametrize("suffix", FORMATS)
def test_each_format_is_read_gzipped_or_not_whatever_its_name(suffix):
    for content in (FORMATS[suffix], gzip.compress(FORMATS[suffix])):
        for name in (f"a.{suffix}", f"a.{suffix.upper()}.gz", "data_0_0_0"):
            assert list(read(name, content).values()) == [ROW]


@pytest.mark.parametrize("suffix", FORMATS)
def test_checking_a_pipe_does_not_consume_it(suffix):
    reading_end, writing_end = os.pipe()
    os.write(writing_end, FORMATS[suffix])
    os.close(writing_end)
    file = DataFile(Path(f"/dev/fd/{reading_end}"), knows)
    file.check()
    assert [record.fields for record in file] == [ROW]
    os.close(reading_end)


def test_parquet_keeps_its_types_and_a_large_id_beside_a_null():
    at = datetime(2026, 3, 1, tzinfo=UTC)
    rows = [
        {"id": 2**62 + 1, "at": at, "points": Decimal(5)},
        {"id": None, "at": None, "points": None},
    ]
    assert read("a.parquet", parquet(pa.Table.from_pylist(rows))) == {"1": rows[0], "2": rows[1]}


def test_a_parquet_time_beyond_python_costs_only_its_row():
    rows = read("a.parquet", parquet(pa.table({"at": pa.array([2**60, None], pa.timestamp("ms"))})))
    assert rows["1"].startswith("at cannot be read")
    assert rows["2"] == {"at": None}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(LONG_TABLE)[:-100], "gzip data is cut short"),
        (gzip.compress(LONG_TABLE)[:-8] + bytes(8), "gzip data is cut short or damaged"),
        (FORMATS["parquet"][:-20], "Parquet data is cut short"),
        ("id,name\n7,Go\n".encode("utf-16"), "--encoding utf-16"),
        (b"PK\x03\x04\x14\x00\x06\x00", "a workbook as CSV"),
    ],
    ids=range(5),
)
def test_an_unreadable_file_fails_its_check(content, cause):
    with pytest.raises(PlayGraphError, match=f"Cannot read data: .*{cause}"):
        saved("data", content).check()


def test_records_come_before_the_file_is_read_through():
    file = saved("a.csv", LONG_TABLE)
    fractions = [file.fraction_read for _ in file]
    assert fractions[0] < 0.1
    assert fractions == sorted(fractions)
    assert file.fraction_read == 1
