import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit.base.errors import KitError
from kit.trace.schedule import Stop, Turn, format_schedule, parse_schedule

names = st.text("ab toend é雪,#:()%+$\"'\n1", min_size=1)
numbers = st.integers(1, 999)
stops = st.builds(Stop, names, numbers, numbers) | st.builds(Stop, st.just(""), st.just(0), numbers)
choices = st.lists(st.integers(0, 255), max_size=3).map(tuple)


@given(st.lists(st.builds(Turn, names, numbers, st.none() | stops, choices), min_size=1))
def test_any_schedule_reads_back(turns):
    assert parse_schedule(format_schedule(turns)) == turns


def test_version_one_stays_readable_even_when_wrapped():
    assert parse_schedule(" v1 main,\n  worker#2 to put:14#3 (choices 0 1),main to end\r\n") == [
        Turn("main"),
        Turn("worker", 2, Stop("put", 14, 3), (0, 1)),
        Turn("main", 1, Stop("", 0, 1)),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "is a string"),
        ("main, worker", "starts with its format"),
        ("v3 main", "Update the kit"),
        ("v1", "Turn 1"),
        ("v1 main, worker until 3", "Turn 2"),
    ],
)
def test_a_malformed_schedule_names_its_fault(text, message):
    with pytest.raises(KitError, match=message):
        parse_schedule(text)
