"""SQS and SNS accept connections and never answer."""

import os
import time

import pytest
from botocore.config import Config
from botocore.httpsession import URLLib3Session

from playgraph_dagster.errors import OutageError
from playgraph_dagster.operations import alerts
from playgraph_dagster.operations.topics import Topic
from playgraph_dagster.sources import aws
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.sqs import Queue
from playgraph_dagster.sources.sqs_calls import CONCURRENT_CALLS
from tests.support.freezing import freezable
from tests.support.played import milestone
from tests.support.streaming import execute, publish, tick

TOPIC = "arn:aws:sns:us-east-1:123456789012:on-call"
DOCUMENTED_SECONDS = 30
ATTEMPTS = 3


@pytest.fixture
def proxy(queues, queue_server):
    """The settings lead through it, for SNS too. `queues` does not."""
    aws._watchdog_of.cache_clear()
    with freezable(queue_server.address) as proxy:
        for name in ("PLAYGRAPH_QUEUE_URL", "PLAYGRAPH_DLQ_URL", "AWS_ENDPOINT_URL"):
            os.environ[name] = os.environ[name].replace(queue_server.address, proxy.address)
        yield proxy
    aws._watchdog_of.cache_clear()


@pytest.fixture
def attempts(proxy, monkeypatch):
    """Freezes the proxy, shortens the waits, and lists the requests that were sent."""
    sent, send = [], URLLib3Session.send
    monkeypatch.setattr(aws, "_CONFIG", aws._CONFIG.merge(Config(read_timeout=0.05)))
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    monkeypatch.setattr(URLLib3Session, "send", lambda s, r: sent.append(r) or send(s, r))
    proxy.freeze()
    return sent


@pytest.mark.parametrize("command", ["doctor", "status", "dlq list"])
def test_a_command_waits_for_one_call_only_and_names_the_queue(
    graph, queues, attempts, cli, command
):
    result = cli(*command.split(), "--json")

    assert result.exit_code != 0
    assert f"{queues.dead_letters.name} did not answer" in " ".join(
        (result.stdout + result.stderr).split()
    )
    assert len(attempts) == ATTEMPTS


def test_a_large_batch_does_not_wait_for_a_second_round_of_calls(attempts):
    with pytest.raises(OutageError, match="did not answer"):
        Queue(os.environ["PLAYGRAPH_QUEUE_URL"]).send([Message("x")] * 2_000)

    assert len(attempts) <= CONCURRENT_CALLS * ATTEMPTS


def test_a_frozen_service_is_tried_again_later(attempts, monkeypatch):
    monkeypatch.setattr("playgraph_dagster.watchdog._REMEMBERED_SECONDS", 0)

    for _ in range(2):
        with pytest.raises(OutageError, match="The alert topic on-call did not answer"):
            alerts.publish(Topic.parse(TOPIC, ""), alerts.Alert("subject", "message"))

    assert len(attempts) == 2 * ATTEMPTS


@pytest.mark.faults
@pytest.mark.parametrize("what", ["tick", "micro-batch", "continuous", "provision", "doctor"])
def test_with_the_real_timeouts_all_ends_within_the_documented_bound(
    graph, queues, proxy, instance, cli, what
):
    os.environ["PLAYGRAPH_STREAM_MODE"] = "continuous" if what == "continuous" else "micro-batch"
    publish(queues, [milestone(f"u{n}", "g", -1) for n in range(500)])
    request = tick(instance)[0]

    def attempt():
        if what in {"provision", "doctor"}:
            flags = ["--topic-arn", TOPIC] if what == "provision" else []
            result = cli(what, *flags, "--json")
            return " ".join((result.stdout + result.stderr).split())
        with pytest.raises(OutageError) as failure:
            tick(instance) if what == "tick" else execute(instance, request)
        return str(failure.value)

    proxy.freeze()
    started = time.monotonic()
    said = attempt()

    assert time.monotonic() - started < DOCUMENTED_SECONDS + 10
    assert f"{'on-call' if what == 'provision' else queues.main.name} did not answer" in said
