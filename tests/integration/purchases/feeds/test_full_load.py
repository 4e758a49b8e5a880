import pytest
from dagster import AssetKey

from playgraph_dagster.clock import utc_now
from playgraph_dagster.definitions import defs
from playgraph_dagster.ingestion import dead_letters
from playgraph_dagster.purchases import writer
from playgraph_dagster.purchases.feeds import full_load
from playgraph_dagster.sources.messages import Message
from tests.support.aws import pass_time, watch_extensions
from tests.support.corrected import erase
from tests.support.old_purchases import encoded, write_the_old_way
from tests.support.play_model import query
from tests.support.purchase_feeds import as_receipts
from tests.support.purchase_model import line, product, stored_purchases
from tests.support.streaming import execute, reported, tick, totals

PURCHASES = """MATCH (u:User)-[r:PURCHASED]->(p:Product)
               RETURN u.user_id AS user, p.product_id AS product, r.times AS times ORDER BY user"""


@pytest.fixture
def load(graph, purchase_queues, services, instance, cli, tmp_path):
    def load(*users):
        (tmp_path / "users.txt").write_text("\n".join(users))
        sent = cli("purchases", "enqueue", "users.txt", "--lookback-days", "30", "--json")
        assert sent.json == {"sent": len(users), "refused": 0}
        return execute(instance, *tick(instance, "purchase_load_sensor"), raise_on_error=False)

    return load


def test_a_load_merges_base64_products_and_keeps_purchases_older_than_the_history(
    graph, services, load, purchase_queues
):
    items = [line(n, n) for n in range(8)]
    write_the_old_way(graph, encoded(items[:5]))
    services.histories["u1"] = as_receipts(items[3:])

    assert load("u1").success

    assert query(graph, PURCHASES) == [{"user": "u1", "product": product(1), "times": 8}]
    assert query(graph, "MATCH (p:Product) RETURN count(p) AS n") == [{"n": 1}]
    asked = [asked for path, asked, _ in services.calls if path == "/history"]
    assert [page["lookback_days"] for page in asked] == ["30"] * 3
    assert purchase_queues.main.depth().total == 0


def test_an_empty_or_undecodable_history_changes_nothing(graph, services, load, instance):
    writer.write(graph, [line(1, 1, user="empty"), line(1, 1, user="garbled")], utc_now())
    before = stored_purchases(graph)
    garbled = {**as_receipts([line(2, 2)])[0], "items": [{"fido": "???"}]}
    services.histories = {"empty": [], "garbled": [garbled]}

    assert load("empty", "garbled").success

    assert stored_purchases(graph) == before
    counts = totals(instance, "purchase_full_load")
    assert (counts["written"], counts["ignored"], counts["dead_lettered"]) == (0, 1, 1)
    assert "An empty history: 'empty'." in reported(instance, "purchase_full_load")[0]["note"]


def test_a_user_too_damaged_to_recount_is_reported(graph, services, load, instance):
    writer.append(graph, [line(1, 1, user="damaged")], utc_now() - writer.PHASE_2_WITHIN)
    query(graph, "MATCH ()-[r:PURCHASED]->() SET r.times = 'many'")
    services.histories["u1"] = as_receipts([line(2, 2)])

    assert load("u1").success

    [run] = instance.fetch_materializations(AssetKey("purchase_full_load"), limit=9).records
    metadata = run.asset_materialization.metadata
    assert (metadata["written"].value, metadata["left_stale"].value) == (1, 1)


def test_a_failing_history_stays_queued_and_a_bad_request_is_set_aside(
    graph, services, load, purchase_queues
):
    services.histories = {"failing": 500, "good": as_receipts([line(1, 1)])}
    purchase_queues.main.send([Message('{"type": "user_load_request"}')])

    assert not load("failing", "unknown", "good").success

    assert query(graph, PURCHASES) == [{"user": "good", "product": product(1), "times": 1}]
    assert purchase_queues.main.depth().total == 1
    assert {
        letter.reason for letter in dead_letters.peek(purchase_queues.dead_letters).letters
    } == {
        "user_id is missing",
        "The history service answered HTTP 404.",
    }


