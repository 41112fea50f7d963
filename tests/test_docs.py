"""The examples of a page run from top to bottom, as a reader would type them. The references are whole."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import naive
import pandas as pd
import pytest

import somkit
from somkit.cli import build_app, main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh|bash|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
BLOCKS = {
    page.name: BLOCK.findall(page.read_text("utf-8"))
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
PYTHON_TESTED_ELSEWHERE = {"neuron-to-algorithm.md", "other-tools.md"}
# These speak of the reader's own files. Every other page starts with nothing but the folder of examples.
NEED_STAND_INS = {"other-tools.md", "scale.md", "tables.md"}
COMMAND = re.compile(r"(^|\| )somkit |^python examples/")
# These need a card, a cluster or a shell, or take seconds. Such a command is only parsed.
NOT_RUN = re.compile(r"cuda|--scheduler|\| somkit|somkit bubble|--animate")


def write_stand_ins():
    """Write the files that those pages take for granted, and return the names that they do."""
    cells = pd.DataFrame(naive.blobs(200, 3), columns=["CD3", "CD4", "CD8"])
    cells.to_excel("survey.xlsx", sheet_name="2024", startrow=2, index=False)
    Path("cells").mkdir()
    for name in ("cells.parquet", "cells/a.parquet"):
        cells.to_parquet(name)
    for name in ("cells.csv", "more.csv", "day-1.csv.gz", "day-2.csv.gz", "penguins.csv"):
        cells.to_csv(name, index=False)
    somkit.save(somkit.SOM((3, 4), topology="rectangular").fit(cells), "penguins.som")
    for name in ("animals.cod", "tetra.wts"):
        assert main(["convert", "penguins.som", name]) == 0
    assert main(["convert", "penguins.som", "animals.dat", "--table", "penguins.csv"]) == 0
    return {"texts": [f"word{i % 7} word{i % 11} word{i % 13}" for i in range(200)]}


def without_figures(text):
    return {" ".join(re.sub(r"\d[\d,.]*", "0", line).split()) for line in text.splitlines()}


def commands_in(kind, block):
    """Each line that calls somkit or an example, with the output that the page shows for it."""
    steps = re.split(r"^\$ ", block, flags=re.MULTILINE) if kind == "console" else block.splitlines()
    for step in steps:
        line, _, shown = step.partition("\n")
        if COMMAND.search(line):
            yield line, shown


def run_command(line, shown, capsys, monkeypatch):
    command = line[COMMAND.search(line).start() :].removeprefix("| ").partition(" | ")[0]
    program, *arguments = shlex.split(command, comments=True)
    if NOT_RUN.search(line):
        build_app().parse_args(arguments)
        return
    capsys.readouterr()
    if program == "python":
        monkeypatch.setattr("sys.argv", arguments)
        runpy.run_path(arguments[0], run_name="__main__")
    else:
        assert main(arguments) == 0, f"{line}\n{capsys.readouterr().err}"
    assert without_figures(shown) <= without_figures(capsys.readouterr().out), line


def has_examples(blocks):
    return any(kind == "python" or any(commands_in(kind, block)) for kind, block in blocks)


@pytest.mark.parametrize("page", sorted(page for page, blocks in BLOCKS.items() if has_examples(blocks)))
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = write_stand_ins() if page in NEED_STAND_INS else {}
    for kind, block in BLOCKS[page]:
        if kind != "python":
            for line, shown in commands_in(kind, block):
                run_command(line, shown, capsys, monkeypatch)
        elif page not in PYTHON_TESTED_ELSEWHERE and not NOT_RUN.search(block):
            exec(block, names)


def test_the_command_reference_is_current():
    writer = runpy.run_path(str(ROOT / "docs/write_commands.py"))
    assert writer["PAGE"].read_text("utf-8") == writer["page"](), "Run: python docs/write_commands.py"


def test_the_python_reference_has_every_public_name():
    listed = re.findall(r"^\.\. auto\w+:: somkit\.(\w+)$", (ROOT / "docs/api.md").read_text("utf-8"), re.M)
    assert set(listed) == set(somkit.__all__)
