"""Parses the files that a step wrote and adds them up, to hold against the snapshot's totals."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

import pyarrow.compute as pc
from pyarrow.json import ParseOptions, ReadOptions, read_json

from playgraph_dagster.graph.client import Row
from playgraph_dagster.records import layout
from playgraph_dagster.records.documents import SEPARATOR
from playgraph_dagster.snapshots.marker import Totals
from playgraph_dagster.snapshots.tables import NUMBER, columns
from playgraph_dagster.storage.store import File

_Measures = dict[str, Callable[[Any], int]]


def _sum_of(field: str, within: str | None = "games") -> Callable[[Any], int]:
    return lambda document: sum(item[field] for item in (document[within] if within else document))


_RECORDS: _Measures = {
    "pairs": len,
    "milestones": _sum_of("times", within=None),
    "points": _sum_of("total_points", within=None),
}
# By step and kind of file: what one file adds to each total.
_MEASURES: dict[str, dict[str, _Measures]] = {
    "records": dict.fromkeys([layout.ALL_RECORDS, "meta/*.json", "player/*.json"], _RECORDS),
    "standings": {"standings/*.json": _RECORDS},
    "intervals": {
        "ttm/*.json": {
            "players": lambda _: 1,
            "pairs": len,
            "intervals": lambda gaps: sum(map(len, gaps.values())),
        }
    },
    "activity": {
        layout.ACTIVITY: {
            "milestones": lambda activity: sum(map(sum, activity["weekday_hour"])),
            "milestones by week": _sum_of("milestones", within="weekly"),
        }
    },
    "cooccurrence": {
        layout.COOCCURRENCE: {"players": lambda d: d["players"], "pairs": _sum_of("players")}
    },
    "affinity": {
        layout.AFFINITY: {"pairs": _sum_of("players_ever")},
        "affinity/*.json": {"pairs": lambda game: game["players_ever"]},
    },
    "funnel": {
        layout.FUNNEL: {
            "pairs": _sum_of("started"),
            "pairs_with_milestones": _sum_of("first_milestone"),
        }
    },
    "summary": {
        layout.SUMMARY: {
            "players": lambda summary: summary["players"],
            "pairs": _sum_of("players"),
            "milestones": _sum_of("milestones"),
            "points": _sum_of("total_points"),
        },
        f"player/*{layout.SUMMARY_SUFFIX}.json": {
            "players": lambda _: 1,
            "pairs": lambda player: len(player["games"]),
            "milestones": lambda player: player["milestones"],
            "points": lambda player: player["total_points"],
        },
    },
}
_COUNTERS_ONLY = ParseOptions(
    columns(times=NUMBER, total_points=NUMBER), unexpected_field_behavior="ignore"
)


class Tally:
    def __init__(self, step: str) -> None:
        self._kinds = _MEASURES.get(step, {})
        self._found: Counter[tuple[str, str]] = Counter()

    def watching(self, files: Iterable[File]) -> Iterator[File]:
        """The same files. Each is added up as its content is taken."""
        for file in files:
            kind = next((kind for kind in self._kinds if fnmatchcase(file.path, kind)), None)
            if kind and not isinstance(file.content, bytes):
                yield File(file.path, self._watching_records(kind, file.content))
                continue
            if kind:
                document = json.loads(b"".join(file.chunks()))
                for total, measure in self._kinds[kind].items():
                    self._found[kind, total] += measure(document)
            yield file

    def _watching_records(self, kind: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """For the long lists, which would take a third of a build to parse in Python."""
        for chunk in chunks:
            if lines := chunk.replace(SEPARATOR, b"\n").strip(b"[]\n"):
                whole = ReadOptions(use_threads=False, block_size=len(lines) + 1)
                records = read_json(io.BytesIO(lines), whole, _COUNTERS_ONLY)
                self._found[kind, "pairs"] += len(records)
                self._found[kind, "milestones"] += pc.sum(records["times"]).as_py() or 0
                self._found[kind, "points"] += pc.sum(records["total_points"]).as_py() or 0
            yield chunk

    def disagreements(self, totals: Totals, *, player_files: bool) -> list[Row]:
        expected = totals.model_dump() | {
            "intervals": totals.milestones - totals.pairs_with_milestones,
            "milestones by week": totals.milestones,
        }
        rows = []
        for kind, measures in self._kinds.items():
            is_written = player_files or not kind.startswith(("player/", "ttm/"))
            for total in measures:
                found, due = self._found[kind, total], expected[total] if is_written else 0
                if found != due:
                    rows.append({"files": kind, "total": total, "in_files": found, "expected": due})
        return rows
