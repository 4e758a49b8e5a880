"""How Play events are read."""

from pydantic import Field, field_validator

from playgraph_dagster.ingestion.names import FieldMap, FieldMatcher
from playgraph_dagster.play.models import ALIASES, FIELDS
from playgraph_dagster.settings import EnvironmentSettings


class ParsingSettings(EnvironmentSettings):
    field_map: dict[str, str | list[str]] = Field(
        {},
        description="JSON that maps the publisher's field names onto ours, such as "
        '`{"player.id": "userId", "game": ["appId", "appName"]}`.',
    )
    min_points: int = Field(
        0,
        ge=0,
        description="Milestones with fewer points are ignored, unless they complete a game.",
    )

    @field_validator("field_map")
    @classmethod
    def _names_our_fields(cls, field_map: FieldMap) -> FieldMap:
        FieldMatcher(FIELDS, ALIASES, field_map)
        return field_map

    def matcher(self) -> FieldMatcher:
        return FieldMatcher(FIELDS, ALIASES, self.field_map)
