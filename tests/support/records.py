"""Snapshots without a graph, outputs of both kinds, and ways to read what a build published."""

import hashlib
import json
from contextlib import ExitStack, contextmanager
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.corrections import backing_up
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.records import build
from playgraph_dagster.records.history import History
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.snapshots import saving
from playgraph_dagster.snapshots.database import open_database
from playgraph_dagster.snapshots.marker import Progress, TableParts
from playgraph_dagster.snapshots.parts import PartWriter
from playgraph_dagster.snapshots.tables import TABLES
from playgraph_dagster.snapshots.taking import SnapshotOptions
from playgraph_dagster.snapshots.views import Views
from tests.support.aws import mocked_aws
from tests.support.corrected import journal
from tests.support.played import NOW

OPEN = ExitStack()
"""Closed after each test."""

BUCKET = "play-records"


@contextmanager
def outputs_in(kind, tmp_path, monkeypatch):
    if kind == "folder":
        yield open_records(str(tmp_path / "out"))
        return
    with mocked_aws(monkeypatch) as boto3:
        boto3.Session().client("s3").create_bucket(Bucket=BUCKET)
        yield open_records(f"s3://{BUCKET}/daily/")


def tables_of(events):
    pair = attrgetter("user_id", "app_id")
    rows = {table.name: [] for table in TABLES}
    for (user_id, app_id), group in groupby(sorted(events, key=pair), pair):
        own, keys = list(group), {"user_id": user_id, "app_id": app_id}
        earned = [event for event in own if not event.is_install]
        offering = sorted((e for e in own if e.expires_at_ms), key=attrgetter("at_ms"))
        rows["edges"].append(
            keys
            | {
                "times": len(earned),
                "total_points": sum(e.points for e in earned),
                "first": min(e.at_ms for e in own),
                "install_date": min((e.at_ms for e in own if e.is_install), default=None),
                "expires_at": max((e.expires_at_ms for e in own if e.expires_at_ms), default=None),
                "offered_at": [e.at_ms for e in offering] or None,
                "offered_until": [e.expires_at_ms for e in offering] or None,
                "completed_at": min((e.at_ms for e in own if e.completed), default=None),
            }
        )
        rows["milestones"] += [
            keys | {"transaction_id": e.transaction_id, "timestamp": e.at_ms, "points": e.points}
            for e in earned
        ]
    names = {event.app_id: event.app_name for event in events}
    rows["games"] = [{"app_id": app_id, "app_name": name} for app_id, name in names.items()]
    return {
        table: [[row.get(name) for name in table.schema.names] for row in rows[table.name]]
        for table in TABLES
    }


def new_database():
    return OPEN.enter_context(open_database(256))


def history_of(events, at=NOW, **rows):
    """`rows` are those of the purchase tables."""
    database = new_database()
    for table, own in tables_of(events).items():
        database.create(table.name, table.schema, rows.get(table.name, own))
    Views(database, None).add_twins()
    return History(database, to_ms(at))


def save_snapshot(outputs, events, at=NOW):
    tables = {}
    for table, rows in tables_of(events).items():
        writer = PartWriter(outputs, table.name)
        writer.add(table.of(rows))
        tables[table.name] = TableParts(parts=writer.finish())
    views = Views(new_database(), outputs)
    return saving.complete(views, tables, at, Progress(), documented_tables=True)


def build_of(outputs, snapshot, **settings):
    return OPEN.enter_context(build.open_build(outputs, snapshot, RecordsSettings(**settings)))


def take(graph, outputs, at=NOW, full=False, accept_loss=False, is_live=True, **settings):
    """The snapshot, and what it took."""
    options = SnapshotOptions(PurchaseSettings.load(), full, is_live, accept_loss)
    return backing_up.take_snapshot(
        graph, journal(), outputs, at, RecordsSettings(**settings), options
    )


def take_now(graph, outputs, **options):
    return take(graph, outputs, utc_now(), **options)


def build_now(graph, outputs):
    """Takes a snapshot and publishes it."""
    snapshot, _ = take_now(graph, outputs)
    build.build_records(outputs, snapshot, RecordsSettings(), False, lambda _: None)
    return snapshot


def contents_of(folder):
    """Every file but the locks."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != "lock")
    return {path: path.read_bytes() for path in files}


def rows_in(outputs, snapshot):
    """By table, as tuples in order."""
    with open_database(256) as database:
        Views(database, outputs).open(snapshot, TABLES)
        found = {}
        for table in TABLES:
            database.view("exported", table.name)
            found[table.name] = sorted(database.tuples("snapshots/all_rows"), key=repr)
        return found


def assert_is_as_a_full_one(graph, outputs, snapshot):
    with TemporaryDirectory() as folder:
        full, _ = take(graph, fresh := open_records(folder), snapshot.at)
        assert rows_in(outputs, snapshot) == rows_in(fresh, full)
    assert snapshot.totals == full.totals


def parsed(files):
    return {file.path: json.loads(b"".join(file.chunks())) for file in files}


def published(outputs):
    """The manifest's files, once each is found to be as the manifest says."""
    files = {}
    for entry in json.loads(outputs.read("_manifest.json"))["files"]:
        content = files[entry["path"]] = outputs.read(entry["path"])
        assert content is not None, entry["path"]
        assert (len(content), hashlib.sha256(content).hexdigest()) == (
            entry["size"],
            entry["sha256"],
        ), entry["path"]
    return files


def documents(outputs):
    return {p: json.loads(text) for p, text in published(outputs).items() if p.endswith(".json")}
