"""How our own processes set Python up. A program that imports the reads keeps its own ways."""

import gc
import importlib
import sys

# A batch is tens of thousands of small objects that die together. At the default of 700 they are
# searched over and over while they live, which takes a third of the writer's time in Python.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_less_often() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def import_driver_without_dataframes() -> None:
    """The Neo4j driver imports these if it can.

    That takes 0.2 s, and they start threads, which makes a process unsafe to copy for a run.
    """
    hidden = [name for name in ("numpy", "pandas", "pyarrow") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        importlib.import_module("neo4j")
    finally:
        for name in hidden:
            del sys.modules[name]
