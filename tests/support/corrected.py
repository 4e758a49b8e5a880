"""Corrections in a line, on the journal that the commands use, and a search for an erased id."""

import gzip
import io
import json
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.corrections import completion, erasure, reversal
from playgraph_dagster.corrections.journal import Journal
from playgraph_dagster.corrections.milestone_list import NamedMilestone
from playgraph_dagster.corrections.restore import restoring
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.storage.staging import Staging, StagingSettings
from tests.support.play_model import NOW, query


def approved(_what):
    return True


def journal():
    return Journal(Staging(StagingSettings.load().location).store)


def erase(graph, *user_ids):
    return erasure.erase(graph, journal(), user_ids, PurchaseSettings.load(), True, approved, NOW)


def reverse_by_hand(graph, id, user="u1", game="g1", undo=False, now=NOW):
    wanted = [NamedMilestone(user, game, str(id), "fraud")]
    return reversal.reverse(graph, journal(), wanted, undo, approved, now)


def complete(graph, user, game, at, now=NOW):
    return completion.complete(graph, journal(), user, game, at, now)


def restore(graph, outputs, snapshot_id=None, accept_loss=False):
    options = restoring.RestoreOptions(PurchaseSettings.load(), 256, snapshot_id, accept_loss)
    queue = LocalUnlessSet().purchase_queue
    return restoring.restore(graph, outputs, journal(), queue, options, approved, str, lambda: NOW)


def traces_of(user_id, graph, folder="."):
    """The nodes, relationships and files that hold the id, looking inside whatever is packed."""
    rows = query(
        graph,
        "MATCH (n) RETURN properties(n) AS p UNION ALL MATCH ()-[r]->() RETURN properties(r) AS p",
    )
    found = [row["p"] for row in rows if user_id in json.dumps(row["p"], default=str)]
    for path in Path(folder).rglob("*"):
        if user_id in path.name or (path.is_file() and user_id.encode() in unpacked(path)):
            found.append(str(path))
    return found


def unpacked(path):
    content = path.read_bytes()
    if content.startswith(b"PAR1"):
        return repr(pq.read_table(pa.BufferReader(content)).to_pydict()).encode()
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        return b"".join(
            pa.input_stream(archive.open(name), "zstd" if name.endswith("zst") else None).read()
            for name in archive.namelist()
        )
    return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
