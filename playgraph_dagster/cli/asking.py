"""The one runner of `playgraph query`: the shared options, the connection and the printing."""

from collections.abc import Callable, Collection
from dataclasses import asdict
from inspect import Parameter, signature
from typing import Any

from playgraph_dagster.cli.app import query
from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.cli.options import At, Limit, LookbackDays, Timeout
from playgraph_dagster.cli.output import AsCsv, AsJson, print_rows, say
from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph.client import READ_TIMEOUT_SECONDS, Row
from playgraph_dagster.graph.reading import LIMIT, LOOKBACK_DAYS, Answer, ReadOptions

Question = Callable[..., Answer[Any]]
"""Takes a `Graph`, the `ReadOptions`, and then the command's own options."""


def question(without: Collection[str] = (), has_lists: bool = False) -> Callable[[Question], None]:
    """Make a command of a function, with the shared options apart from those in `without`.

    With `has_lists`, the answer's one row has a table for each of its lists.
    """

    def register(ask: Question) -> None:
        own = dict(list(signature(ask).parameters.items())[2:])

        def command(
            at: At = None,
            lookback_days: LookbackDays = LOOKBACK_DAYS,
            limit: Limit = LIMIT,
            timeout: Timeout = READ_TIMEOUT_SECONDS,
            as_json: AsJson = False,
            as_csv: AsCsv = False,
            **arguments: Any,
        ) -> None:
            with open_graph(timeout) as graph:
                options = ReadOptions(at or utc_now(), lookback_days, limit, timeout)
                answer = ask(graph, options, **arguments, **({"at": at} if "at" in own else {}))
            rows = [asdict(row) for row in answer.rows]
            if has_lists and rows and not (as_json or as_csv):
                _print_with_lists(rows[0])
            else:
                print_rows(rows, as_json=as_json, as_csv=as_csv)
            _say_what_is_missing(answer)

        *shared, _ = signature(command).parameters.values()
        options = [*own.values(), *(p for p in shared if p.name not in {*without, *own})]
        keywords = [option.replace(kind=Parameter.KEYWORD_ONLY) for option in options]
        command.__signature__ = signature(command).replace(parameters=keywords)  # type: ignore[attr-defined]
        command.__annotations__ = {option.name: option.annotation for option in options}
        query.command(ask.__name__.replace("_", "-"), help=ask.__doc__)(command)

    return register


def _print_with_lists(row: Row) -> None:
    lists = {name: items for name, items in row.items() if isinstance(items, list)}
    print_rows([{name: value for name, value in row.items() if name not in lists}])
    for name, items in lists.items():
        print_rows(items, title=name.capitalize())


def _say_what_is_missing(answer: Answer[Any]) -> None:
    if answer.unknown:
        say(answer.unknown, "yellow")
    if answer.note:
        say(answer.note, "yellow")
    if answer.is_cut:
        say("The limit cut this result. Raise --limit for more.", "yellow")
