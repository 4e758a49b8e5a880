"""The products that neither the read nor the audience of repurchase candidates may list.

Our statements are told what it has decided. For other languages, the Cypher has the words too.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.insights.settings import ExclusionSettings
from playgraph_dagster.purchases.ids import category_id

# A harmless product that is left out costs little, so a word with two meanings is here too.
ALCOHOL_AND_TOBACCO = """
    alcohol alcoholic abv booze liquor liqueur spirit cocktail aperitif adult_beverage malt_beverage
    beer ale lager stout porter pilsner ipa cerveza cider mead alcopop hard_seltzer spiked
    hard_lemonade hard_tea hard_iced_tea hard_soda hard_kombucha hard_root_beer bws
    wine vino champagne prosecco cava sherry port vermouth sangria sake soju cabernet chardonnay
    merlot moscato pinot riesling sauvignon shiraz zinfandel malbec
    whisky whiskey bourbon scotch vodka gin rum tequila mezcal brandy cognac schnapps absinthe
    tobacco cigarette cig ecig cigar cigarillo nicotine snuff snus smokeless smoking smokes hookah
    shisha vape vaping e_liquid e_juice rolling_paper ecigarette vapor vapour vaporizer otp
    tobacconist winery brewery craft_brew margarita fmb red_blend rosé off_licence hard_beverage
    seltzer_hard adult_bev bev_alc beerwine
    budweiser bud_light coors miller_lite michelob heineken corona_extra modelo stella_artois
    guinness white_claw smirnoff bacardi jack_daniel marlboro newport pall_mall skoal zyn juul vuse
""".split()  # noqa: SIM905
NO_CATEGORY = (
    *("", "-", "n/a", "na", "none", "null", "unknown", "unknown_category", "other", "others"),
    *("uncategorized", "uncategorised", "unclassified", "not categorized"),
    *("misc", "misc.", "miscellaneous"),
)

_HARMLESS = re.compile(
    r"\b(?:non? alcohol(?:ic)?|alcohol free|(?<!hard )root beer|"
    r"ginger ale|(?:wine|cider) vinegar)s?\b"
)
# As in `BeerWine` and `WINE750ML`.
_RUN_TOGETHER = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)")


def is_no_category(category: str | None) -> bool:
    return str(category or "").strip().lower() in NO_CATEGORY


class Exclusions:
    def __init__(self, entries: Sequence[str] | None) -> None:
        """`entries` add to alcohol and tobacco. An empty list leaves out nothing at all."""
        self._entries = [entry for entry in entries or () if entry.strip()]
        self._ours = _Phrases(ALCOHOL_AND_TOBACCO if entries is None or entries else ())
        self._theirs = _Phrases(self._entries)
        self._met: set[str] = set()

    def covers(self, category: str | None, name: str | None = None) -> bool:
        """A product's name counts only if it has no category."""
        labels = map(str, filter(None, [category, name if is_no_category(category) else None]))
        texts = {text for label in labels for text in (label, _RUN_TOGETHER.sub(" ", label))}
        is_covered = False
        for words in map(_words, texts):
            self._met |= (met := set(self._theirs.found_in(words)))
            suspect = _HARMLESS.sub("-", " ".join(words)).split()
            is_covered = is_covered or bool(met) or any(self._ours.found_in(suspect))
        return is_covered

    @property
    def unmet(self) -> list[str]:
        """The entries that have matched nothing that `covers` was asked about."""
        return [entry for entry in self._entries if entry not in self._met]

    def require_met(self, categories: Collection[str]) -> None:
        """A mistyped entry would let through just what somebody wanted left out."""
        if not (unmet := self.unmet):
            return
        by_lower = {name.lower(): name for name in categories}
        near = [by_lower[n] for entry in unmet for n in get_close_matches(entry.lower(), by_lower)]
        raise PlayGraphError(
            f"{ExclusionSettings.variable('excluded_categories')} has "
            f"{', '.join(map(repr, unmet))}, which matches no category, and no name of a product "
            "without one. Correct or remove it: alcohol and tobacco need no entry."
            + (f" Near categories are {', '.join(map(repr, near))}." if near else "")
        )


class _Phrases:
    """Finds whole words in a row, each in the singular or the plural."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first: dict[str, list[tuple[str, list[set[str]]]]] = defaultdict(list)
        for phrase in phrases:
            first, *rest = map(_forms, _words(phrase.removeprefix("CAT_") or phrase))
            for form in first:
                self._by_first[form].append((phrase, rest))

    def found_in(self, words: Sequence[str]) -> Iterator[str]:
        for place, word in enumerate(words, 1):
            for phrase, rest in self._by_first.get(word, ()):
                following = words[place : place + len(rest)]
                if len(following) == len(rest) and all(map(set.__contains__, rest, following)):
                    yield phrase


def _words(text: str) -> list[str]:
    words = category_id(text).split("_")[1:]
    return [word for word in words if word != "and"] or words


def _forms(word: str) -> set[str]:
    singular = (
        re.sub(r"ies$", "y", word),
        re.sub(r"(?<=[sxho])es$", "", word),
        word.removesuffix("s"),
    )
    return {word, *singular, f"{word}s", f"{word}es", re.sub(r"y$", "ies", word)}
