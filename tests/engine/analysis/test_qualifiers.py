from decimal import Decimal

import pytest

from rulekeep.engine.analysis.qualifiers import amount, environment, recipients


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("eu_prod2", ["production"]),
        ("shopProd", ["production"]),
        ("shop-live", ["production"]),
        ("pre-prod", ["staging"]),
        ("qa", ["test"]),
        ("products", []),
        ("non-prod", []),
        ("live-chat", []),
    ],
)
def test_environments_are_told_by_whole_name_parts(name, told):
    assert environment(name) == (*told, name)


@pytest.mark.parametrize(
    ("value", "addresses"),
    [
        ("a@x.example; b@x.example c@x.example", ["a@x.example", "b@x.example", "c@x.example"]),
        ('"King, Ada" <A@x.example>, King, Bo <b@x.example>', ["a@x.example", "b@x.example"]),
        ([{"name": "Ada", "email": "a@x.example"}, "Bo"], ["a@x.example", "Bo"]),
        (None, []),
    ],
)
def test_each_recipient_is_found_once(value, addresses):
    assert [spelt[0] for spelt in recipients(value)] == addresses


def test_a_recipient_is_also_spelt_by_name():
    assert recipients("ada.king@x.example") == [("ada.king@x.example", "ada.king", "ada king", "ada", "king")]


def test_a_display_name_cannot_pose_as_an_address():
    assert recipients('"boss@x.example" <eve@y.example>') == [("eve@y.example", "eve")]


@pytest.mark.parametrize(
    "text", ["1250", "$1,250.00", "1.250,00 €", "1 250", "CHF 1'250.-", "1.25k", "-1,250"]
)
def test_amounts_are_read_in_any_formatting(text):
    assert amount(text) == Decimal(1250)


@pytest.mark.parametrize("text", ["", "all of it", "2 x 30"])
def test_an_unclear_amount_is_none(text):
    assert amount(text) is None
