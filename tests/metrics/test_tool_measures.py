"""Tool calls and trajectories, in each shape that is read."""

import json

import pytest

from mizan_action.metrics.base import MetricError
from mizan_action.metrics.computation.metric import MEASURES
from tests.metrics.computing import computation, compute

CALL_MATCHES = ("tool_name_match", "tool_parameter_key_match", "tool_parameter_kv_match")
TRAJECTORY_MATCHES = [name for name in MEASURES if name.startswith("trajectory") and "single" not in name]
ARGUMENTS = {"city": "Porto", "days": 2}
FUNCTION = {"name": "weather", "arguments": json.dumps(ARGUMENTS)}
MESSAGE = {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "type": "function", "function": FUNCTION}]}
ITEM = {"type": "function_call", "call_id": "1", **FUNCTION}
PART = {"functionCall": {"name": "weather", "args": ARGUMENTS}}
CONTENT = {"role": "model", "parts": [{"text": "Let me look."}, PART]}


def call(name="weather", **arguments):
    return {"content": "", "tool_calls": [{"name": name, "arguments": arguments}]}


def steps(names):
    return [{"tool_name": name, "tool_input": {}} for name in names]


SHAPES = {
    "original call": call(**ARGUMENTS),
    "original trajectory": [{"tool_name": "weather", "tool_input": ARGUMENTS}],
    "openai calls": MESSAGE["tool_calls"],
    "openai message": MESSAGE,
    "openai completion": {"choices": [{"message": MESSAGE}, {"message": call("other")}]},
    "openai older message": {"role": "assistant", "content": None, "function_call": FUNCTION, "tool_calls": None},
    "openai conversation": [
        {"role": "user", "name": "guest", "content": [{"type": "text", "text": "Rain?"}]},
        MESSAGE,
        {"role": "tool", "name": "weather", "content": [{"name": "Porto", "rain": False}]},
        {"role": "assistant", "content": "No."},
    ],
    "responses item": ITEM,
    "responses body": {
        "text": {"format": {"type": "text"}},
        "tools": [{"type": "function", "name": "other"}],
        "output": [
            {"type": "reasoning", "summary": []},
            ITEM,
            {"type": "function_call_output", "name": "weather", "output": "dry"},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "No."}]},
        ],
    },
    "gemini part": PART,
    "gemini contents": [CONTENT, {"role": "user", "parts": [{"functionResponse": {"name": "weather"}}]}],
    "gemini response": {"candidates": [{"content": CONTENT, "finishReason": "STOP"}], "usageMetadata": {}},
    "gemini sdk": {"parts": [{"text": "Hi", "function_call": None}, {"function_call": PART["functionCall"]}]},
}


