"""The program of a Python worker: it imports a function once, and calls it with each line of its input.

The user's Python may be an old one and has no Mizan, so this file keeps to the standard library of 3.8.
"""

# Importing pathlib or typing would slow every start.
# ruff: noqa: PTH100, PTH110, PTH118, PTH119, PTH120, PTH109, PTH123

from __future__ import annotations

import sys

if __name__ == "__main__" and sys.path[0] == "":
    del sys.path[0]  # A file of the repository must not hide the modules below.

import importlib
import importlib.machinery
import importlib.util
import json
import os
import re
import time
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_loops: list[Any] = []


class Unfit(Exception):
    """The function's result cannot be sent."""


def load(reference: str) -> Any:
    source, _, name = reference.strip().rpartition(":")
    root = os.getcwd()
    sys.path.insert(0, root)
    keep_no_bytecode_in(root)
    if source.endswith(".py"):
        found = import_file(os.path.abspath(source), root)
    else:
        if os.path.exists(os.path.join(root, "src", source.partition(".")[0])) or os.path.exists(f"src/{source}.py"):
            sys.path.insert(1, os.path.join(root, "src"))
        found = importlib.import_module(source)
    for part in name.split("."):
        found = getattr(found, part)
    if not callable(found):
        raise Unfit(f"'{name}' is of type {type(found).__name__}, and not a function.")
    return found


def keep_no_bytecode_in(root: str) -> None:
    """It would litter the checkout, and Python takes it for fresh after an edit of the same size in the same second."""
    loader: Any = importlib.machinery.SourceFileLoader
    write = loader.set_data

    def set_data(self: Any, path: str, *arguments: Any, **options: Any) -> None:
        if not path.startswith(root + os.sep) or "site-packages" in path:
            write(self, path, *arguments, **options)

    loader.set_data = set_data


def import_file(path: str, root: str) -> Any:
    folder, name = os.path.dirname(path), os.path.basename(path)[:-3]
    with open(path, "rb") as stream:
        is_relative = re.search(rb"(?m)^\s*from\s+\.", stream.read())
    top, parts = folder, [] if name == "__init__" else [name]
    while top != os.path.dirname(top) and (
        os.path.exists(os.path.join(top, "__init__.py")) or (is_relative and top.startswith(root + os.sep))
    ):
        top, package = os.path.split(top)
        parts.insert(0, package)
    if top != folder and parts[0] not in sys.modules and not any("." in part for part in parts):
        # The siblings come last, since a package may well have a types.py or a logging.py.
        sys.path[:] = [top, *sys.path, folder]
        return importlib.import_module(".".join(parts))
    sys.path.insert(0, folder)
    spec: Any = importlib.util.spec_from_file_location(f"_{name}_" if name in sys.modules else name, path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def event_loop() -> Any:
    """One loop serves every case, since a client that the module made is tied to the first loop that uses it."""
    if not _loops:
        import asyncio
        import warnings

        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                _loops.append(asyncio.get_event_loop())
        except RuntimeError:
            _loops.append(asyncio.new_event_loop())
            asyncio.set_event_loop(_loops[0])
    return _loops[0]


async def collected(chunks: Any) -> Any:
    return iter([chunk async for chunk in chunks])


def finished(result: Any) -> Any:
    """The result, once it is awaited and a stream of text is joined."""
    if isinstance(result, Awaitable):
        result = event_loop().run_until_complete(result)
    if isinstance(result, AsyncIterator):
        result = event_loop().run_until_complete(collected(result))
    if not isinstance(result, Iterator):
        return result
    chunks = [chunk for chunk in result if chunk is not None]
    for chunk in chunks:
        if not isinstance(chunk, str):
            raise Unfit(f"It yielded a {type(chunk).__name__}. Yield pieces of text, or return the whole answer.")
    return "".join(chunks) if chunks else None


def plain(value: Any) -> Any:
    """An object as something that JSON can hold."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=repr)
    if hasattr(value, "__dataclass_fields__"):
        import dataclasses

        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    for method in ("model_dump", "_asdict", "to_dict", "dict", "tolist", "isoformat"):
        if callable(getattr(value, method, None)):
            return getattr(value, method)()
    ancestors = {each.__name__ for each in type(value).__mro__}
    for name, convert in _CONVERSIONS.items():
        if name in ancestors:
            return convert(value)
    raise Unfit(f"It returned a {type(value).__name__}, which JSON cannot hold. Return text or a mapping.")


_CONVERSIONS: dict[str, Any] = {
    "Enum": lambda member: member.value,
    "Decimal": float,
    "UUID": str,
    "PurePath": str,
    "AnyUrl": str,
    "SimpleNamespace": vars,
}


def encoded(message: dict[str, Any]) -> bytes:
    try:
        # The first newline ends whatever was printed while Python started.
        return f"\n{json.dumps(message, default=plain, allow_nan=False, ensure_ascii=False)}\n".encode(errors="replace")
    except (TypeError, ValueError) as error:
        raise Unfit(f"What it returned cannot be written as JSON: {error}.") from None


def described(error: BaseException) -> str:
    """The error first, and then the last few of the user's own frames."""
    import traceback

    if isinstance(error, Unfit):
        return str(error)
    frames = [each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith("<")]
    own = [each for each in frames if each.filename.startswith(os.getcwd()) and "site-packages" not in each.filename]
    places = [f"{os.path.relpath(each.filename)}:{each.lineno}" for each in reversed((own or frames)[-3:])]
    said = "".join(traceback.format_exception_only(type(error), error)).strip()[:1500]
    return f"{said} (at {', from '.join(places)})" if places else said


def serve(reference: str) -> None:
    # The pipes move out of reach, so that nothing which the function, a C library or a child prints is an answer.
    cases, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    sys.argv = [reference.rpartition(":")[0]]

    def send(line: bytes) -> None:
        answers.write(line)
        answers.flush()

    try:
        function = load(reference)
    except BaseException as error:
        send(encoded({"error": described(error)}))
        return
    if getattr(getattr(function, "__code__", None), "co_flags", 0) & 0x280:  # It is async.
        event_loop()
    send(encoded({"ready": True}))
    for line in cases:
        case, started = json.loads(line), time.perf_counter()
        try:
            value = finished(function(case))
            seconds = time.perf_counter() - started
            send(encoded({"value": plain(value) if hasattr(value, "_asdict") else value, "seconds": seconds}))
        except BaseException as error:
            send(encoded({"error": described(error)}))


if __name__ == "__main__":
    serve(sys.argv[1])
