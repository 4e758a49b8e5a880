"""Settings that every part needs. A part's own settings extend `EnvironmentSettings` beside it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self, get_origin

from dotenv.parser import parse_stream
from pydantic import Field, SecretStr, TypeAdapter, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from playgraph_dagster.errors import PlayGraphError

_NOT_A_PATH = re.compile(
    r"""
    ^$ | ^[\s"'`\u2018-\u201f<$] | [\s"'`\u2018-\u201f>]$  # stray spaces, quotes or placeholders
    | :// | ^[a-z][a-z0-9+.-]+:[/\\]  # any scheme, even with a slash missing
    | ^(s3[an]?|gs|gcs|https?|file|arn)\s*(:|;|//)
    | ^[^/]*\.amazonaws\.com(/|$)
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_path(text: str) -> bool:
    """A mistyped address would be a valid name for a folder on this machine, but is none."""
    return not _NOT_A_PATH.search(text)


def without_secrets(address: str) -> str:
    """For messages: an address can hold a login, or a signature in its query."""
    if is_path(address):
        return address
    return re.sub(r"(?<=/)[^/@]*:[^@]*@|^[^/@]*:[^/@]*@|(?<=//)[^/@]*@|\?.*", "", address)


def load_env_file() -> None:
    """Fill gaps in the environment from the working folder's `.env`.

    It goes through the environment because boto3 looks there for AWS's own variables.
    """
    try:
        with Path(".env").open(encoding="utf-8-sig") as file:
            entries = list(parse_stream(file))
    except (FileNotFoundError, IsADirectoryError):
        return
    except UnicodeError as error:
        raise PlayGraphError(".env is not UTF-8 text. Save it as UTF-8.") from error
    values = {}
    for entry in entries:
        if entry.key and entry.value is not None and ":" not in entry.key:
            values[entry.key] = entry.value
        elif ours := re.match(r"\s*(?:\w+ )?((?:NEO4J|PLAYGRAPH)_\w+)\W+\w", entry.original.string):
            raise PlayGraphError(f".env has a line for {ours[1]} that is not NAME=value. Mend it.")
    os.environ.update({name: text for name, text in values.items() if not os.environ.get(name)})


class EnvironmentSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PLAYGRAPH_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    @classmethod
    def load(cls, overrides: Mapping[str, str] | None = None) -> Self:
        """Read the environment, with `overrides` in place of the variables that it names.

        An error names the variable but never its value, which may be a secret.
        """
        given: dict[str, Any] = {
            str(field.validation_alias or name): overrides[cls.variable(name)]
            for name, field in cls.model_fields.items()
            if overrides and cls.variable(name) in overrides
        }
        try:
            return cls(**given)
        except SettingsError as error:
            named = (cls.variable(name) for name in cls.model_fields if f'"{name}"' in str(error))
            raise PlayGraphError(f"Invalid setting. {', '.join(named)}: not valid JSON") from None
        except ValidationError as error:
            problems = (
                f"{cls.variable(str(problem['loc'][0]))}: {problem['msg']}"
                if problem["loc"]
                else problem["msg"]
                for problem in error.errors()
            )
            raise PlayGraphError("Invalid setting. " + "; ".join(problems)) from None

    @classmethod
    def peek(cls, field: str, if_wrong: object = None) -> Any:
        """One setting alone, for Dagster's definitions, which must load whatever is wrong.

        A wrong value gives `if_wrong`, or the default. The tick or run that loads it names it.
        """
        info, variable = cls.model_fields[field], cls.variable(field)
        text = next((text for name, text in os.environ.items() if name.upper() == variable), "")
        try:
            kind: Any = info.rebuild_annotation()
            adapter, is_json = TypeAdapter(kind), get_origin(info.annotation) is dict
            parse = adapter.validate_json if is_json else adapter.validate_python
            return parse(text) if text else info.default
        except ValidationError:
            return info.default if if_wrong is None else if_wrong

    @classmethod
    def variable(cls, field: str) -> str:
        """A field whose plain name belongs to pydantic ends in an underscore."""
        return f"{cls.model_config['env_prefix']}{field.removesuffix('_')}".upper()


class HomeSettings(EnvironmentSettings):
    home: Path = Field(Path(".playgraph"), description="The folder for local state.")
    working_folder: Path | None = Field(
        None, description="Where a relative path in a job's form starts. `dev` sets it to its own."
    )

    @field_validator("home", mode="before")
    @classmethod
    def _is_folder(cls, home: object) -> object:
        if not is_path(str(home)):
            raise ValueError("must be a folder on this machine, without quotes or stray spaces")
        return home


class Neo4jSettings(EnvironmentSettings):
    model_config = SettingsConfigDict(env_prefix="NEO4J_")

    uri: str | None = Field(
        None, description="The graph's address. Unset, commands use the running local stack."
    )
    username: str = Field("neo4j", description="The account to log in with.")
    password: SecretStr = Field(SecretStr(""), description="That account's password.")
    database: str = Field(
        "neo4j",
        description="The database that holds the graph. Unset, and with none of this name, it is "
        "the account's home database.",
    )
    silence_seconds: float = Field(
        20,
        ge=0.1,
        le=3600,
        description="How long Neo4j may answer nothing at all before it counts as frozen. A "
        "statement may take longer. Above 40, a sensor's tick may time out first.",
    )


class QueueSettings(EnvironmentSettings):
    queue_url: str | None = Field(None, description="The SQS queue of Play events.")
    dlq_url: str | None = Field(None, description="Its dead-letter queue.")


def quotes_warning() -> str:
    """A shell and a `.env` file remove a value's quotes, but `docker run --env-file` does not."""
    names = [
        name
        for name, text in sorted(os.environ.items())
        if name.startswith(("NEO4J_", "PLAYGRAPH_", "CELERY_", "AWS_", "PG"))
        and re.fullmatch(r"""(["']).*\1""", text)
    ]
    cure = "Docker's --env-file keeps them, so remove them there."
    return f"Quotes are part of the value of {', '.join(names)}. {cure}" if names else ""
