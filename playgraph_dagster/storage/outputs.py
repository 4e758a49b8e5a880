"""A folder or an S3 prefix that holds files for others to read. No reader sees half a file."""

from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from playgraph_dagster.errors import PlayGraphError

WRITERS = 25
LOCK_WAIT_SECONDS = 900.0
# Bounds the contents that wait in memory for a writer.
_FILES_IN_HAND = 1000

Item = TypeVar("Item")
Result = TypeVar("Result")


class File(NamedTuple):
    path: str
    content: bytes


class Outputs(Protocol):
    """Paths are relative to the output and use `/`."""

    location: str

    def read(self, path: str) -> bytes | None: ...

    def write(self, path: str, content: bytes) -> None: ...

    def write_all(self, files: Iterable[File]) -> None:
        """Write a folder after another, each by a pool of writers. Hold the lock to call this."""

    def existing(self, paths: Collection[str]) -> set[str]: ...

    def files_under(self, folder: str) -> list[str]: ...

    def delete(self, paths: Collection[str]) -> None: ...

    def lock(self, wait_seconds: float = LOCK_WAIT_SECONDS) -> AbstractContextManager[None]:
        """Keep every other holder out. A dead holder's lock frees itself."""


def open_outputs(location: str, scratch: str) -> Outputs:
    """`scratch` is the folder inside the output that takes the lock and unfinished files."""
    # Imported here because both build on this module, and a folder has no use for boto3.
    if location.lower().startswith("s3://"):
        from playgraph_dagster.storage.output_bucket import OutputBucket

        return OutputBucket(location, scratch)
    if "://" in location or not location.strip():
        raise PlayGraphError(f"The output {location!r} is neither a folder nor s3://bucket/prefix.")
    from playgraph_dagster.storage.output_folder import OutputFolder

    return OutputFolder(Path(location).expanduser(), scratch)


def checked_path(path: str) -> str:
    if "\\" in path or ":" in path or {"", ".", ".."} & set(path.split("/")):
        raise PlayGraphError(f"The path {path!r} would lead out of the output.")
    return path


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def in_batches(files: Iterable[File]) -> Iterator[list[File]]:
    for _, neighbours in groupby(files, lambda file: folder_of(file.path)):
        yield from chunks(neighbours, _FILES_IN_HAND)


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """After a failure no further item starts, and the error is raised once the pool is idle."""
    with ThreadPoolExecutor(WRITERS) as pool:
        return list(pool.map(work, items))


def still_locked(location: str) -> PlayGraphError:
    return PlayGraphError(f"Another build is still writing to {location}. Try again when it ends.")
