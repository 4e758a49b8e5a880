"""Staging in S3, for runs that share no disk with the sensor."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from playgraph_dagster.errors import OutageError, PlayGraphError

_CONFIG = Config(
    connect_timeout=3, read_timeout=10, retries={"mode": "standard", "total_max_attempts": 3}
)


class S3Prefix:
    def __init__(self, url: str) -> None:
        self._url = url
        self._bucket, _, prefix = url.removeprefix("s3://").rstrip("/").partition("/")
        if not self._bucket:
            raise PlayGraphError("PLAYGRAPH_STAGING_URL names no bucket: use s3://bucket/prefix.")
        self._prefix = f"{prefix}/" if prefix else ""
        with self._translated_errors():
            self._client = boto3.Session().client("s3", config=_CONFIG)

    def write(self, name: str, payload: bytes) -> None:
        with self._translated_errors():
            self._client.put_object(Bucket=self._bucket, Key=self._prefix + name, Body=payload)

    def read(self, name: str) -> bytes | None:
        with self._translated_errors(), suppress(self._client.exceptions.NoSuchKey):
            answer = self._client.get_object(Bucket=self._bucket, Key=self._prefix + name)
            return answer["Body"].read()
        return None

    def remove(self, name: str) -> None:
        with self._translated_errors():
            self._client.delete_object(Bucket=self._bucket, Key=self._prefix + name)

    def written_times(self) -> Iterator[tuple[str, datetime]]:
        pages = self._client.get_paginator("list_objects_v2").paginate(
            Bucket=self._bucket, Prefix=self._prefix, Delimiter="/"
        )
        with self._translated_errors():
            for page in pages:
                for entry in page.get("Contents", []):
                    yield entry["Key"].removeprefix(self._prefix), entry["LastModified"]

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            raise OutageError(
                f"Staging in {self._url} failed. Check PLAYGRAPH_STAGING_URL, the AWS credentials "
                f"and the role's S3 actions in docs/operations.md. {error}"
            ) from error
