"""A graph, its journal and its records are never mixed with another graph's."""

import os
import shutil

import pytest

from playgraph_dagster.definitions import defs
from playgraph_dagster.graph import identity
from playgraph_dagster.play import writer
from playgraph_dagster.records.layout import open_records
from tests.support.corrected import erase, journal, restore
from tests.support.play_histories import everything, milestones
from tests.support.play_model import NOW, assert_graph_is
from tests.support.records import contents_of, take_now

EVENTS = milestones(2) + milestones(2, "u2")
CORRECTIONS = [
    "erase --user u1 --yes",
    "erase --user u1 --dry-run",
    "reverse --user u1 --game g1 --transaction t0 --yes",
    "complete --user u1 --game g1",
    "corrections apply --yes",
]


@pytest.fixture
def outputs(graph):
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "out"
    writer.write(graph, EVENTS, NOW)
    take_now(graph, outputs := open_records("out"))
    return outputs


def assert_all_refuse(cli, graph, commands, *words):
    before = everything(graph), contents_of(".")
    for command in commands:
        result = cli(*command.split())
        said = " ".join(result.stderr.split())
        assert (result.exit_code, [w for w in words if w not in said]) == (2, []), (command, said)
    assert (everything(graph), contents_of(".")) == before


def test_a_journal_that_is_unset_or_mistyped_is_refused(graph, outputs, cli):
    right = os.environ.pop("PLAYGRAPH_STAGING_URL")
    commands = [*CORRECTIONS, "records build", "records restore --yes"]
    assert_all_refuse(cli, graph, commands, "PLAYGRAPH_STAGING_URL is not set")

    os.environ["PLAYGRAPH_STAGING_URL"] = "stagign"
    assert_all_refuse(cli, graph, commands[:-1], "stagign/corrections", right)
    assert_all_refuse(cli, graph, commands[-1:], "stagign/corrections has no graph-")


def test_dagster_ties_the_graph_to_its_journal_before_any_correction(graph, instance, cli):
    writer.write(graph, EVENTS, NOW)
    defs.resolve_job_def("health_job").execute_in_process(instance=instance)

    right, os.environ["PLAYGRAPH_STAGING_URL"] = os.environ["PLAYGRAPH_STAGING_URL"], "stagign"

    assert_all_refuse(cli, graph, CORRECTIONS[:1], right)


def test_a_journal_can_be_moved_and_the_copy_left_behind_is_then_refused(graph, outputs, cli):
    old = os.environ["PLAYGRAPH_STAGING_URL"]
    os.environ["PLAYGRAPH_STAGING_URL"] = shutil.copytree(old, "moved")
    erase(graph, "u2")

    os.environ["PLAYGRAPH_STAGING_URL"] = old

    assert_all_refuse(cli, graph, CORRECTIONS, "is missing")


def test_another_graph_is_refused_and_both_are_named(database, graph, outputs, cli):
    theirs, their_journal = identity.of(graph).id, os.environ["PLAYGRAPH_STAGING_URL"]
    database.reset_with_schema()
    writer.write(graph, EVENTS, NOW)
    os.environ["PLAYGRAPH_STAGING_URL"] = "ours"
    take_now(graph, open_records("our-records"))
    outputs.write("audiences/winback.csv", b"user_id\nu1\n")
    both = theirs, identity.of(graph).id

    of_records = ["records build", "records build --accept-loss", "sql FROM(edges)"]
    restores = ["records restore --yes", "records restore --yes --accept-loss"]
    assert_all_refuse(cli, graph, [*of_records, *restores, "query recommend --user u1"], *both)
    os.environ["PLAYGRAPH_STAGING_URL"] = their_journal
    accepting = "corrections apply --yes --accept-loss"
    assert_all_refuse(cli, graph, [*CORRECTIONS, *restores, accepting], *both)


def test_with_the_journal_lost_too_a_person_can_restore_beside_a_running_dagster(
    database, graph, outputs, instance, cli
):
    lost = identity.of(graph).id
    database.reset_with_schema()
    shutil.rmtree(os.environ["PLAYGRAPH_STAGING_URL"])
    defs.resolve_job_def("health_job").execute_in_process(instance=instance)
    erase(graph, "u2")
    assert_all_refuse(cli, graph, ["records restore --yes"], lost, "--accept-loss")

    restore(graph, outputs, accept_loss=True)

    assert_graph_is(graph, EVENTS, erased=["u2"])
    assert identity.of(graph).id == journal().listing().owner_id == lost
    take_now(graph, outputs)
