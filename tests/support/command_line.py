"""Runs `playgraph` in this process."""

import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

from playgraph_dagster.cli.main import main


@dataclass(frozen=True)
class Result:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.stdout, f"Exit status {self.exit_code} and no output. {self.stderr}"
        return json.loads(self.stdout)


def run_command(*arguments):
    stdout, stderr, exit_code = io.StringIO(), io.StringIO(), 0
    # What a command adds to the environment would end with its process.
    with redirect_stdout(stdout), redirect_stderr(stderr), patch.dict(os.environ):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            exit_code = stop.code or 0
    return Result(exit_code, stdout.getvalue(), stderr.getvalue())
