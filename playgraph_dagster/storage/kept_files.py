"""Files for a person to read later. They go beside the staged batches, and are never pruned."""

import shutil
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlencode

from playgraph_dagster.errors import OutageError


def keep(content: BinaryIO, location: str, name: str) -> str:
    """Store it under the staging `location`, and return its full path or s3:// address."""
    if location.startswith("s3://"):
        return _upload(content, f"{location.rstrip('/')}/{name}")
    path = Path(location).expanduser().resolve() / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
    except OSError as error:
        raise _failure(str(path), error) from error
    return str(path)


def console_link(address: str) -> str | None:
    """An S3 file's page in the AWS console. Unlike a signed link, it never expires or leaks."""
    if not address.startswith("s3://"):
        return None
    bucket, key = _bucket_and_key(address)
    return f"https://s3.console.aws.amazon.com/s3/object/{bucket}?{urlencode({'prefix': key})}"


def _upload(content: BinaryIO, address: str) -> str:
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    bucket, key = _bucket_and_key(address)
    try:
        boto3.Session().client("s3").put_object(Bucket=bucket, Key=key, Body=content)
    except (BotoCoreError, ClientError) as error:
        raise _failure(address, error) from error
    return address


def _bucket_and_key(address: str) -> tuple[str, str]:
    bucket, _, key = address.removeprefix("s3://").partition("/")
    return bucket, key


def _failure(address: str, error: Exception) -> OutageError:
    return OutageError(
        f"{address} could not be written. Check PLAYGRAPH_STAGING_URL and its permissions. {error}"
    )
