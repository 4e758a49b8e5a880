"""Folders as warehouses and Spark unload them: which files hold data, and what their paths say."""

import re
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import unquote

from playgraph_dagster.sources.files.reading import folded
from playgraph_dagster.sources.records import Record, Rejection

# As in Hadoop, a name that starts with `_` or `.` is hidden, unless it is a folder `_key=value`.
_HIDDEN = re.compile(r"(?:^|/)(?:\.|_(?![^/]*=[^/]*/))")
_BESIDE_THE_DATA = re.compile(
    r"""(?:manifest(?:-summary|-files)?(?:\.json|\.csv|\.checksum|\.md5)?
        |\.crc|\.metadata|\.md5|\.sha256|_\$folder\$|(?:^|/)readme(?:\.\w+)?)$""",
    re.VERBOSE | re.IGNORECASE,
)
_TABLE_LOGS = re.compile(r"(?:^|/)(?:_delta_log/|\.hoodie/|metadata/[^/]*\.metadata\.json$)")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def holds_data(path: str) -> bool:
    """`path` is relative to the folder that was named."""
    return not (_HIDDEN.search(path) or _BESIDE_THE_DATA.search(path))


def is_table_log(path: str) -> bool:
    """Delta, Hudi and Iceberg keep deleted rows in their files, and only the log says which."""
    return _TABLE_LOGS.search(path) is not None


def partition_values(path: str) -> dict[str, str]:
    """The columns that Hive-style `key=value` folders took out of a file."""
    folders = (folder.partition("=") for folder in path.split("/")[:-1])
    return {
        unquote(key): "" if value == _HIVE_NULL else unquote(value)
        for key, equals, value in folders
        if key and equals
    }


def with_partition(record: Record | Rejection, values: Mapping[str, str]) -> Record | Rejection:
    """Add the folders' columns, except those that the record has itself."""
    if isinstance(record, Rejection):
        return record
    own = set(map(folded, record.fields))
    added = {key: value for key, value in values.items() if folded(key) not in own}
    return replace(record, fields={**record.fields, **added})
