import pytest

from playgraph_dagster.defs.resources import WarehouseResource
from tests.support.warehouse import new_tables


@pytest.fixture(scope="session")
def warehouse_server(session_stack):
    session_stack["warehouse"].start()
    return session_stack["warehouse"]


@pytest.fixture
def tables(warehouse_server):
    with new_tables(warehouse_server) as tables:
        yield tables


@pytest.fixture
def warehouse(tables):
    with WarehouseResource().connect() as warehouse:
        yield warehouse
