"""Calls providers, assertions and transforms that were written for promptfoo, with the arguments that they expect.

`mizan import promptfoo` copies this file beside the set. It needs Python 3.9 or newer, Node.js for JavaScript, and the
package jsonschema for a schema. A case's text is only ever passed as an argument.
"""

from __future__ import annotations

import asyncio
import importlib.util
import inspect
import json
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, reduce
from pathlib import Path
from typing import Any, NamedTuple

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_ENV = re.compile(r"\{\{\s*env\.(\w+)\s*\}\}")


class CodeFailed(Exception):
    """The user's function raised an exception, or gave something that promptfoo does not take."""


class Grade(NamedTuple):
    passed: bool
    score: float
    reason: str


class Suite:
    """`folder` is where the config's paths start. `columns` gives the case's column for each var."""

    def __init__(self, root: Path, folder: str, columns: dict[str, str]) -> None:
        self.root, self.folder, self.columns = root, (root / folder).resolve(), columns

    def answer(self, case: dict[str, Any], provider: dict[str, Any], prompt: dict[str, str]) -> dict[str, Any]:
        """The provider's output as `response`, and the rest of its reply as `details`."""
        variables, text = self._vars(case), self._prompt(case, prompt)
        config = _each_text(provider.get("config", {}), lambda each: _ENV.sub(lambda name: os.environ[name[1]], each))
        options = {"id": provider["id"], "config": {**config, "basePath": str(self.folder)}}
        context = {"vars": variables, "prompt": {"raw": text, "label": text}, "test": self._test(case)}
        if "exec" in provider:
            command = [*shlex.split(provider["exec"]), text, json.dumps(options), json.dumps(context)]
            reply: Any = {"output": _run(command, self.folder).strip()}
        elif "code" in provider:
            reply = call(self.folder, provider["code"], "call_api", [text, options, context])
        else:
            reply = {"output": text}
        if not isinstance(reply, dict) or reply.get("error") or reply.get("output") is None:
            raise CodeFailed(f"The provider gave no output: {_text(reply)[:500]}")
        output = self._transformed(reply.pop("output"), provider.get("transform", []), context)
        details = {"isText": isinstance(output, str), "prompt": text, "reply": reply}
        answer: dict[str, Any] = {"response": _text(output), "details": json.dumps(details, default=str)}
        if used := reply.get("tokenUsage"):
            out = used.get("completion", 0)
            answer["usage"] = {"input_tokens": used.get("prompt", used.get("total", out) - out), "output_tokens": out}
        return answer | ({"cost": reply["cost"]} if reply.get("cost") is not None else {})

    def check(self, case: dict[str, Any], assertion: dict[str, Any], answer: dict[str, Any]) -> dict[str, Any]:
        """`answer` says how promptfoo would read the answer: its prompt, whether it is parsed, and its transforms."""
        details = json.loads(_text(case.get("details") or {}))
        text = "" if case.get("response") is None else _text(case["response"])
        output: Any = text
        if answer.get("tools") and case.get("toolCalls"):
            output = [_tool_call(each) for each in case["toolCalls"]]
            output = output[0]["function"] if answer["tools"] == "one" else output
        elif answer.get("parsed") or details.get("isText") is False:
            with suppress(ValueError):
                output = _parsed(output)
        reply = {**details.get("reply", {}), "output": output}
        context: dict[str, Any] = {"vars": self._vars(case), "test": self._test(case), "providerResponse": reply}
        context |= {
            "prompt": details.get("prompt") or self._prompt(case, answer["prompt"]),
            "metadata": reply.get("metadata"),
        }
        if "transformResponse" in answer:
            arguments = [None if output is text else output, text, context]
            output = _call_code(self.folder, answer["transformResponse"], ["json", "text", "context"], arguments)
            output = output["output"] if isinstance(output, dict) and "output" in output else output
        grade = self._grade(assertion, self._transformed(output, answer.get("transform", []), context), context)
        return {"score": grade.passed, "explanation": grade.reason}

    def _vars(self, case: dict[str, Any]) -> dict[str, Any]:
        return {name: case[column] for name, column in self.columns.items() if column in case}

    def _test(self, case: dict[str, Any]) -> dict[str, Any]:
        return {"vars": self._vars(case), "metadata": case.get("metadata", {})}

    def _prompt(self, case: dict[str, Any], prompt: dict[str, str]) -> str:
        if "column" in prompt:
            return _text(case[prompt["column"]])
        template, variables = prompt.get("text", ""), self._vars(case)
        if file := prompt.get("file"):
            template = (self.root / file).read_text(encoding="utf-8-sig")
            template = template.strip() if file.endswith(".txt") else template

        def filled(text: str) -> str:
            return _PLACEHOLDER.sub(
                lambda name: _text(value) if (value := variables.get(name[1])) is not None else "", text
            )

        with suppress(ValueError):
            if isinstance(parsed := json.loads(template), (dict, list)):
                return json.dumps(_each_text(parsed, filled), indent=2, ensure_ascii=False)
        return filled(template)

    def _transformed(self, output: Any, transforms: list[str], context: dict[str, Any]) -> Any:
        for code in transforms:
            output = _call_code(self.folder, code, ["output", "context"], [output, context], "get_transform")
            if output is None:
                raise CodeFailed(f"The transform gave nothing: {code}")
        return output

    def _grade(self, assertion: dict[str, Any], output: Any, context: dict[str, Any]) -> Grade:
        kind = assertion["type"].removeprefix("not-")
        if kind == "assert-set":
            return _together(assertion, [self._grade(each, output, context) for each in assertion["assert"]])
        if kind == "tested-apart":
            return Grade(True, assertion["score"], "")
        output = self._transformed(output, [assertion["transform"]] if "transform" in assertion else [], context)
        negated = kind != assertion["type"]
        if kind in ("javascript", "python"):
            try:
                result = self._result(
                    kind, assertion["value"], output, context | {"config": assertion.get("config", {})}
                )
                return _grade_of(result, kind, assertion.get("threshold"), negated)
            except CodeFailed as error:
                return Grade(False, 0, str(error))
        try:
            passed = self._holds(kind, assertion, _text(output)) != negated
        except CodeFailed as error:  # A pattern that JavaScript refuses.
            return Grade(False, 0, str(error))
        wanted = f"{assertion['type']} {_text(assertion.get('value', ''))[:200]}".strip()
        return Grade(passed, float(passed), f"{wanted} {'holds' if passed else 'fails'} for {_text(output)[:200]!r}.")

    def _result(self, kind: str, code: str, output: Any, context: dict[str, Any]) -> Any:
        if kind == "javascript" or code.startswith("file://"):
            result = _call_code(self.folder, code, ["output", "context"], [output, context], "get_assert")
        else:
            body = code if "\n" in code else f"return {code.strip()}"
            scope: dict[str, Any] = {"json": json, "math": math}
            with _user_code(self.folder):
                exec(f"def check(output, context):\n{textwrap.indent(body, '    ')}", scope)
                result = scope["check"](output, context)
        if kind == "python" and isinstance(result, str):
            with suppress(ValueError):
                result = json.loads(result if result.startswith("{") else result.lower())
        return result

    def _holds(self, kind: str, assertion: dict[str, Any], text: str) -> bool:
        value: Any = assertion.get("value")
        if contains := re.fullmatch("(i?)contains(-any|-all)?", kind):
            found = (
                item.lower() in text.lower() if contains[1] else item in text
                for item in (value if contains[2] else [value])
            )
            return any(found) if contains[2] == "-any" else all(found)
        if kind in ("is-json", "contains-json"):
            return any(_fits(each, value) for each in (_objects_in(text) if kind == "contains-json" else _whole(text)))
        if kind == "equals":
            return text == value if isinstance(value, str) else any(_same(each, value) for each in _whole(text))
        if kind == "regex":
            return bool(_call_code(self.folder, "new RegExp(pattern).test(text)", ["pattern", "text"], [value, text]))
        if kind == "word-count":
            limits = value if isinstance(value, dict) else {"min": value, "max": value}
            return float(limits.get("min", 0)) <= len(text.split()) <= float(limits.get("max", math.inf))
        if kind == "levenshtein":
            return _distance(text, _text(value)) <= float(assertion.get("threshold", 5))
        if kind == "starts-with":
            return text.startswith(_text(value))
        raise ValueError(f"There is no assertion '{kind}'.")


