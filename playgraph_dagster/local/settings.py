"""How the local servers are set up. A running server keeps the values it started with."""

from pydantic import Field
from pydantic_settings import SettingsConfigDict

from playgraph_dagster.settings import EnvironmentSettings


class LocalSettings(EnvironmentSettings):
    model_config = SettingsConfigDict(env_prefix="PLAYGRAPH_LOCAL_")

    neo4j_version: str = Field(
        "5.26",
        pattern=r"^(5\.26|2026|\d+\.\d+\.\d+)$",
        description="The local Neo4j: 5.26, 2026, or a full version such as 5.26.30.",
    )
    neo4j_heap_mb: int = Field(1024, ge=256, description="The local Neo4j's largest heap.")
    neo4j_page_cache_mb: int = Field(256, ge=16, description="The local Neo4j's page cache.")
