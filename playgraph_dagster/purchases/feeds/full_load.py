"""Loads users' whole purchase histories, as `user_load_request` messages ask."""

import re
import time
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.client import DataError, Graph, Row
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.ingestion.dead_letters import acknowledge
from playgraph_dagster.ingestion.fields import (
    FieldError,
    is_absent,
    parse_incoming_id,
)
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.ingestion.splitting import paced
from playgraph_dagster.ingestion.two_phase import rejection_of
from playgraph_dagster.purchases import writer
from playgraph_dagster.purchases.events import LineItem
from playgraph_dagster.purchases.feeds import load_requests, receipts
from playgraph_dagster.purchases.feeds.enrichment import Enricher
from playgraph_dagster.purchases.feeds.load_requests import LOAD_REQUEST
from playgraph_dagster.purchases.feeds.settings import NOBODY, Feed, KafkaSettings, ServiceSettings
from playgraph_dagster.purchases.feeds.stream import KAFKA_RECORD
from playgraph_dagster.sources import sns
from playgraph_dagster.sources.json_service import (
    BusyError,
    JsonService,
    RefusedError,
    TooSlowError,
)
from playgraph_dagster.sources.messages import Message, Refusal
from playgraph_dagster.sources.records import Record, Rejection
from playgraph_dagster.sources.sqs import Queue, Queues
from playgraph_dagster.storage.store import Store

_MOST_PAGES = 1000
# Well inside a run's time limit, so that slow services cannot cost it the work it has done.
_WORK_SECONDS = 480
# One user's history may always fail. This many in a row mean that the service is down.
_FAILURES_OF_AN_OUTAGE = 3
_SECOND_OPINION_SECONDS = 3
_USERS_NAMED = 5
_EMPTY_HISTORY = "an empty history"
_MORE_PAGES = re.compile(r"next|has_?more", re.IGNORECASE)


@dataclass
class FullLoadReport(Report[LineItem]):
    answered: int = 0
    """The requests that are done, less those that the history service refused."""
    failed_users: list[Row] = field(default_factory=list)
    empty_users: list[object] = field(default_factory=list)
    """Those of whom the history service said that they have bought nothing."""

    def blame(self, message: Message, error: PlayGraphError) -> None:
        user_id = _user_of(message)
        fate = "is a dead letter" if isinstance(error, RefusedError) else "will return"
        self.failed_users.append({"user_id": user_id, "problem": str(error), "request": fate})

    def shortfall(self) -> str:
        return _naming("Not loaded", [row["user_id"] for row in self.failed_users])

    def remark(self) -> str:
        return f"{self.shortfall()} {_naming('An empty history', self.empty_users)}".strip()


def _naming(title: str, user_ids: Sequence[object]) -> str:
    named, more = ", ".join(map(repr, user_ids[:_USERS_NAMED])), len(user_ids) - _USERS_NAMED
    return f"{title}: {named}{f' and {more:,} more' if more > 0 else ''}." if user_ids else ""


def _user_of(request: Message) -> object:
    record = sns.unwrap(request)
    return record.fields.get("user_id") if isinstance(record, Record) else None


def enqueue(
    queue: Queue, user_ids: Iterable[str], lookback_days: int, per_second: float
) -> list[Refusal]:
    """Ask for each user's history. Returns the requests that SQS refused."""
    requests = (load_requests.request(id, lookback_days) for id in user_ids)
    return [refusal for group in paced(requests, per_second) for refusal in queue.send(group)]


def load(
    graph: Graph,
    queues: Queues,
    staging: Store,
    messages: Sequence[Message],
    settings: ServiceSettings,
    kafka_settings: Callable[[], KafkaSettings],
) -> FullLoadReport:
    """A request that failed stays in the queue, and one that was refused becomes a dead letter.

    The report has a `failure` if any request failed, or if all were refused. Kafka's settings are
    read only for a Kafka record that was sent back from the dead letters.
    """
    enricher = Enricher(graph, settings, utc_now(), _WORK_SECONDS)
    report = FullLoadReport(service_problems=enricher.problems)
    done, with_purchases, rejections, failures_in_a_row = [], [], [], 0
    failure: PlayGraphError | None = None
    deadline = time.monotonic() + _WORK_SECONDS
    for position, message in enumerate(messages):
        if position and time.monotonic() > deadline:
            queues.main.set_visibility(messages[position:], 0)
            break
        try:
            batch = _line_items(graph, message, settings, kafka_settings).without_erased(graph)
            if batch.events:
                enricher.enrich(batch.events)
                _write(graph, batch)
                report.left_stale = 0  # Each recount meets all the damaged users again.
                with_purchases.append(message)
            report.answered += 1
            if batch.ignored[_EMPTY_HISTORY]:
                report.empty_users.append(_user_of(message))
        except RefusedError as error:
            report.blame(message, error)
            batch = Batch[LineItem]()
            batch.reject(Rejection(message.id, str(error)))
        except PlayGraphError as error:
            report.blame(message, error)
            failure, failures_in_a_row = error, failures_in_a_row + 1
            if failures_in_a_row == _FAILURES_OF_AN_OUTAGE or _is_for_everyone(error, settings):
                break
            continue
        failures_in_a_row = 0
        report.add(batch)
        rejections += batch.rejections_by_origin()
        done.append(message)
    try:
        load_requests.keep(staging, with_purchases, utc_now())
        acknowledge(queues, done, rejections)
    except PlayGraphError as error:
        report.failure = error
        return report
    if failure:
        report.failure = OutageError(
            f"{failure} {report.shortfall()} Requests done: {len(done)}, which wrote "
            f"{report.outcomes.written:,} line items. Requests that will return by themselves: "
            f"{len(messages) - len(done)}."
        )
    elif report.failed_users and not report.answered:
        report.failure = RefusedError(
            f"{report.failed_users[0]['problem']} It refused every request. {report.shortfall()} "
            f"Check the ids and {settings.variable('history_service_url')}, then run "
            "`playgraph dlq redrive --purchases`."
        )
    return report


