import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_example_runs_without_outside_data(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["electronic_nose.py"])
    runpy.run_path(str(ROOT / "examples/electronic_nose.py"), run_name="__main__")
    correct, false_alarms, alarms = map(float, re.findall(r"([\d.]+)%", capsys.readouterr().out))
    assert correct > 95 and false_alarms < 3 and alarms > 50
