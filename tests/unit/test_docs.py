import re
from pathlib import Path

from tests.support import settings_page

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text() == settings_page.current_page(), "Run `make docs`."


def leads_somewhere(page, path, heading):
    target = page.parent / path if path else page
    if not (heading and target.exists()):
        return target.exists()
    titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
    return heading in {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}


def test_every_link_between_pages_leads_somewhere():
    broken = [
        (page.name, *link)
        for page in PAGES
        for link in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text())
        if not leads_somewhere(page, *link)
    ]

    assert broken == []
