import json
import os
from pathlib import Path

from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.operations import doctor, schema_changes
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.sources.messages import Message
from tests.support.aws import mocked_aws
from tests.support.existing_graph import create_plain_indexes
from tests.support.play_model import query
from tests.support.warehouse import new_tables


def findings(result):
    return {row["service"]: (row["state"], row["detail"]) for row in result.json}


def test_a_sound_setup_passes_and_no_message_is_received(graph, queues, cli, tmp_path):
    queues.main.send([Message("waiting")])
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "records"

    result = cli("doctor", "--json")

    assert result.exit_code == 0
    assert {service for service, (state, _) in findings(result).items() if state != "not set"} == {
        "Neo4j",
        "queue",
        "dead-letter queue",
        "staging",
        "records output",
    }
    assert list((tmp_path / "records").iterdir()) == []
    assert [message.receive_count for message in queues.main.receive(1, 30, 60)] == [1]


def test_every_fault_is_named_with_its_fix(bare_graph, queues, cli, tmp_path):
    create_plain_indexes(bare_graph)
    dlq_arn = queues.dead_letters.attributes("QueueArn")["QueueArn"]
    policy = json.dumps({"deadLetterTargetArn": dlq_arn, "maxReceiveCount": 10})
    queues.main.client.set_queue_attributes(
        QueueUrl=queues.main.url, Attributes={"RedrivePolicy": policy}
    )
    (tmp_path / "a-file").touch()
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "a-file/records"
    os.environ["PLAYGRAPH_DLQ_URL"] += "-gone"
    os.environ.update(PLAYGRAPH_STAGING_URL="a-file/staging", PLAYGRAPH_ALERT_TOPIC_ARN="on-call")

    result = cli("doctor", "--json")

    assert result.exit_code == 1
    for service, state, words in [
        ("Neo4j", "failed", "--replace-indexes"),
        ("queue", "warning", "after 10 receives"),
        ("dead-letter queue", "failed", "playgraph provision"),
        ("staging", "failed", "PLAYGRAPH_STAGING_URL"),
        ("records output", "failed", "a-file"),
        ("alert topic", "failed", "must be the ARN"),
    ]:
        assert findings(result)[service][0] == state
        assert words in findings(result)[service][1]


def test_an_alert_topic_must_exist_and_have_a_listener(monkeypatch):
    with mocked_aws(monkeypatch) as aws:
        os.environ["PLAYGRAPH_ALERT_TOPIC_ARN"] = "arn:aws:sns:us-east-1:123456789012:alerts"
        assert doctor.examine(LocalUnlessSet(), "alert topic").verdict == "failed"

        aws.client("sns").create_topic(Name="alerts")
        assert "has no subscribers" in doctor.examine(LocalUnlessSet(), "alert topic").detail


def test_the_warehouse_must_have_the_tables_of_a_backfill(session_stack, cli):
    session_stack["warehouse"].start()
    with new_tables(session_stack["warehouse"]):
        assert findings(cli("doctor", "--json"))["Snowflake"][0] == "ok"

        os.environ["PLAYGRAPH_BACKFILL_INSTALLS_COLUMNS"] = '{"NO_SUCH": "userId"}'
        assert "no column NO_SUCH" in findings(cli("doctor", "--json"))["Snowflake"][1]


def test_schema_apply_and_the_doctor_know_all_that_any_writer_creates(graph, cli):
    statements = (Path(__file__).parents[3] / "cypher/schema/create").glob("*.cypher")
    wanted = schema_changes.wanted(graph, PurchaseSettings())
    assert sorted(rule.name for rule in wanted) == sorted(path.stem for path in statements)

    query(graph, "DROP INDEX playgraph_affinity")
    query(graph, "DROP CONSTRAINT playgraph_visit")

    assert doctor.examine(LocalUnlessSet(), "Neo4j").detail.startswith("2 constraints and indexes")
    cli("schema", "apply")
    assert doctor.examine(LocalUnlessSet(), "Neo4j").verdict == "passed"
