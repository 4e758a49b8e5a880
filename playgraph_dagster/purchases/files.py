"""Line items from files to the graph."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion import rejects, times
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.ingestion.fields import FieldError, is_null, parse_text
from playgraph_dagster.ingestion.file_options import FileOptions
from playgraph_dagster.ingestion.loading import Input, Records, Watcher, say_unmet
from playgraph_dagster.ingestion.names import FieldMatcher
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.ingestion.suggestions import LIKELY_TIME, LIKELY_USER, Expected
from playgraph_dagster.purchases import models, parsing, writer
from playgraph_dagster.purchases.events import LineItem
from playgraph_dagster.purchases.product_list import DETAILS, ProductList
from playgraph_dagster.purchases.settings import PurchaseSettings

CATALOGUE_ROWS_REJECTED = "catalogue_rows_rejected"
LINES_NOT_IN_CATALOGUE = "lines_not_in_catalogue"

_LIKELY_PRODUCT = (r".*(product|item|article|stock)(id|uuid|key|code|no)", r"sku|upc|ean|gtin|fido")
_EXPECTED = Expected(
    {
        "user_id": LIKELY_USER,
        "receipt_id": (r".*(receipt|basket|order|invoice|transaction)(id|uuid|key|no|number)?",),
        "product_id": (*_LIKELY_PRODUCT, r"product|item"),
        "timestamp": LIKELY_TIME,
    },
    times={"timestamp": times.parse_time},
)
_EXPECTED_OF_CATALOGUE = Expected({"product_id": (*_LIKELY_PRODUCT, r"id|code|product|item")})


@dataclass(frozen=True)
class ProductOptions:
    namespace: str | None = None
    catalogue: str | None = None


def ingest(
    paths: Sequence[str],
    options: FileOptions,
    products: ProductOptions,
    settings: PurchaseSettings,
    connect: Callable[[], Graph] | None,
    watcher: Watcher,
) -> Report[LineItem]:
    """Without `connect` it is a dry run."""
    matcher = options.matcher(models.FIELDS, models.ALIASES)
    last_resort = _take_details(matcher.defaults)
    namespace = models.product_namespace(products.namespace) if products.namespace else None
    source = Input(paths, matcher, _EXPECTED, watcher, options.rejects, options.reading)
    total: Report[LineItem] = Report()
    with closing(ProductList()) as listed:
        catalogue_matcher = _catalogue_matcher(options, matcher)
        if products.catalogue:
            if options.rejects:
                rejects.check_target(options.rejects, [Path(products.catalogue)])
            context = models.LineContext(to_ms(utc_now()), product_namespace=namespace)
            # The same program wrote both files, but the catalogue has columns of its own.
            reading = options.reading.model_copy(update={"columns": None, "only": ()})
            rows = Input(
                [products.catalogue],
                catalogue_matcher,
                _EXPECTED_OF_CATALOGUE,
                watcher,
                reading=reading,
            )
            read = rows.load(lambda records: listed.add(records, catalogue_matcher, context))
            _suggest_namespace(read, watcher)
            if not read.valid:
                raise PlayGraphError(f"{products.catalogue} lists no product. Check --products.")
            total.notes.update(
                {CATALOGUE_ROWS_REJECTED: read.outcomes.rejected, LINES_NOT_IN_CATALOGUE: 0}
            )
        graph = connect() if connect else None
        if graph:
            writer.prepare(graph, settings)

        def take(records: Records) -> Batch[LineItem]:
            batch = parsing.parse(
                records, utc_now(), matcher, options.zone, namespace, options.reading.date_order
            )
            if products.catalogue:
                batch.notes[LINES_NOT_IN_CATALOGUE] = sum(
                    not listed.describe(e) for e in batch.events
                )
            for field, value in last_resort.items():
                for line in batch.events:
                    setattr(line, field, getattr(line, field) or value)
            return batch.without_erased(graph) if graph else batch

        total.add(source.load(take, writer.in_bulk(graph) if graph else None))
    _suggest_namespace(total, watcher)
    say_unmet(watcher, matcher, *([catalogue_matcher] if products.catalogue else []))
    # Whoever is still marked: after a crash, or because a product has changed its category.
    for user in writer.recompute(graph, utc_now()) if graph else ():
        watcher.say(f"User {user.item!r} was passed over. {user.reason}")
        total.left_stale += 1
    return total


def _take_details(defaults: dict[str, str]) -> dict[str, str]:
    """Removes the defaults for a product's details, which must wait for the catalogue."""
    details = {}
    for field in DETAILS:
        if not is_null(value := defaults.pop(field, None)):
            try:
                details[field] = parse_text(value)
            except FieldError as error:
                raise PlayGraphError(f"{field} {error}. Check --set.") from None
    return details


def _catalogue_matcher(options: FileOptions, of_lines: FieldMatcher) -> FieldMatcher:
    fields = tuple(models.ListedProduct.model_fields)
    field_map = {
        theirs: kept
        for theirs, ours in options.field_map.items()
        if (kept := [field for field in map(of_lines.field, ours) if field in fields])
    }
    aliases = {alias: field for alias, field in models.ALIASES.items() if field in fields}
    return replace(options, field_map=field_map, defaults={}).matcher(fields, aliases)


def _suggest_namespace(report: Report, watcher: Watcher) -> None:
    if any(models.NOT_A_PRODUCT_ID in rejection.reason for rejection in report.rejections):
        watcher.say("For product ids that are not UUIDs, add --product-namespace NAME.")
