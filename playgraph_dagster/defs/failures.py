"""An expected failure opens with its own sentence, in a run, a tick and an alert.

Dagster wraps any exception but its own in one that says only "Error occurred while executing".
"""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar, cast

import dagster as dg

from playgraph_dagster.defs.dagster_internals import SerializableErrorInfo
from playgraph_dagster.defs.orphans import stopped_with_its_run
from playgraph_dagster.defs.resources import Neo4jResource, ServiceResource
from playgraph_dagster.defs.services import RunConnections
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.local import elsewhere
from playgraph_dagster.operations import near_misses

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

# Dagster prints an error's class before its message, so this stands in for the class.
_LABEL = "PlayGraph"


def explained(
    function: Callable[Arguments, Returned], despite_near_misses: bool = False
) -> Callable[Arguments, Returned]:
    """Goes on every op, asset and check, under Dagster's decorator. A bug keeps its traceback.

    It first refuses an environment that would send the work to the wrong place.
    """

    def check_environment(arguments: Iterable[object]) -> None:
        resources = [
            each for each in arguments if isinstance(each, RunConnections | ServiceResource)
        ]
        overrides = {name: text for each in resources for name, text in each.overrides.items()}
        if not despite_near_misses:
            # Where the graph is given in code, the NEO4J_ variables may be another program's.
            uri = os.getenv("NEO4J_URI")
            uses_graph = any(isinstance(each, RunConnections | Neo4jResource) for each in resources)
            near_misses.refuse(os.environ, uses_graph and overrides.get("NEO4J_URI", uri) == uri)
        given = elsewhere.given_with(overrides)
        if elsewhere.leading_away(given) and elsewhere.is_local_graph(given.get("NEO4J_URI", "")):
            elsewhere.refuse_beside_local_graph(given)

    def call(*args: Any, **kwargs: Any) -> Any:
        with _unwrapped(), stopped_with_its_run():
            check_environment([*args, *kwargs.values()])
            return function(*args, **kwargs)

    def iterate(*args: Any, **kwargs: Any) -> Iterator[Any]:
        with _unwrapped(), stopped_with_its_run():
            check_environment([*args, *kwargs.values()])
            yield from cast(Iterator[Any], function(*args, **kwargs))

    wrapper: Callable[..., Any] = iterate if inspect.isgeneratorfunction(function) else call
    return wraps(function)(wrapper)


def sentence_of(error: SerializableErrorInfo) -> str:
    """What a stored error says, without Dagster's wrapping."""
    return (error.cause or error).message.strip().removeprefix(f"{_LABEL}: ")


@contextmanager
def _unwrapped() -> Iterator[None]:
    try:
        yield
    except (PlayGraphError, dg.Failure) as error:
        metadata = error.metadata if isinstance(error, dg.Failure) else None
        kind: type = type(error)
        raise _as_dagsters(kind)(str(error), metadata, allow_retries=False) from None


@cache
def _as_dagsters(kind: type) -> type[dg.Failure]:
    """An error that is both our `kind` and one that Dagster shows without wrapping it."""
    ours = () if issubclass(kind, dg.Failure) else (kind,)
    members = {"__module__": "builtins", "__init__": dg.Failure.__init__}
    return type(_LABEL, (*ours, dg.Failure, dg.DagsterError), members)
