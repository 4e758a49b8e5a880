import tomllib
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).parents[2]


def test_the_two_dagster_files_differ_only_in_where_runs_execute_and_are_kept():
    one_machine, cluster = (
        yaml.safe_load((CHECKOUT / name).read_text())
        for name in ("dagster.yaml", "deploy/dagster.yaml")
    )

    differing = {key for key in one_machine | cluster if one_machine.get(key) != cluster.get(key)}

    assert differing == {"storage", "run_launcher", "compute_logs"}


def test_the_command_the_package_and_the_changelog_name_one_version(cli):
    version = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"]
    Path(".env").write_bytes(b"\xff")  # It answers whatever else is wrong.

    assert cli("--version").stdout == f"playgraph {version}\n"
    assert f"\n## {version}\n" in (CHECKOUT / "CHANGELOG.md").read_text()
