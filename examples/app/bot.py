"""A small retrieval bot. Reads a case as JSON on stdin, and prints its answer and the passages that it used."""

import json
import os
import re
import sys
import urllib.error
import urllib.request
from pathlib import Path

OPENAI = "https://api.openai.com/v1"
MODEL = "gpt-6-luna"
PASSAGES_USED = 2


def words(text):
    return {word.rstrip("s") for word in re.findall(r"[a-z]{4,}", text.lower())}


def retrieve(query):
    pages = [path.read_text(encoding="utf-8") for path in sorted(Path("help").glob("*.md"))]
    passages = [passage.strip() for page in pages for passage in page.split("\n\n") if not passage.startswith("#")]
    return sorted(passages, key=lambda passage: -len(words(passage) & words(query)))[:PASSAGES_USED]


def complete(messages):
    key, base_url = os.environ.get("OPENAI_API_KEY", ""), os.environ.get("OPENAI_BASE_URL")
    if not (key or base_url):
        sys.exit("Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server that takes no key.")
    request = urllib.request.Request(
        f"{(base_url or OPENAI).rstrip('/')}/chat/completions",
        data=json.dumps({"model": MODEL, "messages": messages}).encode(),
        headers={"Content-Type": "application/json", "Authorization": f"Bearer {key}"},
    )
    try:
        with urllib.request.urlopen(request, timeout=50) as response:
            return json.load(response)["choices"][0]["message"]["content"]
    except urllib.error.URLError as error:
        # Mizan shows a failed target's stderr on the scorecard, where one line reads better than a traceback.
        sys.exit(f"Cannot ask {MODEL}: {error}. Check OPENAI_API_KEY and OPENAI_BASE_URL.")


def main():
    question = json.load(sys.stdin)["question"]
    turns = question if isinstance(question, list) else [{"role": "user", "content": question}]
    passages = retrieve(" ".join(turn["content"] for turn in turns))
    prompt = Path("prompts/answer.md").read_text(encoding="utf-8").replace("{passages}", "\n".join(passages))
    answer = complete([{"role": "system", "content": prompt}, *turns])
    print(json.dumps({"response": answer, "passages": passages}))


if __name__ == "__main__":
    main()
