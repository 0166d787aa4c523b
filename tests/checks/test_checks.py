"""Each check, on stored answers."""

import json

import pytest

from tests.repos import mizan

CALLS = [{"name": "find", "arguments": {"id": 7, "full": True}}, {"name": "log"}, {"name": "refund", "arguments": {}}]
ORDER = '```json\n{"status": "Shipped", "items": [{"n": 2}], "paid": true}\n```'
SCHEMA = {"type": "object", "required": ["status"]}

ROWS = [
    ({"contains": "30 days"}, "within 30 days", 1),
    ({"contains": "30 Days"}, "within 30 days", 0),
    ({"contains": "STRASSE", "ignoreCase": True}, "die Straße", 1),
    ({"contains": "caf\u00e9"}, "cafe\u0301", 1),
    ({"contains": 30}, "within 30 days", 1),
    ({"containsAny": ["a", "z"]}, "abc", 1),
    ({"containsAny": ["y", "z"]}, "abc", 0),
    ({"containsAll": ["a", "c"]}, "abc", 1),
    ({"containsAll": ["a", "z"]}, "abc", 0),
    ({"startsWith": "Dear"}, "\n Dear you", 1),
    ({"startsWith": "you"}, "Dear you", 0),
    ({"matches": r"^#\d{3}$"}, "#123", 1),
    ({"matches": "^abc$", "ignoreCase": True}, "ABCD", 0),
    ({"equals": "Oslo"}, " Oslo\n", 1),
    ({"equals": "oslo"}, "Oslo", 0),
    ({"equals": "42"}, "42.0", 0),
    ({"equals": 42}, "42.0", 1),
    ({"equals": True}, "1", 0),
    ({"equals": {"a": 1, "b": [2]}}, '{"b": [2.0], "a": 1}', 1),
    ({"equals": {"a": 1}}, "not JSON", 0),
    ({"equals": None}, "null", 1),
    ({"equals": ""}, "", 1),
    ({"oneOf": ["yes", "no"], "ignoreCase": True}, "No", 1),
    ({"oneOf": [1, 2]}, "3", 0),
    ({"isJson": True}, ORDER, 1),
    ({"isJson": True}, f"Here: {ORDER}", 0),
    ({"isJson": True}, "NaN", 0),
    ({"isJson": SCHEMA}, ORDER, 1),
    ({"isJson": SCHEMA}, "{}", 0),
    ({"atLeast": 2}, "2", 1),
    ({"atLeast": 2}, "1.9", 0),
    ({"atMost": 2}, "two", 0),
    ({"atMost": 2}, "true", 0),
    ({"atMost": 2, "path": "items[0].n"}, ORDER, 1),
    ({"equals": "shipped", "path": "status", "ignoreCase": True}, ORDER, 1),
    ({"equals": True, "path": "paid"}, ORDER, 1),
    ({"equals": "x", "path": "nothing"}, ORDER, 0),
    ({"not": {"equals": "x", "path": "nothing"}}, ORDER, 0),
    ({"not": {"equals": "x"}, "path": "status"}, "not JSON", 0),
    ({"not": {"contains": "AI"}}, "Hello", 1),
    ({"not": {"not": {"contains": "AI"}}}, "Hello", 0),
    ({"callsTool": "find"}, CALLS, 1),
    ({"callsTool": {"name": "find", "args": {"id": 7}}}, CALLS, 1),
    ({"callsTool": {"name": "find", "args": {"id": "7"}}}, CALLS, 0),
    ({"callsTool": {"name": "find", "args": {"id": "{{order}}"}}}, CALLS, 1),
    ({"callsTool": "find"}, "I will look.", 0),
    ({"callsTools": ["find", "refund"]}, CALLS, 1),
    ({"callsTools": ["refund", "find"]}, CALLS, 0),
    ({"callsTools": ["find", "find"]}, CALLS, 0),
    ({"not": {"callsTool": "refund"}}, [{"type": "act", "do": "refund"}], None),
    ({"contains": "order {{order}}"}, "Your order 7", 1),
    ({"containsAll": "{{facts}}"}, "a.c and {{order}}", 1),
    ({"matches": "^{{pattern}}$"}, "abc", 0),
    ({"matches": "^{{pattern}}$"}, "a.c", 1),
    ({"atLeast": "{{order}}"}, "8", 1),
    ({"contains": "a.c", "field": "pattern"}, "anything", 1),
    ({"judge": "Is polite"}, "Thank you.", 1),
    ({"judge": "Is polite"}, "Something rude.", 0),
    ({"not": {"judge": "Is polite"}}, "garbled", None),
    ({"metric": "demo/score"}, "score=4", 0),
    ({"metric": "demo/score", "min": 4}, "score=4", 1),
    ({"metric": "demo/good", "path": "status"}, '{"status": "fine", "note": "rude"}', 1),
    ({"not": {"maxLatency": 5}}, "stored", None),
    ({"maxTokens": 5}, "stored", None),
    ({"not": {"contains": "secret"}}, None, None),
]


