"""The HTTP services that purchases use."""

from typing import TYPE_CHECKING
from uuid import UUID

from playgraph_dagster.checks.check import Check, Verdict
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.operations.probes import not_set, ok, seen
from playgraph_dagster.purchases.feeds.settings import (
    NOBODY,
    ServiceKind,
    ServiceSettings,
)

if TYPE_CHECKING:
    from playgraph_dagster.sources.json_service import JsonService


def http_service(kind: ServiceKind, connections: Connections) -> Check:
    settings = connections.settings(ServiceSettings)
    if not settings.url_of(kind):
        return not_set(settings.variable(f"{kind}_service_url"))
    from playgraph_dagster.purchases.feeds import enrichment, full_load
    from playgraph_dagster.sources.json_service import NotFoundError, RefusedError

    with settings.service(kind) as service:
        if kind == "product":
            enrichment.ask_products(service, [str(UUID(int=0))])
            return ok("It answers.")
        try:
            if kind == "retailer":
                enrichment.ask_store_type(service, NOBODY)
            else:
                list(full_load.ask_history(service, NOBODY, 1))
        except RefusedError as error:
            if isinstance(error, NotFoundError) and _is_not_found_either(service):
                return seen(
                    Verdict.WARNING,
                    f"{error} It says the same to a request without a name, as a wrong URL would.",
                    f"Check {settings.variable(f'{kind}_service_url')}.",
                )
            return ok(f"{error} That is right for a name that it does not know.")
    return ok("It answers.")


def _is_not_found_either(service: "JsonService") -> bool:
    """The right URL would call a request without a name malformed."""
    from playgraph_dagster.sources.json_service import NotFoundError

    try:
        service.get()
    except PlayGraphError as error:
        return isinstance(error, NotFoundError)
    return False
