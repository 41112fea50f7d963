"""Write a report on 178 wines: python examples/wine_report.py wine.html [--picture docs/figures/report.png]

The data are those of Forina et al., as shipped with scikit-learn. The picture needs Playwright and Chromium.
"""

import argparse
import io
import shutil
from pathlib import Path

from sklearn.datasets import load_wine

import somkit
from somkit.atomic import replacing


def write(path):
    wine = load_wine(as_frame=True)
    X = wine.data.rename(columns=lambda name: name.replace("_", " ").removesuffix(" of diluted wines"))
    cultivar = wine.target.map(dict(enumerate("ABC"))).rename("cultivar")
    model = somkit.SOMClustering(3, stability=True).fit(X)
    somkit.write_report(model, X, path, y=cultivar, title="The chemistry of 178 Italian wines")


def photograph(path, picture):
    """The top of the page, with one cluster chosen and the pointer on a cell."""
    from PIL import Image
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 1100}, device_scale_factor=1.25)
        page.goto(path.resolve().as_uri())
        page.wait_for_selector("body[data-ready]")
        page.locator("#legend button").first.click()
        box = page.locator("#map").bounding_box()
        page.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + 0.07 * box["height"])
        box = page.locator(".explorer").bounding_box()
        page.set_viewport_size({"width": 1440, "height": round(box["y"] + box["height"]) + 12})
        shot = Image.open(io.BytesIO(page.screenshot()))
    with replacing(picture) as draft:
        shot.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=8).save(draft, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("--picture", type=Path)
    arguments = parser.parse_args()
    write(arguments.report)
    if arguments.picture:
        photograph(arguments.report, arguments.picture)
