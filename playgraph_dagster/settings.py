"""Settings that every part needs. A part's own settings extend `EnvironmentSettings` beside it."""

from pathlib import Path
from typing import Self

from dotenv import load_dotenv
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from playgraph_dagster.errors import PlayGraphError


def load_env_file() -> None:
    """Fill gaps in the environment from the working folder's `.env`.

    It goes through the environment because boto3 looks there for AWS's own variables.
    """
    try:
        load_dotenv(".env", encoding="utf-8-sig", interpolate=False)
    except UnicodeError as error:
        raise PlayGraphError(".env is not UTF-8 text. Save it as UTF-8.") from error


class EnvironmentSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PLAYGRAPH_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    @classmethod
    def load(cls) -> Self:
        """Read the environment. An error names the variable but never its value, a secret maybe."""
        try:
            return cls()
        except SettingsError as error:
            raise PlayGraphError(f"A setting is not valid JSON: {error}") from None
        except ValidationError as error:
            problems = (
                f"{cls.variable(str(problem['loc'][0]))}: {problem['msg']}"
                if problem["loc"]
                else problem["msg"]
                for problem in error.errors()
            )
            raise PlayGraphError("Invalid setting. " + "; ".join(problems)) from None

    @classmethod
    def variable(cls, field: str) -> str:
        return f"{cls.model_config['env_prefix']}{field}".upper()


class HomeSettings(EnvironmentSettings):
    home: Path = Field(Path(".playgraph"), description="The folder for local state.")


class Neo4jSettings(EnvironmentSettings):
    model_config = SettingsConfigDict(env_prefix="NEO4J_")

    uri: str | None = Field(
        None, description="The graph's address. Unset, commands use the running local stack."
    )
    username: str = Field("neo4j", description="The account to log in with.")
    password: SecretStr = Field(SecretStr(""), description="That account's password.")
    database: str = Field("neo4j", description="The database that holds the graph.")


class QueueSettings(EnvironmentSettings):
    queue_url: str | None = Field(None, description="The SQS queue of Play events.")
    dlq_url: str | None = Field(None, description="Its dead-letter queue.")
