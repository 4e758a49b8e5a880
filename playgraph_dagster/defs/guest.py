"""PlayGraph inside another Dagster project, as a component or through a function."""

import re
from collections.abc import Mapping, Sequence

import dagster as dg
from pydantic import Field

from playgraph_dagster.defs.placement import SUBJECTS, Placement, SubjectName
from playgraph_dagster.defs.resources import Neo4jResource
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.purchases.feeds.settings import KafkaSettings, PurchaseQueueSettings
from playgraph_dagster.settings import EnvironmentSettings, Neo4jSettings, QueueSettings
from playgraph_dagster.sources.warehouse_settings import SnowflakeSettings
from playgraph_dagster.storage.staging import StagingSettings

__all__ = ["Neo4jResource", "PlayGraphComponent", "playgraph_definitions"]

_SETTINGS: dict[str, type[EnvironmentSettings]] = {
    "graph": Neo4jSettings,
    "queues": QueueSettings,
    "purchase_queues": PurchaseQueueSettings,
    "staging": StagingSettings,
    "warehouse": SnowflakeSettings,
    "kafka": KafkaSettings,
}


def playgraph_definitions(
    subjects: Sequence[str] = SUBJECTS,
    key_prefix: str | Sequence[str] = (),
    resources: Mapping[str, Mapping[str, object]] | None = None,
) -> dg.Definitions:
    """Our assets, jobs, schedules and sensors, to be merged with the host's.

    `resources` gives each service's settings. What it leaves out comes from the environment.
    """
    from playgraph_dagster.defs.assembly import assemble

    if not subjects or not set(subjects) <= set(SUBJECTS):
        raise PlayGraphError(f"`subjects` must be a list of {' or '.join(SUBJECTS)}, or of both.")
    parts = key_prefix.split("/") if isinstance(key_prefix, str) else key_prefix
    if not all(re.fullmatch(r"[\w-]*", part, re.ASCII) for part in parts):
        raise PlayGraphError("`key_prefix` takes letters, digits, - and _, with / between parts.")
    return assemble(
        Placement(
            tuple(subject for subject in SUBJECTS if subject in subjects),
            tuple(filter(None, parts)),
            _overrides(resources or {}),
            is_guest=True,
        )
    )


class PlayGraphComponent(dg.Component, dg.Model, dg.Resolvable):
    """Keeps a rewards app's Neo4j consumer graph from SQS, Snowflake and Kafka."""

    subjects: list[SubjectName] = Field(list(SUBJECTS), description="The parts to run.")
    key_prefix: str = Field("", description="Goes before every asset key, as in `team/rewards`.")
    resources: dict[str, dict[str, str | int | None]] = Field(
        {}, description=f"Settings for {', '.join(_SETTINGS)}. The environment fills the gaps."
    )

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        return playgraph_definitions(self.subjects, self.key_prefix, self.resources)


def _overrides(resources: Mapping[str, Mapping[str, object]]) -> dict[str, str]:
    """Only names are checked here. A wrong value stops just the part that uses it."""
    overrides = {}
    for name, values in resources.items():
        if not (kind := _SETTINGS.get(name)):
            raise PlayGraphError(f"There is no resource {name!r}. Use {', '.join(_SETTINGS)}.")
        known = [field.removesuffix("_") for field in kind.model_fields]
        for field, value in values.items():
            if field not in known:
                raise PlayGraphError(f"`{name}` has no setting {field!r}. Use {', '.join(known)}.")
            if value not in (None, ""):
                overrides[kind.variable(field)] = str(value)
    return overrides
