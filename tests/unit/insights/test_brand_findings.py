"""A brand is tested as one item, however its purchases are spread and its name is spelled."""

from base64 import b64encode
from uuid import UUID

from playgraph_dagster.purchases.storing.descriptions import UNKNOWN_BRAND
from playgraph_dagster.records.affinity import affinity_files
from playgraph_dagster.records.analytics import activity, cooccurrence, funnel
from playgraph_dagster.records.players import summary
from playgraph_dagster.records.report.page import report_page
from playgraph_dagster.snapshots import tables
from tests.support.played import install
from tests.support.records import history_of, parsed
from tests.support.shoppers import RECENTLY_MS

PLAYERS, OTHERS = [f"player-{n}" for n in range(100)], [f"other-{n}" for n in range(400)]
BUYERS = PLAYERS[:64] + OTHERS[:54]


def history_with(bought, brands):
    """`bought` has pairs of user and product. Whoever has none bought something of their own."""
    buyers = {user for user, _ in bought}
    bought = bought + [(user, f"own-{user}") for user in PLAYERS + OTHERS if user not in buyers]
    given = {
        tables.PURCHASES: [
            {"user_id": user, "product_id": id, "timestamp": RECENTLY_MS} for user, id in bought
        ],
        tables.PRODUCTS: [
            {"product_id": id, "brand": brands.get(id)}
            for id in {id for _, id in bought} | brands.keys()
        ],
    }
    rows = {t.name: [[row.get(n) for n in t.schema.names] for row in given[t]] for t in given}
    return history_of([install(user, "go", -5) for user in PLAYERS], **rows)


def findings(bought, brands):
    return parsed(affinity_files(history_with(bought, brands)))["affinity/go.json"]["findings"]


def spread_over_products(spellings):
    """No product has the ten buyers that it takes to be tested."""
    bought = [(user, f"p{n % 40}") for n, user in enumerate(BUYERS)]
    return bought, {f"p{n}": spellings[n % len(spellings)] for n in range(40)}


def test_a_brand_that_64_percent_of_players_bought_against_13_and_a_half_stands_out():
    (found,) = findings(*spread_over_products(["Acme", "ACME", "Acme", " acme"]))

    assert (found["kind"], found["name"], found["brand_id"]) == ("brand", "Acme", "acme")
    assert (found["player_buyers"], found["other_buyers"], found["lift"]) == (64, 54, 4.741)


def test_no_word_for_no_brand_is_a_finding():
    for word in (UNKNOWN_BRAND, " ", "Unknown", "n/a"):
        assert findings(*spread_over_products([word])) == [], word


def test_a_twin_without_a_brand_has_the_others():
    bought = [(user, str(UUID(int=n % 40))) for n, user in enumerate(BUYERS)]
    brands = {id: UNKNOWN_BRAND for _, id in bought}
    brands |= {b64encode(UUID(id).bytes).decode(): "Acme" for id in brands}

    assert [(row["name"], row["player_buyers"]) for row in findings(bought, brands)] == [
        ("Acme", 64)
    ]


def test_the_report_shows_a_brand_that_its_own_products_outrank():
    favourites = [(user, f"hit-{n}") for n in range(12) for user in PLAYERS[:64]]
    rest = [(user, f"{user}-{n}") for n in range(12) for user in OTHERS]
    brands = {id: "<i>Acme" for user, id in favourites + rest if user in BUYERS}
    history = history_with(favourites + rest, brands)
    overview = parsed(affinity_files(history))["recommendations/affinity.json"]

    page = report_page(
        "s",
        summary=summary(history),
        affinity=overview,
        forecasts={"forecasts": {}},
        campaigns={"days": 14, "campaigns": []},
        activity=activity(history),
        funnel=funnel(history),
        cooccurrence=cooccurrence(history, 3),
    )

    assert {row["kind"] for row in overview["games"][0]["findings"]} == {"product"}
    assert page.count('&lt;i&gt;Acme <small class="soft">brand') == 1
    assert "The first 5 of 13, and the strongest brands" in page
