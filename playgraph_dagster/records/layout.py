"""Where each file lies in the output, and the name that an id gets there."""

import hashlib
import re

from playgraph_dagster.snapshots.layout import SNAPSHOTS
from playgraph_dagster.storage.store import Store, open_store

ALL_RECORDS = "ALL.json"
ACTIVITY = "mvtimes.json"
COOCCURRENCE = "recommendations/cooccur.json"
AFFINITY = "recommendations/affinity.json"
SCORECARD = "forecasts/scorecard.json"
CAMPAIGNS = "ops/campaigns.json"
FUNNEL = "ops/funnel.json"
REPORT = "ops/report.html"
SUMMARY = "_summary.json"
MANIFEST = "_manifest.json"

SCRATCH = f"{SNAPSHOTS}/_publishing"
SUMMARY_SUFFIX = "-summary"

_PLAIN = re.compile(r"[a-z0-9][a-z0-9._-]{0,199}")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


def open_records(location: str) -> Store:
    return open_store(location, "the output's location", SCRATCH)


def file_stem(identifier: str) -> str:
    """A name that is safe on any file system and in a URL, and that no other id shares.

    It depends on the id alone, so a front end can work it out and it never changes. A plain id
    has no `~`, and a digest never ends in `-summary`, so the three kinds of name cannot meet.
    """
    if (
        _PLAIN.fullmatch(identifier)
        and not identifier.endswith(SUMMARY_SUFFIX)
        and not _WINDOWS_DEVICE.fullmatch(identifier)
    ):
        return identifier
    hint = "-".join(re.findall("[A-Za-z0-9]+", identifier)).lower()[:40] or "id"
    return f"{hint}~{hashlib.sha256(identifier.encode()).hexdigest()[:32]}"
