"""What a person says about the files to load, beyond where they are."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from pathlib import Path

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.names import FieldMap, FieldMatcher
from playgraph_dagster.ingestion.reading_options import AS_USUAL, ReadingOptions


@dataclass(frozen=True)
class FileOptions:
    field_map: Mapping[str, list[str]] = field(default_factory=dict)
    defaults: Mapping[str, str] = field(default_factory=dict)
    zone: tzinfo = UTC
    rejects: Path | None = None
    reading: ReadingOptions = AS_USUAL

    @property
    def changes_times(self) -> bool:
        return self.zone is not UTC or self.reading.date_order is not None

    @property
    def changes_records(self) -> bool:
        return bool(self.field_map or self.defaults) or self.changes_times

    def matcher(
        self,
        fields: Collection[str],
        aliases: Mapping[str, str],
        standing_map: FieldMap | None = None,
    ) -> FieldMatcher:
        try:
            return FieldMatcher(fields, aliases, standing_map, self.field_map, self.defaults)
        except ValueError as error:
            raise PlayGraphError(f"{error}. Check --map and --set.") from None
