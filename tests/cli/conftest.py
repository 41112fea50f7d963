import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from somkit.cli import main


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The message of a command that failed as it should: on one line, with nothing else."""
        assert self.status != 0
        assert self.out == ""
        assert self.err.startswith("Error: ")
        assert self.err.count("\n") == 1
        return self.err


@pytest.fixture
def somkit(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder: somkit("train birds.csv -o birds.som", "an argument with blanks")."""
    monkeypatch.chdir(tmp_path)

    def run(command, *more):
        status = main([*command.split(), *map(str, more)])
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def birds(somkit):
    """birds.csv, as a frame of its cells. Row 3 has no usable value."""
    rng = np.random.default_rng(0)
    species = rng.integers(0, 3, 60)
    frame = pd.DataFrame(
        {
            "ring": [f"{index * 7:05}" for index in range(60)],
            "species": np.array(["tern", "gull", "skua"])[species],
            "wing": [f"{value:.2f}" for value in 30 + 5 * species + rng.normal(size=60)],
            "mass": [f"{value:.0f}" for value in 200 + 300 * species + 40 * rng.normal(size=60)],
            "site": rng.choice(["007", "010"], 60),
        }
    )
    frame.loc[3, ["wing", "mass", "site"]] = "NA"
    Path("birds.csv").write_text(frame.to_csv(index=False))
    return frame


@pytest.fixture
def trained(somkit, birds):
    """birds.som, as what `train --json` printed."""
    return somkit("train birds.csv -o birds.som --label species --shape 4x5 --json").json
