"""Small sets that need no judge, for tests of how values are read."""

import json

LOW = {"min": 0, "max": 1, "better": "low"}


def heuristic(repo, kind, value, *inputs, **spec):
    declared = [{"name": name, "modality": "text"} for name in ("response", *inputs)]
    rule = {"type": kind, "target": "response", "value": value}
    repo.template(kind="heuristic", prompt="", inputs=declared, heuristic=rule, **spec)


def forbid(repo):
    heuristic(repo, "contains", "password", scale=LOW)


def exact_match(repo):
    declared = [{"name": name, "modality": "text"} for name in ("response", "reference")]
    repo.template(kind="computation", prompt="", inputs=declared, native={"metric": "exact_match"})


def lines(repo):
    """The head's judgements of a run, in the order of the cases."""
    result = repo.run()
    assert result.json["sets"], result.stdout
    return sorted(repo.judgements(), key=lambda line: line["position"])


def scores(repo):
    """An error's text stands in the place of its score."""
    return [line["score"] if line["status"] == "ok" else line["error"] for line in lines(repo)]


def sent_to_cat(repo, target=(), **spec):
    """What a command is given for each case."""
    forbid(repo)
    repo.evalset(target={"command": ["cat"], **dict(target)}, **spec)
    return [json.loads(line["inputs"]["response"]) for line in lines(repo)]
