import json
import os
import shutil
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import boto3
import pytest

from playgraph_dagster.checks.memory import OffenderMemory
from playgraph_dagster.clock import utc_now
from playgraph_dagster.corrections import stores
from playgraph_dagster.corrections.journal import ErasureLine
from playgraph_dagster.definitions import defs
from playgraph_dagster.defs.run_history import cause_of_failure
from playgraph_dagster.graph.erasures import digest_of
from playgraph_dagster.graph.laps import Budget, Lap
from playgraph_dagster.ingestion import dead_letters, staged_batches
from playgraph_dagster.play import writer
from playgraph_dagster.play.feeds.backfill import ledger
from playgraph_dagster.play.feeds.backfill.tables import TableKind
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.purchases.feeds import load_requests
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.snapshots.tables import TABLES
from playgraph_dagster.sources import sqs
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.storage.staging import Staging, StagingSettings
from tests.support import streaming
from tests.support.bought import purchases
from tests.support.corrected import erase, journal, reverse_by_hand, unpacked
from tests.support.play_histories import everything, milestones
from tests.support.play_model import NOW, install, milestone, query, reverse
from tests.support.records import outputs_in, take

ME, OTHER = BOTH = "asker-1", "bystander-2"
SECTIONS = [section for store in stores.STORES for section in store.sections]
LETTERS = ("PLAYGRAPH_DLQ_URL", "PLAYGRAPH_PURCHASE_DLQ_URL")


@pytest.fixture(autouse=True)
def _quick_polls(monkeypatch):
    monkeypatch.setattr(sqs, "_POLL_SECONDS", 0)


@pytest.fixture
def staging(graph):
    return Staging(StagingSettings.load().location)


def bad_event(user_id):
    return Message(json.dumps({"eventType": "POINTS_AWARDED", "userId": user_id, "points": "x"}))


def fill_every_store(graph, staging, cli):
    """With two users, who share every file, entry and node that two can."""
    now = utc_now()
    days = [(now - NOW).days - n for n in range(2, 57)]
    for user in BOTH:
        events = [milestone(f"t{n}", NOW + timedelta(n), user=user) for n in days]
        events += [install(now - timedelta(60), now + timedelta(30), user)]
        writer.write(graph, [*events, reverse("waits", NOW, user)], now)
        lines = [replace(item, zip_code="53703") for item in purchases(user, "Tea", *days)]
        purchase_writer.write(graph, lines, now)
    rows = "".join(f"{user},g1,t{days[0]}\n" for user in BOTH)
    Path("in.csv").write_text(f"user_id,app_id,transaction_id\n{rows}")
    assert cli("reverse", "--file", "in.csv", "--yes").exit_code == 0
    rows = "".join(f"POINTS_AWARDED,{user},x\n" for user in BOTH)
    Path("in.csv").write_text(f"eventType,userId,points\n{rows}")
    cli("ingest", "in.csv", "--rejects", "kept.csv", "--dry-run")
    staging.store.write("rejected/kept.csv", Path("kept.csv").read_bytes())
    daily = {"audience": "top-earners", "params": {"days": 30, "count": 5}}
    os.environ.update(PLAYGRAPH_RECORDS_OUT="records", PLAYGRAPH_AUDIENCES=json.dumps({"a": daily}))
    assert (built := cli("records", "build")).exit_code == 0, built.stderr

    later = [milestone("later", now, user=user) for user in BOTH]
    writer.write(graph, later, now)
    staged_batches.stage(staging, [*map(streaming.as_message, later)])
    requests = [load_requests.request(user, 7) for user in BOTH]
    load_requests.keep(staging.store, requests, now)
    play, bought = (sqs.Queue(os.environ[name]) for name in LETTERS)
    letters = [(message, "bad") for message in (*map(bad_event, BOTH), Message("{"))]
    dead_letters.send(play, letters)
    assert cli("dlq", "discard", "--yes").exit_code == 0
    dead_letters.send(play, letters)
    dead_letters.send(bought, [(request, "bad") for request in requests])
    OffenderMemory(graph, "play_stream").update(found=[json.dumps(["g1", u]) for u in BOTH])
    list(Lap(graph, "scores", "play/pages/users", 1).pages(Budget(1, 60), now))
    day = ledger.LoadedDay(now.date(), "T", 1, 0, 0, 0, 1, now, f"{ME} is bad", digest_of(ME))
    ledger.record(graph, TableKind.TRANSACTIONS, day)


