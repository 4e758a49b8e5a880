"""`dev` from a wheel and from a git URL. The test of `demo` installs the wheel too."""

import re

import httpx
import pytest

from tests.support.installing import built_wheel, git_url, installed
from tests.support.programs import running_program
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.install, pytest.mark.timeout(1800)]

ASSETS = "{ assetNodes { assetKey { path } assetMaterializations { runId } } }"


@pytest.fixture(params=[built_wheel, git_url])
def playgraph(request, tmp_path_factory):
    with installed(request.param, tmp_path_factory.mktemp("install")) as command:
        yield command


def test_the_installed_dev_shows_a_run_in_the_ui(playgraph, tmp_path):
    def stream_has_run():
        answer = httpx.post(f"{address}/graphql", json={"query": ASSETS}, timeout=60)
        return any(
            asset["assetKey"]["path"] == ["play_stream"] and asset["assetMaterializations"]
            for asset in answer.json()["data"]["assetNodes"]
        )

    with running_program([playgraph, "dev"], tmp_path, PYTHONPATH="") as dev:
        dev.wait_for_text("Ready")
        address = re.search(r"dagster-ui +(http://\S+)", dev.output)[1]
        assert "<html" in httpx.get(address, timeout=60).text
        wait_for(stream_has_run)
        dev.process.terminate()
        assert dev.wait_for_exit() == 0, dev.output
