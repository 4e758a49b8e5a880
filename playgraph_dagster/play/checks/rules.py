"""The checks of Play by name, each with what must hold and its cure."""

from functools import partial

from playgraph_dagster.checks.check import Check, by_name
from playgraph_dagster.checks.repairs import REPAIR, counter_cure
from playgraph_dagster.graph.client import Row
from playgraph_dagster.ingestion.capped import CAP

WELL_FORMED = "well_formed"
ARRAY_CAPS = "array_caps"
COUNTERS = "counters"
STATUS = "status"
NO_DUPLICATES = "no_duplicates"
UP_TO_DATE = "up_to_date"
IDEMPOTENCY = "idempotency"

LOAD_AGAIN = (
    "run `playgraph ingest FILE` on their events, or `playgraph backfill --from DAY --to DAY`, "
    "or `playgraph records restore` if the last snapshot has them"
)

_damage = partial(Check, cure=REPAIR, blocks=True)

CHECKS = by_name(
    _damage(WELL_FORMED, "Every edge joins a User to a Game, and every property has its type."),
    _damage(
        ARRAY_CAPS,
        f"An edge's arrays hold at most {CAP} entries, have equal lengths, are in order "
        "and repeat no id.",
    ),
    _damage(
        COUNTERS,
        "Counters, first and last equal what the arrays and the archive hold.",
        cure=counter_cure(LOAD_AGAIN),
    ),
    _damage(STATUS, "status, is_active and invalid_at agree with the expiry and the completion."),
    _damage(NO_DUPLICATES, "No user, game or edge exists twice."),
    Check(
        UP_TO_DATE,
        "No edge stays stale, and no lapsed offer stays unswept.",
        "Run `playgraph sweep` or launch play_sweep_job, and see that its schedule is running.",
    ),
    Check(
        IDEMPOTENCY,
        "Writing recent events again changes nothing.",
        "If the edge fails another check, mend that. Otherwise the writer counts events twice: "
        "stop play_queue_sensor and roll back the last deployment.",
    ),
    again="To check again, run `playgraph check --only play` or materialize play_graph.",
)

EDGE_CHECKS = tuple(name for name, check in CHECKS.items() if check.blocks)
BATCH_CHECKS = (*EDGE_CHECKS, IDEMPOTENCY)


def offender(app_id: str | None, user_id: str | None, problem: str) -> Row:
    return {"user_id": user_id, "app_id": app_id, "problem": problem}
