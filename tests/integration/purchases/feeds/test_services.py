"""HTTP services that omit empty lists, limit our rate, freeze, or are not at their URL."""

import os
from datetime import timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest

from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import OutageError
from playgraph_dagster.operations import doctor
from playgraph_dagster.purchases.feeds import full_load
from playgraph_dagster.purchases.feeds.enrichment import Enricher
from playgraph_dagster.purchases.feeds.settings import KafkaSettings, ServiceSettings
from tests.support.corrected import journal
from tests.support.purchase_feeds import as_receipts, frozen_port
from tests.support.purchase_model import line


def load(graph, queues, *users):
    full_load.enqueue(queues.main, users, 30, 1000)
    messages = queues.main.receive(len(users), 20, 60)
    staging = journal().store
    return full_load.load(
        graph, queues, staging, messages, ServiceSettings.load(), KafkaSettings.load
    )


def ask():
    with ServiceSettings.load().service("product") as service:
        return service.post({"ids": []})


def test_the_users_whose_history_is_empty_are_named(graph, purchase_queues, services):
    without_items = {"id": "r0", "purchase_date": "2025-01-01T00:00:00Z"}
    services.histories = {
        "given-null": {"receipts": None},
        "given-none": [],
        "u1": [without_items, *as_receipts([line(1, 1)])],
    }

    report = load(graph, purchase_queues, *services.histories)

    assert report.failure is None
    assert report.outcomes.counts() == {"written": 1, "known": 0, "ignored": 3, "rejected": 0}
    assert sorted(report.empty_users) == ["given-none", "given-null"]
    assert "'given-none'" in report.remark()


@pytest.fixture
def _no_pauses(monkeypatch):
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=lambda _: None))


@pytest.mark.usefixtures("_no_pauses")
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"status": "error", "code": 500}, "status"),
        ({"message": "Internal server error"}, "message"),
        ({"data": {"receipts": [{}]}}, "data"),
        ({}, "no fields"),
        ({"receipts": "none"}, "list of receipts"),
        ({"receipts": None, "message": "Internal server error"}, "message"),
        ({"receipts": [], "errors": ["timeout"]}, "errors"),
        ({"receipts": [], "success": False}, "success"),
        ({"receipts": [], "statusCode": 503}, "statusCode"),
        ({"receipts": [], "nextPageToken": "2"}, "nextPageToken"),
        ({"receipts": [], "has_more": True}, "has_more"),
    ],
)
def test_a_request_stays_unless_the_reply_is_a_whole_history(
    graph, purchase_queues, services, answer, cause
):
    services.histories["u1"] = answer

    report = load(graph, purchase_queues, "u1")

    assert cause in str(report.failure)
    assert purchase_queues.main.depth().total == 1


def test_a_receipt_with_its_items_under_another_name_is_set_aside(graph, purchase_queues, services):
    (receipt,) = as_receipts([line(1, 1)])
    receipt["line_items"] = receipt.pop("items")
    services.histories["u1"] = [receipt]

    load(graph, purchase_queues, "u1")

    assert purchase_queues.dead_letters.depth().total == 1


@pytest.mark.usefixtures("_no_pauses")
@pytest.mark.parametrize("answer", [{"status": "error"}, {"message": "Forbidden"}, {"data": {}}])
def test_a_gateways_reply_passes_for_no_services_answer(graph, services, answer):
    services.answer = lambda *_: (200, answer)
    enricher = Enricher(graph, ServiceSettings.load(), utc_now())

    enricher.enrich([line(1, 1, store_name="Corner")])

    assert enricher.problems.keys() == {"product", "retailer"}
    for kind in ("product", "retailer", "history"):
        assert doctor.examine(LocalUnlessSet(), f"{kind} service").verdict == "failed"


def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks(services, monkeypatch):
    waits = []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=waits.append))
    services.retry_afters = ["7", "12", "soon", "9"]

    assert ask() == {"products": []}
    assert waits == pytest.approx([7, 12, 0.9, 9])


@pytest.mark.parametrize("as_date", [False, True])
def test_a_pause_that_is_longer_than_the_timeout_fails_at_once(services, as_date):
    date = format_datetime(utc_now() + timedelta(hours=1), usegmt=True)
    services.retry_afters = [date if as_date else "3600"]

    with pytest.raises(OutageError, match="HTTP 429, and asked for a pause of 3,"):
        ask()
    assert len(services.calls) == 1


def test_a_frozen_history_service_ends_the_run_at_its_first_user(graph, purchase_queues):
    with frozen_port() as port:
        os.environ["PLAYGRAPH_HISTORY_SERVICE_URL"] = f"http://127.0.0.1:{port}"
        os.environ["PLAYGRAPH_SERVICE_TIMEOUT_SECONDS"] = "0.1"
        report = load(graph, purchase_queues, "a", "b", "c")

    assert str(report.failure).startswith("The history service was too slow")
    assert len(report.failed_users) == 1


@pytest.mark.parametrize("kind", ["retailer", "history"])
def test_doctor_tells_a_wrong_url_from_an_unknown_name(services, kind):
    assert doctor.examine(LocalUnlessSet(), f"{kind} service").verdict == "passed"

    os.environ[f"PLAYGRAPH_{kind.upper()}_SERVICE_URL"] += "s"

    assert doctor.examine(LocalUnlessSet(), f"{kind} service").verdict == "warning"
