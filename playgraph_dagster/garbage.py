"""Python's garbage collector, set for a process that works in batches."""

import gc

# A batch is tens of thousands of small objects that die together. At the default of 700 they are
# searched over and over while they live, which takes a third of the writer's time in Python.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_less_often() -> None:
    """For entry points alone: a program that imports the reads keeps its own settings."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
