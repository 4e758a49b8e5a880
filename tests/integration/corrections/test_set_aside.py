import json
import os
from base64 import b64encode
from datetime import timedelta
from pathlib import Path

import pytest

from playgraph_dagster.checks.memory import OffenderMemory
from playgraph_dagster.clock import utc_now
from playgraph_dagster.corrections import traces
from playgraph_dagster.corrections.set_aside import OwnerReader
from playgraph_dagster.definitions import defs
from playgraph_dagster.graph.erasures import digest_of
from playgraph_dagster.ingestion import dead_letters, staged_batches
from playgraph_dagster.play.feeds import stream
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources import sqs
from playgraph_dagster.sources.messages import Message, text_attribute
from playgraph_dagster.storage.staging import Staging, StagingSettings
from tests.support.corrected import erase, traces_of
from tests.support.play_model import query
from tests.support.purchase_feeds import receipt_bytes

GONE, SHORT = "forget-me", "7"
FIELD_MAP = {"who.ref": "userId"}
RELEASED = "discarded/20260101T000000-0123abcd"


@pytest.fixture(autouse=True)
def _quick_polls(monkeypatch):
    monkeypatch.setattr(sqs, "_POLL_SECONDS", 0)


@pytest.fixture
def staging():
    return Staging(StagingSettings.load().location)


def event(user_id):
    return {"eventType": "POINTS_AWARDED", "who": {"ref": user_id}, "user_id": SHORT, "points": "x"}


