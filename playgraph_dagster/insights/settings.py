"""Which categories no campaign may target, and which audiences are built each day."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, StringConstraints, field_validator
from pydantic_settings import NoDecode

from playgraph_dagster.ingestion.reading_options import ReadingOptions
from playgraph_dagster.settings import EnvironmentSettings

CAMPAIGN_DAYS = 14

_Entry = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class ExclusionSettings(EnvironmentSettings):
    excluded_categories: Annotated[tuple[_Entry, ...] | None, NoDecode] = Field(
        None,
        description="Words for what is never a repurchase candidate, besides alcohol and tobacco, "
        "with commas between or as a JSON list. `[]` leaves out nothing, not even those two.",
    )

    @field_validator("excluded_categories", mode="before")
    @classmethod
    def _as_typed(cls, given: object) -> object:
        if not isinstance(given, str):
            return given
        if given.lstrip().startswith("["):
            return json.loads(given)
        return [name.strip() for name in given.split(",") if name.strip()] or None


class SqlSettings(EnvironmentSettings):
    sql_timeout_seconds: float = Field(
        300,
        gt=0,
        le=86_400,
        description="How long `sql`, or an audience of your own, may run.",
    )
    sql_spill_mb: int | None = Field(
        None,
        ge=1,
        description="How much of TMPDIR `sql` or an audience may fill. The default is "
        "4 GB plus 20 times the snapshot's size, but at most half of the free space.",
    )


class DailyAudience(ReadingOptions):
    """The options that it inherits say how to read `exclude`."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    audience: str
    params: dict[str, str | list[str]] = Field(default_factory=dict)
    holdout: float = Field(0, ge=0, lt=100)
    exclude: str | None = None
    format: Literal["csv", "parquet"] = "csv"


class AudienceSettings(EnvironmentSettings):
    audiences_folder: Path | None = Field(
        None, description="A folder of your own audiences, each a `.sql` file."
    )
    audiences: dict[
        Annotated[str, StringConstraints(pattern="^[a-z0-9_]{1,60}$")], DailyAudience
    ] = Field(
        {},
        description="JSON with the audiences to build with the daily records, such as "
        '`{"top": {"audience": "top-earners", "params": {"days": 7, "count": 100}}}`.',
    )
