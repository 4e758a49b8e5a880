"""Writes the tables of docs/settings.md from the settings classes: `make docs`."""

import importlib
import pkgutil
from pathlib import Path

from pydantic import SecretStr

import playgraph_dagster
from playgraph_dagster.settings import EnvironmentSettings, HomeSettings

PAGE = Path(__file__).parents[2] / "docs" / "settings.md"
MARKER = "<!-- `make docs` writes the rest of this page from the settings classes. -->\n"

SECTIONS = {
    "settings": "Graph, queue and local state",
    "storage": "Staging",
    "play.settings": "Events",
    "play.feeds.settings": "The stream",
    "sources.warehouse_settings": "Snowflake",
    "play.feeds.backfill": "Backfills",
    "purchases.feeds": "Purchase sources",
    "purchases": "Purchases",
    "records": "Daily records",
    "insights": "Audiences",
    "assistant": "The assistant",
    "operations": "Health, alerts and housekeeping",
    "local": "Local servers",
}


def current_page():
    for module in pkgutil.walk_packages(playgraph_dagster.__path__, "playgraph_dagster."):
        if "settings" in module.name or module.name.endswith("staging"):
            importlib.import_module(module.name)
    rows = {title: [] for title in SECTIONS.values()}
    for settings in sorted(kinds_of(EnvironmentSettings), key=lambda c: c.__module__):
        module = settings.__module__.removeprefix("playgraph_dagster.")
        title = next(title for prefix, title in SECTIONS.items() if module.startswith(prefix))
        rows[title] += [
            f"| `{settings.variable(name)}` | {_default(field)} | {field.description} |\n"
            for name, field in settings.model_fields.items()
            if settings is HomeSettings or settings.variable(name) != HomeSettings.variable("home")
        ]
    heading = "| variable | default | meaning |\n|---|---|---|\n"
    tables = (
        f"\n## {title}\n\n{heading}{''.join(dict.fromkeys(lines))}"
        for title, lines in rows.items()
        if lines
    )
    return PAGE.read_text().partition(MARKER)[0] + MARKER + "".join(tables)


def kinds_of(base):
    return [kind for child in base.__subclasses__() for kind in (child, *kinds_of(child))]


def _default(field):
    value = None if field.default_factory else field.default
    if value is None or isinstance(value, SecretStr) or value in ("", {}, (), []):
        return ""
    value = ", ".join(value) if isinstance(value, tuple) else value
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


if __name__ == "__main__":
    PAGE.write_text(current_page())
