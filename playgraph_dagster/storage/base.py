"""What a folder and a bucket share: the calls, the check of a path and the words of an error."""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

from playgraph_dagster.errors import OutageError, PlayGraphError

WRITERS = 25
FILES_IN_HAND = 1000  # Bounds what waits in memory for a writer.
_LOCK_WAIT_SECONDS = 900.0

Item = TypeVar("Item")
Result = TypeVar("Result")


class File(NamedTuple):
    path: str
    content: bytes | Iterable[bytes]
    """A large one comes in chunks, which must be taken before the next file is."""

    def chunks(self) -> Iterable[bytes]:
        return [self.content] if isinstance(self.content, bytes) else self.content


class StoredFile(NamedTuple):
    path: str
    size: int
    written_at: datetime


class Store(ABC):
    """Paths are relative to the location and use `/`. No reader sees half a file."""

    _FAULTS: tuple[type[Exception], ...]
    _CURE: str

    def __init__(self, location: str, setting: str, scratch: str) -> None:
        self.location = location
        self._setting = setting
        self._scratch = scratch

    @abstractmethod
    def read(self, path: str) -> bytes | None: ...

    @abstractmethod
    def write(self, path: str, content: bytes, *, durable: bool = True) -> None:
        """A file that is not `durable` is written sooner, and may not survive a power cut."""

    @abstractmethod
    def writing(self, path: str) -> AbstractContextManager[BinaryIO]:
        """A stream that becomes the file if the block ends well. It cannot seek."""

    @abstractmethod
    def write_all(self, files: Iterable[File]) -> None:
        """Write them in their order of folders. Hold the lock to call this."""

    @abstractmethod
    def files(self, folder: str = "", *, recursive: bool = True) -> Iterator[StoredFile]:
        """In no order. A missing folder has none."""

    @abstractmethod
    def as_file(self) -> StoredFile | None:
        """The location itself under its own name, if it is a file."""

    @abstractmethod
    def existing(self, paths: Collection[str]) -> set[str]: ...

    @abstractmethod
    def delete(self, paths: Collection[str]) -> None: ...

    @abstractmethod
    def on_disk(self, path: str, folder: Path) -> Path:
        """The file itself if it is on this machine, or else a copy in `folder`."""

    @abstractmethod
    def _open(self, path: str) -> io.BufferedIOBase: ...

    @abstractmethod
    def _take_lock(self, path: str, wait_seconds: float) -> AbstractContextManager[Any] | None: ...

    @contextmanager
    def reading(self, path: str) -> Iterator[BinaryIO]:
        """A stream that can seek, and fetches little more than what is read."""
        guard = partial(self.guard, path, "read")
        with guard():
            source = self._open(path)
        with source, io.BufferedReader(_GuardedReader(source, guard), 1 << 17) as stream:
            yield stream

    @contextmanager
    def lock(self, wait_seconds: float = _LOCK_WAIT_SECONDS) -> Iterator[None]:
        """One process at a time holds it. The lock of a killed process frees itself."""
        with self.guard(path := f"{self._scratch}/lock", "written"):
            held = self._take_lock(path, wait_seconds)
        if held is None:
            raise PlayGraphError(
                f"Another build is still writing to {self.location}. Try again when it ends."
            )
        with held:
            yield

    def files_under(self, folder: str) -> list[str]:
        return sorted(file.path for file in self.files(folder))

    def address(self, path: str) -> str:
        return f"{self.location}/{path}".removesuffix("/")

    @contextmanager
    def guard(self, path: str, action: str) -> Iterator[None]:
        """Turn an OS or S3 error into one that names the file and the setting to check."""
        try:
            yield
        except self._FAULTS as error:
            cause = getattr(error, "strerror", None) or str(error).rstrip(".")
            raise OutageError(
                f"{self.address(path)} could not be {action}: {cause}. "
                f"Check {self._setting}, {self._CURE}."
            ) from error


class _GuardedReader(io.RawIOBase):
    """Guards each read, so that a parser's own OSError is never blamed on the store."""

    def __init__(
        self, source: io.BufferedIOBase, guard: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._source = source
        self._guard = guard

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._source.seekable()

    def readinto(self, buffer: Any) -> int:
        with self._guard():
            return self._source.readinto(buffer)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with self._guard():
            return self._source.seek(offset, whence)


def split_s3(address: str) -> tuple[str, str] | None:
    """The bucket and the key."""
    match = re.fullmatch(r"""s3://([\w.-]+)(?:/+(.*))?(?<![\s"'])""", address, re.ASCII)
    return (match[1], match[2] or "") if match else None


def checked(path: str) -> str:
    if "\\" in path or path[1:2] == ":" or {"", ".", ".."} & set(path.split("/")):
        raise PlayGraphError(f"The path {path!r} would lead out of the output or input folder.")
    return path


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """After a failure no further item starts, and the error is raised once the pool is idle."""
    with ThreadPoolExecutor(WRITERS) as pool:
        return list(pool.map(work, items))
