import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playgraph_dagster.records.layout import file_stem

AWKWARD = [
    *("bob", "Bob", "BOB", "bob-summary", "bob-Summary", "bob ", file_stem("Bob")),
    *("../x", "..", ".", "a/b", "a\\b", "a%2Fb", "a-b", "con", "nul.txt", "a\0b", "a\0c"),
    *("\u00e9", "e\u0301", "x" * 255 + "a", "x" * 255 + "b", "\U0001f3b2" * 256),
]


@pytest.mark.parametrize("plain", ["u0001", "com.example.solitaire", "0042", "7c9e-6679_a"])
def test_a_plain_id_is_its_own_name(plain):
    assert file_stem(plain) == plain


def test_any_other_id_gets_the_documented_name():
    assert file_stem("Bob") == "bob~cd9fb1e148ccd8442e5aa74904cc73bf"


def test_no_two_ids_share_a_file_or_take_anothers_summary():
    names = [f"{file_stem(id_)}{end}".casefold() for id_ in AWKWARD for end in ("", "-summary")]

    assert len(set(names)) == len(names)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=256))
def test_every_name_is_safe_in_a_path_and_a_url(identifier):
    name = f"{file_stem(identifier)}-summary.json"

    assert re.fullmatch(r"[a-z0-9][a-z0-9._~-]{,254}", name)
    assert name.partition(".")[0] not in {"con", "nul"}
