"""The command line: one module for each command, which parses and prints and imports its work late."""

import errno
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter, UnusedCliTokensError

from .process import own_the_process
from .terminal import print_error, print_note

# Each is a function in the module of the same name; a name that Python has taken ends in "_".
COMMANDS = [
    "train",
    "map_",
    "groups",
    "evaluate",
    "clusters",
    "calibrate",
    "plot",
    "report",
    "info",
    "convert",
    "palette",
    "compress",
    "decompress",
    "bubble",
    "demo",
]
# The library's names for the same steps: typing one gets a pointer to the command.
_SYNONYMS = {
    "train": ("fit", "cluster", "tune"),
    "clusters": ("profile", "rename", "merge"),
    "map_": ("predict", "transform", "classify", "novelty"),
    "evaluate": ("diagnose", "score", "drift"),
}


def build_app() -> App:
    """The parser with all commands."""
    app = App(
        name="somkit",
        help="Train self-organizing maps on tables, and use them.",
        help_format="plaintext",
        default_parameter=Parameter(negative=(), json_list=False, json_dict=False),
        print_error=False,
        exit_on_error=False,
        suppress_keyboard_interrupt=False,
        result_action="return_value",
    )
    for position, name in enumerate(COMMANDS):
        module = import_module(f"{__name__}.commands.{name.rstrip('_')}")
        app.command(getattr(module, name), sort_key=position, synonym=_SYNONYMS.get(name))
    app.command(import_module(f"{__name__}.commands.speech").app)  # has commands of its own
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without `arguments`, this is the whole program."""
    if arguments is None:
        own_the_process()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print_note(str(message))
            build_app()(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except CycloptsError as error:
        print_error(_explain_usage(error))
        return 2
    except (ValueError, OSError, ImportError, MemoryError) as error:
        if is_closed_pipe(error):  # the reader, such as `head`, has seen enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        if os.environ.get("SOMKIT_DEBUG"):
            raise
        print_error(_explain(error))
        return 1
    except KeyboardInterrupt:
        print_error("Interrupted.")
        return 130
    return 0


def is_closed_pipe(error: Exception, platform: str = sys.platform) -> bool:
    """Windows reports a closed pipe as an invalid argument, which then names no file."""
    is_invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (is_invalid and platform == "win32")


def _explain_usage(error: CycloptsError) -> str:
    if isinstance(error, UnusedCliTokensError):
        words = ", ".join(repr(word) for word in error.unused_tokens or ())
        return (
            f"Cannot use {words}. Join the values of one option with commas, "
            "and put quotes around a glob or a name with blanks."
        )
    if isinstance(error, MissingArgumentError) and error.argument and error.argument.name == "--output":
        return "Name the file to write with -o FILE (--output)."
    return str(error)


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"Out of memory. {error}" if isinstance(error, MemoryError) else str(error)
