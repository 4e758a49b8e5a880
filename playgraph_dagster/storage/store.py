"""Opens a folder or an S3 prefix as a store."""

from pathlib import Path
from urllib.parse import urlencode

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.settings import is_path, without_secrets
from playgraph_dagster.storage.base import File, Store, StoredFile, in_parallel, split_s3
from playgraph_dagster.storage.folder import Folder

__all__ = [
    "File",
    "Store",
    "StoredFile",
    "check_location",
    "console_link",
    "file_in_store",
    "files_at",
    "in_parallel",
    "open_store",
]


def check_location(location: str, setting: str = "the location") -> None:
    if not (split_s3(location) or is_path(location)):
        raise PlayGraphError(
            f"{without_secrets(location)!r} is neither a folder nor s3://bucket/prefix. "
            f"Check {setting}."
        )


def open_store(location: str, setting: str = "the location", scratch: str = "_scratch") -> Store:
    """Errors tell the user to check `setting`. The folder `scratch` takes the lock."""
    check_location(location, setting)
    if in_s3 := split_s3(location):
        from playgraph_dagster.storage.bucket import Bucket  # A folder has no use for boto3.

        return Bucket(*in_s3, setting, scratch)
    return Folder(Path(location).expanduser().absolute(), setting, scratch)


def files_at(location: str) -> tuple[Store, list[StoredFile]]:
    """The one file that `location` names, or else all under it, with the store that reads them."""
    store = open_store(location)
    if not location.endswith("/") and (file := store.as_file()):
        return open_store(store.location.removesuffix(file.path)), [file]
    return store, sorted(store.files())


def file_in_store(location: str) -> tuple[Store, str]:
    """For a file that is to be written."""
    check_location(location)
    folder, slash, name = location.rpartition("/")
    return open_store(folder + slash or "."), name


def console_link(address: str) -> str | None:
    """An S3 file's page in the AWS console. Unlike a signed link, it never expires or leaks."""
    if not (in_s3 := split_s3(address)):
        return None
    bucket, key = in_s3
    return f"https://s3.console.aws.amazon.com/s3/object/{bucket}?{urlencode({'prefix': key})}"
