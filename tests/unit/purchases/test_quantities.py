from decimal import Decimal

import pytest

from playgraph_dagster.purchases import parsing
from playgraph_dagster.sources.records import Record
from tests.support.play_model import NOW
from tests.support.purchase_model import product

LINE = {"user_id": "u", "receipt_id": "r", "product_id": product(1), "timestamp": "2026-01-02"}


def parse(quantity, line=LINE):
    return parsing.parse([Record("a:1", line | {"Quantity": quantity})], NOW)


@pytest.mark.parametrize(
    "quantity",
    [
        *(1, 0.45, 1e-7, Decimal("0.001"), "2", "+2", "0,45", ".5", "0.45 kg", "1,250", "1 250,5"),
        *("1.00E+03", "\uff12", {"value": "2"}, None, "", "NULL", "N/A", float("nan")),
    ],
)
def test_a_line_with_a_positive_quantity_or_none_is_a_purchase(quantity):
    assert len(parse(quantity).events) == 1


@pytest.mark.parametrize(
    "quantity",
    [0, -1, -0.0, Decimal("0E-8"), "0,00", "-0.45 kg", "\u22121", "(2)", "2-", "0.00E+01", " -1 "],
)
def test_a_returned_or_void_line_is_ignored_whatever_else_it_lacks(quantity):
    for batch in (parse(quantity), parse(quantity, {})):
        assert (batch.ignored, batch.events, batch.rejections) == ({"returned or void": 1}, [], [])


@pytest.mark.parametrize("quantity", ["some", "-", "(2", True, [1], "1-2"])
def test_a_quantity_that_is_no_number_rejects_its_line(quantity):
    (rejection,) = parse(quantity).rejections
    assert rejection.reason.startswith("quantity is not a number")
