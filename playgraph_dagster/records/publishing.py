"""Puts a finished build in place of the last one: its files, then the manifest, then the removals.

Neither a folder nor a bucket can swap many files at once. So after a failure, the last build is
published again from its staged files. A ledger, written first, names every path that we may have
written and not yet removed. Only those are overwritten or deleted, even after a kill.

A player has three files, so the lists of paths are tables in DuckDB.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from posixpath import dirname

from more_itertools import chunked

from playgraph_dagster.clock import to_ms
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.records.bundles import Bundle
from playgraph_dagster.records.documents import list_chunks, runs_of
from playgraph_dagster.records.layout import MANIFEST, SCRATCH
from playgraph_dagster.records.manifest import (
    Manifest,
    items_in,
    listed_files,
    read_manifest,
    write_manifest,
)
from playgraph_dagster.snapshots.database import Database
from playgraph_dagster.snapshots.layout import bundles_of
from playgraph_dagster.snapshots.tables import NUMBER, TEXT, columns
from playgraph_dagster.storage.store import File, Store

_LEDGER = f"{SCRATCH}/ours.json"
# While this exists, a file may differ from what the manifest says of it.
_UNDER_WAY = f"{SCRATCH}/under-way"
_TEMPORARY_LIST = re.compile(rf"({MANIFEST}|{_LEDGER})\.[0-9a-f]{{32}}\.part")
_PATHS_AT_ONCE = 5_000
_ENTRY = {"path": TEXT, "size": NUMBER, "sha256": TEXT}


@dataclass
class Published:
    files: int = 0
    size: int = 0
    written: int = 0
    """The other files were there already, with the same content."""
    problems: Sequence[str] = ()
    """What is left to mend, although the build is published."""


def publish(
    outputs: Store, database: Database, manifest: Manifest, bundles: Sequence[Bundle]
) -> Published:
    """The caller holds the output's lock."""
    try:
        return _replace(outputs, database, manifest, bundles)
    except BaseException as failure:
        try:
            if outputs.existing([_UNDER_WAY]):
                _put_back(outputs, database)
        except PlayGraphError:
            raise OutageError(
                f"{failure} The last build could not be put back, so build again. Until then, "
                f"{outputs.location} may hold files of two builds, which the checksums in "
                f"{MANIFEST} tell apart.".strip()
            ) from failure
        raise


def _put_back(outputs: Store, database: Database) -> None:
    # Read anew: a manifest whose write timed out may have arrived all the same.
    last = read_manifest(outputs)
    paths = bundles_of(outputs, last.snapshot) if last else []
    bundles = [Bundle(outputs, path, database.folder) for path in paths]
    _replace(outputs, database, last, bundles, is_putting_back=True)


def _replace(
    outputs: Store,
    database: Database,
    manifest: Manifest | None,
    bundles: Sequence[Bundle],
    is_putting_back: bool = False,
) -> Published:
    published = Published()
    _list_present(outputs, database, folders=_list_staged(database, bundles, published))
    _refuse_to_overwrite(outputs, database)
    if is_putting_back and database.rows("publishing/differences")[0]["files"]:
        raise PlayGraphError("The last build's staged files are gone.")

    def paths(statement: str, **parameters: object) -> Iterator[str]:
        return (text for (text,) in database.tuples(f"publishing/{statement}", **parameters))

    def write_ledger(*, with_earlier: bool) -> None:
        with outputs.writing(_LEDGER) as file:
            file.writelines(list_chunks(runs_of(paths("ledger", with_earlier=with_earlier))))

    def changed_files(trusts_manifest: bool) -> Iterator[File]:
        staged = (file for bundle in bundles for file in bundle.files())
        for path in paths("changed", trusts_manifest=trusts_manifest):
            published.written += 1
            yield next(file for file in staged if file.path == path)

    trusts_manifest = not outputs.existing([_UNDER_WAY])
    outputs.write(_UNDER_WAY, b"")
    write_ledger(with_earlier=True)
    outputs.write_all(changed_files(trusts_manifest))
    if manifest and not is_putting_back:
        write_manifest(outputs, manifest, paths("manifest", snapshot=manifest.snapshot))
    for surplus in chunked(paths("surplus"), _PATHS_AT_ONCE):
        outputs.delete(surplus)
    write_ledger(with_earlier=False)
    # Temporary files from a killed build can hold an erased user's id, so delete them.
    listed = (file.path for at in ("", SCRATCH) for file in outputs.files(at, recursive=False))
    outputs.delete([_UNDER_WAY, *filter(_TEMPORARY_LIST.fullmatch, listed)])
    return published


def _list_staged(database: Database, bundles: Sequence[Bundle], totals: Published) -> set[str]:
    """Reads every bundle, so that damage shows before a write. Returns the files' folders."""
    folders = {""}

    def rows() -> Iterator[tuple[str, int, str, int]]:
        for file in (file for bundle in bundles for file in bundle.files()):
            digest, size = hashlib.sha256(), 0
            for chunk in file.chunks():
                digest.update(chunk)
                size += len(chunk)
            folders.add(dirname(file.path))
            totals.files, totals.size = totals.files + 1, totals.size + size
            yield file.path, size, digest.hexdigest(), totals.files

    database.create("staged", columns(**_ENTRY, place=NUMBER), rows())
    return folders


def _list_present(outputs: Store, database: Database, folders: set[str]) -> None:
    files = (file for folder in folders for file in outputs.files(folder, recursive=False))
    rows = ((file.path, file.size, to_ms(file.written_at)) for file in files)
    database.create("present", columns("path", size=NUMBER, written_ms=NUMBER), rows)
    database.create("listed", columns(**_ENTRY), listed_files(outputs))
    # Without the ledger, the manifest still names the last build's files.
    ledger = items_in(outputs, _LEDGER, "item") if outputs.existing([_LEDGER]) else ()
    database.create("ledger", columns("path"), ((str(path),) for path in ledger))
    database.run("publishing/paths")


def _refuse_to_overwrite(outputs: Store, database: Database) -> None:
    (foreign,) = database.rows("publishing/foreign")
    if foreign["files"]:
        raise PlayGraphError(
            f"{outputs.location} holds {foreign['files']} file(s) that PlayGraph did not write "
            f"and would overwrite, such as {foreign['example']}. Move them, or choose another "
            "output."
        )
