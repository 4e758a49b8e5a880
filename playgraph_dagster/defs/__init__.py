"""All that knows Dagster: shared resources and helpers, then a folder per subject."""

import importlib
import sys


def _import_driver_without_dataframes() -> None:
    """The Neo4j driver imports these if it can, which would add to every run's start-up."""
    hidden = [name for name in ("numpy", "pandas", "pyarrow") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        importlib.import_module("neo4j")
    finally:
        for name in hidden:
            del sys.modules[name]


_import_driver_without_dataframes()