@pytest.mark.parametrize("encode", [json.dumps, lambda value: value], ids=["text", "structured"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_holds_the_same_one_call(shape, encode):
    value = encode(SHAPES[shape])
    assert compute("tool_call_valid", value).value == 1
    for metric in ("tool_parameter_kv_match", "trajectory_exact_match"):
        assert compute(metric, value, call(**ARGUMENTS)).value == compute(metric, call(**ARGUMENTS), value).value == 1
        assert compute(metric, value, call(city="Rome", days=3)).value == 0


@pytest.mark.parametrize(
    ("response", "valid"),
    [
        (call(), 1),
        ({"functionCall": {"name": "time"}}, 1),
        ({"tool_calls": [{"name": "a", "arguments": {}}, "broken"]}, 1),
        ({"tool_calls": [{"name": "a"}]}, 0),
        ({"tool_calls": [{"name": "a", "arguments": "{}"}]}, 0),
        ({"tool_calls": [{"function": {"name": "a", "arguments": "{"}}]}, 0),
        ({"content": "Hello", "tool_calls": []}, 0),
    ],
)
def test_a_valid_call_has_a_name_and_an_object(response, valid):
    assert compute("tool_call_valid", response).value == valid


@pytest.mark.parametrize(
    ("response", "reference", "scores"),
    [
        (call(a=1, b=2), call(a=1.0, b=3), (1, 1, 0.5)),
        (call(a=1, extra=0), call(a=1, b=2), (1, 0.5, 0.5)),
        (call("other", a=1), call(a=1), (0, 0, 0)),
        (call(a=1), call(), (1, 1, 1)),
        (call(a=1), {"tool_calls": [{"name": "weather"}]}, (1, 1, 1)),
        (call(), call(a=None), (1, 0, 0)),
        (call(a=1, b=[0], c={"d": 1.0}), call(a=True, b=[False], c={"d": True}), (1, 1, 0)),
        (call(a={"x": 1, "y": [2.0]}, b=[1, 2]), call(a={"y": [2], "x": 1}, b=[2, 1]), (1, 1, 0.5)),
        (call(a=[]), call(a={}), (1, 1, 0)),
        ({"function": {"name": "weather", "arguments": "{"}}, call(a=1), (1, 0, 0)),
        ({"content": "Hi"}, {"content": "Hello", "tool_calls": None}, (1, 1, 1)),
        (call(), {"content": "Hello"}, (0, 0, 0)),
        ({"content": "Hi"}, call(), (0, 0, 0)),
    ],
)
def test_name_keys_and_values_of_the_first_call(response, reference, scores):
    assert tuple(compute(metric, response, reference).value for metric in CALL_MATCHES) == scores


@pytest.mark.parametrize(
    ("taken", "wanted", "exact", "in_order", "any_order", "precision", "recall"),
    [
        ("ab", "ab", 1, 1, 1, 1, 1),
        ("axbx", "ab", 0, 1, 1, 0.5, 1),
        ("ba", "ab", 0, 0, 1, 1, 1),
        ("a", "aa", 0, 0, 0, 1, 0.5),
        ("aaaa", "ab", 0, 0, 0, 0.25, 0.5),
        ("", "a", 0, 0, 0, 0, 0),
        ("a", "", 0, 1, 1, 0, 1),
        ("", "", 1, 1, 1, 1, 1),
    ],
)
def test_trajectories(taken, wanted, exact, in_order, any_order, precision, recall):
    scores = [compute(metric, steps(taken), steps(wanted)).value for metric in TRAJECTORY_MATCHES]
    assert scores == [exact, in_order, any_order, precision, recall]


@pytest.mark.parametrize(
    ("one", "other", "equal"),
    [(None, {}, 1), ('{"b": 1, "a": 2}', {"a": 2, "b": 1.0}, 1), ("rug", "rug", 1), ("rug", "mat", 0), (True, 1, 0)],
)
def test_steps_compare_their_input_as_json(one, other, equal):
    taken, wanted = ([{"tool_name": "a", "tool_input": value}] for value in (one, other))
    assert compute("trajectory_exact_match", taken, wanted).value == equal


@pytest.mark.parametrize(("response", "used"), [(steps("abc"), 1), (steps("ac"), 0), ("b", 0)])
def test_single_tool_use(response, used):
    assert compute("trajectory_single_tool_use", response, toolName="b").value == used


@pytest.mark.parametrize("value", ["", "I called weather.", "null", "[1] It is dry."])
def test_plain_text_scores_zero_as_a_response_and_is_an_error_as_a_reference(value):
    for metric in (*CALL_MATCHES, *TRAJECTORY_MATCHES):
        assert compute(metric, value, []).value == 0
        with pytest.raises(MetricError, match=r"The reference .* Write it as"):
            compute(metric, value, value)


@pytest.mark.parametrize(
    ("taken", "wanted", "scores"),
    [
        ([call(a=1)], ["weather"], [1, 1, 1, 1, 1]),
        ([call(a=1)], '["weather"]', [1, 1, 1, 1, 1]),
        ([call(a=1)], {"tool_calls": ["weather"]}, [1, 1, 1, 1, 1]),
        ([{"name": "weather", "payload": {"a": 1}}], ["weather"], [1, 1, 1, 1, 1]),
        (["a", "b"], ["a", "b"], [1, 1, 1, 1, 1]),
        (["b", "a"], ["a", "b"], [0, 0, 1, 1, 1]),
        ([call(a=1)], ["other"], [0, 0, 0, 0, 0]),
        ([call(a=1)], ["weather", "weather"], [0, 0, 0, 1, 0.5]),
        ([call(a=1), call(a=2)], ["weather"], [0, 1, 1, 0.5, 1]),
        ([call(a=1), call(a=2)], ["weather", call(a=1)], [0, 0, 1, 1, 1]),
        ([call(a=2), call(a=1)], ["weather", call(a=1)], [1, 1, 1, 1, 1]),
        ([call(a=1)], [{"name": "weather", "id": "1"}], [0, 0, 0, 0, 0]),
    ],
)
def test_a_step_that_is_only_a_name_matches_any_arguments(taken, wanted, scores):
    assert [compute(metric, taken, wanted).value for metric in TRAJECTORY_MATCHES] == scores


def test_a_name_alone_asks_for_no_arguments_and_shows_none():
    assert [compute(metric, call(a=1), ["weather"]).value for metric in CALL_MATCHES] == [1, 1, 1]
    for metric in ("tool_parameter_kv_match", "trajectory_exact_match"):
        with pytest.raises(MetricError, match="The response gives only the name of 'weather'"):
            compute(metric, ["weather"], call(a=1))


def test_explanations_name_what_differs():
    said = compute("tool_parameter_kv_match", call(city="Rome", days=2), call(**ARGUMENTS)).explanation
    assert said == "The call has 1 of the reference's 2 arguments. Missing or different: city."
    assert "Missing: b. Extra: x." in compute("trajectory_recall", steps("ax"), steps("ab")).explanation
    assert "order differs" in compute("trajectory_in_order_match", steps("ba"), steps("ab")).explanation


def test_a_malformed_reference_leaves_the_run_incomplete(repo):
    repo.template(**computation("tool_name_match"))
    repo.evalset(rows=[{"response": MESSAGE, "reference": call()}, {"response": MESSAGE, "reference": "weather"}])
    assert repo.run().code == 3
    assert [(line["status"], line["score"]) for line in repo.judgements()] == [("ok", 1), ("error", None)]
