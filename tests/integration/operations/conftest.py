import shutil

import dagster as dg
import pytest


@pytest.fixture(scope="session")
def _empty_dagster_home(tmp_path_factory):
    """Creating the databases takes far longer than copying them."""
    home = tmp_path_factory.mktemp("dagster")
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}")
    with dg.DagsterInstance.from_config(str(home)) as instance:
        instance.get_runs()
    return home


@pytest.fixture
def dagster_home(_empty_dagster_home, tmp_path):
    return shutil.copytree(_empty_dagster_home, tmp_path / "dagster")


@pytest.fixture
def instance(dagster_home):
    """A real instance on SQLite."""
    with dg.DagsterInstance.from_config(str(dagster_home)) as opened:
        yield opened
