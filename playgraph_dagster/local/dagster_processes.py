"""Dagster's own daemon and webserver, run on the packaged `dagster.yaml` and `workspace.yaml`."""

import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from playgraph_dagster.local.process import tethered
from playgraph_dagster.local.server import HOST, Server

_PACKAGE = Path(__file__).parent.parent
_WORKSPACE = _PACKAGE / "workspace.yaml"
# A run may be cut short: redelivery is its retry.
_PATIENCE_SECONDS = 10.0


def dagster_home(home: Path) -> Path:
    """The DAGSTER_HOME inside a PLAYGRAPH_HOME."""
    return home.resolve() / "dagster"


def prepare_dagster_home(home: Path) -> Path:
    folder = dagster_home(home)
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(_PACKAGE / "dagster.yaml", folder / "dagster.yaml")
    return folder


class DagsterProcess(Server):
    """Runs in a folder of its own, because Dagster lets a `.env` override the environment."""

    def __init__(self, home: Path, variables: Mapping[str, str] | None = None) -> None:
        super().__init__(home.resolve() / "local" / self.name)
        self.home = home.resolve()
        self.variables = dict(variables or {})

    def process_environment(self) -> dict[str, str]:
        return {
            **super().process_environment(),
            "PLAYGRAPH_HOME": str(self.home),
            "DAGSTER_HOME": str(dagster_home(self.home)),
            "PYTHONUNBUFFERED": "1",
            **self.variables,
        }

    def stop(self) -> None:
        self.process.stop(_PATIENCE_SECONDS)


class Daemon(DagsterProcess):
    name = "dagster-daemon"
    title = "Dagster's daemon"
    port_count = 0

    def prepare(self) -> list[str]:
        return [sys.executable, "-m", "dagster._daemon", "run", "--workspace", str(_WORKSPACE)]

    def is_ready(self) -> bool:
        log = self.process.log.read_bytes()
        if b"Instance is configured with the following daemons" not in log:
            return False
        # Left alone, it would idle with nothing to run.
        if b"Error loading repository location" in log:
            raise self.failure("could not load the definitions")
        return True


class Webserver(DagsterProcess):
    name = "dagster-ui"
    title = "The Dagster UI"

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}"

    def prepare(self) -> list[str]:
        return [
            *(sys.executable, "-m", "dagster_webserver", "--workspace", str(_WORKSPACE)),
            *("--host", HOST, "--port", str(self.port)),
        ]


@contextmanager
def running(*processes: DagsterProcess) -> Iterator[None]:
    """Start them side by side, and stop them and all they spawned after the block."""
    with tethered([process.folder for process in processes]):
        try:
            for process in processes:
                process.launch()
            for process in processes:
                process.wait_until_ready()
            yield
        finally:
            for process in processes:
                process.stop()


@contextmanager
def running_daemon(home: Path, variables: Mapping[str, str]) -> Iterator[Daemon]:
    """The real daemon, which sees the isolated environment plus `variables` and nothing else."""
    prepare_dagster_home(home)
    daemon = Daemon(home, variables)
    with running(daemon):
        yield daemon
