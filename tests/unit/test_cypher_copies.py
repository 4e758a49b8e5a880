"""Each Cypher file is complete by itself, so some repeat a part of another."""

import re
from pathlib import Path

from playgraph_dagster.insights.exclusions import ALCOHOL_AND_TOBACCO, NO_CATEGORY

FOLDER = Path(__file__).parents[2] / "cypher"
# No decoder can do without the alphabet, however it is laid out.
ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
DECODER = re.compile(r"CASE WHEN id =~ .*? END AS product_id")
# Each file has its own variables to carry from one WITH to the next.
CARRIED = re.compile(r"\bWITH (?:(?!id,)\w+, )+")


def test_every_copy_of_the_base64_decoder_is_the_same():
    decoders = {}
    for path in FOLDER.rglob("*.cypher"):
        code = " ".join(re.sub(r"//.*", "", path.read_text("utf-8")).split())
        copies = DECODER.findall(code)
        assert len(copies) == code.count(ALPHABET), f"{path} has a decoder of another shape."
        for number, copy in enumerate(copies, 1):
            decoders[f"{path.relative_to(FOLDER)} #{number}"] = CARRIED.sub("WITH ", copy)

    assert len(decoders) >= 3
    assert decoders == dict.fromkeys(decoders, decoders["insights/profile.cypher #1"])


def test_every_read_rewinds_an_edge_in_the_same_way():
    copies = [
        # Only top_players has more than one user to carry along.
        re.sub(r"\bu, ", "", " ".join(copy.replace("u.user_id", "$user_id").split()))
        for path in FOLDER.rglob("*.cypher")
        for copy in re.findall(r"(?s)// `r` becomes the edge .*?\} AS r\n", path.read_text("utf-8"))
    ]

    assert copies == copies[:1] * 5


def test_the_statement_for_repurchase_candidates_has_every_word_that_python_has():
    rule = (FOLDER / "insights/repurchase_candidates_except.cypher").read_text().replace(".?", "_")

    assert set(ALCOHOL_AND_TOBACCO) <= set(re.findall(r"\w+", rule))
    assert [name for name in NO_CATEGORY if f"'{name}'" not in rule] == []


def test_the_go_example_embeds_the_statements_as_they_are():
    copies = sorted((FOLDER.parent / "examples" / "go-reader" / "cypher").rglob("*.cypher"))

    assert len(copies) == 6
    for copy in copies:
        original = FOLDER / str(copy).rpartition("/cypher/")[2]
        assert copy.read_bytes() == original.read_bytes(), f"Copy {original} again."
