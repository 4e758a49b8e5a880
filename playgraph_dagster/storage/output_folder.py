"""Outputs in a folder: each file is written aside, then renamed into place."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from playgraph_dagster.storage.outputs import (
    LOCK_WAIT_SECONDS,
    File,
    checked_path,
    folder_of,
    in_batches,
    in_parallel,
    still_locked,
)

# The files hold customers' activity: a reader needs the owner's account or group.
_FILE_MODE = 0o640
_FOLDER_MODE = 0o750


class OutputFolder:
    def __init__(self, root: Path, scratch: str) -> None:
        self._root = root.absolute()
        self._scratch = scratch
        self.location = str(self._root)

    def read(self, path: str) -> bytes | None:
        try:
            return self._at(path).read_bytes()
        except FileNotFoundError:
            return None

    def write(self, path: str, content: bytes) -> None:
        target = self._at(path)
        self._make(target.parent)
        aside = target.with_name(f"{target.name}.{uuid.uuid4().hex}.part")
        try:
            _create(aside, content, durable=True)
            aside.replace(target)
        finally:
            aside.unlink(missing_ok=True)

    def write_all(self, files: Iterable[File]) -> None:
        """Nothing is renamed until everything is written, so a full disk changes no file."""
        incoming = self._at(f"{self._scratch}/incoming")
        shutil.rmtree(incoming, ignore_errors=True)  # What a killed writer left.
        paths: list[str] = []
        try:
            for batch in in_batches(files):
                self._make(incoming / folder_of(checked_path(batch[0].path)))
                in_parallel(lambda file: _create(incoming / file.path, file.content), batch)
                paths += (checked_path(file.path) for file in batch)
            for folder in set(map(folder_of, paths)):
                self._make(self._root / folder)
            for path in paths:
                (incoming / path).replace(self._root / path)
        finally:
            shutil.rmtree(incoming, ignore_errors=True)

    def existing(self, paths: Collection[str]) -> set[str]:
        return {path for path in paths if os.path.lexists(self._at(path))}

    def files_under(self, folder: str) -> list[str]:
        return sorted(
            Path(parent, name).relative_to(self._root).as_posix()
            for parent, _, names in os.walk(self._at(folder))
            for name in names
        )

    def delete(self, paths: Collection[str]) -> None:
        for path in paths:
            with suppress(FileNotFoundError, NotADirectoryError):
                self._at(path).unlink()
        for folder in set(map(folder_of, paths)):
            with suppress(OSError):  # The folder still holds something.
                while folder:
                    self._at(folder).rmdir()
                    folder = folder_of(folder)

    @contextmanager
    def lock(self, wait_seconds: float = LOCK_WAIT_SECONDS) -> Iterator[None]:
        path = self._at(f"{self._scratch}/lock")
        self._make(path.parent)
        try:
            held = FileLock(path, mode=_FILE_MODE).acquire(timeout=wait_seconds)
        except Timeout:
            raise still_locked(self.location) from None
        with held:
            yield

    def _at(self, path: str) -> Path:
        return self._root / checked_path(path)

    def _make(self, folder: Path) -> None:
        # `parents=True` alone would give the parents the default, public mode.
        if folder != self._root:
            self._make(folder.parent)
        folder.mkdir(_FOLDER_MODE, parents=True, exist_ok=True)


def _create(path: Path, content: bytes, *, durable: bool = False) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, _FILE_MODE)) as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())
