"""The topics of receipts."""

from functools import partial

from playgraph_dagster.checks.check import Check, Verdict
from playgraph_dagster.clock import utc_now
from playgraph_dagster.operations import kafka_health
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.operations.probes.verdicts import Probe, not_set, ok, seen
from playgraph_dagster.operations.settings import HealthLimits
from playgraph_dagster.purchases.checks.batch import NOTHING_EXPIRED
from playgraph_dagster.purchases.feeds.settings import Feed, KafkaSettings


def _topic(feed: Feed, connections: Connections) -> Check:
    settings = connections.settings(KafkaSettings)
    if feed not in settings.feeds:
        return not_set(settings.brokers_variable(feed))
    from playgraph_dagster.purchases.feeds.receipts import decoder_for

    decoder_for(feed, settings)
    topic, limits = settings.topic(feed), connections.settings(HealthLimits)
    if not kafka_health.is_being_read(connections):
        return ok(f"{topic.name} answers. Records unread: {topic.backlog():,}.")
    state = kafka_health.state_of(feed, connections, utc_now())
    summary = f"{topic.name} answers. Records unread: {state.unread:,}."
    for is_found, problem, check in (
        (
            state.ahead,
            f"Group {topic.group} is {state.ahead:,} offsets ahead of the graph.",
            kafka_health.OFFSETS_MATCH,
        ),
        (state.expired, f"{state.expired:,} more have expired unread.", NOTHING_EXPIRED),
        (
            state.backlog_seconds > limits.max_kafka_backlog_seconds,
            f"The oldest has waited for {state.backlog_seconds:,} s.",
            kafka_health.BACKLOG_IS_FRESH,
        ),
        (
            state.is_quiet,
            f"It has had no new record for {limits.max_kafka_quiet_seconds:,} s.",
            kafka_health.FEEDS_ARE_ALIVE,
        ),
    ):
        if is_found:
            return seen(Verdict.FAILED, f"{summary} {problem}", check.cure)
    if state.is_replacement:
        return seen(
            Verdict.WARNING,
            f"{summary} It was recreated, or is on another cluster than before.",
            "The next run reads it from its start. Full loads bring what the old one still held.",
        )
    if state.is_unused and limits.max_kafka_quiet_seconds:
        return seen(
            Verdict.WARNING, f"{topic.name} has never had a record.", "Is it the right one?"
        )
    return ok(summary)


PROBES: dict[str, Probe] = {f"Kafka {feed}": partial(_topic, feed) for feed in Feed}