def test_a_request_that_waits_for_its_retry_is_shown(services, load, instance):
    services.histories = {"failing": 500}
    assert not load("failing").success

    defs.resolve_job_def("purchase_full_load_job").execute_in_process(instance=instance)

    note = reported(instance, "purchase_full_load")[-1]["note"]
    assert note.startswith("Requests that wait for a retry, or that another run has: 1.")


def test_after_a_failure_one_request_tests_the_service(services, load, purchase_queues):
    services.status = 503
    assert not load("first").success

    assert not load("a", "b", "c").success

    assert purchase_queues.main.depth().waiting == 2


def test_a_run_that_is_out_of_time_hands_the_rest_back(
    services, load, purchase_queues, monkeypatch
):
    monkeypatch.setattr("playgraph_dagster.purchases.feeds.full_load._WORK_SECONDS", -1)
    services.histories = {user: [] for user in "abc"}

    assert load("a", "b", "c").success

    assert purchase_queues.main.depth().waiting == purchase_queues.main.depth().total == 2


def test_requests_that_waited_long_for_their_run_are_kept_hidden(services, load, monkeypatch):
    services.histories = {"a": []}
    extended = watch_extensions(monkeypatch)
    pass_time(monkeypatch, 600)

    assert load("a").success

    assert len(extended) == 1


def by_hand(instance, **config):
    run_config = {"ops": {"purchase_full_load": {"config": config}}} if config else None
    job = defs.resolve_job_def("purchase_full_load_job")
    return job.execute_in_process(run_config, instance)


def is_understood(result):
    (check,) = result.get_asset_check_evaluations()
    return check.passed


def failure_of(result):
    (event,) = result.get_step_failure_events()
    return event.step_failure_data.user_failure_data


def test_by_hand_it_takes_what_is_waiting(graph, services, purchase_queues, instance):
    services.histories["u1"] = as_receipts([line(1, 1)])
    full_load.enqueue(purchase_queues.main, ["u1"], 30, 100)

    by_hand(instance)
    by_hand(instance)

    first, second = reported(instance, "purchase_full_load")
    assert (first["written"], second["note"]) == (1, "No request was waiting.")
    assert purchase_queues.main.depth().total == 0


def test_a_partly_failed_load_names_its_users_and_reports_what_it_wrote(services, load, instance):
    services.histories = {"failing": 500, "good": as_receipts([line(1, 1)])}

    failure = failure_of(load("failing", "unknown", "good"))

    assert failure.description.startswith("The history service answered HTTP 500. Not loaded: ")
    assert {
        r.data["user_id"]: r.data["request"] for r in failure.metadata["failed_users"].records
    } == {
        "failing": "will return",
        "unknown": "is a dead letter",
    }
    assert totals(instance, "purchase_full_load")["written"] == 1


def test_a_load_that_was_all_refused_is_red_until_its_dead_letters_are_gone(
    services, load, instance, cli
):
    users = [f"u{n}" for n in range(10)]

    refused = load(*users)

    assert "HTTP 404. It refused every request" in failure_of(refused).description
    assert reported(instance, "purchase_full_load") == []
    services.histories = {user: as_receipts([line(1, 1)]) for user in [*users, "unrelated"]}
    assert not is_understood(load("unrelated"))
    assert cli("dlq", "redrive", "--purchases").exit_code == 0
    assert is_understood(by_hand(instance))


def test_a_load_that_was_all_ignored_is_red_until_a_person_says_so(services, load, instance):
    services.histories = {f"u{n}": [] for n in range(10)}

    assert not is_understood(load(*services.histories))
    assert not is_understood(load("u1"))
    assert is_understood(by_hand(instance, gap_is_filled=True))


def test_a_kafka_run_without_brokers_says_so(graph, purchase_queues, instance):
    defs.resolve_job_def("purchase_stream_job").execute_in_process(instance=instance)

    (report,) = reported(instance, "purchase_stream")
    assert "PLAYGRAPH_KAFKA_RECEIPT_BROKERS is not set" in report["note"]


def test_an_erased_users_history_is_not_even_asked_for(graph, services, load, instance):
    erase(graph, "u1")

    assert load("u1").success

    assert (services.calls, totals(instance, "purchase_full_load")["ignored"]) == ([], 1)
