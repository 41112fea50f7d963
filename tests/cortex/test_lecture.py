import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/neuron-to-algorithm.md").read_text(encoding="utf-8")


def test_the_code_on_the_page_runs_and_its_claims_hold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), {})
    assert {path.name for path in tmp_path.iterdir()} == {"bubble.gif", "unfolding.gif"}


def test_the_script_draws_each_figure_of_the_page(tmp_path):
    runpy.run_path(str(ROOT / "examples/neuron_to_algorithm.py"))["main"](tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == set(re.findall(r"\(figures/(.*?)\)", PAGE))
