import re
import signal
from pathlib import Path

import pytest

from tests.support.decoy import Decoy
from tests.support.installing import built_wheel, installed
from tests.support.programs import PLAYGRAPH, running_program
from tests.support.waiting import wait_for


def test_the_wheels_demo_gets_its_totals_right_and_touches_nothing_of_the_users(
    tmp_path, tmp_path_factory
):
    with installed(built_wheel, tmp_path_factory.mktemp("install")) as playgraph, Decoy() as decoy:
        decoy.write_env_file(tmp_path)
        variables = decoy.variables | {"PYTHONPATH": ""}
        with running_program([playgraph, "demo"], tmp_path, **variables) as demo:
            assert demo.wait_for_exit() == 0, demo.output

        assert decoy.connections() == 0
    assert "All totals are right" in demo.output
    for shown in ("not valid JSON", "userId", "lag_p95_ms", "completed", "expired"):
        assert shown in demo.output
    assert re.search(r"active +60 ", demo.output)
    assert re.search(r"comparable shoppers\s+product.*\n *Cold Brew Coffee ", demo.output)
    assert re.search(r"Of the \d+ likeliest a week ago, \d+% were bought", demo.output)
    assert "The model is in use" in " ".join(demo.output.split())
    assert demo.descendants() == []
    assert not (tmp_path / ".playgraph").exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_demo_leaves_no_process_and_no_file(tmp_path, ending):
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    with running_program([*PLAYGRAPH, "demo"], tmp_path, TMPDIR=str(temporary)) as demo:
        wait_for(lambda: list(temporary.glob("*/local/queue/process.json")), 400)
        assert sum(Path(process.exe()).name == "java" for process in demo.descendants()) >= 2

        demo.process.send_signal(ending)

        assert demo.wait_for_exit() != 0
    wait_for(lambda: not demo.descendants())
    assert list(temporary.iterdir()) == []
    assert "Traceback" not in demo.output
