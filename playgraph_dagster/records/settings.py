from pydantic import Field

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.play.recommending.ranking import MIN_SUPPORT
from playgraph_dagster.settings import EnvironmentSettings


class RecordsSettings(EnvironmentSettings):
    records_out: str | None = Field(
        None,
        description="The folder or s3://bucket/prefix of the daily records; setting it starts "
        "their schedule.",
    )
    records_player_files: bool = Field(
        True, description="Whether to write the files named after a player, in player/ and ttm/."
    )
    records_min_support: int = Field(
        MIN_SUPPORT, ge=1, description="How many players two games must share to count as related."
    )
    records_memory_mb: int = Field(
        512, ge=200, description="DuckDB's memory for a build. What does not fit goes to TMPDIR."
    )
    records_snapshot_tables: bool = Field(
        True,
        description="Whether each snapshot also gets edges.parquet, milestones.parquet and "
        "games.parquet, which are whole copies for other programs to read.",
    )

    def location(self) -> str:
        if self.records_out is None:
            raise PlayGraphError(
                "The daily records have no output. Set PLAYGRAPH_RECORDS_OUT, or pass --out, "
                "to a folder or s3://bucket/prefix."
            )
        return self.records_out
