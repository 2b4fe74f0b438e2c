"""Each guide's code runs, and prints what the guide shows."""

import re

import pytest

from tools.guides import GUIDES, refreshed

NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)")
# Other processors round otherwise, and a duality gap is all rounding.
LAST_DIGITS, ROUNDING = 1e-3, 1e-7


def words_and_numbers(text):
    parts = NUMBER.split(text)
    return " ".join(parts[::2]).split(), [float(each) for each in parts[1::2]]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("guide", GUIDES, ids=lambda path: path.stem)
def test_a_guide_shows_what_its_code_prints(guide):
    shown_words, shown_numbers = words_and_numbers(guide.read_text(encoding="utf-8"))
    words, numbers = words_and_numbers(refreshed(guide))
    assert words == shown_words
    assert numbers == pytest.approx(shown_numbers, rel=LAST_DIGITS, abs=ROUNDING)
