"""The statements in `cypher/`, by name: `play/append` is `cypher/play/append.cypher`."""

from functools import cache
from pathlib import Path

CYPHER_FOLDER = Path(__file__).parent.parent / "cypher"


@cache
def statement(name: str) -> str:
    return (CYPHER_FOLDER / f"{name}.cypher").read_text(encoding="utf-8")
