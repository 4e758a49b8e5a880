"""The settings under `dev`: those of the user that stay on this machine, and defaults for the rest.

A setting is judged by its class and its type, so a new one needs no entry here. Text that is not
known to be a folder or an address on this machine is dropped.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

from pydantic import SecretStr
from pydantic.fields import FieldInfo

from playgraph_dagster.insights.settings import AudienceSettings, ExclusionSettings
from playgraph_dagster.local.dagster_processes import CodeServer
from playgraph_dagster.local.elsewhere import is_this_machine
from playgraph_dagster.local.isolation import is_withheld
from playgraph_dagster.play.feeds.backfill.settings import BackfillSettings
from playgraph_dagster.purchases.feeds.settings import KafkaSettings, ServiceSettings
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.settings import EnvironmentSettings, Neo4jSettings, QueueSettings, is_path
from playgraph_dagster.sources.warehouse_settings import SnowflakeSettings
from playgraph_dagster.storage.staging import StagingSettings

# `dev` brings these servers itself, so of their settings only numbers, such as limits, apply.
_OF_OWN_SERVERS = (Neo4jSettings, QueueSettings, SnowflakeSettings, BackfillSettings, KafkaSettings)
_SHARED_WITH_COMMANDS = (
    RecordsSettings,
    StagingSettings,
    PurchaseSettings,
    ServiceSettings,
    AudienceSettings,
    ExclusionSettings,
)
_SHARED_FILE = "shared.json"


@dataclass(frozen=True)
class DevSettings:
    variables: dict[str, str]
    dropped: list[str]
    """The names of the user's variables that do not apply."""


def choose(
    environment: Mapping[str, str], of_servers: Mapping[str, str], home: Path
) -> DevSettings:
    """The user's `environment` wins over the local servers' variables, where it applies at all."""
    given = {name.upper(): text for name, text in environment.items() if text and is_withheld(name)}
    kept: dict[str, str] = {}
    for kind in _kinds(EnvironmentSettings):
        kept |= _kept_of(kind, given)
    if audiences := kept.get("PLAYGRAPH_AUDIENCES"):
        kept["PLAYGRAPH_AUDIENCES"] = _with_full_paths(audiences)
    variables = {**_defaults(kept, home), **of_servers, **kept}
    dropped = [name for name in given.keys() - kept.keys() if variables.get(name) != given[name]]
    return DevSettings(variables, sorted(dropped))


def share(variables: Mapping[str, str], home: Path) -> None:
    """Leave the output, the journal, the services and the hand-over where `shared` finds them."""
    names = {
        kind.variable(name)
        for kind in _SHARED_WITH_COMMANDS
        for name, field in kind.model_fields.items()
        if SecretStr not in _types(field)
    }
    folder = CodeServer(home).folder
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / _SHARED_FILE).write_text(json.dumps({n: variables[n] for n in names & {*variables}}))


def shared(home: Path) -> dict[str, str]:
    """What a `dev` on this home shares with other commands. Nothing, once it has ended."""
    server = CodeServer(home.expanduser())
    return json.loads((server.folder / _SHARED_FILE).read_text()) if server.is_running() else {}


def _defaults(kept: Mapping[str, str], home: Path) -> dict[str, str]:
    defaults = {
        "PLAYGRAPH_RECORDS_OUT": str(home / "records"),
        "PLAYGRAPH_WORKING_FOLDER": str(Path.cwd()),
        "PLAYGRAPH_OWNS_PURCHASES": "true",
        "PLAYGRAPH_ALERTS_TO_LOG": "true",
        "PLAYGRAPH_DEPLOYMENT": "dev",
        # Nobody publishes while `dev` is stopped.
        "PLAYGRAPH_MAX_QUIET_SECONDS": "0",
        "PLAYGRAPH_MAX_KAFKA_QUIET_SECONDS": "0",
        "PLAYGRAPH_AUDIENCES": json.dumps(
            {"top_earners": {"audience": "top-earners", "params": {"days": 30, "count": 20}}}
        ),
    }
    if kept.get("PLAYGRAPH_STREAM_MODE") != "continuous":
        # Such a run is then only launched by hand, by somebody who waits for its end.
        defaults["PLAYGRAPH_STREAM_RUN_SECONDS"] = "20"
        # The first runs are slow, and a tick that finds no free slot adds 5 s to the lag.
        defaults["PLAYGRAPH_STREAM_RUNS"] = "3"
    return defaults


def _kept_of(kind: type[EnvironmentSettings], given: Mapping[str, str]) -> dict[str, str]:
    kept: dict[str, str] = {}
    secrets: dict[str, str] = {}
    leads_here = []
    for name, field in kind.model_fields.items():
        if (text := given.get(variable := kind.variable(name))) is None:
            continue
        types = _types(field)
        if types <= {int, float, bool}:
            kept[variable] = text
        elif issubclass(kind, _OF_OWN_SERVERS):
            continue
        elif types <= {Literal, dict, tuple}:
            kept[variable] = text
        elif SecretStr in types:
            secrets[variable] = text
        else:
            place = _on_this_machine(text, field)
            leads_here.append(place is not None)
            kept |= {variable: place} if place else {}
    # A secret goes with the addresses beside it. One meant for another machine is sent nowhere.
    return kept | secrets if leads_here and all(leads_here) else kept


def _on_this_machine(text: str, field: FieldInfo) -> str | None:
    if "://" in text:
        return text if text.startswith(("http://", "https://")) and is_this_machine(text) else None
    is_folder = Path in _types(field) or "folder" in (field.description or "")
    # Dagster works in another folder, from which a relative path would lead elsewhere.
    return str(Path(text).expanduser().resolve()) if is_folder and is_path(text) else None


def _with_full_paths(audiences: str) -> str:
    try:
        by_name = json.loads(audiences)
        for audience in by_name.values():
            if is_path(file := audience.get("exclude") or ""):
                audience["exclude"] = str(Path(file).expanduser().resolve())
    except (AttributeError, TypeError, ValueError):
        return audiences  # The audience's run says what is wrong with the setting.
    return json.dumps(by_name)


def _types(field: FieldInfo) -> set[object]:
    is_union = get_origin(field.annotation) in (Union, UnionType)
    members = get_args(field.annotation) if is_union else [field.annotation]
    return {get_origin(member) or member for member in members} - {NoneType}


def _kinds(base: type[EnvironmentSettings]) -> Iterator[type[EnvironmentSettings]]:
    for kind in base.__subclasses__():
        yield kind
        yield from _kinds(kind)
