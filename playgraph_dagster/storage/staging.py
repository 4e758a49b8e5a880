"""Where a batch waits between the sensor and its run: a folder, or a prefix in S3."""

import re
import secrets
from datetime import timedelta

from pydantic import Field

from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.settings import HomeSettings
from playgraph_dagster.storage.store import open_store

_POINTER = re.compile(r"[0-9]{8}T[0-9]{6}-[0-9a-f]{12}\.batch")
BATCH_FILE = re.compile(_POINTER.pattern + r"((\.[0-9a-f]{32})?\.part)?")


class StagingSettings(HomeSettings):
    staging_url: str | None = Field(
        None,
        description="A folder or s3:// prefix for batches on their way from the sensor to a run, "
        "and for the journal of corrections. Corrections, builds, lists and health need it, unless "
        "the graph is the local one. Otherwise it is `staging` in PLAYGRAPH_HOME.",
    )

    @property
    def location(self) -> str:
        return self.staging_url or str(self.home.expanduser().absolute() / "staging")


class MissingBatchError(PlayGraphError):
    """Nothing is lost with a staged batch: what it held stays in SQS until it is written."""


class Staging:
    def __init__(self, location: str) -> None:
        self.location = location
        self.store = open_store(location, "PLAYGRAPH_STAGING_URL")

    def put(self, payload: bytes) -> str:
        """Store all of the payload or none, and return a short pointer to it."""
        pointer = f"{utc_now():%Y%m%dT%H%M%S}-{secrets.token_hex(6)}.batch"
        self.store.write(pointer, payload, durable=False)  # SQS still holds the messages.
        return pointer

    def get(self, pointer: str) -> bytes:
        payload = self.store.read(_checked(pointer))
        if payload is None:
            raise MissingBatchError(
                f"The batch {pointer} is not in {self.location}. Messages that were not written "
                "return from SQS by themselves. If every run says this, give the sensor and the "
                "runs one PLAYGRAPH_STAGING_URL that both can reach."
            )
        return payload

    def discard(self, pointer: str) -> None:
        self.store.delete([_checked(pointer)])

    def probe(self) -> None:
        """Write, read and remove a test batch."""
        pointer = self.put(b"probe")
        self.get(pointer)
        self.discard(pointer)

    def prune(self, older_than: timedelta) -> int:
        """Remove old batches and count them. Other files in the location are not ours to touch."""
        cutoff = utc_now() - older_than
        old = [
            file.path
            for file in self.store.files(recursive=False)
            if file.written_at <= cutoff and BATCH_FILE.fullmatch(file.path)
        ]
        self.store.delete(old)
        return len(old)


def _checked(pointer: str) -> str:
    """Anyone can type a pointer into the launchpad, so it must never act as a path."""
    if not _POINTER.fullmatch(pointer := pointer.strip()):
        raise PlayGraphError(
            f"{pointer[:80]!r} is not the pointer of a staged batch. The sensor makes those; "
            "they look like 20260301T120000-0123456789ab.batch."
        )
    return pointer
