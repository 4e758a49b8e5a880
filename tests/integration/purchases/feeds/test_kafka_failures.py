"""A cluster that is frozen, away, or wants another protocol or login."""

import base64
import os
import signal
from dataclasses import replace

import pytest
from confluent_kafka import KafkaError

from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.local.stack import idle_stack
from playgraph_dagster.purchases.feeds.settings import Feed, KafkaSettings
from playgraph_dagster.sources.kafka import KafkaTopic, Session, cause_and_cure, iam_options
from tests.support.purchase_feeds import frozen_port
from tests.support.streaming import tick


@pytest.mark.parametrize(
    "call", [KafkaTopic.backlog, lambda t: t.read(1, None), lambda t: t.commit({0: 1})]
)
def test_a_frozen_broker_is_given_up_on_and_named(call):
    with (
        frozen_port() as port,
        pytest.raises(OutageError, match=rf"{port} gave no usable answer within"),
    ):
        call(KafkaTopic("receipts", f"127.0.0.1:{port}", "playgraph", timeout_seconds=0.1))


@pytest.mark.long
def test_a_frozen_cluster_does_not_hold_up_the_other_topic(kafka, instance):
    kafka.send(Feed.RECEIPTS, [b"x"])
    with frozen_port() as port:
        os.environ["PLAYGRAPH_KAFKA_FACTOID_BROKERS"] = f"127.0.0.1:{port}"
        (request,) = tick(instance, "purchase_kafka_sensor")

    assert request.tags["playgraph/feed"] == "receipts"


@pytest.mark.faults
def test_a_broker_that_freezes_in_the_middle_of_a_commit(monkeypatch):
    with idle_stack(light=True) as stack:
        (server := stack["kafka"]).start()
        topic = KafkaTopic("receipt-events", server.address, "playgraph", timeout_seconds=60)
        topic.backlog()
        java = server.process.find()
        look = Session._committed

        def look_and_freeze(*arguments):
            look(*arguments)
            java.send_signal(signal.SIGSTOP)

        monkeypatch.setattr(Session, "_committed", look_and_freeze)
        with pytest.raises(OutageError, match="gave no usable answer within 5 s"):
            replace(topic, timeout_seconds=5).commit({0: 0})


@pytest.mark.long
@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ({"security.protocol": "SSL"}, "security.protocol"),
        (
            {
                "security.protocol": "SASL_PLAINTEXT",
                "sasl.mechanism": "PLAIN",
                "sasl.username": "playgraph",
                "sasl.password": "s3cret",
            },
            "sasl.mechanism",
        ),
    ],
)
def test_a_wrong_protocol_is_named_and_the_group_is_not_blamed(kafka, options, cure):
    topic = replace(KafkaSettings.load().topic(Feed.RECEIPTS), options=options, timeout_seconds=3)

    with pytest.raises(OutageError, match=cure) as raised:
        topic.backlog()

    assert "member" not in str(raised.value)
    assert "s3cret" not in str(raised.value)


def test_the_reported_cause_explains_a_call_that_only_timed_out():
    reported = [KafkaError(KafkaError._TRANSPORT), KafkaError(KafkaError._AUTHENTICATION, "Denied")]

    explained = cause_and_cure(KafkaError(KafkaError._TIMED_OUT), reported)

    assert explained.startswith("Denied. Check the login")


def test_the_iam_login_signs_a_token_for_its_region():
    os.environ.update(AWS_ACCESS_KEY_ID="local", AWS_SECRET_ACCESS_KEY="local")
    settings = KafkaSettings(receipt_brokers="127.0.0.1:1", receipt_iam_region="eu-west-1")

    options = iam_options(settings.topic(Feed.RECEIPTS).iam_region)

    token, _ = options["oauth_cb"]("")
    assert b"eu-west-1%2Fkafka-cluster" in base64.urlsafe_b64decode(token + "==")


@pytest.mark.long
def test_librdkafka_takes_the_iam_token(kafka):
    topic = replace(
        KafkaSettings.load().topic(Feed.RECEIPTS),
        options={"security.protocol": "SASL_PLAINTEXT"},
        iam_region="eu-west-1",
        timeout_seconds=5,
    )

    # The local broker has no logins, and says so once the client, token in hand, asks for this one.
    with pytest.raises(PlayGraphError, match="OAUTHBEARER"):
        topic.backlog()
