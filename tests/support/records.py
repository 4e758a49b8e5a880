"""Snapshots without a graph, outputs of both kinds, and ways to read what a build published."""

import hashlib
import io
import json
from contextlib import contextmanager
from itertools import groupby
from operator import attrgetter

import pyarrow as pa
import pyarrow.parquet as pq

from playgraph_dagster.clock import to_ms
from playgraph_dagster.records import snapshots
from playgraph_dagster.records.history import as_of
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.records.tables import SCHEMAS, Tables
from tests.support.aws import mocked_aws
from tests.support.played import NOW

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
    rows = {name: [] for name in SCHEMAS}
    for (user_id, app_id), group in groupby(sorted(events, key=pair), pair):
        own, keys = list(group), {"user_id": user_id, "app_id": app_id}
        earned = [event for event in own if not event.is_install]
        rows["edges"].append(
            keys
            | {
                "times": len(earned),
                "total_points": sum(e.points for e in earned),
                "first": min(e.at_ms for e in own),
                "install_date": min((e.at_ms for e in own if e.is_install), default=None),
                "expires_at": max((e.expires_at_ms for e in own if e.expires_at_ms), default=None),
                "completed_at": min((e.at_ms for e in own if e.completed), default=None),
            }
        )
        rows["milestones"] += [
            keys | {"transaction_id": e.transaction_id, "timestamp": e.at_ms, "points": e.points}
            for e in earned
        ]
    names = {event.app_id: event.app_name for event in events}
    rows["games"] = [{"app_id": app_id, "app_name": name} for app_id, name in names.items()]
    return Tables(**{name: pa.Table.from_pylist(rows[name], SCHEMAS[name]) for name in SCHEMAS})


def history_of(events, at=NOW):
    return as_of(tables_of(events), to_ms(at))


def save_snapshot(outputs, events, at=NOW):
    """All the events must precede `at`."""
    tables, parquet = tables_of(events), {}
    for name in SCHEMAS:
        pq.write_table(getattr(tables, name), buffer := io.BytesIO())
        parquet[name] = buffer.getvalue()
    earned = [event for event in events if not event.is_install]
    totals = snapshots.Totals(
        players=len({event.user_id for event in events}),
        pairs=len(tables.edges),
        pairs_with_milestones=len({(event.user_id, event.app_id) for event in earned}),
        milestones=len(earned),
        points=sum(event.points for event in earned),
    )
    return snapshots.save(outputs, parquet, at, totals, later=0)


def parsed(files):
    return {path: json.loads(content) for path, content in files}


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
    return parsed(item for item in published(outputs).items() if item[0].endswith(".json"))
