"""The project as its users get it. A git install takes the last commit, not the working tree."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.programs import CHECKOUT, running_program
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.install, pytest.mark.timeout(1800)]

UV = shutil.which("uv", path=Path(sys.executable).parent) or "uv"
ASSETS = "{ assetNodes { assetKey { path } assetMaterializations { runId } } }"


def uv(*arguments):
    subprocess.run([UV, "--quiet", *map(str, arguments)], check=True)


def built_wheel(folder):
    # uv builds the wheel from the source archive, which proves that one too.
    uv("build", "--out-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, folder], check=True)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module", params=[built_wheel, git_url])
def playgraph(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    source, environment = folder / "source", folder / "venv"
    uv("venv", "--python", sys.executable, environment)
    uv(
        *("pip", "install", "--python", environment, "--compile-bytecode"),
        *("--constraints", CHECKOUT / "constraints.txt", request.param(source)),
    )
    shutil.rmtree(source)
    yield environment / "bin" / "playgraph"
    shutil.rmtree(environment)


def test_the_installed_demo_gets_its_totals_right(playgraph, tmp_path):
    with running_program([playgraph, "demo"], tmp_path, PYTHONPATH="") as demo:
        assert demo.wait_for_exit() == 0, demo.output
    assert "All totals are right" in demo.output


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
