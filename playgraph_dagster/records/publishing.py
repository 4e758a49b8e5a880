"""Puts a finished build in place of the last one, or leaves the last one as it was.

Neither a folder nor a bucket can swap many files at once. So the manifest is the commit: until it
is written, any failure puts back the files that the old manifest describes, from that build's
bundles. A ledger, written first, names every path that we have ever put here and not yet removed.
Only those are overwritten or deleted, even after a kill.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import BufferedReader
from posixpath import dirname
from typing import cast

from more_itertools import chunked

from playgraph_dagster.clock import to_ms
from playgraph_dagster.errors import PlayGraphError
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
from playgraph_dagster.storage.store import File, Store, in_parallel

_LEDGER = f"{SCRATCH}/ours.json"
# While this exists, a file may differ from what the manifest says of it.
_UNDER_WAY = f"{SCRATCH}/under-way"
_UNFINISHED_LIST = re.compile(rf"({MANIFEST}|{_LEDGER})\.[0-9a-f]{{32}}\.part")
_PATHS_AT_ONCE = 5_000
_ENTRY = {"path": TEXT, "size": NUMBER, "sha256": TEXT}


@dataclass(frozen=True)
class Published:
    manifest: Manifest
    files: int
    size: int
    written: int
    """The other files were there already, with the same content."""


def publish(
    outputs: Store, database: Database, manifest: Manifest, bundles: Sequence[Bundle]
) -> Published:
    """The caller holds the output's lock."""
    publishing = _Publishing(outputs, database)
    publishing.survey(bundles)
    trusts_manifest = not outputs.existing([_UNDER_WAY])
    outputs.write(_UNDER_WAY, b"")
    publishing.claim()
    try:
        written = publishing.write(bundles, "publishing/changed", trusts_manifest=trusts_manifest)
        write_manifest(
            outputs, manifest, publishing.texts("publishing/manifest", snapshot=manifest.snapshot)
        )
    except BaseException as failure:
        try:
            publishing.restore()
        except PlayGraphError as error:
            raise PlayGraphError(
                f"Publishing failed ({failure}), and so did restoring the last build ({error}). "
                f"Until the next build, {outputs.location} may hold files of both; "
                "the checksums in _manifest.json tell them apart."
            ) from failure
        raise
    publishing.remove_all_but("coming")
    # What a kill left of these two lists may name a player who has since been erased.
    listed = (file.path for at in ("", SCRATCH) for file in outputs.files(at, recursive=False))
    outputs.delete(list(filter(_UNFINISHED_LIST.fullmatch, listed)))
    return Published(manifest, **database.rows("publishing/totals")[0], written=written)


class _Publishing:
    """The lists of paths are tables in DuckDB, since a player has three files."""

    def __init__(self, outputs: Store, database: Database) -> None:
        self._outputs, self._database = outputs, database

    def survey(self, bundles: Sequence[Bundle]) -> None:
        outputs, database = self._outputs, self._database
        self._list_staged(bundles)
        database.create("listed", columns(**_ENTRY), listed_files(outputs))
        # Without the ledger, the manifest still names the last build's files.
        ledger = items_in(outputs, _LEDGER, "item") if outputs.existing([_LEDGER]) else ()
        database.create("ledger", columns("path"), ((str(path),) for path in ledger))
        self._list_present({"", *self.texts("publishing/folders")})
        database.run("publishing/paths")
        (foreign,) = database.rows("publishing/foreign")
        if foreign["files"]:
            raise PlayGraphError(
                f"{outputs.location} holds {foreign['files']} file(s) that PlayGraph did not write "
                f"and would overwrite, such as {foreign['example']}. Move them, or choose another "
                "output."
            )

    def claim(self) -> None:
        self._database.run("publishing/claim")
        self._database.view("kept", "ours")
        self._write_ledger()

    def write(self, bundles: Sequence[Bundle], statement: str, **parameters: object) -> int:
        """Of each bundle, the files that the statement names. Returns their number."""
        written = 0

        def files() -> Iterator[File]:
            nonlocal written
            for number, bundle in enumerate(bundles):
                for file in bundle.files(self.texts(statement, bundle=number, **parameters)):
                    written += 1
                    yield file

        self._outputs.write_all(files())
        return written

    def restore(self) -> None:
        outputs, database = self._outputs, self._database
        # Read anew: a manifest whose write timed out may have arrived all the same.
        database.create("listed", columns(**_ENTRY), listed_files(outputs))
        self._list_present({dirname(row[0]) for row in database.tuples("publishing/listed")})
        if database.create("spoiled", columns("path", "sha256"), self._spoiled()) and (
            manifest := read_manifest(outputs)
        ):
            paths = bundles_of(outputs, manifest.snapshot)
            bundles = [Bundle(outputs, path, database.folder) for path in paths]
            self._list_staged(bundles)
            if gone := next(self.texts("publishing/without_original")):
                raise PlayGraphError(f"its staged copy of {gone} is gone")
            self.write(bundles, "publishing/originals")
        self.remove_all_but("current")

    def remove_all_but(self, paths: str) -> None:
        """`paths` is a view that `sql/publishing/paths.sql` makes."""
        self._database.view("kept", paths)
        for surplus in chunked(self.texts("publishing/surplus"), _PATHS_AT_ONCE):
            self._outputs.delete(surplus)
        self._write_ledger()
        self._outputs.delete([_UNDER_WAY])

    def texts(self, statement: str, **parameters: object) -> Iterator[str]:
        return (text for (text,) in self._database.tuples(statement, **parameters))

    def _list_staged(self, bundles: Sequence[Bundle]) -> None:
        rows = (
            (*entry, number, place)
            for number, bundle in enumerate(bundles)
            for place, entry in enumerate(bundle.entries())
        )
        self._database.create("staged", columns(**_ENTRY, bundle=NUMBER, place=NUMBER), rows)

    def _list_present(self, folders: Iterable[str]) -> None:
        rows = (
            (file.path, file.size, to_ms(file.written_at))
            for folder in folders
            for file in self._outputs.files(folder, recursive=False)
        )
        self._database.create("present", columns("path", size=NUMBER, written_ms=NUMBER), rows)

    def _spoiled(self) -> Iterator[tuple[str, str]]:
        """The files that differ from the manifest, each with the checksum that it should have."""
        for listed in chunked(self._database.tuples("publishing/listed"), _PATHS_AT_ONCE):
            present = [path for path, _, is_present in listed if is_present]
            found = dict(zip(present, in_parallel(self._checksum, present), strict=True))
            yield from ((path, sha256) for path, sha256, _ in listed if found.get(path) != sha256)

    def _checksum(self, path: str) -> str:
        with self._outputs.reading(path) as file:
            return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()

    def _write_ledger(self) -> None:
        with self._outputs.writing(_LEDGER) as file:
            file.writelines(list_chunks(runs_of(self.texts("publishing/ledger"))))
