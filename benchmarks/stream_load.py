"""Traffic for the stream's benchmarks, and its lag as a reader of the graph sees it."""

import json
import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import count
from urllib.parse import urlsplit

from more_itertools import chunked

from playgraph_dagster.clock import iso, utc_now
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion.report import percentile
from playgraph_dagster.sources import sns
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.sqs import Queue
from playgraph_dagster.sources.sqs_calls import MESSAGES_PER_CALL

USERS = 20_000
GAMES = 50
POINTS = 10
BURSTS_PER_SECOND = 10
SEND_HEADERS = {
    "Content-Type": "application/x-amz-json-1.0",
    "X-Amz-Target": "AmazonSQS.SendMessageBatch",
}

# `dev` sends players of its own.
TOTALS = """
MATCH (user:User)-[r:PLAYS]->() WHERE NOT user.user_id STARTS WITH 'demo-'
RETURN sum(r.times) AS times, sum(r.total_points) AS points
"""
ARRIVED = """
UNWIND $ids AS id MATCH (user:User {user_id: id})-[r:PLAYS]->() USING INDEX SEEK user:User(user_id)
WHERE r.status IS NOT NULL RETURN id
"""


@dataclass(frozen=True)
class Held:
    events_per_s: int
    lag_p50_s: float
    lag_p95_s: float
    lag_p99_s: float
    backlog_by_third: list[int]
    """The most messages waiting or in flight in each third of the run."""


class Traffic:
    def __init__(self, queue: Queue, graph: Graph) -> None:
        self.queue, self.graph = queue, graph
        self.sent = 0
        self._numbers = count()
        self._chance = random.Random(1)

    def send(self, size: int, marker: str | None = None) -> None:
        """Over plain HTTP: boto3 would take a tenth of the machine, which SNS does not."""
        with closing(HTTPConnection(urlsplit(self.queue.url).netloc)) as connection:
            for messages in chunked(self._messages(size, marker), MESSAGES_PER_CALL):
                entries = [{"Id": str(n), "MessageBody": m.body} for n, m in enumerate(messages)]
                body = json.dumps({"QueueUrl": self.queue.url, "Entries": entries}).encode()
                connection.request("POST", "/", body, SEND_HEADERS)
                answer = json.load(connection.getresponse())
                if len(answer.get("Successful", ())) != len(entries):
                    raise SystemExit(f"The queue refused a message: {answer}")
        self.sent += size

    def hold(self, rate: int, seconds: int) -> Held:
        """One event of each burst is a new user's, whose arrival in the graph is watched for."""
        waiting: dict[str, float] = {}
        backlog = []
        all_sent = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            watcher = pool.submit(self._watch, waiting, all_sent)
            started, sent_before = time.monotonic(), self.sent
            try:
                for burst in range(seconds * BURSTS_PER_SECOND):
                    due = started + burst / BURSTS_PER_SECOND
                    time.sleep(max(0.0, due - time.monotonic()))
                    marker = f"marker-{self.sent}"
                    waiting[marker] = due  # So a sender that falls behind flatters nothing.
                    self.send(rate // BURSTS_PER_SECOND, marker)
                    if burst % BURSTS_PER_SECOND == 0:
                        backlog.append(self.queue.depth().total)
            finally:
                all_sent.set()
            achieved = (self.sent - sent_before) / max(seconds, time.monotonic() - started)
            lags = sorted(watcher.result())
        thirds = [max(backlog[n * seconds // 3 : (n + 1) * seconds // 3]) for n in range(3)]
        return Held(round(achieved), *(percentile(lags, p) / 1000 for p in (50, 95, 99)), thirds)

    def wait_until_drained(self, seconds: int = 600) -> None:
        deadline = time.monotonic() + seconds
        while self.queue.depth().total:
            if time.monotonic() > deadline:
                raise SystemExit("The queue did not drain.")
            time.sleep(0.5)

    def check_totals(self) -> None:
        totals = self.graph.driver.execute_query(TOTALS).records[0].data()
        if totals != {"times": self.sent, "points": self.sent * POINTS}:
            raise SystemExit(f"{self.sent} events were sent, and the graph has {totals}.")

    def _messages(self, size: int, marker: str | None) -> Iterator[Message]:
        now = utc_now()
        for position in range(size):
            user = self._chance.randrange(USERS)
            game = (user + self._chance.randrange(2)) % GAMES
            event = {
                "eventType": "POINTS_AWARDED",
                "userId": marker if marker and position == size - 1 else f"user-{user}",
                "appId": f"com.example.game{game}",
                "appName": f"Game {game}",
                "transactionId": f"{next(self._numbers):036x}",
                "points": POINTS,
                "timestamp": iso(now),
            }
            yield sns.wrap(json.dumps(event), "POINTS_AWARDED", now)

    def _watch(self, waiting: dict[str, float], all_sent: threading.Event) -> list[int]:
        lags_ms = []
        while not all_sent.is_set() or waiting:
            time.sleep(0.1)
            for row in self.graph.driver.execute_query(ARRIVED, ids=list(waiting)).records:
                lags_ms.append(round((time.monotonic() - waiting.pop(row["id"])) * 1000))
            if time.monotonic() - min(list(waiting.values()), default=time.monotonic()) > 600:
                raise SystemExit("An event did not reach the graph in ten minutes.")
        return lags_ms
