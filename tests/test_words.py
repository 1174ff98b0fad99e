import pytest

from pvcore._words import counted, number


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (26880.4, "26,880"),
        (2.7700001, "2.77"),
        (-0.00123456, "-0.001235"),
        (9.99996, "10"),
        (100, "100"),
        (-0.0, "0"),
        (1e32, "1e+32"),
        (float("nan"), "nan"),
    ],
)
def test_numbers_read_as_people_write_them(value, text):
    assert number(value) == text


def test_only_one_is_singular():
    assert [counted(x, "hour") for x in (0, 1, 1.0001, 1.5, 12000)] == [
        "0 hours",
        "1 hour",
        "1 hour",
        "1.5 hours",
        "12,000 hours",
    ]
    assert counted(2, "entry", "entries") == "2 entries"
