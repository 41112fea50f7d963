import csv
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from written import Written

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


@pytest.fixture
def written(tmp_path):
    def write(model, X, **options):
        write_report(model, X, tmp_path / "report.html", **options)
        return Written(tmp_path / "report.html")

    return write


@pytest.fixture(scope="session")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="The report's browser tests need Playwright.")
    names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]  # the lightest first
    chromium = next(filter(None, map(shutil.which, names)), None)
    if chromium is None:
        pytest.skip("The report's browser tests need Chromium on PATH (Debian: chromium-headless-shell).")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


SETTLED = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
UNTIL = """([selector, text]) => new Promise((done, fail) => {
  const found = () => document.querySelector(selector)?.textContent.includes(text);
  const check = () => (found() ? done() : setTimeout(check, 10));
  setTimeout(() => fail(new Error(`No ${selector} with "${text}"`)), 20000);
  check();
})"""
BOX = """([selector, text, scroll]) => {
  const node = [...document.querySelectorAll(selector)].find((some) => some.textContent.includes(text));
  if (scroll) node.scrollIntoView({ block: "nearest" });
  return node.getBoundingClientRect().toJSON();
}"""


class Opened:
    """A report in a browser, used through a real pointer and real keys."""

    def __init__(self, page, grid):
        self.page, self.grid = page, grid

    def each(self, selector, expression):
        """A JavaScript expression's value for each `node` that matches."""
        function = f"(selector) => [...document.querySelectorAll(selector)].map((node) => {expression})"
        return self.page.evaluate(function, selector)

    def texts(self, selector):
        return self.each(selector, "node.textContent")

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def until(self, selector, text=""):
        self.page.evaluate(UNTIL, [selector, text])

    def settle(self):
        self.page.evaluate(SETTLED)

    def box(self, selector, text="", scroll=True):
        return self.page.evaluate(BOX, [selector, text, scroll])

    def within(self, selector, across=0.5, down=0.5, text=""):
        box = self.box(selector, text)
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def spot(self, x, y, view="#map .view"):
        """The pixel of a point on the map's plane."""
        corners = (self.grid.positions[:, None] + self.grid.outline).reshape(-1, 2)
        return self.within(view, *([x, y] - corners.min(axis=0)) / np.ptp(corners, axis=0))

    def at(self, unit, view="#map .view"):
        return self.spot(*self.grid.positions[unit], view)

    def drag(self, first, *others, holding=None):
        if holding:
            self.page.keyboard.down(holding)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for pixel in others:
            self.page.mouse.move(*pixel)
        self.page.mouse.up()
        if holding:
            self.page.keyboard.up(holding)

    def click(self, selector, text=""):
        self.drag(self.within(selector, text=text))

    def click_cell(self, unit, holding=None):
        self.drag(self.at(unit), holding=holding)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, selector, text):
        self.each(selector, "(node.focus(), node.select())")
        self.page.keyboard.type(text)

    def choose(self, selector, text):
        chosen = f"[...node.options].find((option) => option.text === {json.dumps(text)})"
        self.each(selector, f"(node.value = {chosen}.value, node.dispatchEvent(new Event('change')))")

    def search(self, query):
        self.type("#search", query)
        self.until("#selection-title", f"Search for “{query}”")

    def differences(self):
        """For each line of the comparison, the selected rows' figure and the others'."""
        names, here, rest = (self.texts(f".difference {part}") for part in (".column", ".here", ".rest"))
        return dict(zip(names, zip(here, rest, strict=True), strict=True))

    def saved(self, selector, text=""):
        """The file that a click saves."""
        for old in self.page.downloads.iterdir():
            old.unlink()
        self.click(selector, text)
        for _ in range(1000):
            found = list(self.page.downloads.iterdir())
            if (
                len(found) == 1
                and found[0].suffix not in (".part", ".crdownload")
                and found[0].stat().st_size
            ):
                return found[0]
            self.settle()
        raise AssertionError(f"A click on {selector} saved nothing.")

    def download(self, selector="#download"):
        with self.saved(selector).open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        return pd.DataFrame(rows, columns=header)

    def selected(self):
        return list(self.download().table_row.astype(int))


def chromium_tab(browser, **options):
    """A page that keeps what it logs and what it asks for."""
    page = browser.new_page(**options)
    page.set_default_timeout(20_000)
    page.faults, page.requests = [], []
    page.on("pageerror", lambda error: page.faults.append(error))
    page.on("console", lambda message: page.faults.append(message.text))
    page.on("dialog", lambda dialog: (page.faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: page.requests.append(request.url))
    return page


@pytest.fixture(scope="session")
def chromium(browser, tmp_path_factory):
    """One tab for all tests, since opening one takes longer than most of them."""
    page = chromium_tab(browser)
    page.downloads = tmp_path_factory.mktemp("downloads")
    page.on("download", lambda saved: saved.path().rename(page.downloads / saved.suggested_filename))
    return page


@pytest.fixture(scope="session")
def phone(browser):
    """A dark screen that is used by touch."""
    return chromium_tab(browser, has_touch=True, is_mobile=True, color_scheme="dark")


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("These tests need Firefox on PATH (Debian: apt-get install firefox-esr).")
    from firefox import firefox_tab

    downloads = tmp_path_factory.mktemp("downloads")
    with firefox_tab(program, tmp_path_factory.mktemp("profile"), downloads) as page:
        page.downloads = downloads
        yield page


@pytest.fixture
def tab(request):
    """Chromium, or each browser in turn for a test that is marked `in_both_browsers`."""
    return request.getfixturevalue(getattr(request, "param", "chromium"))


@pytest.fixture
def visit():
    """Open a report in a tab. A test fails if the page logs an error, shows a dialog or asks for anything."""
    used = set()

    def open_report(tab, path, model, width=1300, whole=True):
        used.add(tab)
        tab.set_viewport_size({"width": width, "height": 1000})
        tab.mouse.move(0, 0)
        tab.goto(path.as_uri())
        report = Opened(tab, getattr(model, "som_", model).grid_)
        report.until("body[data-ready]")
        if whole:
            report.press("Control")  # a key draws the tables below the first screen
        return report

    yield open_report
    for tab in used:
        faults, requests = tab.faults[:], tab.requests[:]
        del tab.faults[:], tab.requests[:]
        assert faults == []
        assert [url for url in requests if not re.match(r"file:.*/report\.html$|data:|blob:", url)] == []


@pytest.fixture
def opened(tab, visit, written):
    return lambda model, X, width=1300, **options: visit(tab, written(model, X, **options).path, model, width)
