"""Judges whose mistakes a test chooses, and labelled cases for them."""

import re

from tests.repos import mizan

PRICES = {"prices": {"strong": {"input": 10, "output": 50}, "cheap": {"input": 1, "output": 5}}}


def labelled_rows(count=40, **columns):
    """Odd cases are good."""
    return [{"id": f"c{n}", "response": f"answer {n}", "expected": bool(n % 2), **columns} for n in range(count)]


def number_in(prompt):
    return int(re.search(r"answer (\d+)", prompt)[1])


def wrong_on(**cases):
    """A judge for the fake server that is right but for the numbered cases, by model."""

    def judge(prompt, request):
        number, model = number_in(prompt), request["model"]
        passed = bool(number % 2) != (number in cases.get(model, ()))
        return {"explanation": f"So thinks {model} of {number}.", "passed": passed, "score": 5 if passed else 1}

    return judge


def flags(*models):
    return [word for model in models for word in ("--model", f"openai:{model}")]


def calibrate(*models, name="demo/set", extra=()):
    return mizan("calibrate", name, *flags(*models), "-o", "json", *extra)


def by_model(member):
    return {str(result["model"]).removeprefix("openai:"): result for result in member["judges"]}
