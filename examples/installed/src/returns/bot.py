"""Reads a case as JSON on stdin, and prints the answer."""

import json
import sys

from returns import policy


def answer(question):
    words = question.lower()
    if "refund" in words or "money" in words:
        return f"Refunds reach your card within {policy.REFUND_DAYS} working days."
    if "cost" in words or "pay" in words:
        return f"Return postage costs {policy.POSTAGE}."
    if "return" in words or "send" in words:
        return f"You can send it back within {policy.RETURN_DAYS} days."
    return "Please write to our help desk."


def main():
    print(answer(json.load(sys.stdin)["question"]))
