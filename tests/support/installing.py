"""The project as its users get it. A git install takes the last commit, not the working tree."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import CHECKOUT

UV = shutil.which("uv", path=Path(sys.executable).parent) or "uv"


def uv(*arguments):
    subprocess.run([UV, "--quiet", *map(str, arguments)], check=True)


def built_wheel(folder):
    # uv builds the wheel from the source archive, which proves that one too.
    uv("build", "--out-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, folder], check=True)
    return f"git+{folder.as_uri()}"


@contextmanager
def installed(source_in, folder):
    """The command, in an environment that has only what the package asks for."""
    source, environment = folder / "source", folder / "venv"
    uv("venv", "--python", sys.executable, environment)
    uv(
        *("pip", "install", "--python", environment, "--compile-bytecode"),
        *("--constraints", CHECKOUT / "constraints.txt", source_in(source)),
    )
    shutil.rmtree(source)
    yield environment / "bin" / "playgraph"
    shutil.rmtree(environment)
