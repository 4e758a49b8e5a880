import pytest

from playgraph_dagster.insights.exclusions import Exclusions
from playgraph_dagster.insights.settings import ExclusionSettings

LEFT_OUT = """Alcohol|BEERS/ALES|DOMESTIC WINE|MISC WINE|LIQUOR|CIGARETTES|CIGARS|TOBACCO OTHER
Wines & Spirits|Hard Seltzers|Vapes|E-Cigs|eCigarettes|BeerWine|beer_cider|Whiskies|WINE750ML
Alcoholic & Non-Alcoholic|Non-alcoholic beer|Hard Root Beer|Adult Beverages|VODKA 1L|Brandies
Vapor Products|Ecigarettes|Seltzer - Hard|Rosé|Bud Light 12pk|Marlboro Gold Box|Tobacconist"""
LISTED = """Ginger|Kale|Swine|Rump steak|Sports|Seltzer|Hard Cheese|Smoked Fish|Original|Tea, Coffee
Non-Alcoholic Beverages|Root Beer|Ginger Ale|Red Wine Vinegar|Win|Sales|日本茶|&
Beverages (Non-Alcohol)|Roses"""


def cases(text):
    return text.replace("\n", "|").split("|")


def test_alcohol_and_tobacco_go_by_whole_words_in_a_category_or_else_in_the_name():
    rule = Exclusions(None)

    for text in cases(f"{LEFT_OUT}|{LISTED}"):
        verdicts = {rule.covers(text), *(rule.covers(no, text) for no in (None, "N/A"))}
        assert verdicts == {text in cases(LEFT_OUT)}, text
    assert not rule.covers("Glassware", "Wine glass")


@pytest.mark.parametrize(
    ("entry", "category", "spared"),
    [
        ("pharmacy", "OTC/PHARMACIES", "Pharmacyst"),
        ("Lotteries", "lottery tickets", "Lot"),
        ("Baby and Infant", "BABY & INFANTS", "Baby food"),
        ("CAT_gift_cards", "Gift Cards", "Cat food"),
        ("Café", "CAFE\u0301S", "Cafeteria"),
    ],
)
def test_an_entry_matches_as_words_and_adds_to_the_default(entry, category, spared):
    rule = Exclusions([entry])

    assert (rule.covers(spared), rule.covers("Beer"), rule.unmet) == (False, True, [entry])
    assert (rule.covers(category), rule.unmet) == (True, [])


@pytest.mark.parametrize(("typed", "is_left_out"), [("", True), (" , ", True), ("[]", False)])
def test_only_an_empty_json_list_lets_alcohol_in(monkeypatch, typed, is_left_out):
    monkeypatch.setenv("PLAYGRAPH_EXCLUDED_CATEGORIES", typed)

    assert Exclusions(ExclusionSettings.load().excluded_categories).covers("Beer") == is_left_out
