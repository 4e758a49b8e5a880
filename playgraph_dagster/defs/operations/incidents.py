"""What is failing right now: jobs, checks and sensors, each by name."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

import dagster as dg

from playgraph_dagster.defs.dagster_internals import TickStatus, latest_check_result
from playgraph_dagster.defs.failures import sentence_of
from playgraph_dagster.defs.run_history import cause_of_failure
from playgraph_dagster.operations.alerts import Incident

# Whatever fails now and then stays one incident, until it has been well for this long.
QUIET = timedelta(minutes=15)
# A tick is tried again within seconds, so one failure means little.
_FAILED_TICKS = 3
_AD_HOC_JOB = "__ASSET_JOB"
_AD_HOC_RUNS_READ = 200

_FAILURE, _SUCCESS = dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.SUCCESS

Incidents = Iterator[tuple[str, Incident]]


@dataclass(frozen=True)
class Watched:
    jobs: list[str]
    checks: list[dg.AssetCheckKey]
    sensors: list[str]
    assets: set[dg.AssetKey]

    @classmethod
    def of(cls, definitions: dg.Definitions) -> Self:
        defined = [*(definitions.assets or ()), *(definitions.asset_checks or ())]
        assets = [asset for asset in defined if isinstance(asset, dg.AssetsDefinition)]
        return cls(
            [job.name for job in definitions.jobs or ()],
            [key for asset in assets for key in asset.check_keys],
            [sensor.name for sensor in definitions.sensors or ()],
            {key for asset in assets for key in asset.keys},
        )


def open_incidents(
    instance: dg.DagsterInstance, watched: Watched, now: datetime
) -> dict[str, Incident]:
    """What cannot be read is an incident itself, and does not hide the others."""
    since, incidents = now - QUIET, dict[str, Incident]()
    for subject, found in (
        ("jobs", _jobs(instance, watched.jobs, since)),
        ("runs from the asset graph", _ad_hoc_runs(instance, watched, since)),
        ("checks", _checks(instance, watched.checks, since)),
        ("sensors", _sensors(instance, watched.sensors, since)),
    ):
        try:
            incidents.update(found)
        except Exception as error:  # Each kind of instance has errors of its own.
            incidents[f"watching {subject}"] = Incident(
                f"This Dagster instance did not tell the state of its {subject}, so their failures "
                f"go unannounced. {error!r}",
                "deployment",
            )
    return incidents


def _jobs(instance: dg.DagsterInstance, names: Collection[str], since: datetime) -> Incidents:
    def latest(name: str, *statuses: dg.DagsterRunStatus) -> dg.RunRecord | None:
        finished = dg.RunsFilter(job_name=name, statuses=statuses)
        return next(iter(instance.get_run_records(finished, 1, order_by="update_timestamp")), None)

    for name in names:
        if not (failure := latest(name, _FAILURE)):
            continue
        success = latest(name, _SUCCESS)
        is_mended = success is not None and success.update_timestamp > failure.update_timestamp
        if failure.update_timestamp > since or not is_mended:
            yield _of_run(instance, failure.dagster_run)


def _ad_hoc_runs(instance: dg.DagsterInstance, watched: Watched, since: datetime) -> Incidents:
    """They share one job with a host's, and may never run again, so each counts for a while."""
    failed = dg.RunsFilter(job_name=_AD_HOC_JOB, statuses=[_FAILURE], updated_after=since)
    for run in instance.get_runs(failed, limit=_AD_HOC_RUNS_READ):
        assets, checks = run.asset_selection, run.asset_check_selection or set()
        if assets is None or assets & watched.assets or checks & set(watched.checks):
            yield _of_run(instance, run)
            return


def _of_run(instance: dg.DagsterInstance, run: dg.DagsterRun) -> tuple[str, Incident]:
    return f"job {run.job_name}", Incident(
        cause_of_failure(instance, run.run_id), f"runs/{run.run_id}"
    )


def _checks(
    instance: dg.DagsterInstance, keys: Collection[dg.AssetCheckKey], since: datetime
) -> Incidents:
    for key in keys:
        if not (failure := latest_check_result(instance, key, passed=False)):
            continue
        evaluation = failure.evaluation
        if not isinstance(evaluation, dg.AssetCheckEvaluation) or failure.event is None:
            continue
        success = latest_check_result(instance, key, passed=True)
        is_mended = success is not None and success.id > failure.id
        is_red = evaluation.severity == dg.AssetCheckSeverity.ERROR
        if is_red and (failure.event.timestamp > since.timestamp() or not is_mended):
            run_id = failure.run_id  # A result that was reported from outside has none.
            page = f"runs/{run_id}" if run_id else f"assets/{'/'.join(key.asset_key.path)}"
            yield f"check {key.to_user_string()}", Incident(evaluation.description or "", page)


def _sensors(instance: dg.DagsterInstance, names: Collection[str], since: datetime) -> Incidents:
    """A sensor that cannot reach its source launches no run that could fail."""
    for state in instance.all_instigator_state():
        if state.instigator_name in names:
            ticks = instance.get_ticks(
                state.instigator_origin_id,
                state.selector_id,
                after=since.timestamp(),
                limit=_FAILED_TICKS,
                statuses=[TickStatus.FAILURE],
            )
            if len(ticks) == _FAILED_TICKS and (error := ticks[0].error):
                yield f"sensor {state.instigator_name}", Incident(sentence_of(error), "automation")
