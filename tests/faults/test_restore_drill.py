"""The runbook in docs/backup.md: the database is destroyed under traffic, and comes back."""

import os
import shlex
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import date, timedelta
from itertools import count

import pytest

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.corrections.restore import gap
from playgraph_dagster.definitions import build_definitions
from playgraph_dagster.local.dagster_processes import Daemon, prepare_dagster_home, running
from playgraph_dagster.local.isolation import is_withheld
from playgraph_dagster.local.stack import idle_stack
from playgraph_dagster.purchases.events import LineItem
from playgraph_dagster.purchases.feeds import offsets
from playgraph_dagster.purchases.feeds.settings import Feed, KafkaSettings
from tests.support.corrected import traces_of
from tests.support.kafka import Kafka
from tests.support.play_model import assert_graph_is, milestone, query, reverse
from tests.support.purchase_model import assert_purchases_are, product
from tests.support.records import contents_of
from tests.support.streaming import publish
from tests.support.waiting import wait_for
from tests.support.warehouse import new_tables

pytestmark = pytest.mark.faults

USERS = ["u1", "u2", "forget-me"]


class Traffic:
    """Each event goes to the queue and to the warehouse, and each receipt to Kafka."""

    def __init__(self, queues, tables, kafka):
        self._queues, self._tables, self._kafka = queues, tables, kafka
        self.events, self.items, self.stop = [], [], threading.Event()

    def run(self):
        yesterday = utc_now() - timedelta(days=1)  # Only a day that is over can be backfilled.
        for n in count():
            events = [milestone(n, yesterday, n, user) for user in USERS]
            items = [LineItem(u, str(n), product(n % 2), to_ms(yesterday), "Aldi") for u in USERS]
            self._tables.add(*events)
            publish(self._queues, events)
            self._kafka.send_receipts(items)
            self.events += events
            self.items += items
            if self.stop.wait(0.5):
                return

    def wait_until_written(self, graph):
        """All that has been sent by now."""
        sent = "MATCH (:User {user_id: 'u1'})-[r:PLAYS|PURCHASED]->() RETURN sum(r.times) AS n"
        wanted = len(self.events + self.items) // len(USERS) + 2
        wait_for(lambda: query(graph, sent)[0]["n"] >= wanted, 300)


def run(cli, *arguments):
    result = cli(*arguments)
    assert result.exit_code == 0, result.stderr
    return result


def nightly_build():
    """The run that the schedule would launch, were it 03:00 now."""
    schedule = (definitions := build_definitions()).resolve_schedule_def("daily_records_schedule")
    assert schedule.default_status.value == "RUNNING"
    return definitions.resolve_job_def(schedule.job_name).execute_in_process(raise_on_error=False)


def test_the_database_is_destroyed_under_traffic_restored_and_caught_up(cli):
    with idle_stack(light=True) as stack, ThreadPoolExecutor(1) as pool:
        stack.up(["warehouse", "kafka"])
        neo4j, kafka = stack["neo4j"], Kafka(stack["kafka"].address)
        os.environ.update(
            stack.environment() | kafka.variables,
            PLAYGRAPH_HOME=str(stack.home),
            PLAYGRAPH_RECORDS_OUT=str(stack.home / "records"),
            PLAYGRAPH_OWNS_PURCHASES="true",
            PLAYGRAPH_VISIBILITY_SECONDS="30",
        )
        with new_tables(stack["warehouse"]) as tables, ExitStack() as clients:
            graph = clients.enter_context(stack.graph())
            ours = {name: text for name, text in os.environ.items() if is_withheld(name)}
            daemon, traffic = Daemon(stack.home, ours), Traffic(stack.queues(), tables, kafka)
            topic = KafkaSettings.load().topic(Feed.RECEIPTS)
            prepare_dagster_home(stack.home)
            with running(daemon):
                sending = pool.submit(traffic.run)
                try:
                    traffic.wait_until_written(graph)
                    run(cli, "records", "build")
                    run(cli, *shlex.split("reverse --user u1 --game g1 --transaction 1 --yes"))
                    run(cli, "erase", "--user", "forget-me", "--yes")
                    traffic.wait_until_written(graph)  # These are in no snapshot, and no queue.

                    neo4j.kill()
                    for kind in ("databases", "transactions"):
                        shutil.rmtree(neo4j.folder / "data" / kind / "neo4j")
                    neo4j.start()
                    # The old client would wait for the transactions that it has seen.
                    graph = clients.enter_context(stack.graph())
                    wait_for(lambda: query(graph, "MATCH (u:User) RETURN u"), 300)
                    backup = contents_of(stack.home / "records")
                    assert not nightly_build().success
                    assert contents_of(stack.home / "records") == backup
                    run(cli, "records", "restore", "--yes")
                finally:
                    traffic.stop.set()
                sending.result()
                today = [utc_now().date()]  # It cannot be backfilled yet.
                wait_for(lambda: gap.remaining(graph, date.min).days == today, 600)
                settings = KafkaSettings.load()
                wait_for(lambda: not stack.queues().main.depth().total, 300)
                wait_for(
                    lambda: not topic.backlog(offsets.kept(graph, Feed.RECEIPTS, settings)), 300
                )
                assert nightly_build().success

            corrected = [*traffic.events, reverse(1, utc_now())]
            assert_graph_is(graph, corrected, erased=["forget-me"])
            kept = [item for item in traffic.items if item.user_id != "forget-me"]
            assert_purchases_are(graph, kept, utc_now(), but=["PURCHASED"])
            times = query(graph, "MATCH ()-[r:PURCHASED]->() RETURN sum(r.times) AS n")
            assert times == [{"n": len(kept)}]
            for folder in ("records", "staging"):
                assert traces_of("forget-me", graph, stack.home / folder) == []
            run(cli, "check", "--only", "play", "--only", "purchases")
