"""Continuous mode: the stream's steps in a loop."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.play.checks.batch import SAMPLED_EDGES
from playgraph_dagster.play.checks.edges import sample
from playgraph_dagster.play.feeds import stream
from playgraph_dagster.play.feeds.settings import StreamSettings
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.sqs import Queues
from playgraph_dagster.sources.sqs_hiding import Hider

REPORT_SECONDS = 30.0
# Part of every event's lag. Shorter means more, smaller transactions.
_RECEIVE_SECONDS = 0.4


def consume(
    graph: Graph,
    queues: Queues,
    settings: StreamSettings,
    parsing_settings: ParsingSettings,
    should_stop: Callable[[], bool],
    report_seconds: float = REPORT_SECONDS,
) -> Iterator[tuple[Report, Batch | None]]:
    """Yield a report for each period that had messages, with a sample of its events to check.

    The next batch is received, and the previous one deleted, while one is being written. At
    most those three are in flight, so an outage uses up few receives. After an outage there is
    no sample, since nothing could be checked.
    """
    schema.ensure(graph)
    hider = Hider(queues.main, settings.visibility_seconds)

    def receive() -> list[Message]:
        messages = queues.main.receive(
            settings.stream_batch_size, _RECEIVE_SECONDS, settings.visibility_seconds
        )
        hider.keep(messages)  # Already now, because it waits for the previous batch.
        return messages

    def acknowledge(batch: Batch, period: Report) -> None:
        hider.let_go(batch.messages)
        period.add(stream.acknowledge(queues, batch))

    with hider, ThreadPoolExecutor(2, "stream") as background:
        receiving = None if should_stop() else background.submit(receive)
        while receiving:
            period, to_check, period_ends = Report(), Batch(), time.monotonic() + report_seconds
            acknowledging: Future[None] | None = None
            try:
                while receiving and not period.failure and time.monotonic() < period_ends:
                    messages = receiving.result()
                    receiving = None if should_stop() else background.submit(receive)
                    batch = stream.parse(messages, parsing_settings)
                    batch = stream.recompute(graph, stream.append(graph, batch))
                    _add_sample(to_check, batch)
                    if acknowledging:
                        acknowledging.result()
                    acknowledging = background.submit(acknowledge, batch, period)
                if acknowledging:
                    acknowledging.result()
            except PlayGraphError as error:
                if acknowledging:  # It changes `period` too.
                    acknowledging.result()
                period.failure = error
            finally:
                # Deleted messages never return, so they are reported even if the run is terminated.
                if acknowledging:
                    acknowledging.result()
                if period.outcomes.received:
                    yield period, None if period.failure else to_check
            if period.failure:
                raise period.failure


def _add_sample(to_check: Batch, batch: Batch) -> None:
    to_check.events += sample(batch.events, SAMPLED_EDGES)
    to_check.appended.rejections += batch.appended.rejections
    to_check.appended.erased |= batch.appended.erased
