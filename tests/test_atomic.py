import errno
import subprocess
import sys

import pytest

from somkit import atomic
from somkit.atomic import replacing
from somkit.cli import is_closed_pipe


def write(path, text):
    with replacing(path) as draft:
        draft.write_text(text)


def test_the_draft_of_a_killed_process_goes_at_the_next_write(tmp_path):
    program = (
        "import os, runpy, sys\n"
        "with runpy.run_path(sys.argv[1])['replacing'](sys.argv[2]) as draft:\n"
        "    draft.write_text('half')\n"
        "    os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program, atomic.__file__, tmp_path / "a"], check=True)
    assert [draft.read_text() for draft in tmp_path.glob(".*/a")] == ["half"]
    write(tmp_path / "b", "whole")
    assert [path.name for path in tmp_path.iterdir()] == ["b"]


def test_a_draft_in_progress_stays(tmp_path):
    with replacing(tmp_path / "a") as draft:
        draft.write_text("slow")
        write(tmp_path / "a", "quick")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["slow"]


def test_a_file_gets_the_usual_permissions_or_keeps_its_own(tmp_path):
    (tmp_path / "plain").touch()
    write(path := tmp_path / "a", "new")
    assert path.stat().st_mode == (tmp_path / "plain").stat().st_mode
    path.chmod(0o600)
    mode = path.stat().st_mode
    write(path, "newer")
    assert path.stat().st_mode == mode


def test_an_error_names_the_file_and_not_its_draft(tmp_path):
    with pytest.raises(FileNotFoundError) as raised, replacing(tmp_path / "a"):
        pass
    assert raised.value.filename == str(tmp_path / "a")


def test_a_closed_pipe_is_known_on_windows_too():
    invalid = OSError(errno.EINVAL, "Invalid argument")
    assert is_closed_pipe(BrokenPipeError()) and is_closed_pipe(invalid, "win32")
    assert not is_closed_pipe(invalid, "linux")
    assert not is_closed_pipe(OSError(errno.EINVAL, "Invalid argument", "what?.csv"), "win32")