def lines(*documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


def kafka_letter(user_id):
    receipt = {"id": SHORT, "user_id": user_id, "items": [{"fido": "?"}]}
    value = b64encode(receipt_bytes(receipt)).decode()
    return {"type": "kafka_record", "feed": "receipts", "value": value}


def discarded():
    files = Path().glob("**/discarded/*/*")
    return {file.name: file.read_text().splitlines() for file in files}


def test_a_letter_keeps_the_owner_that_the_stream_read_through_its_field_map(graph, queues, cli):
    full = {f"a{n}": text_attribute("x") for n in range(9)}
    bodies = [json.dumps(event(GONE)), json.dumps(event("u1")), f"{{points: {SHORT}"]
    queues.main.send([Message(body, full) for body in bodies])
    batch = stream.parse(queues.main.receive(3, 5, 30), ParsingSettings(field_map=FIELD_MAP))
    stream.acknowledge(queues, batch)
    letters = dead_letters.peek(queues.dead_letters).letters
    assert {letter.owner for letter in letters} == {digest_of(GONE), digest_of("u1"), None}
    assert [letter.original.attributes for letter in letters] == [full] * 3

    # This shell has no field map.
    assert "without a readable user id: 1" in cli("dlq", "discard", "--yes").stderr
    done = erase(graph, GONE, SHORT)

    assert traces_of(GONE, graph) == []
    assert list(map(len, discarded().values())) == [2, 2]
    assert (done.removed["staged_records"], done.removed["ownerless_records"]) == (2, 2)


def test_housekeeping_deletes_an_erased_users_dead_letters(graph, queues, instance):
    recorded, others = Message(json.dumps(event(GONE)), id="m"), Message(json.dumps(event("u1")))
    unrecorded, broken = Message(json.dumps({"userId": GONE})), Message(f"{{{SHORT}")
    letters = [(message, "bad") for message in (recorded, others, unrecorded, broken)]
    dead_letters.send(queues.dead_letters, letters, {"m": digest_of(GONE)})
    erase(graph, GONE)

    defs.resolve_job_def("housekeeping_job").execute_in_process(instance=instance)

    left = dead_letters.peek(queues.dead_letters).letters
    assert {letter.original.body for letter in left} == {others.body, broken.body}


def test_the_letters_of_purchases_go_with_their_owner(graph, queues, cli):
    os.environ["PLAYGRAPH_PURCHASE_QUEUE_URL"] = os.environ["PLAYGRAPH_QUEUE_URL"]
    os.environ["PLAYGRAPH_PURCHASE_DLQ_URL"] = os.environ["PLAYGRAPH_DLQ_URL"]
    bodies = [
        body
        for user_id in (GONE, "u1")
        for body in (
            kafka_letter(user_id),
            {"type": "user_load_request", "user_id": user_id, "lookback_days": int(SHORT)},
        )
    ]
    dead_letters.send(queues.dead_letters, [(Message(json.dumps(b)), "bad") for b in bodies])
    assert cli("dlq", "discard", "--purchases", "--yes").exit_code == 0

    erase(graph, GONE, SHORT)

    owned = {name: sum(digest_of("u1") in x for x in kept) for name, kept in discarded().items()}
    assert owned == {"purchases.jsonl": 1, "users.txt": 1, "_originals.jsonl": 2}
    assert sum(map(len, discarded().values())) == 5  # With the list's header.


@pytest.mark.parametrize("name", ["kept.csv", "kept.jsonl"])
def test_a_file_of_rejects_names_the_owner_that_its_flags_gave(graph, cli, staging, name):
    Path("in.csv").write_text(f"eventType,who,points\nAPP_INSTALL,{GONE},1\nAPP_INSTALL,u1,{SHORT}")
    cli("ingest", "in.csv", "--map", "who=userId", "--rejects", name, "--dry-run")
    staging.store.write(f"rejected/{name}", Path(name).read_bytes())

    erase(graph, GONE, SHORT)

    kept = staging.store.read(f"rejected/{name}").decode()
    assert (GONE in kept, "u1" in kept) == (False, True)


def test_housekeeping_reads_what_has_no_recorded_owner_as_the_parsers_do(graph, staging):
    """These files are as they were written before owners were recorded."""

    def files(*user_ids):
        events = [{"_rejected_because": "bad", **event(id)} for id in user_ids]
        captured = [{"Body": e, "MessageId": "m", "MessageAttributes": {}} for e in events]
        bodies = [*map(event, user_ids), *map(kafka_letter, user_ids)]
        rows = "".join(f'"bad\nrow","\'{id}","{SHORT}"\r\n' for id in user_ids)
        return {
            f"{RELEASED}/events.jsonl": lines(*events, *captured),
            f"{RELEASED}/_originals.jsonl": lines(*({"body": json.dumps(b)} for b in bodies)),
            f"{RELEASED}/purchases.jsonl": lines(*({"user_id": id} for id in user_ids)),
            f"{RELEASED}/users.txt": "user_id,reason\n" + "".join(f"{i},7\n" for i in user_ids),
            f"{RELEASED}/notes.txt": f"Not ours: {SHORT}",
            "rejected/installs-2026-01-01-1.csv": '\ufeff"reason","WHO","APP_ID"\r\n' + rows,
        }

    gone, kept = f"-{GONE}", "-u1"  # A spreadsheet's guard goes before these.
    for path, text in files(gone, kept).items():
        staging.store.write(path, text.encode())
    erase(graph, gone, SHORT)
    pointer = staged_batches.stage(staging, [Message(json.dumps(event(i))) for i in (gone, kept)])
    os.environ["PLAYGRAPH_FIELD_MAP"] = json.dumps(FIELD_MAP)
    os.environ["PLAYGRAPH_BACKFILL_INSTALLS_COLUMNS"] = '{"WHO": "userId"}'

    defs.resolve_job_def("housekeeping_job").execute_in_process()

    assert {path: staging.store.read(path).decode() for path in files()} == files(kept)
    assert [json.loads(m.body) for m in staged_batches.load(staging, pointer)] == [event(kept)]


def test_a_record_without_an_owner_goes_after_30_days_once_anybody_is_erased(graph, staging):
    start = utc_now()
    later = f"discarded/{start + timedelta(days=10):%Y%m%dT%H%M%S}-0123abcd"
    paths = [f"{folder}/events.jsonl" for folder in (RELEASED, later)]
    records = [{"_rejected_text": f"{{{GONE}"}, {"userId": "123.0"}, {"userId": "u1"}]
    for path in paths:
        staging.store.write(path, lines(*records).encode())

    def left_after(days):
        traces.keep_up(graph, staging.store, start + timedelta(days=days), OwnerReader())
        return [staging.store.read(path).count(b"\n") for path in paths]

    assert [left_after(days) for days in (-100, -50)] == [[3, 3], [3, 3]]
    erase(graph, GONE)
    assert [left_after(days) for days in (0, 29, 31, 39, 41)] == [
        *([3, 3], [3, 3]),
        *([1, 3], [1, 3]),
        [1, 1],
    ]
    assert traces_of(GONE, graph) == []


def test_housekeeping_reads_an_old_file_again_only_after_another_erasure(
    graph, staging, monkeypatch
):
    staging.store.write(f"{RELEASED}/events.jsonl", lines({"userId": "u1"}).encode())
    erase(graph, GONE)
    reads, reading = [], staging.store.reading
    monkeypatch.setattr(staging.store, "reading", lambda path: reads.append(path) or reading(path))

    def reads_after(days):
        traces.keep_up(graph, staging.store, utc_now() + timedelta(days=days), OwnerReader())
        return len(reads)

    assert [reads_after(1), reads_after(2)] == [1, 1]
    erase(graph, "another")
    assert reads_after(3) == 2


def test_only_a_note_whose_key_is_that_user_goes(graph):
    kept = {
        "play_stream": json.dumps([SHORT, "u1"]),
        "purchase_graph/products": SHORT,
        "play_graph/players": f"u/{SHORT}",
    }
    gone = {"play_stream": json.dumps(["g1", SHORT]), "purchase_graph/shoppers": "a/b"}
    for scope, key in [*kept.items(), *gone.items()]:
        OffenderMemory(graph, scope).update(found=[key])

    erase(graph, SHORT, "a/b")

    notes = query(graph, "MATCH (n) WHERE n.name STARTS WITH 'offender/' RETURN n.name AS name")
    assert {note["name"] for note in notes} == {f"offender/{s}/{key}" for s, key in kept.items()}
