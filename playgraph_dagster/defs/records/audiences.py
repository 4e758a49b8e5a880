"""An asset for each audience in PLAYGRAPH_AUDIENCES. Its plots show its size and result."""

from contextlib import suppress

import dagster as dg

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.records.assets import snapshot_for, step_key
from playgraph_dagster.defs.reports import note, tables
from playgraph_dagster.defs.services import Services
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.insights.audiences.definitions import find
from playgraph_dagster.insights.forecasts.kinds import FORECASTS
from playgraph_dagster.insights.settings import AudienceSettings, ExclusionSettings, SqlSettings
from playgraph_dagster.operations import daily_lists
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.records.settings import RecordsSettings

_WITHDRAWAL = "lists_withdrawn"


def audience_assets(place: Placement) -> list[dg.AssetsDefinition]:
    """A wrong setting gives one asset, whose run says what is wrong."""
    names = AudienceSettings.peek("audiences", ["invalid_setting"])
    return [_withdrawal(place), *(_asset(place, name) for name in names)]


def _withdrawal(place: Placement) -> dg.AssetsDefinition:
    # It depends on nothing and runs first, so that no failed check and no kill comes before it.
    def withdrawal(playgraph: Services) -> dg.MaterializeResult[None]:
        """Takes the last build's lists away, so that none is mailed if this build fails."""
        files = daily_lists.withdraw(RecordsSettings.peek("records_out"))
        return dg.MaterializeResult(metadata={"files": files})

    return dg.asset(
        key=step_key(place, _WITHDRAWAL), group_name="audiences", op_tags={"dagster/priority": "1"}
    )(explained(withdrawal, despite_near_misses=True))


def _read_steps(name: str) -> list[str]:
    """Only a list that uses a forecast waits for it, and fails with it."""
    with suppress(PlayGraphError, LookupError, OSError):  # Its run says what is wrong.
        settings = AudienceSettings.load()
        audience = find(settings.audiences[name].audience, settings.audiences_folder)
        if any(forecast.view in audience.query.lower() for forecast in FORECASTS):
            return ["snapshot", "forecasts"]
    return ["snapshot"]


def _asset(place: Placement, name: str) -> dg.AssetsDefinition:
    @dg.asset(
        key=place.key(f"audience_{name}"),
        deps=[step_key(place, step) for step in (*_read_steps(name), _WITHDRAWAL)],
        description=f"The audience {name} of PLAYGRAPH_AUDIENCES, in `audiences/` of the records.",
        group_name="audiences",
        kinds={"duckdb"},
    )
    @explained
    def audience(
        context: dg.AssetExecutionContext, playgraph: Services
    ) -> dg.MaterializeResult[None]:
        from playgraph_dagster.insights.campaigns import daily, results
        from playgraph_dagster.operations import opening

        daily_lists.withdraw(RecordsSettings.peek("records_out"), name)  # It may be run alone.
        wanted, settings = AudienceSettings.load(), RecordsSettings.load()
        outputs = open_records(settings.location())
        snapshot = snapshot_for(context, place, outputs)
        with opening.without_erased(playgraph, outputs, snapshot) as opened:
            saved = daily.save(
                opened, outputs, name, wanted, ExclusionSettings.load(), SqlSettings.load()
            )
            result = results.compare(opened.database, outputs, name, opened.erased, snapshot.at)
        differences = {
            f"{row['outcome']}_{figure}": row[figure]
            for row in result.rows
            for figure in ("difference", "difference_at_least", "difference_at_most")
            if row[figure] is not None
        }
        age = {"snapshot": snapshot.id, "snapshot_age": opened.age(utc_now())}
        said = {**tables(result=result.rows), **note(*saved.remarks, *result.remarks)}
        return dg.MaterializeResult(
            metadata={**saved.counts, **saved.files, **age, **differences, **said}
        )

    return audience
