import re
from pathlib import Path

import pytest
from PIL import Image


def test_one_bubble_forms_and_outlasts_the_stimulus(somkit):
    result = somkit("bubble -o bubble.gif --fatigue 0.05")
    assert result.status == 0
    assert re.search(r"Bubbles +1,", result.out)
    assert 20 < int(re.search(r"Lasted +(\d+) time units", result.out)[1]) < 40
    with Image.open("bubble.gif") as film:
        assert film.n_frames > 40


def test_it_says_when_no_bubble_forms(somkit):
    result = somkit("bubble -o line.gif --shape 1x30 --excitation 0 --noise 0 --json")
    assert result.json == {"output": "line.gif", "bubbles": [], "lasted": None, "still_active": False}
    assert "No bubble formed" in result.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o bubble.png", ".gif"),
        ("-o bubble.gif --width 1", "above 1"),
        ("-o bubble.gif --fatigue -1", "--fatigue"),
        ("-o bubble.gif --shape 999x999", "limit"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(somkit, options, cause):
    assert cause in somkit(f"bubble {options}").error
    assert not list(Path().iterdir())
