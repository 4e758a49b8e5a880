from uuid import UUID

import pytest

from playgraph_dagster.purchases.parsing import parse
from playgraph_dagster.sources.records import Record
from tests.support.play_model import NOW
from tests.support.purchase_model import product

LINE = {"user_id": "u", "receipt_id": "r", "product_id": product(1), "timestamp": "2026-03-01"}


def parsed(**fields):
    return parse([Record("f:1", LINE | fields)], NOW)


@pytest.mark.parametrize("saved", ["Cafe\u0301 Aldi", "Café\xa0Aldi", " Café Aldi "])
def test_a_store_is_one_retailer_however_its_name_was_saved(saved):
    assert parsed(store_name=saved).events[0].store_name == "Café Aldi"


def test_a_product_id_may_be_the_16_bytes_that_parquet_keeps():
    assert parsed(product_id=UUID(product(2)).bytes).events[0].product_id == product(2)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"user_id": " "}, "user_id is missing"),
        ({"timestamp": "2031-01-01"}, "timestamp"),
        ({"category": "x" * 1025}, "category has 1,025 characters"),
        ({"zip": "1", "zip_code": "2"}, "zip is given twice"),
    ],
)
def test_a_bad_line_is_rejected_with_its_field(fields, reason):
    batch = parsed(**fields)
    assert not batch.events
    assert batch.rejections[0].reason.startswith(reason)
