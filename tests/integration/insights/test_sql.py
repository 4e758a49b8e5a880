import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from select import select

import pytest

from playgraph_dagster.records.layout import open_records
from tests.support.played import install, milestone
from tests.support.records import save_snapshot

DOCS = Path(__file__).parents[3] / "docs"
ENDLESS_SORT = "SELECT repeat(range::TEXT, 50) AS text FROM range(1e15::BIGINT) ORDER BY text"
EVENTS = [
    install("=ann", "chess", -9, expires=-1, app_name="Chess"),
    *(milestone("=ann", "chess", on, app_name="Chess") for on in (-5, -2, 3)),
]


@pytest.fixture(autouse=True)
def snapshot(graph):
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "records"
    return save_snapshot(open_records("records"), EVENTS)


def test_a_table_json_and_csv_as_of_the_snapshots_moment(cli):
    query = (
        "SELECT user_id, status, sum(total_points) AS points, max(last) FROM plays GROUP BY ALL;"
    )

    table, as_json, as_csv = (cli("sql", query, *flag) for flag in ([], ["--json"], ["--csv"]))

    row = ["=ann", "expired", 20, "2026-05-30T00:00:00.000Z"]
    assert [list(each.values()) for each in as_json.json] == [row]
    assert as_csv.stdout.splitlines()[1] == f"'{','.join(map(str, row))}"
    assert re.search(r"=ann +expired +20 ", table.stdout)
    assert "The snapshot is of 2026-06-01T00:00:00.000Z" in table.stderr


def test_a_table_is_cut_and_says_so_and_json_is_whole(cli):
    query = "FROM range(50000)"

    assert "The limit cut" in cli("sql", query).stderr
    assert len(cli("sql", query, "--json").json) == 50_000
    assert cli("sql", "SELECT 1 AS a WHERE false", "--csv").stdout.strip() == "a"


def test_any_value_is_valid_json_and_no_column_is_lost(cli):
    query = (
        "SELECT 1 AS a, 'nan'::DOUBLE AS a, 1.5 AS b, INTERVAL 2 DAY AS c, DATE '2026-01-02' AS d"
    )

    (row,) = cli("sql", query, "--json").json

    assert list(row.values()) == [1, "nan", 1.5, "P0M2DT0.000S", "2026-01-02"]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT nope FROM plays",
        "FROM nowhere",
        "SELEC 1",
        "",
        "SELECT 1; SELECT 2",
        "DROP VIEW edges",
        "SELECT if(range < 90000, '1', 'x')::INTEGER FROM range(100000)",
    ],
)
def test_an_error_names_the_views_and_their_columns(cli, query):
    result = cli("sql", query, "--json")

    assert result.exit_code == 2
    assert "milestones: user_id, app_id, transaction_id, timestamp, points" in result.stderr


@pytest.mark.parametrize(
    "query",
    [
        "FROM read_text('secret.csv')",
        "FROM 'secret.csv'",
        "FROM glob('*')",
        "FROM read_parquet('{part}')",
        "FROM read_csv('http://127.0.0.1:{port}/x.csv')",
        "COPY (SELECT 1) TO 'written.csv'",
        "WITH x AS (COPY (SELECT 1) TO '{part}' (USE_TMP_FILE false)) SELECT 1",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO 'written.csv'",
        "ATTACH 'written.db'",
        "INSTALL httpfs FROM 'http://127.0.0.1:{port}'",
        "EXPLAIN ANALYZE SET enable_external_access = true",
    ],
)
def test_it_reaches_no_file_and_no_server(cli, snapshot, query):
    Path("secret.csv").write_text("word\nhidden")
    part = Path("records", snapshot.files()[0].path).absolute()
    before = part.read_bytes()
    with socket.create_server(("127.0.0.1", 0)) as server:
        result = cli("sql", query.format(part=part, port=server.getsockname()[1]))

        assert select([server], [], [], 0)[0] == []
    assert (result.exit_code, result.stdout) == (2, "")
    assert (part.read_bytes(), list(Path().glob("written*"))) == (before, [])


def test_without_a_snapshot_it_says_how_to_get_one(cli):
    assert "playgraph records build" in cli("sql", "SELECT 1", "--out", "typo").stderr


def test_the_notebook_example_in_the_docs_gives_the_same_views(cli):
    (code,) = re.findall(r"```python\n(.*?)```", (DOCS / "snapshots.md").read_text(), re.DOTALL)
    exec(code, names := {})

    query = "SELECT user_id, status, times, total_points FROM plays"
    ours = [tuple(row.values()) for row in cli("sql", query, "--json").json]
    assert names["db"].sql(query).fetchall() == ours == [("=ann", "expired", 2, 20)]


def test_a_statement_is_stopped_at_its_time_limit_and_at_its_share_of_the_disk(cli):
    for endless in (
        ENDLESS_SORT,
        "FROM range(1e15::BIGINT) WHERE hash(range) = 1 OR range < 90000",
    ):
        result = cli("sql", endless, "--timeout", "0.2", "--csv")
        assert (result.exit_code, "more than 0.2 s" in result.stderr) == (2, True)

    (row,) = cli("sql", "SELECT current_setting('max_temp_directory_size') AS s", "--json").json
    assert re.fullmatch(r"[0-3]\.\d GiB|[\d.]+ MiB", row["s"])
    os.environ.update(PLAYGRAPH_SQL_SPILL_MB="1", PLAYGRAPH_RECORDS_MEMORY_MB="200")
    assert "more than 1 MB of disk" in cli("sql", ENDLESS_SORT).stderr


def test_ctrl_c_ends_a_sort_that_is_spilling_and_leaves_no_file(tmp_path):
    (spill := tmp_path / "spill").mkdir()
    os.environ.update(TMPDIR=str(spill), PLAYGRAPH_RECORDS_MEMORY_MB="200")
    command = [sys.executable, "-m", "playgraph_dagster.cli", "sql", ENDLESS_SORT]
    with subprocess.Popen(command) as process:
        try:
            while process.poll() is None and not any(spill.glob("*/spill/*")):
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)

            assert (process.wait(60), list(spill.iterdir())) == (130, [])
        finally:
            process.kill()
