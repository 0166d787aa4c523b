"""A small retrieval service. The index is built once, when Mizan's worker imports this file."""

import re
from pathlib import Path

PASSAGES = [
    (page.name, passage.strip())
    for page in sorted(Path(__file__).with_name("help").glob("*.md"))
    for passage in page.read_text(encoding="utf-8").split("\n\n")
]


def overlap(question, text):
    asked, given = ({word.rstrip("s") for word in re.findall(r"[a-z]{4,}", each.lower())} for each in (question, text))
    return len(asked & given)


def answer(case):
    question = case["question"]
    source, passage = max(PASSAGES, key=lambda each: overlap(question, each[1]))
    if not overlap(question, passage):
        return {"response": "I do not know.", "context": "", "source": "none"}
    sentence = max(re.split(r"(?<=\.) ", passage), key=lambda each: overlap(question, each))
    return {"response": sentence, "context": passage, "source": source}
