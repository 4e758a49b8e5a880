"""The doctor's longer probes. A probe consumes nothing, and may fail by raising."""

from playgraph_dagster.checks.check import Check, Verdict


def seen(verdict: Verdict, detail: str, cure: str = "") -> Check:
    return Check("", verdict=verdict, detail=detail, cure=cure)


def ok(detail: str) -> Check:
    return seen(Verdict.PASSED, detail)


def not_set(variable: str) -> Check:
    return seen(Verdict.NOT_RUN, f"{variable} turns it on.")