def places_at(root, folder, *below):
    if folder != "snapshots":
        return {f"{root}/{'*.batch' if folder.endswith('.batch') else folder}"}
    if below[0] == "parts":
        return {f"view {table.name}" for table in TABLES if "user_id" in table.schema.names}
    if below[1].endswith(".parquet") and below[0] != "_publishing":
        return {f"view {below[1].removesuffix('.parquet')}"}
    return {f"{root}/{below[0] if below[0] == '_publishing' else below[1]}"}


def places_of(user_id, graph, staging):
    """By brute force, and under the names by which the stores claim them."""
    places = set()
    for row in query(graph, "MATCH (n) RETURN labels(n) AS labels, properties(n) AS p"):
        if user_id in str(row["p"]) and "PlayGraphMeta" in row["labels"]:
            places.add("PlayGraphMeta " + row["p"].get("name", "change").partition("/")[0])
        elif user_id in str(row["p"]):
            places.update(row["labels"])
    edges = "MATCH (a)-[r]-() RETURN type(r) AS type, [properties(a), properties(r)] AS p"
    places |= {row["type"] for row in query(graph, edges) if user_id in str(row["p"])}
    for path in (path for path in Path().rglob("*") if path.is_file() and len(path.parts) > 1):
        if user_id in path.name or user_id.encode() in unpacked(path):
            name = str(path.absolute()).replace(staging.location, "staging")
            places |= places_at(*name.removeprefix(f"{Path.cwd()}/").split("/"))
    for name in LETTERS:
        if user_id in str(dead_letters.peek(sqs.Queue(os.environ[name])).letters):
            places.add(name)
    return places


def test_every_place_with_the_id_is_in_the_list_is_exported_and_is_erased(
    graph, staging, queues, queue_server, cli, instance
):
    client = boto3.Session().client("sqs", endpoint_url=queue_server.address)
    for name in ("PLAYGRAPH_PURCHASE_QUEUE_URL", LETTERS[1]):
        queue = f"{queues.main.url.rpartition('/')[2]}-{name}"
        os.environ[name] = client.create_queue(QueueName=queue)["QueueUrl"]
    fill_every_store(graph, staging, cli)
    before = everything(graph)

    result = cli("export", "--user", ME)

    document = result.json
    exported = {place for each in SECTIONS if document[each.name] for place in each.places}
    assert places_of(ME, graph, staging) == exported
    assert exported == {place for each in SECTIONS for place in each.places}
    assert OTHER not in result.stdout
    assert digest_of(OTHER) not in result.stdout
    assert (result.exit_code, document["status"], document["not_configured"]) == (0, "held", {})
    sizes = {"ledger": 57, "archived_milestones": 6, "snapshot_milestones": 55, "annotations": 2}
    sizes |= {"visits": 55, "archived_purchases": 5, "corrections": 1, "rejected_rows": 1}
    sizes |= {"discarded_letters": 2, "dead_letters": 1, "campaigns": 1, "records": 3}
    assert {name: len(document[name]) for name in sizes} == sizes
    assert (document["user"][0]["_zip"], document["ownerless_records"]) == ("53703", 3)
    assert document["purchased"][0]["name"] == "Tea"
    assert everything(graph) == before

    erase(graph, ME)
    assert defs.resolve_job_def("housekeeping_job").execute_in_process(instance=instance).success
    assert cli("records", "build").exit_code == 0
    assert places_of(ME, graph, staging) == set()


