"""Settings for the whole process, which only the program itself may make."""

import atexit
import gc
import io
import os
import signal
import socket
import sys
import threading
import time
import warnings
from importlib import import_module
from types import ModuleType

from .terminal import print_note

_GRACE_SECONDS = 0.7


def own_the_process() -> None:
    """Start and stop quickly, and print any text in any locale."""
    # Importing the scientific libraries makes objects by the hundred thousand and frees none.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    _import_on_first_use("scipy.stats")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: print_note(str(message))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts of files are removed
    _exit_soon_after_a_signal()


def _import_on_first_use(name: str) -> None:
    """scikit-learn spends half of its start-up on importing a module that most commands never call.

    The standard library's LazyLoader does not help: a second `import` statement sets it off.
    """
    stand_in = ModuleType(name)

    def attribute(key: str) -> object:
        if key == "__file__":  # `inspect` asks every module
            raise AttributeError(key)
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        return getattr(import_module(name), key)

    vars(stand_in)["__getattr__"] = attribute
    sys.modules.setdefault(name, stand_in)


def _exit_soon_after_a_signal() -> None:
    """Python raises KeyboardInterrupt only once compiled code returns, so a thread sets a deadline."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno(), warn_on_full_buffer=False)

    def watch() -> None:
        with receiver, sender:
            while receiver.recv(1)[0] not in (signal.SIGINT, signal.SIGTERM):
                pass
            time.sleep(_GRACE_SECONDS)
            os.write(2, b"\x1b[?25h\n" if os.isatty(2) else b"")  # the progress bar hides the cursor
            os._exit(130)

    threading.Thread(target=watch, daemon=True).start()
