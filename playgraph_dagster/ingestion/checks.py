"""The verdict of a data check, which Dagster and `playgraph check` both show."""

from collections.abc import Sequence
from dataclasses import dataclass

from playgraph_dagster.graph.client import Row

OFFENDERS_SHOWN = 100


@dataclass(frozen=True)
class CheckReport:
    name: str
    rule: str
    """What must hold, as one sentence."""
    offender_count: int
    offenders: Sequence[Row] = ()
    """Up to `OFFENDERS_SHOWN` of them, each with its keys and what is wrong."""
    warns_only: bool = False

    @property
    def passed(self) -> bool:
        return self.offender_count == 0
