"""The page on a narrow, dark screen, used by touch."""

import numpy as np
import pandas as pd
import pytest

from somkit import SOM

PAINTED = 'node.getContext("2d", { willReadFrequently: true }).getImageData(0, 0, 99, 99).data.some(Boolean)'


@pytest.fixture
def tab(phone):
    return phone


def touch(report, *moments):
    """Each moment has the pixel of each finger."""
    session = report.page.context.new_cdp_session(report.page)
    for place, fingers in enumerate([*moments, []]):
        kind = "touchStart" if place == 0 else "touchMove" if fingers else "touchEnd"
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        report.settle()


def test_a_finger_draws_downwards_takes_a_cell_out_and_zooms(som, birds, opened):
    report = opened(som, birds, width=360)
    assert report.each(".for-touch", "getComputedStyle(node).visibility") == ["visible"]
    touch(
        report,
        *([report.spot(x, y)] for x, y in [(0.75, 0.4), (0.75, 1.5), (0.75, 3), (3.25, 3), (3.25, 0.4)]),
    )
    assert report.text("#selection-title").startswith("7 cells")
    report.click("#tools button", "Add or remove")
    touch(report, [report.at(9)])
    assert report.text("#selection-title").startswith("6 cells")
    x, y = report.within("#map .view")
    touch(report, *([(x - apart, y), (x + apart, y)] for apart in (30, 45, 60)))
    assert report.each("#map .view svg[viewBox]", "node.viewBox.baseVal.width") == [
        pytest.approx(8.5 / 2, 0.05)
    ]
    assert report.text("#selection-title").startswith("6 cells")


def test_all_fits_and_every_plane_prints_in_light(opened):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 40))).add_prefix("a_very_long_name_" * 4)
    report = opened(SOM((4, 4), random_state=0).fit(X), X, width=340, y=np.arange(50) % 20)

    def brightness():
        (color,) = report.each("body", "getComputedStyle(node).backgroundColor")
        return int(color.removeprefix("rgb(").split(",")[0])

    report.click(".suggestions button")
    for panel in reversed(report.texts("#panel-tabs button")):
        report.click("#panel-tabs button", panel)
        assert report.each("html", "node.scrollWidth") == [340]
    assert report.each(".chips", "node.scrollHeight <= node.clientHeight") == [True]
    assert report.each("#columns .scroller", "node.scrollWidth <= node.clientWidth") == [True]
    assert brightness() < 50
    assert not all(report.each("#planes canvas", PAINTED))
    report.page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert all(report.each("#planes canvas", PAINTED))
    assert brightness() > 200
    report.page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert brightness() < 50
    report.click("#theme")
    assert brightness() > 200
