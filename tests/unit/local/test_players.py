from playgraph_dagster.clock import utc_now
from playgraph_dagster.local import players, shopping, trickle
from playgraph_dagster.local.services_server import answer
from playgraph_dagster.local.stack import LocalStack
from playgraph_dagster.play.parsing import parse
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources.records import Record


def test_the_waves_bring_every_player_and_shopper_and_no_dead_letter(tmp_path):
    stack = LocalStack(tmp_path)
    stack["services"].folder.mkdir(parents=True)
    waves = trickle.waves(stack)

    records = [Record("post", post.event) for wave in waves for post in wave.posts]
    batch = parse(records, ParsingSettings.load(), utc_now())

    assert not batch.rejections
    assert {event.user_id for event in batch.events} == set(players.USER_IDS)
    assert [user_id for wave in waves for user_id in wave.shoppers] == players.USER_IDS


def test_the_services_know_what_the_players_buy_and_invent_nothing_for_others():
    [receipt, *_] = answer("/history", {"user_id": "demo-001"})["receipts"]
    ids = [item["fido"] for item in receipt["items"]]

    products = answer("/product", {"ids": [*ids, "unknown"]})["products"]

    assert [product["id"] for product in products] == ids
    assert answer("/retailer", receipt)["rewards_store_type"] in shopping.STORE_TYPES.values()
    assert answer("/retailer", {"store_name": "Unknown"}) is None
    assert answer("/history", {"user_id": "u1"}) == {"receipts": []}
