"""The graph, snapshots and journal of f69e278 open whole, and are claimed only by their own."""

import json
import os
import shutil
from pathlib import Path

import pytest

from playgraph_dagster.play import writer
from tests.release.answers import answer, differences, documented, query_answers, still_given
from tests.release.graph_dump import dump, restore
from tests.support.corrected import journal
from tests.support.play_histories import milestones
from tests.support.play_model import NOW

RECORDED = Path(__file__).resolve().parent / "recorded-format-2"
GRAPH = json.loads((RECORDED / "graph.json").read_text())


@pytest.fixture(autouse=True)
def stored(graph, tmp_path):
    shutil.unpack_archive(RECORDED / "stored.zip", tmp_path)
    os.environ["PLAYGRAPH_RECORDS_OUT"] = str(tmp_path / "records")
    os.environ["PLAYGRAPH_STAGING_URL"] = str(tmp_path / "staging")


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_is_restored_whole(database, graph):
    database.reset_with_schema()
    answer("records", "restore", "--yes")
    assert differences(documented(GRAPH), documented(dump(graph))) == []


def test_they_give_the_same_answers_are_built_on_and_still_restore(database, graph):
    restore(database, graph, GRAPH)

    released = still_given(json.loads((RECORDED / "answers.json").read_text()))
    assert differences(released, query_answers()) == []
    answer("check")
    assert {row["applied"] for row in answer("corrections", "list")} == {True}
    answer("records", "build")
    answer("check", "--only", "journal")

    assert_is_restored_whole(database, graph)


def test_the_snapshot_and_journal_alone_give_the_graph(database, graph):
    assert_is_restored_whole(database, graph)

    answer("records", "build")
    answer("check")


def test_the_view_ledger_adds_up_on_their_snapshot(database, graph):
    restore(database, graph, GRAPH)

    sums = "SELECT user_id, sum({}) AS points FROM {} GROUP BY ALL HAVING sum({}) > 0 ORDER BY ALL"
    totals = answer("sql", sums.format("total_points", "plays", "total_points"))
    assert answer("sql", sums.format("points", "ledger", "points")) == totals != []
    takers = answer("sql", "SELECT DISTINCT reversed_by FROM ledger WHERE points < 0 ORDER BY 1")
    assert takers == [{"reversed_by": "event"}, {"reversed_by": "hand"}]


def test_another_graph_claims_neither(graph, cli):
    writer.write(graph, milestones(3), NOW)
    before = files()

    erasure = cli("erase", "--user", "u1", "--yes")
    os.environ["PLAYGRAPH_STAGING_URL"] = "its-own"
    build = cli("records", "build")

    assert (erasure.exit_code, "has had none of them" in erasure.stderr) == (2, True)
    assert (build.exit_code, "no snapshot was taken" in build.stderr.lower()) == (2, True), (
        build.stderr
    )
    assert files() == before


@pytest.mark.parametrize("kind", ["erase", "reverse"])
def test_an_entry_that_is_cut_is_noticed(cli, kind):
    entry = [entry for entry in journal().entries() if entry.kind == kind][-1]
    lines = journal().store.read(entry.path).splitlines(keepends=True)
    journal().store.write(entry.path, b"".join(lines[:-1]))

    result = cli("records", "restore", "--yes")

    assert (result.exit_code, f"{entry.path} is damaged" in result.stderr) == (2, True)


def test_a_build_for_another_moment_does_not_replace_them(database, graph, cli):
    restore(database, graph, GRAPH)

    result = cli("records", "build", "--at", "2025-03-01")

    assert (result.exit_code, "an --out of its own" in result.stderr) == (2, True)
