"""Reads what a test saved, as a subject with the fields `id`, `name` and `points` would."""

from pathlib import Path

from playgraph_dagster.sources.files import DataFile
from playgraph_dagster.sources.files.reading import Dialect
from playgraph_dagster.sources.records import Record


def knows(name):
    return name.strip().lower() in ("id", "name", "points")


def saved(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return DataFile(Path(name), knows, dialect=Dialect("utf-8"))


def read(name, content):
    """Each record's fields, or its rejection's reason, by its place in the file."""
    file = saved(name, content)
    file.check()
    return {
        found.origin.removeprefix(f"{name}:"): (
            found.fields if isinstance(found, Record) else found.reason
        )
        for found in file
    }
