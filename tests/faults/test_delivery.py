"""Faults of delivery. The test plays the daemon, which keeps most quick enough for `make test`."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from more_itertools import chunked

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.resources import QueuesResource
from playgraph_dagster.errors import OutageError
from playgraph_dagster.play import writer
from playgraph_dagster.play.upkeep.sweep import sweep
from playgraph_dagster.sources.sqs import Queue
from tests.faults.bolt_cutter import losing_one_commit_answer
from tests.faults.scenario import assert_nothing_lost, history, send
from tests.support.disk import fill_disk
from tests.support.play_model import assert_graph_is, day, install, milestone, query
from tests.support.streaming import execute, reported, tick, totals
from tests.support.waiting import wait_for

EVENTS = history(seed=1)
ROOT = Path(__file__).parents[2]


@pytest.fixture
def recover(graph, queues, instance, tmp_path):
    """Sends the traffic. Calling it lets the sensor carry on, and checks the ending."""
    os.environ.update(PLAYGRAPH_VISIBILITY_SECONDS="4", PLAYGRAPH_HOME=str(tmp_path))
    send(queues, EVENTS)

    def carry_on():
        for request in tick(instance):
            execute(instance, request)
        return queues.main.depth().total == 0

    def recover():
        wait_for(carry_on)
        assert_nothing_lost(graph, queues, EVENTS)

    return recover


@pytest.mark.faults
def test_a_run_killed_after_phase_1(graph, instance, recover, tmp_path):
    (request,) = tick(instance)
    (tmp_path / "crash-after-phase-1").touch()

    run = subprocess.run(
        [sys.executable, "-m", "tests.faults.crashes", json.dumps(request.run_config)],
        env={**os.environ, "PYTHONPATH": str(ROOT)},
    )

    assert run.returncode == -signal.SIGKILL
    assert query(graph, "MATCH ()-[r]->() WHERE r._stale_since IS NULL RETURN r") == []
    recover()


@pytest.mark.faults
def test_a_run_queued_past_the_visibility_timeout_has_stale_handles(queues, instance, recover):
    (late,) = tick(instance)
    wait_for(lambda: queues.main.depth().in_flight == 0)
    (again,) = tick(instance)

    execute(instance, late)
    assert queues.main.depth().total > 0
    execute(instance, again)

    recover()
    assert totals(instance)["written"] == len(EVENTS)


def test_a_delete_that_answers_200_with_failures(instance, recover, monkeypatch):
    client = QueuesResource().client.main.client
    delete = client.delete_message_batch

    def refuse_the_first_entry(QueueUrl, Entries):  # noqa: N803
        if Entries[1:]:
            delete(QueueUrl=QueueUrl, Entries=Entries[1:])
        return {"Failed": [{"Id": Entries[0]["Id"], "Code": "Refused", "SenderFault": True}]}

    with monkeypatch.context() as patch:
        patch.setattr(client, "delete_message_batch", refuse_the_first_entry)
        execute(instance, *tick(instance))

    assert reported(instance)[0]["not_deleted"] > 0
    recover()


def test_every_message_twice_in_one_batch(queues, instance, recover, monkeypatch):
    receive = Queue.receive
    with monkeypatch.context() as patch:
        patch.setattr(Queue, "receive", lambda *arguments: receive(*arguments) * 2)
        execute(instance, *tick(instance))

    recover()
    assert totals(instance)["written"] == len(EVENTS)
    assert queues.dead_letters.depth().total == 1


@pytest.mark.faults
def test_a_dead_letter_that_cannot_be_sent_stays_in_the_queue(queues, instance, recover):
    sqs = queues.dead_letters.client
    sqs.delete_queue(QueueUrl=queues.dead_letters.url)

    assert not execute(instance, *tick(instance), raise_on_error=False).success

    assert queues.main.depth().total == 1
    assert totals(instance)["written"] == len(EVENTS)
    sqs.create_queue(QueueName=queues.dead_letters.name)
    recover()


@pytest.mark.faults
def test_a_staging_folder_that_goes_missing(instance, recover):
    (request,) = tick(instance)
    shutil.rmtree(os.environ["PLAYGRAPH_STAGING_URL"])

    assert not execute(instance, request, raise_on_error=False).success
    recover()


@pytest.mark.parametrize("room_bytes", [0, pytest.param(100, marks=pytest.mark.faults)])
def test_a_full_staging_folder(queues, instance, recover, monkeypatch, room_bytes):
    with monkeypatch.context() as patch:
        fill_disk(patch, room_bytes)
        with pytest.raises(OutageError, match="No space left"):
            tick(instance)

    assert room_bytes or queues.main.depth().in_flight == 0
    recover()


def test_a_commit_whose_outcome_is_unknown(graph, instance, recover, monkeypatch):
    (request,) = tick(instance)
    with (
        losing_one_commit_answer(os.environ["NEO4J_URI"], after=b"Phase 1") as (uri, was_cut),
        monkeypatch.context() as patch,
    ):
        patch.setenv("NEO4J_URI", uri)
        assert not execute(instance, request, raise_on_error=False).success

    assert was_cut.is_set()
    assert query(graph, "MATCH ()-[r:PLAYS]->() RETURN sum(r.times) AS n")[0]["n"] > 0
    recover()


def test_four_writers_and_the_sweep_on_the_same_users_and_one_hot_game(graph):
    events = [install(day(0), expires=day(n), user=f"u{n % 6}", game="hot") for n in range(1, 31)]
    events += [
        milestone(n, day(n % 40), n, f"u{n % 6}", "hot" if n % 5 else f"g{n % 7}")
        for n in range(420)
    ]
    done = threading.Event()

    def write_all(seed):
        for batch in chunked(random.Random(seed).sample(events, len(events)), 30):
            # The clock of long ago leaves offers active, so that the sweep has work to do.
            writer.recompute(graph, writer.append(graph, batch, day(0)).stale_ids, day(0))

    def keep_sweeping():
        while not done.wait(0.01):
            sweep(graph, utc_now())

    with ThreadPoolExecutor(5) as pool:
        sweeping = pool.submit(keep_sweeping)
        try:
            list(pool.map(write_all, range(4)))
        finally:
            done.set()
        sweeping.result()
    sweep(graph, utc_now())

    assert_graph_is(graph, events)


def test_a_deadlock_is_retried(graph):
    both_hold_a_game = threading.Barrier(2)
    attempts = []

    def write_in_order(games):
        def work(transaction):
            attempts.append(games)
            for game in games:
                writer.append_in(transaction, [milestone(games, day(0), user=game, game=game)], now)
                if attempts.count(games) == 1 and game == games[0]:
                    both_hold_a_game.wait(60)

        graph.write_with(work)

    now = utc_now()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write_in_order, ["ab", "ba"]))
    events = [milestone(id, day(0), user=game, game=game) for id in ("ab", "ba") for game in "ab"]

    assert len(attempts) > 2
    assert writer.write(graph, events, now).outcomes.known == 4
    assert_graph_is(graph, events)
