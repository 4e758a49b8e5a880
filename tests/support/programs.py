"""Runs `playgraph` as a user does: a process of its own, in a folder of its own."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.waiting import wait_for

CHECKOUT = Path(__file__).parents[2]
PLAYGRAPH = (sys.executable, "-m", "playgraph_dagster.cli")


class Program:
    def __init__(self, command, folder, variables):
        self._log = folder / "output.log"
        self._descendants = set()
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [str(part) for part in command],
                cwd=folder,
                env={**os.environ, "PYTHONPATH": str(CHECKOUT), **variables},
                stdout=log,
                stderr=log,
            )

    @property
    def output(self):
        return self._log.read_text()

    def wait_for_text(self, text):
        wait_for(lambda: self._has_ended() or text in self.output, 400)
        assert text in self.output, self.output

    def wait_for_exit(self):
        wait_for(self._has_ended, 400)
        return self.process.returncode

    def descendants(self):
        """Every process it was seen to start that is still alive."""
        self._has_ended()
        alive = []
        for process in self._descendants:
            with suppress(psutil.NoSuchProcess):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    alive.append(process)
        return alive

    def _has_ended(self):
        if self.process.poll() is not None:
            return True
        with suppress(psutil.NoSuchProcess):
            self._descendants |= set(psutil.Process(self.process.pid).children(recursive=True))
        return False


@contextmanager
def running_program(command, folder, **variables):
    program = Program(command, folder, variables)
    try:
        yield program
    finally:
        program.process.terminate()
        program.process.wait(120)