def test_what_is_not_configured_is_named_and_another_services_data_is_there(graph, cli):
    writer.write(graph, [*milestones(1_200, ME), *milestones(1, OTHER)], NOW)
    query(
        graph,
        "MATCH (a:User {user_id: $me}), (b:User {user_id: $other}) SET a.score = 0.0 / 0.0 "
        "CREATE (b)-[:REFERRED {by: $other}]->(a)-[:LIKES {stars: 5}]->(:Page)",
        me=ME,
        other=OTHER,
    )
    del os.environ["PLAYGRAPH_STAGING_URL"]

    result = cli("export", "--user", ME)

    document = json.loads(result.stdout, parse_constant=pytest.fail)
    assert (len(document["ledger"]), len(document["archived_milestones"])) == (1_200, 1_150)
    assert document["other_relationships"] == [
        {"relationship": "LIKES", "other_end": ["Page"], "stars": 5},
        {"relationship": "REFERRED", "other_end": ["User"]},
    ]
    assert all((s.name in document) != (s.name in document["not_configured"]) for s in SECTIONS)
    for section, setting in {
        "corrections": "PLAYGRAPH_STAGING_URL",
        "dead_letters": "PLAYGRAPH_DLQ_URL",
        "campaigns": "PLAYGRAPH_RECORDS_OUT",
    }.items():
        assert setting in document["not_configured"][section]
        assert setting in result.stderr


def test_a_list_gives_each_user_their_own_answer(graph, staging, cli):
    writer.write(graph, [e for u in (*BOTH, "gone", "going") for e in milestones(2, u)], NOW)
    erase(graph, "gone")
    journal().append("erase", [ErasureLine(sha256=digest_of("going"))], NOW)
    staged_batches.stage(staging, [bad_event("../staged")])
    Path("ids.txt").write_text("\n".join([*BOTH, "gone", "going", "typo", "../staged"]))

    printed = cli("export", "--file", "ids.txt", "--out", "unbuilt")
    saved = cli("export", "--file", "ids.txt", "--save", "each", "--json")

    assert {each["user_id"]: (each["status"], "plays" in each) for each in printed.json} == {
        **dict.fromkeys([*BOTH, "../staged"], ("held", True)),
        **dict.fromkeys(["gone", "going"], ("erased", False)),
        "typo": ("unknown", False),
    }
    assert (printed.exit_code, "Nothing is held under the id 'typo'" in printed.stderr) == (1, True)
    assert "No snapshot has been taken yet" in printed.stderr
    assert [saved.json[name] for name in ("users", "held", "erased", "unknown")] == [6, 3, 2, 1]
    assert len(list(Path("each").iterdir())) == 6
    assert [path.stem for path in Path("each").iterdir() if OTHER in path.read_text()] == [OTHER]


def test_a_store_that_cannot_be_read_fails_it_and_leaves_nothing(graph, staging, queues, cli):
    writer.write(graph, milestones(2, ME), NOW)
    entry = reverse_by_hand(graph, "t0", ME).journal_entry
    snapshot, _ = take(graph, open_records("records"))
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "records"

    def assert_fails(cause, *more):
        result = cli("export", "--user", ME, *more)
        assert (result.exit_code, result.stdout, cause in result.stderr) == (2, "", True), result

    Path("records", snapshot.files()[0].path).write_text("cut")
    assert_fails("damaged part", "--save", "saved/me.json")
    shutil.rmtree("records")
    assert_fails("has no snapshot")
    dead_letters.send(queues.dead_letters, [(bad_event(ME), "bad")])
    queues.dead_letters.receive(1, 5, 60)
    assert_fails("another reader")
    assert_fails(staging.put(b"cut"))
    staging.store.write(f"corrections/{entry}.jsonl", b"cut")
    assert_fails("journal entry")
    assert not Path("saved").exists()


def test_the_job_saves_to_a_bucket_and_tells_dagster_only_where_and_how_much(
    graph, instance, tmp_path, monkeypatch
):
    def launch(**form):
        job = defs.resolve_job_def("export_job")
        return job.execute_in_process(form, instance, raise_on_error=False)

    writer.write(graph, milestones(2, ME, "their-game"), NOW)
    with outputs_in("bucket", tmp_path, monkeypatch) as bucket:
        done = launch(users=[ME], save=bucket.address("it.json"))
        document = json.loads(bucket.read("it.json"))

    assert (done.success, document["plays"][0]["app_id"]) == (True, "their-game")
    logged = str(instance.all_logs(done.run_id))
    assert (bucket.address("it.json") in logged, "their-game" in logged) == (True, False)
    assert "Fill in `save`" in cause_of_failure(instance, launch(users=[ME]).run_id)
    unknown = launch(users=["typo"], save=str(tmp_path / "typo.json"))
    assert "Nothing is held" in cause_of_failure(instance, unknown.run_id)
