"""Compares a graph with a set of rules, and creates what is missing."""

from collections.abc import Sequence
from dataclasses import dataclass

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.rules import PLAY, Rule

FORMAT_VERSION = 3
DUPLICATES_SHOWN = 100

# Building an index reads every node of its label, which takes long on a large graph.
_BUILD_SECONDS = 3600


class SchemaError(PlayGraphError):
    """The graph is not safe to write to until an operator acts."""


@dataclass(frozen=True)
class Change:
    rule: Rule
    replaces: str | None = None
    """The plain index that has to be dropped first."""

    @property
    def is_half_built(self) -> bool:
        """Another writer is building the constraint now, or an interrupted build left its index."""
        return self.replaces == f"playgraph_{self.rule.name}"


def ensure(graph: Graph, rules: Sequence[Rule] = PLAY) -> None:
    """What a writer does before it starts: create what is missing, and never drop anything."""
    changes = safe_changes(graph, rules)
    try:
        apply(graph, changes)
    except SchemaError as error:
        if left := [change for change in plan(graph, rules) if change.is_half_built]:
            raise SchemaError(
                f"An interrupted build of the {left[0].rule} left the index {left[0].replaces}, "
                "so nothing was written. Run `playgraph schema apply --replace-indexes`."
            ) from error
        raise


def safe_changes(graph: Graph, rules: Sequence[Rule] = PLAY) -> list[Change]:
    """Those that `ensure` would make. It raises where a person must act, and writes nothing."""
    changes = [Change(c.rule) if c.is_half_built else c for c in plan(graph, rules)]
    if blocked := [change for change in changes if change.replaces]:
        raise SchemaError(
            "; ".join(f"The index {c.replaces} blocks the {c.rule}" for c in blocked)
            + ". Without it an event could be counted twice, so nothing was written. "
            "Run `playgraph schema apply --replace-indexes`."
        )
    if duplicates := find_duplicates(graph, changes):
        raise SchemaError(
            f"More than one {duplicates[0]['label']} has the id {duplicates[0]['value']!r}, "
            "so nothing was written. Run `playgraph purchases merge-duplicates`, then try again."
        )
    return changes


def plan(graph: Graph, rules: Sequence[Rule] = PLAY) -> list[Change]:
    """The changes that would bring the graph in line. It writes nothing."""
    version = format_version(graph)
    if version is not None and version > FORMAT_VERSION:
        raise SchemaError(
            f"The graph is in format {version}, and this PlayGraph knows format "
            f"{FORMAT_VERSION}. Upgrade PlayGraph."
        )
    indexes = _indexes(graph)
    changes = []
    for rule in rules:
        index = indexes.get((rule.label, rule.properties))
        if index is not None and rule.is_unique and not index["is_unique"]:
            changes.append(Change(rule, replaces=index["name"]))
        elif index is None or index["state"] != "ONLINE":
            changes.append(Change(rule))
    return changes


def find_duplicates(graph: Graph, changes: Sequence[Change]) -> list[Row]:
    """The ids that would make a constraint fail, as `label`, `value` and `copies`."""
    return [
        {"label": change.rule.label, **row}
        for change in changes
        if change.rule.is_shared
        for row in graph.scan(f"schema/duplicates/{change.rule.name}", limit=DUPLICATES_SHOWN)
    ]


def apply(graph: Graph, changes: Sequence[Change]) -> None:
    # Drops come last, so that any other failure leaves the user's indexes as they were.
    for change in sorted(changes, key=lambda change: change.replaces is not None):
        try:
            # Another writer may be creating the same rule, or putting its plain index back.
            Retrying(
                retry=retry_if_exception_type(PlayGraphError),
                stop=stop_after_attempt(4),
                wait=wait_random(0.1, 0.5),
                reraise=True,
            )(_create, graph, change)
        except PlayGraphError as error:
            if change.replaces and change.rule.is_shared:
                _build(graph, f"schema/restore/{change.rule.name}", name=change.replaces)
            raise SchemaError(f"The {change.rule} could not be created. {error}") from error
    # Formats 2 and 3 only add nodes and properties. The number keeps out writers that ignore them.
    if (format_version(graph) or 0) < FORMAT_VERSION:
        graph.write("schema/record_format_version", version=FORMAT_VERSION)


def format_version(graph: Graph) -> int | None:
    return next((row["version"] for row in graph.read("schema/format_version")), None)


def _create(graph: Graph, change: Change) -> None:
    rule = change.rule
    if change.replaces:
        _build(graph, "schema/drop_index", name=change.replaces)
    _build(graph, f"schema/create/{rule.name}")
    index = _indexes(graph).get((rule.label, rule.properties))
    # IF NOT EXISTS does nothing, in silence, when something else has the name.
    if index is None or (rule.is_unique and not index["is_unique"]):
        raise SchemaError(f"Something else is named playgraph_{rule.name}. Drop or rename it.")
    _build(graph, "schema/await_index", name=index["name"], seconds=_BUILD_SECONDS)


def _indexes(graph: Graph) -> dict[tuple[str, tuple[str, ...]], Row]:
    return {(row["label"], tuple(row["properties"])): row for row in graph.read("schema/indexes")}


def _build(graph: Graph, statement: str, **parameters: object) -> None:
    graph.write_with(lambda tx: tx.run(statement, **parameters), _BUILD_SECONDS)
