"""`somkit.explore`, by itself and in a real notebook."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from written import Written

import somkit

pytest.importorskip("anywidget")

KERNEL_IS_IDLE = """() => {
  const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
  return kernel?.connectionStatus === "connected" && kernel.status === "idle";
}"""
CELLS = [
    "import somkit\nexplorer = somkit.explore('birds.som', 'birds.csv', max_rows=50, height=600)\nexplorer",
    "print('selected', explorer.selected_rows, explorer.edits['names'])",
]


def test_a_selection_is_read_as_places_in_the_frame_listed_or_not(som, birds, tmp_path):
    explorer, units, seen = somkit.explore(som, birds, max_rows=50), som.predict(birds), []
    explorer.observe(lambda change: seen.append(change.new), "selected_rows")
    first = units[units >= 0].min()
    explorer.set_state({"_selection": {"cells": [int(first)], "buckets": [0]}})
    assert seen == [list(np.flatnonzero(units == first))]
    assert explorer.selected_units == [first]
    explorer.set_state({"_selection": None})
    assert explorer.selected_rows == []
    assert len(repr(explorer)) < 100
    (path := tmp_path / "page.html").write_text(explorer.get_state()["_page"], "utf-8")
    listed = Written(path).rows
    assert listed["cells"] == list(units[listed["numbers"]])


@contextmanager
def jupyter(folder):
    """The address of a notebook in this folder, with its token. No setting of the user's is read."""
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    command = [sys.executable, "-m", "notebook", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += ["--JupyterNotebookApp.expose_app_in_browser=True"]
    # The last two keep it from asking any other host.
    command += [
        "--KernelManager.ip=127.0.0.1",
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=None",
    ]
    environment = os.environ | {name: str(folder / name) for name in names}
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            lines = (
                re.search(r"(http://127\.0\.0\.1:\d+)/tree(\?token=\w+)", line) for line in server.stderr
            )
            address, token = next(filter(None, lines)).groups()
            yield f"{address}/notebooks/birds.ipynb{token}"
        finally:
            server.terminate()


def test_in_jupyter_a_click_and_a_new_name_reach_python(browser, birds, tmp_path):
    pytest.importorskip("notebook")
    birds.to_csv(tmp_path / "birds.csv", index=False)
    model = somkit.SOMClustering(3).fit(birds[["wing", "mass"]])
    somkit.save(model, tmp_path / "birds.som")
    cells = [
        {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": None}
        for source in CELLS
    ]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": cells}
    (tmp_path / "birds.ipynb").write_text(json.dumps(notebook))
    with jupyter(tmp_path) as address, browser.new_page(viewport={"width": 1300, "height": 1100}) as page:
        page.set_default_timeout(180_000)
        page.goto(address)
        page.wait_for_function(KERNEL_IS_IDLE)
        page.locator(".jp-Cell .cm-content").first.press("Shift+Enter")
        frame = page.frame_locator("iframe[name='somkit.explore']")
        frame.locator("body[data-ready] #legend button").nth(1).click()
        frame.locator("#panel-tabs button", has_text="Clusters").click()
        frame.locator("#cluster-list input").first.fill("Small")
        frame.locator("#cluster-list input").first.press("Enter")
        frame.locator("#legend", has_text="Small").wait_for()
        page.locator(".jp-Cell .cm-content").nth(1).press("Shift+Enter")
        printed = page.locator(".jp-OutputArea-output", has_text=re.compile("selected|Error")).inner_text()
    assert printed.strip() == f"selected {np.flatnonzero(model.labels_ == 1).tolist()} {{'0': 'Small'}}"
