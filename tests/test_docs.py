"""The examples of a page run from top to bottom, as a reader would type them. The references are whole."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import naive
import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import Image
from sklearn.feature_extraction.text import TfidfVectorizer

import somkit
from somkit.cli import build_app, main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh|bash|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
BLOCKS = {
    page.name: BLOCK.findall(page.read_text("utf-8"))
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
PYTHON_TESTED_ELSEWHERE = {"neuron-to-algorithm.md", "other-tools.md"}
# These need a card, a cluster or a shell, or take seconds. Such a command is only parsed.
NOT_RUN = re.compile(r"cuda|--scheduler|\| somkit|somkit bubble|--animate")


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    """A folder with the files that the pages take for granted, and the names that they do."""
    folder = tmp_path_factory.mktemp("reader")
    shutil.copytree(ROOT / "examples", folder / "examples")
    frame = pd.DataFrame(naive.blobs(200, 3), columns=["wing", "mass", "beak"])
    birds = frame.assign(species=["gull", "tern"] * 100, name=range(200))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_tables(frame, birds)
        write_sounds()
        pixels = np.random.default_rng(0).integers(0, 256, (160, 160, 3), np.uint8)
        for name in ("photo", "logo", "astronaut"):
            Image.fromarray(pixels).save(f"{name}.png")
    texts = [f"word{i % 7} word{i % 11} word{i % 13}" for i in range(200)]
    names = {"frame": frame, "new_rows": frame[:5], "X": birds, "texts": texts}
    return folder, {**names, "somkit": somkit, "TfidfVectorizer": TfidfVectorizer}


def write_tables(frame, birds):
    frame.to_excel("survey.xlsx", sheet_name="2024", startrow=2, index=False)
    for name in ("table", "birds", "penguins", "customers"):
        birds.to_csv(f"{name}.csv", index=False)
    assert main(["train", "table.csv", "--label", "species", "-o", "model.som"]) == 0
    for name in ("birds.som", "penguins.som", "animals.cod", "tetra.wts"):
        assert main(["convert", "model.som", name]) == 0
    assert main(["convert", "model.som", "animals.dat", "--table", "table.csv"]) == 0
    cells = frame.set_axis(["CD3", "CD4", "CD8"], axis=1)
    Path("cells").mkdir()
    for name in ("cells.parquet", "cells/a.parquet"):
        cells.to_parquet(name)
    for name in ("cells.csv", "more.csv", "day-1.csv.gz", "day-2.csv.gz"):
        cells.to_csv(name, index=False)


def write_sounds():
    seconds = np.arange(8000) / 8000
    for pitch, name in enumerate(["yes1", "no1", "unknown", "talk", "new", "seven"], 2):
        soundfile.write(f"{name}.wav", np.sin(2 * np.pi * 200 * pitch * seconds * (1 + seconds)) / 2, 8000)
    Path("labels.csv").write_text("file,digit,split\nyes1.wav,1,train\nno1.wav,0,train\nnew.wav,1,test\n")
    Path("talk_phones.csv").write_text("start,end,phone\n0,0.4,aa\n0.4,1,iy\n")


def without_figures(text):
    return {" ".join(re.sub(r"\d[\d,.]*", "0", line).split()) for line in text.splitlines()}


def commands_in(kind, block):
    """Each line that calls somkit, with the output that the page shows for it."""
    steps = re.split(r"^\$ ", block, flags=re.MULTILINE) if kind == "console" else block.splitlines()
    for step in steps:
        line, _, shown = step.partition("\n")
        if re.search(r"(^|\| )somkit ", line):
            yield line, shown


def run_command(line, shown, capsys):
    arguments = shlex.split(line.partition("somkit ")[2].partition(" | ")[0], comments=True)
    if NOT_RUN.search(line):
        build_app().parse_args(arguments)
        return
    status = main(arguments)
    out, err = capsys.readouterr()
    assert status == 0, f"{line}\n{err}"
    assert without_figures(shown) <= without_figures(out), line


def has_examples(blocks):
    return any(kind == "python" or any(commands_in(kind, block)) for kind, block in blocks)


@pytest.mark.parametrize("page", sorted(page for page, blocks in BLOCKS.items() if has_examples(blocks)))
def test_the_examples_run(page, stand_ins, tmp_path, monkeypatch, capsys):
    folder, names = stand_ins
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "reader"))
    names = {**names, "som": somkit.SOM().fit(names["frame"])}
    for kind, block in BLOCKS[page]:
        if kind != "python":
            for line, shown in commands_in(kind, block):
                run_command(line, shown, capsys)
        elif page not in PYTHON_TESTED_ELSEWHERE and not NOT_RUN.search(block):
            exec(block, names)


def test_the_command_reference_is_current():
    writer = runpy.run_path(str(ROOT / "docs/write_commands.py"))
    assert writer["PAGE"].read_text("utf-8") == writer["page"](), "Run: python docs/write_commands.py"


def test_the_python_reference_has_every_public_name():
    listed = re.findall(r"^\.\. auto\w+:: somkit\.(\w+)$", (ROOT / "docs/api.md").read_text("utf-8"), re.M)
    assert set(listed) == set(somkit.__all__)
