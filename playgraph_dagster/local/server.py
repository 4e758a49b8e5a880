"""What every local server shares: a folder, loopback ports, a process and a wait for readiness."""

import json
import os
import random
import socket
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.local.isolation import isolated_environment
from playgraph_dagster.local.process import DetachedProcess, wait_until
from playgraph_dagster.local.settings import LocalSettings

HOST = "127.0.0.1"
START_SECONDS = 240.0

# Below the range that outgoing connections draw from, so a stopped server finds its port free.
_PORTS = range(10_000, 32_000)
_LOG_LINES_SHOWN = 12


class Server(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    optional: ClassVar[bool] = False
    """An optional server starts only when it is asked for by name."""
    port_count: ClassVar[int] = 1
    for_dev = False
    """Then it is set up for a low lag in its first minutes."""

    def __init__(
        self, folder: Path, settings: LocalSettings | None = None, *, light: bool = False
    ) -> None:
        """A light server is for short work: it starts fast, and may keep its data in memory."""
        self.folder = folder
        self.settings = settings or LocalSettings.model_construct()
        self.light = light
        self.process = DetachedProcess(folder)

    @abstractmethod
    def prepare(self) -> list[str]:
        """Fetch and write what the server needs, and give the command that runs it in `folder`."""

    def is_ready(self) -> bool:
        with suppress(OSError), socket.create_connection((HOST, self.port), timeout=1):
            return True
        return False

    def environment(self) -> dict[str, str]:
        """The variables that lead PlayGraph to this server."""
        return {}

    def process_environment(self) -> dict[str, str]:
        environment = isolated_environment()
        # The server works in another folder, from which a relative entry leads nowhere.
        if import_path := environment.get("PYTHONPATH"):
            entries = (str(Path(entry).resolve()) for entry in import_path.split(os.pathsep))
            environment["PYTHONPATH"] = os.pathsep.join(entries)
        return environment

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    @property
    def port(self) -> int:
        return self.ports[0]

    @property
    def ports(self) -> list[int]:
        try:
            return list(json.loads((self.folder / "ports.json").read_text()))
        except (FileNotFoundError, ValueError):
            return []

    @property
    def pid(self) -> int | None:
        process = self.process.find()
        return process.pid if process else None

    def is_running(self) -> bool:
        return self.pid is not None

    def start(self) -> None:
        """Start it on its earlier ports where they are free, and wait until it answers."""
        self.launch()
        self.wait_until_ready()

    def launch(self) -> None:
        if self.is_running():
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        ports = [port if is_free(port) else free_port() for port in self.ports]
        ports += [free_port() for _ in range(self.port_count - len(ports))]
        self.use_ports(ports)
        self.process.launch(self.prepare(), self.process_environment())

    def use_ports(self, ports: list[int]) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / "ports.json").write_text(json.dumps(ports))

    def wait_until_ready(self) -> None:
        if not wait_until(lambda: not self.is_running() or self.is_ready(), START_SECONDS, 0.2):
            self.kill()
            raise self.failure(f"did not answer within {START_SECONDS:.0f} seconds")
        if not self.is_running():
            raise self.failure("stopped while starting")

    def failure(self, what_happened: str) -> PlayGraphError:
        lines = self.process.log.read_text(errors="replace").splitlines()
        # A Java stack trace buries its cause under frames.
        telling = [line for line in lines if not line.startswith("\t")][-_LOG_LINES_SHOWN:]
        return PlayGraphError(
            "\n".join([f"{self.title} {what_happened}. The end of {self.process.log}:", *telling])
        )

    def stop(self) -> None:
        self.process.stop()

    def kill(self) -> None:
        """End it as a crash would."""
        self.process.stop(patience_seconds=0)


def is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server((HOST, port)):
        return True
    return False


def free_port() -> int:
    # The shared generator may be seeded, which would send two processes to one port.
    return next(filter(is_free, random.Random().sample(_PORTS, 1000)))
