"""Records from JSON Lines, JSON, CSV and Parquet files, read as a stream."""

from playgraph_dagster.sources.files.data_file import DataFile

__all__ = ["DataFile"]
