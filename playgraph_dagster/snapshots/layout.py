"""Where snapshots lie in the output. Every run imports this, so keep its imports light."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from playgraph_dagster.clock import iso
from playgraph_dagster.storage.store import Store

SNAPSHOTS = "snapshots"
PARTS = f"{SNAPSHOTS}/parts"
MARKER = "_complete.json"

_UNFINISHED = r"(\.[0-9a-f]{32}\.part)?"
_OUR_PART = re.compile(rf"{PARTS}/[a-z_]+-[0-9a-f]{{32}}\.parquet{_UNFINISHED}")
_OUTRANKED = re.compile(r".*/outranked(?:-kept-until-(\d{8}T\d{9}Z))?")
# Earlier releases staged their files as ZIPs.
_OUR_FILE = re.compile(
    rf"{SNAPSHOTS}/(?P<id>\d{{8}}T\d{{9}}Z-[0-9a-f]{{12}})/"
    r"(_complete\.json|(edges|milestones|games|purchase_forecasts|play_forecasts)\.parquet|"
    r"staged/[a-z]+-[0-9a-f]+\.(zip|parquet)|outranked(-kept-until-\d{8}T\d{9}Z)?)" + _UNFINISHED
)


def snapshot_id(at: datetime, digest: str) -> str:
    return f"{_compact(at)}-{digest[:12]}"


def moment_of(snapshot_id: str) -> datetime:
    return datetime.strptime(snapshot_id.partition("Z")[0], "%Y%m%dT%H%M%S%f").replace(tzinfo=UTC)


def snapshot_folder(snapshot_id: str) -> str:
    return f"{SNAPSHOTS}/{snapshot_id}"


def staging_folder(snapshot_id: str) -> str:
    return f"{snapshot_folder(snapshot_id)}/staged"


def files_by_snapshot(outputs: Store) -> dict[str, list[str]]:
    """Ours only, and without the parts, which snapshots share."""
    found: dict[str, list[str]] = {}
    for path in outputs.files_under(SNAPSHOTS):
        if match := _OUR_FILE.fullmatch(path):
            found.setdefault(match["id"], []).append(path)
    return found


def is_complete(paths: Iterable[str]) -> bool:
    return any(path.endswith(MARKER) for path in paths)


def part_files(outputs: Store) -> list[str]:
    return list(filter(_OUR_PART.fullmatch, outputs.files_under(PARTS)))


def bundles_of(outputs: Store, snapshot_id: str) -> list[str]:
    paths = files_by_snapshot(outputs).get(snapshot_id, [])
    return [path for path in paths if "/staged/" in path]


def outranked_mark(snapshot_id: str, kept_until: datetime | None = None) -> str:
    ending = f"-kept-until-{_compact(kept_until)}" if kept_until else ""
    return f"{snapshot_folder(snapshot_id)}/outranked{ending}"


def outranked_marks(paths: Iterable[str]) -> dict[str, datetime | None]:
    """Those among the paths, each with its time."""
    matches = filter(None, map(_OUTRANKED.fullmatch, paths))
    return {match[0]: moment_of(match[1]) if match[1] else None for match in matches}


def _compact(moment: datetime) -> str:
    return re.sub("[-:.]", "", iso(moment))
