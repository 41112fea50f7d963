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

_GRACE_SECONDS = 0.7


def own_the_process() -> None:
    """Start and stop quickly, and print any text in any locale."""
    # Importing the scientific libraries makes objects by the hundred thousand and frees none.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts of files are removed
    _exit_soon_after_a_signal()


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