def _is_for_everyone(error: PlayGraphError, settings: ServiceSettings) -> bool:
    """A slow call may be one user's long history. A short one for nobody tells which."""
    if isinstance(error, TooSlowError):
        try:
            with settings.service("history", _SECOND_OPINION_SECONDS) as service:
                service.get(user_id=NOBODY, lookback_days=1)
        except PlayGraphError as second:
            return isinstance(second, OutageError)
    return isinstance(error, BusyError)


def _write(graph: Graph, batch: Batch[LineItem]) -> None:
    try:
        batch.append(lambda items: writer.append_history(graph, items, utc_now()))
    except DataError as error:
        graph.probe()
        for item in batch.events:
            batch.reject(rejection_of(item, str(error)))
    else:
        batch.recompute(lambda: writer.recompute_users(graph, batch.appended.stale_ids, utc_now()))


def _line_items(
    graph: Graph,
    message: Message,
    settings: ServiceSettings,
    kafka_settings: Callable[[], KafkaSettings],
) -> Batch[LineItem]:
    batch = Batch[LineItem](published_at_ms={message.id: message.sent_at_ms})
    record = sns.unwrap(message)
    if isinstance(record, Rejection):
        batch.reject(record)
    elif record.fields.get("type") == KAFKA_RECORD:
        _add_redriven_record(batch, record, kafka_settings())
    elif record.fields.get("type") == LOAD_REQUEST:
        _add_history(graph, batch, record, settings)
    else:
        batch.reject(Rejection(message.id, f"type is not {LOAD_REQUEST}."))
    return batch


def _add_history(
    graph: Graph, batch: Batch[LineItem], request: Record, settings: ServiceSettings
) -> None:
    name = "user_id"
    try:
        if is_absent(request.fields.get(name)):
            raise FieldError("is missing")
        user_id = parse_incoming_id(request.fields[name])
        if erasures.among(graph, [user_id]):  # The service is not even asked.
            batch.ignore(erasures.RULE)
            return
        name = "lookback_days"
        days = load_requests.lookback_of(request)
        with settings.service("history") as service:
            history = list(ask_history(service, user_id, days))
    except FieldError as error:
        batch.reject(Rejection(request.origin, f"{name} {error}"))
    else:
        if not history:
            batch.ignore(_EMPTY_HISTORY)
        for receipt in history:
            receipts.add_receipt(batch, request.origin, {**receipt, "user_id": user_id}, utc_now())


def ask_history(service: JsonService, user_id: str, days: int) -> Iterator[dict[str, Any]]:
    page: dict[str, str] = {}
    for _ in range(_MOST_PAGES):
        answer = service.get(user_id=user_id, lookback_days=days, **page)
        yield from service.objects(answer, "receipts")
        if not (token := answer.get("next_page_token")):
            if other := next((k for k, v in answer.items() if v and _MORE_PAGES.match(k)), None):
                raise OutageError(
                    f"{service.title} points to more pages by {other!r}, not by next_page_token."
                )
            return
        page = {"page_token": str(token)}
    raise RefusedError(f"The history has more than {_MOST_PAGES:,} pages.")


def _add_redriven_record(batch: Batch[LineItem], record: Record, settings: KafkaSettings) -> None:
    try:
        feed, value = Feed(str(record.fields["feed"])), b64decode(str(record.fields["value"]))
    except (KeyError, ValueError):
        reason = "This letter holds no Kafka record. Read the record at its position in Kafka."
        batch.reject(Rejection(record.origin, reason))
    else:
        decoder = receipts.decoder_for(feed, settings)
        receipts.add_record(batch, record.origin, value, feed, decoder, utc_now())
