"""The checks by name, and a tally of their offenders whose memory does not grow."""

from collections import Counter, defaultdict

from playgraph_dagster.graph.client import Row
from playgraph_dagster.ingestion.capped import CAP
from playgraph_dagster.ingestion.checks import OFFENDERS_SHOWN, CheckReport

WELL_FORMED = "well_formed"
ARRAY_CAPS = "array_caps"
COUNTERS = "counters"
STATUS = "status"
NO_DUPLICATES = "no_duplicates"
UP_TO_DATE = "up_to_date"
IDEMPOTENCY = "idempotency"

RULES = {
    WELL_FORMED: "Every edge joins a User to a Game, and every property has its type.",
    ARRAY_CAPS: (
        f"An edge's arrays hold at most {CAP} entries, have equal lengths, are in order "
        "and repeat no id."
    ),
    COUNTERS: "Counters, first and last equal what the arrays and the archive hold.",
    STATUS: "status, is_active and invalid_at agree with the expiry and the completion.",
    NO_DUPLICATES: "No user, game or edge exists twice.",
    UP_TO_DATE: "No edge stays stale, and no lapsed offer stays unswept.",
    IDEMPOTENCY: "Writing recent events again changes nothing.",
}

EDGE_CHECKS = (WELL_FORMED, ARRAY_CAPS, COUNTERS, STATUS, NO_DUPLICATES)
"""The checks for corruption, which `check_edges` reports in this order."""


class Findings:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._shown: defaultdict[str, list[Row]] = defaultdict(list)

    def add(self, check: str, app_id: str | None, user_id: str | None, problem: str) -> None:
        self._counts[check] += 1
        if len(self._shown[check]) < OFFENDERS_SHOWN:
            self._shown[check].append({"user_id": user_id, "app_id": app_id, "problem": problem})

    def report(self, check: str) -> CheckReport:
        return CheckReport(check, RULES[check], self._counts[check], self._shown[check])
