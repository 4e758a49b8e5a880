"""Every name that the user docs of the release show still works as it did."""

from typing import get_args, get_type_hints

import pytest
import yaml

from playgraph_dagster.local.stack import throwaway_stack
from tests.release.answers import RECORDED
from tests.release.names import KINDS, OFFERED, REQUIRED, broken, promised

RELEASED = yaml.safe_load((RECORDED / "names.yaml").read_text())


@pytest.mark.parametrize("kind", RELEASED)
def test_nothing_that_the_release_offered_is_gone_or_changed(kind):
    assert broken(promised(kind, RELEASED[kind]), KINDS[kind]()) == []


def test_a_throwaway_stack_has_what_the_example_in_the_docs_uses(session_stack):
    stack_type = get_args(get_type_hints(throwaway_stack)["return"])[0]

    assert isinstance(session_stack, stack_type)
    assert session_stack.environment()["PLAYGRAPH_HOME"] == str(session_stack.home)
    assert callable(session_stack["neo4j"].kill)
    assert callable(session_stack["neo4j"].start)


@pytest.mark.parametrize(
    ("today", "problems"),
    [
        ({"a": {"x": "default 1", "y": "default 2", "z": OFFERED}, "b": {"x": REQUIRED}}, []),
        ({}, ["a is gone"]),
        ({"a": {"y": REQUIRED}}, ["a: x is gone"]),
        ({"a": {"x": REQUIRED, "y": REQUIRED}}, ["a: x had 'default 1', and has 'required'"]),
        ({"a": {"x": "default 1", "y": REQUIRED, "z": REQUIRED}}, ["a: z is new and required"]),
    ],
)
def test_only_a_change_that_stops_a_caller_is_a_break(today, problems):
    assert broken({"a": {"x": "default 1", "y": REQUIRED}}, today) == problems
