"""A store under an S3 prefix. No request sets an ACL, so the bucket's policy decides who reads.

smart_open does the streaming through our boto3 client, so AWS's own settings all apply. It is
slow to import, and a staged batch has no need of it.
"""

import io
import mimetypes
import shutil
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import groupby
from pathlib import Path
from posixpath import basename, dirname
from typing import Any, BinaryIO, cast

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ConnectTimeoutError, ReadTimeoutError
from more_itertools import chunked, constrained_batches

from playgraph_dagster.errors import OutageError
from playgraph_dagster.storage import base
from playgraph_dagster.storage.base import File, Store, StoredFile, checked, in_parallel
from playgraph_dagster.storage.lease import Clock, Lease

_CONFIG = Config(
    connect_timeout=3,
    read_timeout=10,
    # S3 answers a few of any many requests with 500 or 503. Each pause may be twice the last.
    retries={"mode": "standard", "total_max_attempts": 8},
    max_pool_connections=base.WRITERS + 1,
)
_MOST_TIMEOUTS = 3
# A writer holds one part in memory. S3 takes 10,000 parts, so a file ends at 156 GiB.
PART_BYTES = 16 << 20


class Bucket(Store):
    _FAULTS = (BotoCoreError, ClientError, OSError)
    _CURE = "the AWS credentials and the role's S3 actions in docs/operations.md"

    def __init__(self, bucket: str, prefix: str, setting: str, scratch: str) -> None:
        self._bucket = bucket
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        self._lease: Lease | None = None
        self.clock = Clock()
        super().__init__(f"s3://{bucket}/{self._prefix}".rstrip("/"), setting, scratch)
        with self.guard("", "opened"):
            self.client = boto3.Session().client("s3", config=_CONFIG)
        self.client.meta.events.register("needs-retry.s3", _limit_retries_of_timeouts)

    def read(self, path: str) -> bytes | None:
        with self.guard(path, "read"), suppress(self.client.exceptions.NoSuchKey):
            return self.client.get_object(**self._at(path))["Body"].read()
        return None

    def write(self, path: str, content: bytes, *, durable: bool = True) -> None:
        self._require_lease()
        with self.guard(path, "written"):
            self.client.put_object(**self._at(path), **_content_type(path), Body=content)

    @contextmanager
    def writing(self, path: str) -> Iterator[BinaryIO]:
        from smart_open.s3 import MultipartWriter

        key = self._at(path)["Key"]
        options = {"S3.Client.create_multipart_upload": _content_type(path)}
        with self.guard(path, "written"):
            try:
                upload = MultipartWriter(self._bucket, key, PART_BYTES, self.client, options)
            except ValueError as error:  # How smart_open wraps a refusal.
                raise error.__cause__ or error from None
            # Closing would publish. A wrapper that closes its stream after a failure must not.
            publish, upload.close = upload.close, lambda: None  # type: ignore[method-assign]
            try:
                yield cast(BinaryIO, upload)
                self._require_lease()
                if upload.tell():
                    publish()
                else:  # smart_open would first need the right to abort an upload.
                    self.write(path, b"")
            finally:
                with suppress(*self._FAULTS):  # No reader sees the parts of an aborted upload.
                    upload.terminate()

    def write_all(self, files: Iterable[File]) -> None:
        for (_, is_whole), neighbours in groupby(
            files, lambda file: (dirname(file.path), isinstance(file.content, bytes))
        ):
            if is_whole:
                for batch in constrained_batches(
                    neighbours, PART_BYTES * 4, base.FILES_IN_HAND, _size, strict=False
                ):
                    in_parallel(lambda file: self.write(file.path, b"".join(file.chunks())), batch)
            else:
                for file in neighbours:
                    with self.writing(file.path) as stream:
                        stream.writelines(file.chunks())

    def on_disk(self, path: str, folder: Path) -> Path:
        copy = folder / uuid.uuid4().hex
        guard = self.guard(path, f"copied to {folder}")
        with self.reading(path) as source, guard, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        return copy

    def files(self, folder: str = "", *, recursive: bool = True) -> Iterator[StoredFile]:
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self._bucket,
            Prefix=self._prefix + (folder and f"{checked(folder)}/"),
            **cast(Any, {} if recursive else {"Delimiter": "/"}),
        )
        with self.guard(folder, "listed"):
            for entry in (entry for page in pages for entry in page.get("Contents", ())):
                if not entry["Key"].endswith("/"):  # The console's stand-in for a folder.
                    path = entry["Key"].removeprefix(self._prefix)
                    yield StoredFile(path, entry["Size"], entry["LastModified"])

    def as_file(self) -> StoredFile | None:
        # A role that may read only under a prefix is refused here, and can still list it.
        with self.guard("", "read"), suppress(ClientError):
            if key := self._prefix.rstrip("/"):
                head = self.client.head_object(Bucket=self._bucket, Key=key)
                return StoredFile(basename(key), head["ContentLength"], head["LastModified"])
        return None

    def existing(self, paths: Collection[str]) -> set[str]:
        folders = (self.files(folder, recursive=False) for folder in set(map(dirname, paths)))
        return {file.path for files in folders for file in files}.intersection(paths)

    def delete(self, paths: Collection[str]) -> None:
        def delete_one(path: str) -> None:
            self._require_lease()
            with self.guard(path, "deleted"):
                self.client.delete_object(**self._at(path))

        for batch in chunked(paths, base.FILES_IN_HAND):
            in_parallel(delete_one, batch)

    def _open(self, path: str) -> io.BufferedIOBase:
        from smart_open.s3 import Reader

        # Each seek is a new request, which must not find another version of the file.
        version = {"IfMatch": self.client.head_object(**self._at(path))["ETag"]}
        options = {"S3.Client.get_object": version}
        return Reader(
            self._bucket, self._at(path)["Key"], client=self.client, client_kwargs=options
        )

    def _take_lock(self, path: str, wait_seconds: float) -> AbstractContextManager[Any] | None:
        lease = Lease(self.client, self._at(path), self.clock)
        if not lease.claim(wait_seconds):
            return None
        self._lease = lease
        return lease.kept()

    def _require_lease(self) -> None:
        if self._lease and self._lease.has_lapsed():
            raise OutageError(f"The lock on {self.location} could not be renewed. Build again.")

    def _at(self, path: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + checked(path)}


def _limit_retries_of_timeouts(
    attempts: int, caught_exception: Exception | None, **_: object
) -> None:
    """Eight timeouts would outlast the minute that Dagster gives a sensor's tick."""
    if attempts >= _MOST_TIMEOUTS and isinstance(
        caught_exception, ConnectTimeoutError | ReadTimeoutError
    ):
        raise caught_exception


def _size(file: File) -> int:
    return sum(map(len, file.chunks()))


def _content_type(path: str) -> dict[str, Any]:
    return {"ContentType": mimetypes.guess_type(path)[0] or "application/octet-stream"}
