"""The command line: parse, call, print."""

import gc
import os
import signal
import socket
import sys
import threading
from contextlib import suppress

INTERRUPTED = 130


def main() -> None:
    signals = _SignalLog()
    try:
        try:
            _run()
        finally:
            # Nothing is left to tidy, and a KeyboardInterrupt from here on would be printed.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            if sys.platform != "win32" and callable(signal.getsignal(signal.SIGHUP)):
                signal.signal(signal.SIGHUP, signal.SIG_DFL)
            gc.freeze()
    except BaseException:
        if not signals.heard_interrupt():
            raise
        # What the interrupt left half built would complain, with a traceback, as Python frees it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        sys.exit(INTERRUPTED)


class _SignalLog:
    """An interrupted library may raise an error of its own, with no trace of the Ctrl-C.

    A handler of ours would note it too, but asyncio stops gently only under Python's default handler.
    """

    def __init__(self) -> None:
        self._reader, writer = socket.socketpair()
        self._reader.setblocking(False)
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.detach(), warn_on_full_buffer=False)

    def heard_interrupt(self) -> bool:
        with self._reader, suppress(BlockingIOError):
            return signal.SIGINT in self._reader.recv(4096)
        return False


def _interrupt_again(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python prints and then drops a Ctrl-C that lands in a finalizer, and every import runs one."""
    if unraisable.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    else:
        sys.__unraisablehook__(unraisable)


def _run() -> None:
    sys.unraisablehook = _interrupt_again
    # Being told to stop is handled like Ctrl-C, so that targets are ended and temporary checkouts removed.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup ignores it.
        signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    # Imports and by_set make many objects that live to the end, and looking for garbage among them is wasted time.
    gc.set_threshold(20_000, 20, 100)
    # Looking for pydantic's plug-ins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    from mizan_action.cli.app import app

    app(prog_name="mizan")
