import pytest

from scc_agents.io.parsing import int_if_whole, literal


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *((text, 7) for text in ("7", " 07 ", "+7", "7.0", "0.7e1")),
        ("[6.4e1, 0.5]", [64, 0.5]),
        ("1e300", 1e300),
        ("TRUE", True),
        ("7 players", "7 players"),
    ],
)
def test_typed_text_is_read_as_the_value_that_it_spells(text, value):
    assert repr(literal(text)) == repr(value)


def test_a_float_that_may_have_been_rounded_is_not_made_whole():
    assert [type(int_if_whole(x)) for x in (2.0**53, 2.0**54, float("inf"))] == [int, float, float]
