"""The rules of the house that the import linter cannot see."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import playgraph_dagster

PACKAGE = Path(playgraph_dagster.__file__).parent
SOURCES = {path.relative_to(PACKAGE).as_posix(): path.read_text() for path in PACKAGE.rglob("*.py")}
SKELETON = [
    *("events.py", "models.py", "parsing.py", "settings.py", "files.py", "writer.py"),
    *("pages.py", "storing/edge.py", "feeds/stream.py", "feeds/settings.py"),
    *("checks/rules.py", "checks/batch.py", "checks/whole_graph.py", "upkeep/scores.py"),
]


def types_in(source):
    for node in ast.parse(source).body:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign) and "TypeVar" not in ast.unparse(node):
            yield from re.findall(r"^[A-Z]\w*[a-z]\w*$", ast.unparse(node.targets[0]))


def test_a_type_name_means_one_thing():
    places = defaultdict(list)
    for name, source in SOURCES.items():
        for kind in types_in(source):
            places[kind].append(name)

    assert {kind: files for kind, files in places.items() if len(files) > 1} == {}


def test_the_subjects_are_laid_out_alike():
    wanted = {f"{subject}/{name}" for subject in ("play", "purchases") for name in SKELETON}

    assert wanted - SOURCES.keys() == set()


def test_only_the_doors_read_the_environment():
    # A program starts the local stack itself, which makes that a door too.
    doors = ("cli/", "defs/", "local/", "operations/connections.py", "settings.py")
    readers = [
        name
        for name, source in SOURCES.items()
        if re.search(r"(Settings|Limits)\.(load|peek)\(|os\.environ", source)
    ]

    assert [name for name in readers if not name.startswith(doors)] == []
