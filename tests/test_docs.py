"""The Python examples of a page run from top to bottom, as a reader would type them."""

import re
from pathlib import Path

import naive
import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import Image

import somkit

ROOT = Path(__file__).parents[1]
PAGES = [
    "python",
    "parameters",
    "tables",
    "judging",
    "plots",
    "report",
    "prediction",
    "clustering",
    "speech",
    "images",
]


@pytest.fixture
def readers_own(tmp_path, monkeypatch):
    """The files and the names that the pages take for granted."""
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(naive.blobs(200, 3), columns=["wing", "mass", "beak"])
    frame.to_excel("survey.xlsx", sheet_name="2024", startrow=2, index=False)
    Image.radial_gradient("L").convert("RGB").save("photo.png")
    seconds = np.arange(8000) / 8000
    for pitch, name in enumerate(["yes1", "no1", "unknown", "talk", "new"], 2):
        soundfile.write(f"{name}.wav", np.sin(2 * np.pi * 200 * pitch * seconds * (1 + seconds)) / 2, 8000)
    birds = frame.assign(species=["gull", "tern"] * 100, name=range(200))
    return {
        "somkit": somkit,
        "frame": frame,
        "new_rows": frame[:5],
        "som": somkit.SOM().fit(frame),
        "X": birds,
    }


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{page}.md" for page in PAGES)])
def test_the_examples_run(page, readers_own):
    examples = re.findall(
        r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE
    )
    assert examples
    exec("\n".join(examples), readers_own)
