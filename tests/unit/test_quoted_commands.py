"""A `playgraph` command that a message quotes runs as printed."""

import ast
import re
import shlex

import pytest
import typer

from playgraph_dagster.cli.main import all_commands
from tests.unit.test_structure import SOURCES

UNQUOTED = "UNQUOTED"


@pytest.fixture(scope="module")
def tree():
    return all_commands()


def texts_in(node):
    """Every string, but for a module's own docstring, which only names its commands."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(map(as_printed, node.values))
    elif isinstance(node, ast.Constant):
        yield str(node.value)
    else:
        children = list(ast.iter_child_nodes(node))
        is_documented = isinstance(node, ast.Module) and ast.get_docstring(node)
        for child in children[1:] if is_documented else children:
            yield from texts_in(child)


def as_printed(part):
    if isinstance(part, ast.Constant):
        return part.value
    return "value" if re.match(r"(shlex\.)?quote\(", ast.unparse(part.value)) else UNQUOTED


def commands_in(source):
    for text in texts_in(ast.parse(source)):
        yield from re.findall(r"`(playgraph [^`]+)`", text)


def problem_with(line, command):
    if UNQUOTED in line:
        return "a value does not go through shlex.quote"
    words = shlex.split(line)[1:]
    while subcommands := getattr(command, "commands", None):
        if not words or words[0] not in subcommands:
            return "no such command"
        command = subcommands[words.pop(0)]
    try:
        given, extra, _ = command.make_parser(typer.Context(command)).parse_args(words)
    except Exception as error:
        return str(error)
    values = {
        name for name, value in given.items() if value and isinstance(value, str | list | tuple)
    }
    missing = [p.name for p in command.params if p.required and p.name not in values]
    return f"lacks {missing}, has too many {extra}" if missing or extra else None


def test_every_quoted_command_parses(tree):
    quoted = {(name, line) for name, source in SOURCES.items() for line in commands_in(source)}

    assert ("operations/health.py", "playgraph doctor") in quoted
    assert {place: found for place in quoted if (found := problem_with(place[1], tree))} == {}


@pytest.mark.parametrize(
    "source",
    [
        'say("`playgraph query play-graph`")',
        'say("`playgraph purchases enqueue`")',
        'say("`playgraph mend`")',
        'say("`playgraph check --all`")',
        'say(f"`playgraph query play-graph --user {user}`")',
    ],
)
def test_a_command_that_would_not_run_is_found(tree, source):
    (line,) = commands_in(source)

    assert problem_with(line, tree)
