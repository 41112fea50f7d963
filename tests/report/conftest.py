import base64
import csv
import json
import re
import shutil
import zlib

import numpy as np
import pandas as pd
import pytest

from somkit import SOM, write_report


@pytest.fixture(scope="session")
def birds():
    """240 rows in three groups, with missing cells, and columns that the map is not trained on."""
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=240)
    frame = pd.DataFrame(
        {
            "ring": [f"ring-{number:03}" for number in range(240)],
            "species": np.array(["gull", "skua", "tern"])[group],
            "wing": 30 + 5 * group + rng.normal(size=240),
            "noise": rng.normal(size=240),
            "mass": (200 + 300 * group + 40 * rng.normal(size=240)).round(),
            "site": rng.choice(["coast", "east coast"], 240),
            "salary": rng.integers(7_000_000, 8_000_000, 240),
        }
    )
    frame.loc[5:40:5, "wing"] = np.nan
    frame.loc[3, ["wing", "noise", "mass", "site"]] = np.nan
    return frame.set_axis([f"patient-{number}" for number in range(240)])


@pytest.fixture(scope="session")
def som(birds):
    return SOM((5, 8), random_state=0).fit(birds[["wing", "noise", "mass", "site"]])


class Written:
    """A report, read without a browser."""

    def __init__(self, path):
        self.path, self.html = path, path.read_text("utf-8")
        blobs = dict(re.findall(r'<script id="([\w-]+)" type="text/plain">([^<]*)<', self.html))
        unpacked = {name: zlib.decompress(base64.b64decode(text)) for name, text in blobs.items()}
        self.overview = self._read(unpacked["overview-data"])
        self.rows = self._read(unpacked["row-data"]) if "row-data" in blobs else None
        self.columns = {column["name"]: column for column in self.overview["columns"]}
        # Everything that someone could dig out of the file.
        self.all_text = self.html + "".join(data.partition(b"\n")[0].decode() for data in unpacked.values())
        self.words = " ".join(
            re.sub(r"<[^>]*>", "", re.sub(r"(?s)<(script|style).*?</\1>", "", self.html)).split()
        )

    @staticmethod
    def _read(data):
        head, _, body = data.partition(b"\n")

        def array(item):
            if "packed" not in item:
                return item
            planes = np.frombuffer(body, np.uint8, 4 * item["length"], item["offset"]).reshape(4, -1)
            return planes.T.copy().view("<f4" if item["packed"] == "float" else "<i4").ravel()

        return json.loads(head, object_hook=array)


@pytest.fixture
def written(tmp_path):
    def write(model, X, **options):
        write_report(model, X, tmp_path / "report.html", **options)
        return Written(tmp_path / "report.html")

    return write


@pytest.fixture(scope="session")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="The report's browser tests need Playwright.")
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None:
        pytest.skip("The report's browser tests need Chromium on PATH (Debian: apt-get install chromium).")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


class Opened:
    """A report in the browser."""

    def __init__(self, page, grid):
        self.page, self.grid = page, grid

    def text(self, selector):
        return self.page.locator(selector).text_content()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def spot(self, x, y, view="#map .view"):
        """The pixel of a point on the map's plane."""
        corners = (self.grid.positions[:, None] + self.grid.outline).reshape(-1, 2)
        box = self.page.locator(view).first.bounding_box()
        across, down = ([x, y] - corners.min(axis=0)) / np.ptp(corners, axis=0)
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def at(self, unit, view="#map .view"):
        return self.spot(*self.grid.positions[unit], view)

    def search(self, query):
        self.page.fill("#search", query)
        self.page.get_by_text(f"Search for “{query}”").wait_for()

    def differences(self):
        """For each line of the comparison, the selected rows' figure and the others'."""
        names, here, rest = (self.texts(f".difference > {part}") for part in ("button", ".here", ".rest"))
        return dict(zip(names, zip(here, rest, strict=True), strict=True))

    def download(self):
        with self.page.expect_download() as started:
            self.page.click("#download")
        with started.value.path().open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        return pd.DataFrame(rows, columns=header)


@pytest.fixture(scope="session")
def tab(browser):
    """One tab for all tests, since opening one takes longer than most of them."""
    page = browser.new_page()
    page.set_default_timeout(20_000)
    return page


@pytest.fixture
def opened(tab, written):
    """Open a report. A test fails if the page logs an error, shows a dialog or asks for anything."""
    faults, requests = [], []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
        "request": lambda request: requests.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_report(model, X, width=1300, color_scheme="light", **options):
        tab.set_viewport_size({"width": width, "height": 1000})
        tab.emulate_media(media="null", color_scheme=color_scheme)
        tab.mouse.move(0, 0)
        tab.goto(written(model, X, **options).path.as_uri())
        tab.wait_for_selector("body[data-ready]")
        return Opened(tab, getattr(model, "som_", model).grid_)

    yield open_report
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []
    assert [url for url in requests if not re.match(r"file:.*/report\.html$|data:|blob:", url)] == []