def _together(group: dict[str, Any], grades: list[Grade]) -> Grade:
    weights = [each.get("weight", 1) for each in group["assert"]]
    score = sum(grade.score * weights[index] for index, grade in enumerate(grades)) / (sum(weights) or 1)
    failed = [grade.reason for index, grade in enumerate(grades) if weights[index] and not grade.passed]
    if "threshold" not in group:
        return Grade(not failed, score, " ".join(failed))
    reason = f"The weighted score is {score:.3g}, and must reach {group['threshold']}. {' '.join(failed)}"
    return Grade(score >= group["threshold"], score, reason.strip())


def _grade_of(result: Any, language: str, threshold: float | None, negated: bool) -> Grade:
    if isinstance(result, bool):
        return Grade(result != negated, float(result != negated), f"The code gave {_text(result)}.")
    if isinstance(result, (int, float)) and math.isfinite(result):
        passed = result > 0 if threshold is None else result >= threshold
        return Grade(passed != negated, result, f"The code gave {result}.")
    keys = result if isinstance(result, dict) else getattr(result, "__dict__", {})
    said, score = keys.get("pass", keys.get("pass_")), keys.get("score")
    if not isinstance(said, bool) or not isinstance(score, (int, float)):
        raise CodeFailed(f"The code must give a boolean, a number or {{pass, score, reason}}, but gave {result!r}.")
    passed = said and (language != "python" or threshold is None or score >= threshold)
    return Grade(passed != negated, score, str(keys.get("reason", "")))


