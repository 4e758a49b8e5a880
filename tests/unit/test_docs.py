import re
from pathlib import Path

from tests.support import settings_page

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text() == settings_page.current_page(), "Run `make docs`."


def test_every_link_between_pages_leads_somewhere():
    broken = [
        (page.name, target)
        for page in PAGES
        for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
        if not (page.parent / target).exists()
    ]

    assert broken == []
