"""Variables that were meant for PlayGraph. Passed over, each would leave a default in force."""

import importlib
import re
from collections.abc import Collection, Mapping
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.settings import EnvironmentSettings

_OURS, _NEO4J = "PLAYGRAPH_", "NEO4J_"
_NOT_SETTINGS = re.compile(
    r"""
    PLAYGRAPH_TEST_.* | PLAYGRAPH_LOG_BUCKET  # The tests', and that of deploy/dagster.yaml.
    | .*_SERVICE_HOST | .*_SERVICE_PORT(_.*)? | .*_PORT(_[0-9]+_.*)?  # Kubernetes' service links.
    """,
    re.VERBOSE,
)
# Other software has hundreds of NEO4J_ variables, so only these and slips of the finger count.
_OTHER_WORDS = {
    "NEO4J_URI": ("URL", "BOLT_URL", "BOLT_URI"),
    "NEO4J_USERNAME": ("USER", "LOGIN"),
    "NEO4J_PASSWORD": ("PASS", "PWD"),
    "NEO4J_DATABASE": ("DB", "DB_NAME", "DBNAME", "DATABASE_NAME"),
}
# These are slips only while NEO4J_URI is unset. Beside it, they are another program's.
_IN_PLACE_OF_URI = re.compile(
    r"NEO4J_(HOST(NAME)?|SERVER|(CONNECTION|DATABASE|DB)_UR[IL])|NEO_UR[IL]"
)
_OF_TARGETS = re.compile("NEO|STAG|RECORDS_?O")
_CLOSE = 0.8


def refuse(
    environment: Mapping[str, str], of_neo4j: bool = True, only_of_targets: bool = False
) -> None:
    """`of_neo4j` is false where the graph is not found through the environment."""
    given = {name.upper(): text for name, text in environment.items() if text}
    if only_of_targets:
        given = {name: text for name, text in given.items() if _OF_TARGETS.search(name)}
    # A run has loaded the settings that it needs, and mostly has no other variable of ours.
    if not _problems(given, _loaded_variables(), of_neo4j):
        return
    _import_all_settings()
    if problems := _problems(given, _loaded_variables(), of_neo4j):
        raise PlayGraphError(f"{' '.join(problems)} Rename or unset it, here or in .env.")


def _problems(given: dict[str, str], known: Collection[str], of_neo4j: bool) -> list[str]:
    problems = []
    for name in sorted(given.keys() - known):
        if _NOT_SETTINGS.fullmatch(name):
            continue
        if _IN_PLACE_OF_URI.fullmatch(name):
            if of_neo4j and "NEO4J_URI" not in given:
                problems.append(f"{name} is not a setting. Did you mean NEO4J_URI?")
        elif meant := _neo4j_variable_like(name):
            # With the same value under both names, the other one is for another program.
            if of_neo4j and given.get(meant) != given[name]:
                problems.append(f"{name} is not a setting. Did you mean {meant}?")
        elif rest := _after_our_prefix(name, known):
            meant = max(sorted(known), key=lambda v: _likeness(rest, v.removeprefix(_OURS)))
            is_near = _likeness(rest, meant.removeprefix(_OURS)) >= 0.6
            hint = f"Did you mean {meant}?" if is_near else "docs/settings.md lists them all."
            problems.append(f"{name} is not a setting. {hint}")
    return problems


def _neo4j_variable_like(name: str) -> str | None:
    head, _, rest = re.sub("^NEO_?4J_?", _NEO4J, name).partition("_")
    if not _is_close(head, "NEO4J"):
        return None
    for variable, words in (_OTHER_WORDS | {"NEO4J_SILENCE_SECONDS": ()}).items():
        if rest in words or _is_close(rest, variable.removeprefix(_NEO4J)):
            return variable
    return None


def _after_our_prefix(name: str, known: Collection[str]) -> str | None:
    head, _, rest = re.sub("^PLAY_?GRAPH_?", _OURS, name).partition("_")
    could_be_ours = head.startswith("PLAY") or _OURS + rest in known
    return rest if could_be_ours and _is_close(head, "PLAYGRAPH") else None


@cache  # Every op asks about every variable.
def _is_close(word: str, ours: str) -> bool:
    return _likeness(word, ours) >= _CLOSE or sorted(word) == sorted(ours)


def _likeness(word: str, ours: str) -> float:
    return SequenceMatcher(None, word, ours).ratio()


def _loaded_variables(base: type[EnvironmentSettings] = EnvironmentSettings) -> set[str]:
    own = {base.variable(field) for field in base.model_fields}
    return own.union(*map(_loaded_variables, base.__subclasses__()))


@cache
def _import_all_settings() -> None:
    package = Path(__file__).parents[1]
    for path in (*package.rglob("*settings.py"), package / "storage" / "staging.py"):
        importlib.import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))
