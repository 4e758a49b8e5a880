"""Where a batch waits between the sensor and its run: a folder, or a prefix in S3."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Protocol

from pydantic import Field

from playgraph_dagster.clock import from_ms, utc_now
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.settings import EnvironmentSettings, HomeSettings

_POINTER = re.compile(r"[0-9]{8}T[0-9]{6}-[0-9a-f]{12}\.batch")
_UNFINISHED = ".part"


class StagingSettings(EnvironmentSettings):
    staging_url: str | None = Field(
        None,
        description="A folder or s3:// prefix for batches on their way from the sensor to a run. "
        "Unset, it is `staging` in PLAYGRAPH_HOME.",
    )

    @property
    def location(self) -> str:
        return self.staging_url or str(HomeSettings.load().home / "staging")


class MissingBatchError(PlayGraphError):
    """Nothing is lost with a staged batch: what it held stays in SQS until it is written."""


class _Store(Protocol):
    def write(self, name: str, payload: bytes) -> None: ...
    def read(self, name: str) -> bytes | None: ...
    def remove(self, name: str) -> None: ...
    def written_times(self) -> Iterator[tuple[str, datetime]]: ...


class Staging:
    def __init__(self, location: str) -> None:
        self.location = location
        self._store: _Store
        if location.startswith("s3://"):
            from playgraph_dagster.storage.staging_s3 import S3Prefix

            self._store = S3Prefix(location)
        elif "://" in location:
            raise PlayGraphError("PLAYGRAPH_STAGING_URL must be a folder or s3://bucket/prefix.")
        else:
            self._store = _Folder(Path(location).expanduser())

    def put(self, payload: bytes) -> str:
        """Store all of the payload or none, and return a short pointer to it."""
        pointer = f"{utc_now():%Y%m%dT%H%M%S}-{secrets.token_hex(6)}.batch"
        self._store.write(pointer, payload)
        return pointer

    def get(self, pointer: str) -> bytes:
        payload = self._store.read(_checked(pointer))
        if payload is None:
            raise MissingBatchError(
                f"The batch {pointer} is not in {self.location}. Messages that were not written "
                "return from SQS by themselves. If every run says this, give the sensor and the "
                "runs one PLAYGRAPH_STAGING_URL that both can reach."
            )
        return payload

    def discard(self, pointer: str) -> None:
        self._store.remove(_checked(pointer))

    def probe(self) -> None:
        """Write, read and remove a test batch."""
        pointer = self.put(b"probe")
        self.get(pointer)
        self.discard(pointer)

    def prune(self, older_than: timedelta) -> int:
        """Remove old batches and count them. Other files in the location are not ours to touch."""
        cutoff = utc_now() - older_than
        old = [
            name
            for name, written_at in self._store.written_times()
            if written_at <= cutoff and _POINTER.fullmatch(name.removesuffix(_UNFINISHED))
        ]
        for name in old:
            self._store.remove(name)
        return len(old)


def _checked(pointer: str) -> str:
    """Anyone can type a pointer into the launchpad, so it must never act as a path."""
    if not _POINTER.fullmatch(pointer := pointer.strip()):
        raise PlayGraphError(
            f"{pointer[:80]!r} is not the pointer of a staged batch. The sensor makes those; "
            "they look like 20260301T120000-0123456789ab.batch."
        )
    return pointer


class _Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def write(self, name: str, payload: bytes) -> None:
        unfinished = self._path / (name + _UNFINISHED)
        with self._translated_errors():
            self._path.mkdir(parents=True, exist_ok=True)
            try:
                unfinished.write_bytes(payload)
                unfinished.replace(self._path / name)
            finally:
                unfinished.unlink(missing_ok=True)

    def read(self, name: str) -> bytes | None:
        with self._translated_errors(), suppress(FileNotFoundError):
            return (self._path / name).read_bytes()
        return None

    def remove(self, name: str) -> None:
        with self._translated_errors():
            (self._path / name).unlink(missing_ok=True)

    def written_times(self) -> Iterator[tuple[str, datetime]]:
        with self._translated_errors():
            for path in self._path.glob("*.batch*"):
                with suppress(FileNotFoundError):  # Its run has just finished.
                    yield path.name, from_ms(path.stat().st_mtime_ns // 1_000_000)

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutageError(
                f"The staging folder {self._path} cannot be used: {error.strerror}. "
                "Make room there or mend its permissions, or change PLAYGRAPH_STAGING_URL."
            ) from error
