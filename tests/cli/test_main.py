"""What holds for every command: errors, safe outputs, safe printing, start-up and interruption."""

import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from somkit.cli import COMMANDS, progress
from somkit.progress import report


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train nowhere.csv -o a.som", "nowhere.csv: No such file"),
        ("train birds.csv", "Name the file to write with -o FILE"),
        ("train birds.csv -o a.som --ignore wing mass", "Cannot use 'mass'. Join the values"),
        ("train birds.csv -o a.html", "--report writes a page"),
        ("train birds.csv -o a.som --shapes 3x3", "--shapes"),
        ("train birds.csv -o a.som --shape 10", "such as 10x12"),
        ("train birds.csv -o a.som --shape 5x4 --wrap torus", "even number of rows"),
        ("train birds.csv -o a.som --metric taxi", "manhattan"),
        ("train birds.csv -o a.som --label specie", "Did you mean 'species'"),
        ("train birds.csv -o a.som --header-row top", "does not name rows"),
        ("train birds.csv -o a.som --decimal x", "--decimal"),
        ("train birds.csv -o a.som --learning-rate 0.5,0.1", "--algorithm online"),
        ("train birds.csv -o a.csv", "cannot hold a model"),
        ("train birds.csv -o no/a.som", "does not exist"),
        ("train . -o a.som", "Is a directory"),
        ("map birds.csv birds.csv -o a.csv", "birds.csv"),
        ("map birds.som birds.som -o a.csv", "birds.som"),
        ("map birds.som birds.csv -o a.json", "end it in .csv"),
        ("trian", "trian"),
        ("predict birds.som birds.csv -o a.csv", 'Did you mean "map"'),
    ],
)
def test_errors_are_one_line_and_leave_no_file(somkit, trained, command, message):
    assert message in somkit(command).error
    assert sorted(os.listdir()) == ["birds.csv", "birds.som"]  # noqa: PTH208


@pytest.mark.parametrize(
    "command",
    ["train birds.csv -o link", "map birds.som birds.csv -o ./birds.csv", "convert birds.som birds.som"],
)
def test_no_output_replaces_an_input(somkit, trained, command):
    Path("link").symlink_to("birds.csv")
    before = [Path(name).read_bytes() for name in ("birds.csv", "birds.som")]
    assert "is also an input" in somkit(command).error
    assert [Path(name).read_bytes() for name in ("birds.csv", "birds.som")] == before


def test_users_text_cannot_steer_the_terminal(somkit):
    Path("a.csv").write_text("\x1b[2Jx,[bold]y\u202e\n1.5,2\n3.5,7\n2.5,4\n", encoding="utf-8")
    out = somkit("train a.csv -o a.som").out
    assert r"\x1b[2Jx, [bold]y\u202e" in out
    assert "\x1b" not in somkit("info", "\x1b[2J.som").error


def test_help_loads_no_heavy_library():
    code = (
        "import sys; from somkit.cli import main\n"
        f"for name in {COMMANDS}: assert main([name.rstrip('_'), '--help']) == 0\n"
        "sys.exit(' '.join({'numpy', 'pandas', 'sklearn', 'numba', 'matplotlib'} & set(sys.modules)) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    assert "--header-row" in result.stdout


def test_a_bar_shows_only_on_a_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for terminal in (True, False):
        monkeypatch.setattr(sys, "stderr", stream := io.StringIO())
        monkeypatch.setattr(stream, "isatty", lambda terminal=terminal: terminal)
        with progress.progress_bar(delay=0):
            report("Training", 1, 2)
        assert ("Training" in stream.getvalue()) == terminal


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize("work", ["time.sleep(600)", "hashlib.pbkdf2_hmac('sha512', b'', b'', 2**30)"])
def test_an_interrupt_stops_python_and_compiled_code_and_spares_the_old_file(tmp_path, work):
    (tmp_path / "old").write_text("old")
    code = (
        "import hashlib, signal, sys, time, somkit.cli as cli\n"
        "from somkit.atomic import replacing\n"
        "def command(arguments):\n"
        "    with replacing('old') as draft:\n"
        f"        draft.write_text('new'); print(flush=True); {work}\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "cli.build_app = lambda: command\n"
        "sys.exit(cli.main())"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=30) == 130
        finally:
            process.kill()
    assert (tmp_path / "old").read_text() == "old"
