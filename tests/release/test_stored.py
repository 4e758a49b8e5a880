"""What the release stored opens whole, and gives the answers that the release gave."""

import json
import os
import shutil
from datetime import datetime

import pytest

from playgraph_dagster.clock import utc_now
from playgraph_dagster.definitions import defs
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.records.build import build_records
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.snapshots.asking import newest
from tests.release.answers import (
    AT,
    OFFSETS_KEY,
    RECORDED,
    answer,
    differences,
    documented,
    load,
    query_answers,
    recommended,
    still_given,
)
from tests.release.graph_dump import dump, restore
from tests.support import streaming
from tests.support.killed_build import is_killed_at

SOURCE_RECORDS = {
    "play": (RECORDED / "first-events.jsonl").read_bytes().count(b"\n"),
    "purchases": (RECORDED / "first-purchases.csv").read_bytes().count(b"\n") - 1,
}


def recorded(name):
    return json.loads((RECORDED / f"{name}.json").read_text())


@pytest.fixture
def old_graph(database, neo4j_environment, neo4j_settings):
    os.environ.update(neo4j_environment, PLAYGRAPH_STAGING_URL="staging")
    with Graph(neo4j_settings) as graph:
        restore(database, graph, recorded("graph"))
        yield graph


@pytest.fixture
def old_output(tmp_path):
    shutil.unpack_archive(RECORDED / "records.zip", tmp_path / "old")
    return tmp_path / "old"


def check_results(rows):
    return {f"{row['subject']} {row['check']}": row["result"] for row in rows}


def assert_checks_are_as_released():
    # `answer` fails if any check does, a new one too.
    released = check_results(recorded("answers")["checks"])
    assert differences(released, check_results(answer("check"))) == []


def assert_bookkeeping_is_kept(graph):
    (loaded,) = graph.read("backfill/loaded_days", kind="transactions")
    offsets = graph.read("purchases/kept_offsets", key=OFFSETS_KEY)
    assert (loaded["day"], loaded["written"], loaded["known"]) == ("2025-02-02", 9, 2)
    assert {row["partition"]: row["offset"] for row in offsets} == {0: 7, 1: 2**40}


def published(output):
    """The values in each file of the manifest. Of the report, only that it is there."""
    paths = (file["path"] for file in json.loads((output / "_manifest.json").read_text())["files"])
    contents = {path: (output / path).read_bytes() for path in paths}
    return {
        path: json.loads(content) if path.endswith(".json") else bool(content)
        for path, content in contents.items()
    }


def test_the_graph_gives_the_same_answers_and_passes_its_checks(old_graph):
    assert differences(still_given(recorded("answers")["queries"]), query_answers()) == []
    assert_checks_are_as_released()
    assert_bookkeeping_is_kept(old_graph)


def test_the_graph_knows_its_events_and_takes_a_staged_batch_and_new_files(
    old_graph, queues, instance, tmp_path
):
    for subject, counts in load("first").items():
        dating_an_expiry = 5 if subject == "play" else 0  # Format 1 did not keep when it was given.
        assert counts["written"] == dating_an_expiry == SOURCE_RECORDS[subject] - counts["known"]
    assert differences(documented(recorded("graph")), documented(dump(old_graph))) == []

    batch = recorded("after-batch")
    os.environ["PLAYGRAPH_STAGING_URL"] = str(
        shutil.copytree(RECORDED / "staging", tmp_path / "old")
    )
    defs.resolve_job_def("play_stream_job").execute_in_process(batch["run_config"], instance)
    assert streaming.totals(instance) == batch["totals"]
    assert differences(batch["graph"], documented(dump(old_graph))) == []

    load("later")
    later = recorded("after-later")
    assert differences(still_given(later["queries"]), query_answers()) == []
    assert differences(later["graph"], documented(dump(old_graph))) == []
    assert_checks_are_as_released()
    assert_bookkeeping_is_kept(old_graph)


def test_the_output_is_read_and_then_built_over_with_the_same_values(old_graph, old_output):
    released = published(old_output)

    games = recommended("--out", old_output)
    answer("records", "build", "--out", old_output, "--at", AT)

    assert differences(recorded("answers")["queries"]["recommend --user u5"], games) == []
    assert differences(released, published(old_output)) == []


# Only the full sweep needs longer: a process for each step takes minutes in all.
@pytest.mark.parametrize(
    "steps",
    [(4, 12), pytest.param(range(1, 999), marks=[pytest.mark.faults, pytest.mark.timeout(1800)])],
)
def test_a_first_build_that_is_killed_halfway_is_finished_by_the_next(old_graph, old_output, steps):
    released = published(old_output)

    for step in steps:
        output = shutil.copytree(old_output, old_output.with_name(f"killed-{step}"))
        was_killed = is_killed_at(
            step, output, datetime.fromisoformat(AT), publishes=True, is_live=False
        )
        answer("records", "build", "--out", output, "--at", AT)

        assert differences(released, published(output)) == []
        if not was_killed:
            break
    assert step > 10
    assert_checks_are_as_released()


def test_the_view_ledger_adds_up_on_the_snapshot(old_graph, old_output):
    sums = "SELECT user_id, sum({}) AS points FROM {} GROUP BY ALL ORDER BY ALL"

    ours, totals = (
        answer("sql", "--out", old_output, sums.format(*source))
        for source in (("points", "ledger"), ("total_points", "plays WHERE times > 0"))
    )

    assert ours == totals != []


def test_the_snapshot_alone_gives_the_same_values_without_a_graph(old_output, tmp_path):
    not_the_snapshot = shutil.ignore_patterns("staged", "_publishing")
    shutil.copytree(old_output / "snapshots", tmp_path / "new/snapshots", ignore=not_the_snapshot)
    outputs = open_records(str(tmp_path / "new"))

    build_records(outputs, newest(outputs, utc_now()), RecordsSettings(), False, str)

    assert differences(published(old_output), published(tmp_path / "new")) == []


@pytest.mark.parametrize(
    ("today", "found"),
    [
        ({"a": [{"b": 1, "new": 2}], "new": 3}, []),
        ({"a": [{"b": 2}]}, ["/a/0/b was 1, and is 2"]),
        ({"a": [{"b": 1.0}]}, ["/a/0/b was 1, and is 1.0"]),
        ({"a": [{}]}, ["/a/0/b is gone"]),
        ({"a": []}, ["/a had 1 entries, and has 0"]),
    ],
)
def test_only_a_new_key_is_no_difference(today, found):
    assert differences({"a": [{"b": 1}]}, today) == found
