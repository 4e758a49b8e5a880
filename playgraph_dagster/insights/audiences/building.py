"""Runs an audience over a snapshot, into the table `audience`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from more_itertools import collapse

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.listed import read_user_ids_at
from playgraph_dagster.ingestion.reading_options import AS_USUAL, ReadingOptions
from playgraph_dagster.insights.audiences import leaving_out, parameters
from playgraph_dagster.insights.audiences.definitions import Audience
from playgraph_dagster.insights.brands import add_brands
from playgraph_dagster.snapshots.asking import OpenSnapshot


@dataclass(frozen=True)
class AudienceRequest:
    audience: Audience
    given: Mapping[str, Sequence[str]]
    excluded_categories: Sequence[str] | None
    opt_outs: str | None = None
    """The path or address of a list of users."""
    timeout_seconds: float | None = None
    reading: ReadingOptions = AS_USUAL
    """How to read `opt_outs`."""

    def __post_init__(self) -> None:
        parameters.check(self.audience, self.given)


@dataclass(frozen=True)
class BuiltAudience:
    opened: OpenSnapshot
    name: str
    left_out: dict[str, int]
    """How many were `excluded`. With opt-outs, `unmatched` counts those that mean no user."""
    warnings: list[str]
    games: list[str] | None
    """Those that it was asked about."""
    product: str | None


def build(opened: OpenSnapshot, request: AudienceRequest) -> BuiltAudience:
    database, audience = opened.database, request.audience
    warnings: list[str] = []
    opt_outs = (
        []
        if request.opt_outs is None
        else read_user_ids_at(request.opt_outs, request.reading, warnings.append)
    )
    add_brands(database)
    database.run("insights/named")
    values = parameters.bind(database, audience, request.given)

    used = opened.parameters_of(audience.query)
    warnings += opened.fetch_views_of(audience.query)
    if wanted := used & {leaving_out.CATEGORIES, leaving_out.PRODUCTS}:
        excluded = leaving_out.excluded_ids(database, request.excluded_categories)
        values |= {name: excluded[name] for name in wanted}
        asked = (values[each.name] for each in audience.parameters if each.kind == "category")
        if any(id in excluded[leaving_out.CATEGORIES] for id in collapse(asked)):
            warnings.append(
                "A category that you asked for is left out, as alcohol, as tobacco or by "
                "PLAYGRAPH_EXCLUDED_CATEGORIES."
            )
    if used != values.keys():
        odd = ", ".join(f"${name}" for name in sorted(used ^ values.keys()))
        raise PlayGraphError(
            f"The audience {audience.name} must both use {odd} and list it in its first comment."
        )
    opened.keep("audience", audience.query, values, request.timeout_seconds)
    if "user_id" not in database.connection.table("audience").columns:
        raise PlayGraphError(f"The audience {audience.name} must have a column user_id.")

    left_out = leaving_out.remove_opt_outs(database, opt_outs) if opt_outs else {"excluded": 0}
    (counts,) = database.rows("insights/audience_counts")
    if (rows := counts["rows"]) != counts["users"]:
        raise PlayGraphError(
            f"The audience {audience.name} must have one row for each user, and has {rows:,} "
            f"for {counts['users']:,}. Group it by user_id."
        )
    if (unmatched := left_out.get("unmatched")) == len(opt_outs):
        raise PlayGraphError(
            f"Nobody in {request.opt_outs} is in the snapshot, so it seems to hold no user ids, "
            "and no list was made. Fetch it again or, if none of them is a user, do not name it."
        )
    if unmatched:
        warnings.append(
            f"Of the {len(opt_outs):,} ids in {request.opt_outs}, {unmatched:,} matched nobody."
        )
    games, products = (_asked_about(audience, values, kind) for kind in ("game", "product"))
    product = products[0] if len(products) == 1 else None
    return BuiltAudience(opened, audience.name, left_out, warnings, games or None, product)


def _asked_about(audience: Audience, values: Mapping[str, object], kind: str) -> list[str]:
    """The ids in the parameter that is named after its kind."""
    own = (values[kind] for each in audience.parameters if each.name == each.kind == kind)
    return [id for id in collapse(own) if id]
