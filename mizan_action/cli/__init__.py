"""The command line: parse, call, print."""

import gc
import os
import signal
import sys
import threading

INTERRUPTED = 130


def main() -> None:
    try:
        try:
            _run()
        finally:
            # Nothing is left to tidy, and a KeyboardInterrupt from here on would be printed.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            gc.freeze()
    except BaseException as error:
        if not _is_interrupt(error):
            raise
        # What the interrupt left half built would complain, with a traceback, as Python frees it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        sys.exit(INTERRUPTED)


def _is_interrupt(error: BaseException | None) -> bool:
    """An import that is interrupted may fail with an error of its own."""
    return isinstance(error, KeyboardInterrupt) or (error is not None and _is_interrupt(error.__context__))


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
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    # Imports and tallies make many objects that live to the end, and looking for garbage among them is wasted time.
    gc.set_threshold(20_000, 20, 100)
    # Looking for pydantic's plug-ins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    from mizan_action.cli.app import app

    app(prog_name="mizan")
