"""The launchpad's door to the same functions."""

import os
from pathlib import Path

import pytest

from playgraph_dagster.definitions import defs
from playgraph_dagster.defs.run_history import cause_of_failure
from playgraph_dagster.play import writer
from playgraph_dagster.records.layout import open_records
from tests.support.play_histories import milestones
from tests.support.play_model import NOW, assert_graph_is, reverse
from tests.support.records import take

EVENTS = milestones(2) + milestones(2, "u2")
MILESTONE = {"user": "u1", "game": "g1", "transaction": "t0"}


def launch(instance, job, **form):
    return defs.resolve_job_def(job).execute_in_process(form, instance, raise_on_error=False)


def test_each_correction_is_made_and_survives_the_loss_of_the_graph(database, graph, instance):
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "out"
    writer.write(graph, EVENTS, NOW)
    take(graph, open_records("out"))
    assert launch(instance, "erase_job", users=["u1"], dry_run=True).success
    assert launch(instance, "reverse_job", **MILESTONE).success
    assert launch(instance, "erase_job", users=["u2"]).success

    for job, left in (("restore_job", []), ("corrections_apply_job", EVENTS)):
        assert_graph_is(graph, [*EVENTS, reverse("t0", NOW)], erased=["u2"])
        database.reset_with_schema()
        writer.write(graph, left, NOW)
        assert launch(instance, job, accept_loss=bool(left)).success
    assert_graph_is(graph, [*EVENTS, reverse("t0", NOW)], erased=["u2"])


def test_a_form_says_how_to_read_its_file(graph, instance):
    writer.write(graph, EVENTS, NOW)
    (path := Path("list.csv").resolve()).write_text("u1;g1;t0;fraud\nu2;g1;t0;left\n", "utf-16")
    form = {"file": str(path), "encoding": "utf-16", "columns": "user_id,game,transaction,why"}

    assert launch(instance, "reverse_job", **form, only=["why=fraud"]).success
    assert launch(instance, "erase_job", **form, only=["why=left"]).success

    assert_graph_is(graph, [*EVENTS, reverse("t0", NOW)], erased=["u2"])


@pytest.mark.parametrize(
    ("job", "form", "cause"),
    [
        ("reverse_job", {}, "Give either a user"),
        ("reverse_job", MILESTONE, "No user has the id 'u1'"),
        ("erase_job", {}, "Say whom to erase"),
        ("erase_job", {"users": ["typo"]}, "No user has the id 'typo'"),
        ("restore_job", {}, "The daily records have no output"),
    ],
)
def test_a_refusal_opens_with_its_cause(graph, instance, job, form, cause):
    result = launch(instance, job, **form)

    assert cause in cause_of_failure(instance, result.run_id)
