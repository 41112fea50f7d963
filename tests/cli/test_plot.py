from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

from somkit import SOMClassifier, SOMClustering, load, plot, read_table, save
from somkit.workflow.plot_options import Kind

OPTIONS = {
    "tiles": "--tile 2x2",
    "sites": "--features wing,mass",
    "shares": "--group species",
    "contrast": "--group species --between gull,tern",
    "trajectory": "--rows 10:50 --smooth 4",
    "drift": "--reference birds.csv",
    "variable": "--column mass",
    "planes": "--features WING,site --order similarity --cmap cividis --limits wing=-1:400 --log",
}
# Matplotlib writes each text of an SVG file into a comment.
TITLES = {
    "overview": "Clusters",
    "u-matrix": "U-matrix",
    "expanded": "U-matrix, expanded",
    "u-star": "U*-matrix",
    "p-matrix": "P-matrix",
    "planes": "site=007",
    "hits": "Hits",
    "labels": "skua",
    "pies": "species",
    "variable": "mass",
    "predictions": "Predicted species",
    "clusters": "Clusters",
    "profile": "Means by cluster",
    "boxes": "mass",
    "dendrogram": "How the units join",
    "cluster-counts": "How many clusters?",
    "lines": "Codebook",
    "bars": "wing",
    "tiles": "Codebook",
    "net": "Principal axis 1",
    "trajectory": "Trajectory",
    "drift": "Drift: none beyond chance",
    "history": "epoch",
    "control-chart": "distance from normal",
    "transitions": "Transitions (%); the diagonal is persistence",
    "sammon": "Sammon projection",
    "sites": "Sites by their place on the map",
    "tree": "The units on their spanning tree, sized by hits",
    "scatter": "mass",
    "shares": "skua",
    "contrast": "tern (red) against gull (blue)",
}
OF_CLUSTERS = "overview", "clusters", "profile", "boxes", "dendrogram", "cluster-counts", "shares"
# These need another kind of model or table, and are drawn where those are tested.
REFUSALS = {"medoids": "medoids", "fields": "gridded field", "frequencies": "times"}


@pytest.mark.parametrize("kind", get_args(Kind))
def test_each_kind(somkit, trained, kind):
    if kind in ("predictions", *OF_CLUSTERS):
        table = read_table("birds.csv").dropna()
        classifier = SOMClassifier().fit(table[["wing", "mass"]], table.species)
        classifier.som_.features_ = replace(classifier.som_.features_, roles={"label": "species"})
        save(
            classifier if kind == "predictions" else SOMClustering(3).fit(table[["wing", "mass"]]),
            "birds.som",
        )
    result = somkit(f"plot birds.som birds.csv --kind {kind} -o map.svg {OPTIONS.get(kind, '')}")
    if kind in REFUSALS:
        assert result.status == 1 and REFUSALS[kind] in result.err
        return
    assert (result.status, result.err) == (0, "")
    assert f"<!-- {TITLES[kind]}" in Path("map.svg").read_text()


@pytest.mark.parametrize(("name", "start"), [("map.PNG", b"\x89PNG"), ("map.pdf", b"%PDF")])
def test_formats_without_a_table(somkit, trained, name, start):
    assert somkit(f"plot birds.som --kind planes -o {name}").status == 0
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--kind pies -o map.png", "Name a table"),
        ("-o map.jpg", ".png, .svg or .pdf"),
        ("-o birds.som", "also an input"),
        ("--column mass -o map.png", "--column is for"),
        ("--kind planes --features weight -o map.png", "no feature 'weight'"),
        ("--kind tiles --tile big -o map.png", "height x width"),
        ("--kind clusters -o map.png", "no clusters"),
        ("--dpi 100000 -o map.png", "--dpi"),
    ],
)
def test_mistakes_are_named_and_leave_an_older_picture(somkit, trained, arguments, message):
    Path("map.png").write_text("older")
    assert message in somkit(f"plot birds.som {arguments}").error
    assert Path("map.png").read_text() == "older"


def test_dates_are_shown_as_dates_and_values_in_their_own_units(somkit, birds):
    month = birds.species.map({"tern": "01", "gull": "06", "skua": "12"})
    birds.assign(seen="2024-" + month + "-15").to_csv("dated.csv", index=False)
    printed = somkit("train dated.csv --columns wing,seen --arcsinh 5 --clusters 3 -o dated.som").out
    assert "early seen (2024-01-15 against 2024-0" in printed
    assert "arcsinh:5: wing" in printed
    ax = plot.planes(load("dated.som"))
    texts = [text.get_text() for text in ax.texts]
    assert all(ax.figure.bbox.contains(*text.get_window_extent().p0) for text in ax.texts)
    assert sum(text.startswith("2024-") for text in texts) == 2
    assert (
        max(float(text) for text in texts if text.replace(".", "").isdigit())
        > birds.wing.replace("NA", None).astype(float).median()
    )


def test_label_names_the_column_and_json_the_picture(somkit, trained):
    facts = somkit("plot birds.som birds.csv --kind pies --label site -o first.png --dpi 30 --json").json
    assert facts == {"output": "first.png", "kind": "pies"}
    somkit("plot birds.som birds.csv --kind pies --column site -o second.png --dpi 30")
    assert Path("first.png").read_bytes() == Path("second.png").read_bytes()
