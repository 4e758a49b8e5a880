import io
import json
import os
import shlex
from base64 import b64encode
from datetime import timedelta
from pathlib import Path

import pytest

from playgraph_dagster.clock import utc_now
from playgraph_dagster.corrections import safekeeping
from playgraph_dagster.errors import OutageError
from playgraph_dagster.ingestion import dead_letters
from playgraph_dagster.sources import sns
from playgraph_dagster.sources.messages import Message, text_attribute
from playgraph_dagster.sources.sqs import Queue
from playgraph_dagster.sources.sqs_calls import MAX_MESSAGE_BYTES
from playgraph_dagster.storage.staging import Staging, StagingSettings
from tests.support.corrected import journal
from tests.support.purchase_feeds import factoid_bytes, receipt_bytes

pytestmark = pytest.mark.usefixtures("quick_polls")

INSTALL = '{"userId": "u1", "appId": "chess", "timestamp": %s}'
TYPED = {"EventType": text_attribute("APP_INSTALL")}
PRODUCT = "7c9e6679-7425-40de-944b-e07fc1f90ae7"


@pytest.fixture(autouse=True)
def _staging():
    os.environ["PLAYGRAPH_STAGING_URL"] = str(Path(".playgraph/staging").absolute())


def set_aside(queues, *messages):
    letters = [(message, f"Reason {n}") for n, message in enumerate(messages)]
    assert dead_letters.send(queues.dead_letters, letters) == []


def reasons(queues):
    return sorted(letter.reason for letter in dead_letters.peek(queues.dead_letters).letters)


def load(cli, saved):
    return cli(*shlex.split(saved["load_with"])[1:], "--dry-run", "--json")


def mend(saved, wrong, right):
    file = Path(saved["file"])
    file.write_text(file.read_text().replace(wrong, right))


def test_every_kind_of_event_loads_once_it_is_mended(queues, cli):
    with_type = INSTALL.replace("{", '{"eventType": "APP_INSTALL", ')
    messages = [
        sns.wrap(INSTALL % '"WHEN"', "APP_INSTALL", utc_now()),
        sns.wrap(INSTALL % "WHEN", "APP_INSTALL", utc_now()),
        Message(INSTALL % '"WHEN"', TYPED),
        Message(INSTALL % "WHEN", TYPED),
        Message(with_type % "\nWHEN"),
        Message((with_type % '"WHEN"').ljust(MAX_MESSAGE_BYTES)),  # Its reason is a note.
    ]
    set_aside(queues, *messages)

    result = cli("dlq", "discard", "--yes", "--json")

    assert (result.exit_code, result.json["discarded"]) == (0, 6)
    assert queues.dead_letters.depth().total == 0
    Staging(StagingSettings.load().location).prune(timedelta(0))
    [saved] = result.json["files"]
    originals = Path(saved["file"]).with_name("_originals.jsonl").read_text().splitlines()
    assert {(kept["reason"], kept["body"]) for kept in map(json.loads, originals)} == {
        (f"Reason {n}", message.body) for n, message in enumerate(messages)
    }
    assert load(cli, saved).json["rejected"] == 6
    mend(saved, "WHEN", "1772366400000")
    mended = load(cli, saved)
    assert (mended.exit_code, mended.json["valid"]) == (0, 6)


def test_kafka_records_become_line_items_and_requests_a_user_list(queues, cli):
    os.environ["PLAYGRAPH_PURCHASE_QUEUE_URL"] = os.environ["PLAYGRAPH_QUEUE_URL"]
    os.environ["PLAYGRAPH_PURCHASE_DLQ_URL"] = os.environ["PLAYGRAPH_DLQ_URL"]
    receipt = {
        "id": "r1",
        "user_id": "u1",
        "store_name": "Shop",
        "items": [{"fido": "WHAT?"}],
        "purchase_date": "2026-03-01T12:00:00Z",
    }
    records = [
        ("receipts", receipt_bytes(receipt)),
        ("factoids", factoid_bytes(receipt)),
        ("receipts", b"\xff"),
    ]
    bodies = [
        *({"type": "kafka_record", "feed": f, "value": b64encode(v).decode()} for f, v in records),
        {"type": "user_load_request", "user_id": "-a,b", "lookback_days": 900},
    ]
    set_aside(queues, *(Message(json.dumps(body)) for body in bodies))

    lines, users = cli("dlq", "discard", "--purchases", "--yes", "--json").json["files"]

    mend(lines, "WHAT?", PRODUCT)
    loaded = load(cli, lines).json
    assert (loaded["valid"], loaded["rejected"]) == (2, 1)
    assert load(cli, users).json == [{"user_id": "-a,b"}]
    assert "--lookback-days 900" in users["load_with"]


def test_only_the_chosen_letters_go_and_only_when_confirmed(queues, cli, monkeypatch):
    set_aside(queues, Message("a"), Message("b"), Message("c"))
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))

    for flags, message in [
        (["--id", "nobody", "--yes"], "No dead letter has the id nobody"),
        (["--reason", "other", "--yes"], "No dead letter has 'other' in its reason"),
        (["--reason", "", "--yes"], "--reason is blank"),
        ([], "Not confirmed"),
    ]:
        refused = cli("dlq", "discard", *flags)
        assert (refused.exit_code, message in refused.stderr) == (2, True)
    [last] = cli("dlq", "discard", "--reason", "2", "--dry-run", "--json").json["ids"]
    assert (len(reasons(queues)), Path(".playgraph/staging").exists()) == (3, False)

    assert cli("dlq", "discard", "--reason", "reason 0").exit_code == 0
    assert cli("dlq", "discard", "--id", last, "--yes").exit_code == 0
    assert reasons(queues) == ["Reason 1"]


def test_a_failure_to_save_or_to_delete_loses_nothing(queues, cli, monkeypatch):
    def fail(*_):
        raise OutageError("SQS did not answer.")

    set_aside(queues, Message("precious"))
    Path("file").touch()
    with monkeypatch.context() as patch:
        patch.setenv("PLAYGRAPH_STAGING_URL", "file")
        assert cli("dlq", "discard", "--yes").exit_code == 2
    assert reasons(queues) == ["Reason 0"]

    monkeypatch.setattr(Queue, "delete", fail)
    result = cli("dlq", "discard", "--yes")

    [file] = Path.cwd().glob(".playgraph/staging/discarded/*/events.jsonl")
    assert (result.exit_code, str(file) in result.stderr) == (2, True)
    assert ("precious" in file.read_text(), reasons(queues)) == (True, ["Reason 0"])


def test_letters_are_saved_only_where_an_erasure_would_look(graph, queues, cli):
    set_aside(queues, Message("{"))
    safekeeping.claim(graph, journal())

    for staging in ("", "stagign"):
        os.environ["PLAYGRAPH_STAGING_URL"] = staging
        refused = cli("dlq", "discard", "--yes")
        assert (refused.exit_code, "PLAYGRAPH_STAGING_URL" in refused.stderr) == (2, True)
    assert reasons(queues) == ["Reason 0"]