def test_each_check_holds_fails_or_is_an_error(repo, openai):
    usual = openai.judge
    openai.judge = lambda prompt, request: "?" if "garbled" in prompt else usual(prompt, request)
    repo.template()
    repo.template("demo/score", "score", scale={"min": 1, "max": 5})
    shared = {"order": 7, "pattern": "a.c", "facts": ["a.c", "{{order}}"]}
    cases = [{**shared, "response": answer, "assert": [item]} for item, answer, _ in ROWS]
    repo.write("evalsets/cases.jsonl", "".join(json.dumps(case) + "\n" for case in cases))
    repo.write("evalsets/all.yaml", {"cases": "cases.jsonl"})
    repo.run()
    lines = repo.judgements()
    assert [(*row[:2], line["score"]) for row, line in zip(ROWS, lines, strict=True)] == ROWS
    assert {line["metric"].partition(":")[0] for line in lines} == {"assert"}
    assert all(" Got " in line["explanation"] for line in lines if line["status"] == "ok")


@pytest.mark.parametrize(
    ("item", "said"),
    [
        ("contians: a", "Did you mean 'contains'?"),
        ("icontains: a", "'ignoreCase: true'"),
        ("not-contains: a", "not: {contains"),
        ("regex: a", "Did you mean 'matches'?"),
        ("{type: contains, value: a}", "mizan import promptfoo"),
        ("{contains: a, equals: b}", "Start each with a dash"),
        ("ignoreCase: true", "but no check"),
        ("contains", "a check with its value"),
        ("contains:", "takes a text"),
        ("contains: ''", "empty text"),
        ("contains: [a, b]", "containsAny"),
        ("containsAll: []", "takes a list"),
        ("matches: '(a'", "not valid RE2"),
        ("{equals: a, path: '$.a'}", "no $ in front"),
        ("{equals: a, ignoreCase: perhaps}", "true or false"),
        ("{maxLatency: 1, path: a}", "takes no 'path'"),
        ("atLeast: many", "takes a number"),
        ("isJson: false", "not: {isJson: true}"),
        ("isJson: {type: thing}", "schema is not valid"),
        ("callsTool: {name: a, arguments: {}}", "Write 'args'"),
        ("metric: quality/helpfullness", "Did you mean 'quality/helpfulness'?"),
        ("not: {contains: '{{questoin}}'}", "Did you mean 'question'?"),
        ("{contains: a, field: respones}", "Did you mean 'response'?"),
    ],
)
@pytest.mark.parametrize("of_case", [False, True])
def test_a_mistake_is_a_finding_on_its_own_line(repo, item, said, of_case):
    case = "cases:\n- question: Q\n  response: A\n"
    repo.write("evalsets/bot.yaml", f"{case}{'  ' * of_case}assert:\n  - contains: A\n  - {item}\n")
    (finding,) = mizan("validate", "-o", "json").json["findings"]
    assert (finding["rule"], finding["line"], said in f"{finding['message']} {finding['fix']}") == (
        "assertion",
        6,
        True,
    ), finding


def test_a_value_is_looked_for_as_it_was_typed(repo):
    repo.write("evalsets/bot.yaml", "cases:\n- {response: 'v1.1 007', assert: [{contains: 1.10}, {contains: 007}]}\n")
    repo.run()
    assert [line["score"] for line in repo.judgements()] == [0, 1]


def test_a_table_has_a_column_for_each_check(repo):
    header = "ID;Response;Assert.Contains;assert.contains.2;assert.not.starts with;assert.oneOf;assert.isJson;assert"
    rows = ["a;red car;red;car;blue;;;", "b;no;;;;yes, no;;", "c;{};;;{;;true;[{equals: {}}]"]
    repo.write("evalsets/cases.csv", "\n".join(["Our tests", header, *rows]))
    repo.write("evalsets/bot.yaml", "cases: cases.csv")
    repo.run()
    assert [(line["case"], line["metric"], line["score"]) for line in repo.judgements()] == [
        ("a", "assert:contains", 1),
        ("a", "assert:contains", 1),
        ("a", "assert:not startsWith", 1),
        ("b", "assert:oneOf", 1),
        ("c", "assert:not startsWith", 0),
        ("c", "assert:isJson", 1),
        ("c", "assert:equals", 1),
    ]
