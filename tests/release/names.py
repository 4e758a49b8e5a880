"""Lists what the imported PlayGraph offers. Each of `KINDS` gives {name: {part: detail}}.

A part is a flag, a parameter, a column or the like. Its detail is its default, or `REQUIRED` if
a caller must supply it.
"""

import dataclasses
import importlib
import inspect
import pkgutil
import re
import symtable
from contextlib import suppress
from pathlib import Path
from typing import get_args, get_type_hints

from pydantic_settings import BaseSettings

import playgraph_dagster
from playgraph_dagster.cli.main import all_commands
from playgraph_dagster.definitions import defs

ROOT = Path(playgraph_dagster.__file__).parents[1]
REQUIRED, OFFERED = "required", "offered"

# From docs/development.md, the examples in the docs, and dagster.yaml.
PYTHON_NAMES = {
    "definitions": "defs",
    "settings": "Neo4jSettings Neo4jSettings.load load_env_file",
    "errors": "PlayGraphError OutageError",
    "graph.client": "Graph.__init__ Graph.close Graph.__enter__ Graph.__exit__",
    "graph.reading": "ReadOptions ReadOptions.__init__ Answer",
    "play.reads": "play_graph active_games as_of games top_players "
    "PlayedGame ActiveGame PastGame Game Player",
    "insights.reads": "overlap high_engagement repurchase_candidates profile",
    "insights.rows": "UserOverlap EngagedUser RepurchaseCandidate Profile ProfileGame "
    "ProfileProduct ProfileRetailer ProfileCategory ProfileCommunity",
    "local.dagster_processes": "running_daemon",
    "local.stack": "throwaway_stack",
    "local.server": "Server Server.start Server.kill",
    "defs.operations.launcher": "WatchfulRunLauncher",
}


def commands():
    return dict(_commands("playgraph", all_commands()))


def _commands(name, command):
    parts = {}
    for kind in ("argument", "option"):
        of_kind = [p for p in command.params if p.param_type_name == kind]
        for position, parameter in enumerate(of_kind, 1):
            spellings = parameter.opts + parameter.secondary_opts
            for spelling in spellings if kind == "option" else [f"argument {position}"]:
                parts[spelling] = REQUIRED if parameter.required else _default(parameter.default)
                if parameter.multiple or parameter.nargs == -1:
                    parts[f"{spelling}, repeated"] = OFFERED
    yield name, parts
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", subcommand)


def settings():
    variables = {}
    for path in sorted((ROOT / "playgraph_dagster").rglob("*.py")):
        if not re.search(r"^class \w+\(.*Settings\b", path.read_text("utf-8"), re.MULTILINE):
            continue
        module = importlib.import_module(_module_name(path))
        for _, kind in inspect.getmembers(module, inspect.isclass):
            for name, field in kind.model_fields.items() if issubclass(kind, BaseSettings) else ():
                default = field.get_default(call_default_factory=True)
                if isinstance(default, Path) and default.is_absolute():
                    default = default.name  # The rest differs between machines.
                variable = (
                    field.validation_alias or kind.model_config["env_prefix"] + name
                ).upper()
                variables[variable] = REQUIRED if field.is_required() else _default(default)
    return {"environment": variables}


def dagster():
    repository = defs.get_repository_def()
    assets, jobs = repository.asset_graph, repository.get_all_jobs()
    names = {
        "assets": (key.to_user_string() for key in assets.get_all_asset_keys()),
        "checks": (key.to_user_string() for key in assets.asset_check_keys),
        "schedules": (schedule.name for schedule in repository.schedule_defs),
        "sensors": (sensor.name for sensor in repository.sensor_defs),
    }
    found = {kind: dict.fromkeys(of_kind, OFFERED) for kind, of_kind in names.items()}
    for job in jobs:
        found[f"job {job.name}"] = dict(_config_fields("", job.run_config_schema.config_type))
    return found


def _config_fields(path, config_type):
    for name, field in config_type.fields.items():
        if name in {"execution", "loggers", "resources", "inputs", "outputs"}:
            continue
        if getattr(field.config_type, "fields", None) is not None:
            yield from _config_fields(f"{path}{name}.", field.config_type)
        elif name != "config":  # An op without config takes any.
            default = field.default_value if field.default_provided else None
            yield path + name, REQUIRED if field.is_required else _default(default)


def cypher():
    found = {}
    for path in (ROOT / "cypher").rglob("*.cypher"):
        code = re.sub(r"'(?:\\.|[^'\\])*'|//.*", "", path.read_text("utf-8"))
        parts = dict.fromkeys(re.findall(r"\$\w+", code), REQUIRED)
        found[path.relative_to(ROOT).as_posix()] = parts | dict.fromkeys(_columns(code), OFFERED)
    return found