def _text(value: Any) -> str:
    return (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    )


def _each_text(value: Any, change: Any) -> Any:
    if isinstance(value, dict):
        return {key: _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _tool_call(made: dict[str, Any]) -> dict[str, Any]:
    """In OpenAI's form."""
    return {"type": "function", "function": {"name": made["name"], "arguments": _text(made["arguments"])}}


def _parsed(text: str) -> Any:
    return json.loads(text, parse_constant=int)  # int refuses NaN and Infinity, which are not JSON.


def _whole(text: str) -> list[Any]:
    try:
        return [_parsed(text)]
    except ValueError:
        return []


def _objects_in(text: str) -> Iterator[Any]:
    end = 0
    while (start := text.find("{", end)) >= 0:
        end = start + 1
        with suppress(ValueError):
            found, end = json.JSONDecoder().raw_decode(text, start)
            yield found


def _same(left: Any, right: Any) -> bool:
    """Python's == takes true for 1."""
    first, second = (json.dumps(json.loads(_text([each]), parse_int=float), sort_keys=True) for each in (left, right))
    return first == second


def _fits(value: Any, schema: Any) -> bool:
    if not schema:
        return True
    import jsonschema

    validator = jsonschema.validators.validator_for(schema, jsonschema.Draft7Validator)
    return bool(validator(schema, format_checker=jsonschema.FormatChecker()).is_valid(value))


def _distance(left: str, right: str) -> int:
    row = list(range(len(right) + 1))
    for number, letter in enumerate(left, 1):
        above, row = row, [number]
        for index, other in enumerate(right):
            row.append(min(above[index] + (letter != other), above[index + 1] + 1, row[index] + 1))
    return row[-1]


def code_file(reference: str) -> tuple[str, str] | None:
    """The path and the function's name, if the reference is to a Python or JavaScript file."""
    match = re.fullmatch(r"(?:file://)?(.+\.(?:py|[cm]?[jt]s))(?::([\w.$]+))?", reference)
    return (match[1], match[2] or "") if match else None


def call(folder: Path, reference: str, function: str, arguments: list[Any]) -> Any:
    """Calls a function in a file. `function` is Python's if the reference names none."""
    path, name = code_file(reference) or (reference, "")
    if not path.endswith(".py"):
        return call_apart(folder, reference, function, arguments)
    called = reduce(getattr, (name or function).split("."), _module(folder, path))
    with _user_code(folder):
        result = called(*arguments)
        if not inspect.iscoroutine(result):
            return result
        with ThreadPoolExecutor(1) as thread:  # The caller's thread may have a running loop.
            return thread.submit(asyncio.run, result).result()


def call_apart(folder: Path, reference: str, function: str, arguments: list[Any], python: str = sys.executable) -> Any:
    """As `call`, in a process of its own."""
    path, name = code_file(reference) or (reference, "")
    request = {"file": str(folder / path), "name": name, "role": function, "arguments": arguments}
    return _ask([python, "-B", __file__] if path.endswith(".py") else [], folder, request)


def _call_code(folder: Path, code: str, names: list[str], arguments: list[Any], function: str = "") -> Any:
    """A file://, or JavaScript with these names for its arguments."""
    if code.startswith("file://"):
        return call(folder, code, function, arguments)
    return _ask([], folder, {"code": code, "names": names, "arguments": arguments})


def _ask(command: list[str], folder: Path, request: dict[str, Any]) -> Any:
    """The reply comes in a file, since the user's code may print."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "call.json")
        file.write_text(json.dumps(request, default=str), encoding="utf-8")
        _run([*(command or ["node", str(Path(__file__).with_suffix(".mjs"))]), str(file)], folder)
        reply = json.loads(file.read_text(encoding="utf-8"))
    if "thrown" in reply:
        raise CodeFailed(reply["thrown"])
    return reply.get("value")


def _run(command: list[str], folder: Path) -> str:
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode:
        raise OSError(f"{command[0]} exited with {done.returncode}: {done.stderr.strip()[-1000:]}")
    return done.stdout


@cache
def _module(folder: Path, file: str) -> Any:
    path = folder / file
    spec: Any = importlib.util.spec_from_file_location(f"promptfoo_{abs(hash(path))}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.parent))
    try:
        with _user_code(folder):
            spec.loader.exec_module(module)
    except CodeFailed as error:
        raise ImportError(f"{file} cannot be loaded: {error}") from error
    return module


@contextmanager
def _user_code(folder: Path) -> Iterator[None]:
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    except ImportError:
        raise  # What is not installed says nothing about the answer.
    except Exception as error:
        raise CodeFailed(f"{type(error).__name__}: {error}") from error
    finally:
        os.chdir(before)


if __name__ == "__main__":
    exchange = Path(sys.argv[1])
    asked = json.loads(exchange.read_text(encoding="utf-8"))
    value = call(Path.cwd(), asked["file"], asked["name"] or asked["role"], asked["arguments"])
    exchange.write_text(json.dumps({"value": value}), encoding="utf-8")
