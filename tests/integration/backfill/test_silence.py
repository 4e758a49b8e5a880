"""Snowflake away, frozen, or without a virtual warehouse."""

import os

import pytest
from snowflake.connector.cursor import SnowflakeCursor
from snowflake.connector.errors import ProgrammingError

from playgraph_dagster.defs.backfill.snowflake import open_warehouse
from playgraph_dagster.defs.resources import WarehouseResource
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.operations.doctor import PROBES
from playgraph_dagster.sources.warehouse import Selection
from tests.support.freezing import freezable, refusing_port
from tests.support.warehouse import INSTALLS


@pytest.fixture
def proxy(warehouse_server):
    with freezable(warehouse_server.address) as proxy:
        os.environ.update(warehouse_server.environment(), PLAYGRAPH_SNOWFLAKE_URL=proxy.address)
        yield proxy


def test_a_frozen_or_absent_login_names_snowflake(proxy):
    os.environ["PLAYGRAPH_SNOWFLAKE_SILENCE_SECONDS"] = "0.5"
    proxy.freeze()
    with refusing_port() as port:
        for url in (proxy.address, f"http://127.0.0.1:{port}"):
            os.environ["PLAYGRAPH_SNOWFLAKE_URL"] = url
            with pytest.raises(OutageError, match="Snowflake"), WarehouseResource().connect():
                pass


def test_a_session_that_freezes_is_given_up_and_closed_without_waiting(proxy):
    with WarehouseResource().connect() as warehouse:
        assert warehouse.count(Selection(INSTALLS)) > 0
        warehouse._watchdog._silence_seconds = 0.5
        proxy.freeze()

        with pytest.raises(OutageError, match=r"^Snowflake did not answer for 0\.5 s"):
            warehouse.count(Selection(INSTALLS))


def test_a_live_session_answers_the_ping_that_lets_a_slow_query_go_on(proxy):
    with WarehouseResource().connect() as warehouse:
        assert warehouse._connection.is_valid()


def test_doctor_fails_when_only_a_tables_description_can_be_read(proxy, monkeypatch):
    """fakesnow needs no virtual warehouse."""
    execute = SnowflakeCursor.execute

    def without_warehouse(cursor, query, *values, **options):
        if query.startswith("SELECT") and "LIMIT 0" not in query:
            raise ProgrammingError("No active warehouse selected in the current session.")
        return execute(cursor, query, *values, **options)

    monkeypatch.setattr(SnowflakeCursor, "execute", without_warehouse)

    with pytest.raises(PlayGraphError, match="No active warehouse"):
        PROBES["Snowflake"](Connections(open_warehouse))