def _columns(code):
    """Planning every file would take Neo4j a minute, so only `record.py` asks it to confirm."""
    brackets = re.compile(r"\([^][(){}]*\)|\[[^][(){}]*\]|\{[^][(){}]*\}")
    while brackets.search(code):
        code = brackets.sub(" ", code)
    _, *results = re.split(r"\bRETURN\b" if "RETURN" in code else r"SHOW \w+ YIELD", code)
    if not results:
        return []
    items = re.split(r"\b(?:ORDER BY|LIMIT|SKIP|WHERE)\b(?![^,]*\bAS\b)", results[-1])[0]
    return re.findall(r"(\w+)\s*(?:,|$)", items)


def python():
    found = {}
    for module, names in PYTHON_NAMES.items():
        for name in names.split():
            path = f"playgraph_dagster.{module}:{name}"
            with suppress(ImportError, AttributeError):  # The comparison names what is missing.
                found[path] = _parts(pkgutil.resolve_name(path))
    return found


def _parts(thing):
    if inspect.isroutine(thing):
        return _parameters(thing) | _row_fields(thing)
    if not inspect.isclass(thing):
        return {}
    if dataclasses.is_dataclass(thing):
        return {field.name: OFFERED for field in dataclasses.fields(thing)}
    if issubclass(thing, BaseSettings):
        return dict.fromkeys(thing.model_fields, OFFERED)
    bases = (base.__name__ for base in thing.__mro__[1:])
    kinds = {f"is a {base}": OFFERED for base in bases if base in ("PlayGraphError", "RunLauncher")}
    return kinds | dict.fromkeys(getattr(thing, "__abstractmethods__", ()), REQUIRED)


def _parameters(function):
    parts = {}
    for position, p in enumerate(inspect.signature(function).parameters.values(), 1):
        if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
            parts[p.name] = REQUIRED if p.default is p.empty else _default(p.default)
        if p.kind is p.POSITIONAL_OR_KEYWORD:
            parts[f"{p.name} in place {position}"] = OFFERED
    return parts


def _row_fields(function):
    if not function.__module__.endswith(".reads"):
        return {}
    (row_type,) = get_args(get_type_hints(function)["return"])
    return {f"rows of {row_type.__name__}": OFFERED}


def programs():
    """What `celery --app` is given. Importing it would need a broker."""
    worker = symtable.symtable((ROOT / "deploy/worker.py").read_text("utf-8"), "worker", "exec")
    bound = [s.get_name() for s in worker.get_symbols() if s.is_assigned() or s.is_imported()]
    return {"celery --app deploy.worker": {"app": OFFERED} if "app" in bound else {}}


def _module_name(path):
    dotted = ".".join(path.relative_to(ROOT).with_suffix("").parts)
    return dotted.removesuffix(".__init__").removesuffix(".__main__")


def _default(value):
    return f"default {sorted(value) if isinstance(value, set | frozenset) else value}".strip()


KINDS = {kind.__name__: kind for kind in (commands, settings, dagster, cypher, python, programs)}


def promised(kind, recorded):
    """The recording has more than the user docs show, and what CHANGELOG.md replaces."""
    unshown = {
        "cypher": r"cypher/(?!play/reads/|insights/(?!repurchase_candidates\.))",
        "dagster": "resources",
        "programs": "python -m",
    }
    withdrawn = r"also.buy|:Preference$"
    withdrawn_parts = r"op |(--)?exact$|\$sample$|is_sample$"
    return {
        name: {
            part: detail for part, detail in parts.items() if not re.match(withdrawn_parts, part)
        }
        for name, parts in recorded.items()
        if not (kind in unshown and re.match(unshown[kind], name))
        and not re.search(withdrawn, name)
    }


def broken(released, today):
    """What would stop a caller of the release. Additions that nobody must supply are fine."""
    problems = [f"{name} is gone" for name in released if name not in today]
    for name in sorted(released.keys() & today.keys()):
        before, now = released[name], today[name]
        for part in sorted(before | now):
            if part not in now:
                problems.append(f"{name}: {part} is gone")
            elif part not in before:
                if now[part] == REQUIRED:
                    problems.append(f"{name}: {part} is new and required")
            elif before[part] not in (REQUIRED, now[part]):
                problems.append(f"{name}: {part} had {before[part]!r}, and has {now[part]!r}")
    return problems
