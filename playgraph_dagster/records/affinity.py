"""Each game's findings in a file of its own, and an overview of all games."""

from collections.abc import Iterator
from tempfile import TemporaryFile

from playgraph_dagster.clock import iso_of_ms
from playgraph_dagster.insights.affinity.computing import AffinityCounts
from playgraph_dagster.insights.rows import AFFINITY_DAYS
from playgraph_dagster.records.documents import Document, encode, json_file
from playgraph_dagster.records.history import History
from playgraph_dagster.records.layout import AFFINITY, file_stem
from playgraph_dagster.storage.store import File

FINDINGS_IN_OVERVIEW = 10
# A favourite brand's own products often have higher lifts, and would crowd it out.
BRANDS_IN_OVERVIEW = 3


def affinity_files(history: History) -> Iterator[File]:
    """The overview is the first file, so the games' own wait on disk until it is complete."""
    counts, at = AffinityCounts(history.database, history.at_ms), iso_of_ms(history.at_ms)
    games: list[Document] = []
    with TemporaryFile(dir=history.database.folder) as waiting:
        for game in counts.games():
            document: Document = vars(game) | {
                "has_enough_shoppers": game.has_enough_shoppers,
                "finding_count": len(game.findings),
            }
            waiting.write(encode({"at": at, **document}) + b"\n")
            brands = [row for row in game.findings if row["kind"] == "brand"]
            games.append(
                document
                | {
                    "findings": game.findings[:FINDINGS_IN_OVERVIEW],
                    "brands": brands[:BRANDS_IN_OVERVIEW],
                }
            )
        totals = {"shoppers": counts.shoppers, "items_tested": counts.items_tested}
        yield json_file(AFFINITY, {"at": at, "days": AFFINITY_DAYS, **totals, "games": games})
        waiting.seek(0)
        for listed, line in zip(games, waiting, strict=True):
            yield File(f"affinity/{file_stem(listed['app_id'])}.json", line)
