"""The local graph is for trying things out, so nothing on another machine may depend on it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.settings import HomeSettings, Neo4jSettings

_STORES = ("PLAYGRAPH_STAGING_URL", "PLAYGRAPH_RECORDS_OUT", "--out", "--save")
_QUEUES = tuple(f"PLAYGRAPH_{of}{q}_URL" for of in ("", "PURCHASE_") for q in ("QUEUE", "DLQ"))
_SERVERS = (
    *(f"PLAYGRAPH_{kind}_SERVICE_URL" for kind in ("PRODUCT", "RETAILER", "HISTORY")),
    *(f"PLAYGRAPH_KAFKA_{feed}_BROKERS" for feed in ("FACTOID", "RECEIPT")),
    "PLAYGRAPH_SNOWFLAKE_URL",
)


def given_with(overrides: Mapping[str, str]) -> dict[str, str]:
    """The variables that have a value, with options or a guest's settings on top."""
    return {name.upper(): text for name, text in os.environ.items() if text} | dict(overrides)


def uses_local_graph() -> bool:
    """For a command. A Dagster run has no graph at all without NEO4J_URI."""
    return not (uri := Neo4jSettings.peek("uri")) or is_local_graph(uri)


def is_local_graph(uri: str) -> bool:
    """Whether the address is the running local Neo4j's, however it is spelled."""
    if not is_this_machine(uri):
        return False
    from playgraph_dagster.local.servers.neo4j import Neo4j

    graph = Neo4j(HomeSettings.load().home.expanduser().resolve() / "local" / Neo4j.name)
    return graph.is_running() and uri.strip(" /").endswith(f":{graph.port}")


def leading_away(given: Mapping[str, str]) -> list[str]:
    """The names of those that point off this machine."""

    def aws_is_here(service: str) -> bool:
        endpoint = given.get(f"AWS_ENDPOINT_URL_{service}") or given.get("AWS_ENDPOINT_URL", "")
        is_ignored = given.get("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "").lower() == "true"
        return is_this_machine(endpoint) and not is_ignored

    def leads_away(name: str, text: str) -> bool:
        if name in _STORES:
            return text.startswith("s3://") and not aws_is_here("S3")
        if name in _QUEUES:
            return not (aws_is_here("SQS") if ".amazonaws." in text else is_this_machine(text))
        if name == "PLAYGRAPH_ALERT_TOPIC_ARN":
            return not aws_is_here("SNS")
        if name == "PLAYGRAPH_SNOWFLAKE_ACCOUNT":
            return "PLAYGRAPH_SNOWFLAKE_URL" not in given
        return name in _SERVERS and not all(map(is_this_machine, text.split(",")))

    return sorted(name for name, text in given.items() if leads_away(name, text))


def refuse_beside_local_graph(given: Mapping[str, str]) -> None:
    if names := leading_away(given):
        why = "NEO4J_URI names it" if "NEO4J_URI" in given else "NEO4J_URI is not set"
        raise PlayGraphError(
            f"The local graph would be used, because {why}, beside what points off this machine: "
            f"{', '.join(names)}. Nothing was changed. Set NEO4J_URI to the graph that belongs "
            "with that or, to work locally, leave it out."
        )


def is_this_machine(address: str) -> bool:
    """A URL, or `host:port`."""
    with suppress(ValueError):
        host = urlsplit(address.strip() if "://" in address else f"//{address.strip()}").hostname
        if host and (host == "localhost" or host.endswith(".localhost")):
            return True
        return (ip := ip_address(host or "")).is_loopback or ip.is_unspecified
    return False
