import base64
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playgraph_dagster.purchases.ids import category_id, to_uuid
from tests.support.old_purchases import stored_forms

PRODUCT = "fbff8400-e29b-41d4-a716-4466554400ff"


@pytest.mark.parametrize(
    "written",
    [
        PRODUCT,
        f" {PRODUCT.upper()} ",
        PRODUCT.replace("-", ""),
        f"{{{PRODUCT}}}",
        f"URN:UUID:{PRODUCT}",
        base64.b64encode(UUID(PRODUCT).bytes).decode(),
        base64.urlsafe_b64encode(UUID(PRODUCT).bytes).decode().rstrip("="),
        base64.b64encode(PRODUCT.encode()).decode(),
    ],
)
def test_every_form_of_a_product_id_gives_its_uuid(written):
    assert to_uuid(written) == PRODUCT


@pytest.mark.parametrize(
    "written",
    ["", "12345", "not-a-valid-product-id", PRODUCT[:-1], "é" * 22, "A" * 25, "QUJD" * 12],
)
def test_anything_else_is_no_product_id(written):
    assert to_uuid(written) is None


@settings(derandomize=True, max_examples=50)
@given(st.uuids())
def test_stored_forms_all_lead_back_to_the_uuid(uuid):
    forms = stored_forms(str(uuid))
    assert base64.b64encode(uuid.bytes).decode() in forms
    assert {to_uuid(form) for form in forms} == {str(uuid)}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Meat & Seafood", "CAT_meat_seafood"),
        (" _meat__SEAFOOD! ", "CAT_meat_seafood"),
        ("UNCATEGORIZED", "CAT_uncategorized"),
        ("Cafe\u0301", "CAT_café"),
        ("Молоко", "CAT_молоко"),
    ],
)
def test_category_ids_are_normalised(name, expected):
    assert category_id(name) == expected


def test_names_in_other_scripts_stay_distinct():
    names = ["飲料", "食品", "दाल", "दिल", "ข้าว", "ขาว", "🍕", "🍔", "❤️", "☕️"]
    assert len({category_id(name) for name in names}) == len(names)
