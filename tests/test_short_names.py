from browsing import long_names
from hypothesis import given, settings
from hypothesis import strategies as st

from tankyard.short_names import shortened

PIECES = st.sampled_from(["Period3_", "Alpha", "a" * 9, " ", "1", "2", "…", "…#1", "é"])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(PIECES, max_size=12).map("".join), max_size=30), st.integers(8, 40))
def test_names_fit_stay_distinct_and_are_whole_if_they_can_be(names, length):
    short = shortened(names, length)
    assert len(set(short.values())) == len(set(names))
    for name in names:
        assert short[name] == name if len(name) <= length else len(short[name]) <= length


def test_the_start_and_the_word_that_differs_are_kept():
    assert list(shortened(long_names(5), 16).values()) == [
        *("Period3_Grou…Mk1", "Period3_Grou…Mk2", "Period3_Gr…Final"),
        *("Maria …Gonzalez…", "Maria…Rodriguez…"),
    ]
