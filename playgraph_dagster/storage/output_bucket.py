"""Outputs under an S3 prefix. No request sets an ACL, so the bucket's policy decides who reads."""

import mimetypes
import threading
import time
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from playgraph_dagster.errors import OutageError
from playgraph_dagster.storage.outputs import (
    LOCK_WAIT_SECONDS,
    WRITERS,
    File,
    checked_path,
    chunks,
    folder_of,
    in_batches,
    in_parallel,
    still_locked,
)

# The lock is an object that its holder keeps rewriting. Unchanged this long, its holder is dead.
LEASE_SECONDS = 300.0
_RENEWALS_PER_LEASE = 10
_LOST_THE_RACE = {"PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"}
_KEYS_PER_DELETE = 1000


class OutputBucket:
    def __init__(self, location: str, scratch: str) -> None:
        self.location = location
        self._bucket, _, prefix = location[len("s3://") :].partition("/")
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        self._lock_key = self._key(f"{scratch}/lock")
        self._lease_ends: float | None = None
        with self._translated_errors():
            self.client = boto3.Session().client(
                "s3", config=Config(max_pool_connections=WRITERS + 1, retries={"mode": "standard"})
            )

    def read(self, path: str) -> bytes | None:
        with self._translated_errors(), suppress(self.client.exceptions.NoSuchKey):
            return self.client.get_object(Bucket=self._bucket, Key=self._key(path))["Body"].read()
        return None

    def write(self, path: str, content: bytes) -> None:
        self._require_lease()
        kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
        with self._translated_errors():
            self.client.put_object(
                Bucket=self._bucket, Key=self._key(path), Body=content, ContentType=kind
            )

    def write_all(self, files: Iterable[File]) -> None:
        for batch in in_batches(files):
            in_parallel(lambda file: self.write(*file), batch)

    def existing(self, paths: Collection[str]) -> set[str]:
        found = set()
        for folder in set(map(folder_of, paths)):
            found.update(self._list(f"{folder}/".lstrip("/"), Delimiter="/"))
        return found.intersection(paths)

    def files_under(self, folder: str) -> list[str]:
        return self._list(f"{folder}/")

    def delete(self, paths: Collection[str]) -> None:
        for chunk in chunks(paths, _KEYS_PER_DELETE):
            self._require_lease()
            with self._translated_errors():
                answer = self.client.delete_objects(
                    Bucket=self._bucket, Delete={"Objects": [{"Key": self._key(p)} for p in chunk]}
                )
            if refused := answer.get("Errors"):
                raise OutageError(f"S3 kept {refused[0]['Key']}: {refused[0]['Message']}")

    @contextmanager
    def lock(self, wait_seconds: float = LOCK_WAIT_SECONDS) -> Iterator[None]:
        with self._translated_errors():
            etag = self._claim(give_up=time.monotonic() + wait_seconds)
        done = threading.Event()
        keeper = threading.Thread(target=self._hold, args=(etag, done), daemon=True)
        keeper.start()
        try:
            yield
        finally:
            done.set()
            keeper.join()
            self._lease_ends = None

    def _claim(self, give_up: float) -> str:
        # Only this machine's clock is read, so the machines' clocks need not agree.
        first_seen: dict[str, float] = {}
        while True:
            try:
                held = self.client.get_object(Bucket=self._bucket, Key=self._lock_key)
            except self.client.exceptions.NoSuchKey:
                etag = self._write_lock(IfNoneMatch="*")
            else:
                held["Body"].close()
                since = first_seen.setdefault(held["ETag"], time.monotonic())
                is_dead = time.monotonic() - since > LEASE_SECONDS
                etag = self._write_lock(IfMatch=held["ETag"]) if is_dead else None
            if etag:
                return etag
            if time.monotonic() >= give_up:
                raise still_locked(self.location)
            time.sleep(1)

    def _hold(self, etag: str, done: threading.Event) -> None:
        while not done.wait(LEASE_SECONDS / _RENEWALS_PER_LEASE):
            with suppress(BotoCoreError, ClientError):
                etag = self._write_lock(IfMatch=etag) or etag
        with suppress(BotoCoreError, ClientError):  # Left behind, it runs out.
            self.client.delete_object(Bucket=self._bucket, Key=self._lock_key, IfMatch=etag)

    def _write_lock(self, **condition: Any) -> str | None:
        sent = time.monotonic()
        try:
            answer = self.client.put_object(
                Bucket=self._bucket, Key=self._lock_key, Body=uuid.uuid4().hex, **condition
            )
        except ClientError as error:
            if error.response["Error"]["Code"] in _LOST_THE_RACE:
                return None
            raise
        # Stopping at half time lets the requests in flight end before anyone can take over.
        self._lease_ends = sent + LEASE_SECONDS / 2
        return answer["ETag"]

    def _require_lease(self) -> None:
        if self._lease_ends is not None and time.monotonic() > self._lease_ends:
            raise OutageError(f"The lock on {self.location} could not be renewed. Build again.")

    def _list(self, start: str, **options: Any) -> list[str]:
        with self._translated_errors():
            pages = self.client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=self._prefix + start, **options
            )
            keys = [entry["Key"] for page in pages for entry in page.get("Contents", ())]
        return [key.removeprefix(self._prefix) for key in keys]

    def _key(self, path: str) -> str:
        return self._prefix + checked_path(path)

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            raise OutageError(
                f"Could not use {self.location}. Check the bucket and AWS's settings. {error}"
            ) from error
