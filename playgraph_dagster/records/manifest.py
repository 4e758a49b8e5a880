"""The list of published files. Writing it is what makes a build the current one."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

import ijson
from pydantic import BaseModel

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.records.documents import encode, list_chunks, runs_of
from playgraph_dagster.records.layout import MANIFEST
from playgraph_dagster.storage.store import Store

FORMAT = 1


class Manifest(BaseModel):
    """What stands before the list of files, which may be too long to hold."""

    format: int
    snapshot: str
    at: str


def read_manifest(outputs: Store) -> Manifest | None:
    """None also where the file is damaged, or somebody else's."""
    if not outputs.existing([MANIFEST]):
        return None
    with (
        outputs.reading(MANIFEST) as file,
        suppress(ijson.JSONError, ValueError, LookupError, TypeError),
    ):
        head = takewhile(lambda event: event[0] != "files", ijson.parse(file))
        fields = {name: value for name, _, value in head if name in Manifest.model_fields}
        if fields["format"] > FORMAT and "snapshot" in fields:
            raise PlayGraphError(
                f"A newer PlayGraph wrote {outputs.location}. Upgrade, or choose another output."
            )
        return Manifest.model_validate(fields)
    return None


def published_snapshot(outputs: Store) -> str | None:
    manifest = read_manifest(outputs)
    return manifest.snapshot if manifest else None


def listed_files(outputs: Store) -> Iterator[tuple[str, int, str]]:
    """Each one's path, size and checksum, as far as the manifest can be read."""
    if read_manifest(outputs):
        with suppress(ValueError, LookupError, TypeError):
            for entry in items_in(outputs, MANIFEST, "files.item"):
                yield str(entry["path"]), int(entry["size"]), str(entry["sha256"])


def items_in(outputs: Store, path: str, prefix: str) -> Iterator[Any]:
    """Those of a JSON list, up to any damage."""
    with outputs.reading(path) as file, suppress(ijson.JSONError):
        yield from ijson.items(file, prefix)


def write_manifest(outputs: Store, manifest: Manifest, entries: Iterable[str]) -> None:
    with outputs.writing(MANIFEST) as file:
        file.write(encode(manifest.model_dump()).removesuffix(b"}") + b',"files":')
        file.writelines(list_chunks(runs_of(entries)))
        file.write(b"}")
