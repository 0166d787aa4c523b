import json

from tests.metrics.test_kinds import RESPONSE, python_with_toy  # noqa: F401 (a fixture)


def test_a_new_kind_is_judged_alone_and_in_a_set_with_no_further_code(repo, python_with_toy):  # noqa: F811
    repo.template("demo/three", "brevity", "", inputs=RESPONSE, mostWords=3)
    repo.evalset(members=["demo/three"], aggregation={"threshold": 1})

    def printed(*flags):
        return json.loads(python_with_toy("-m", "mizan_action", "eval", "run", "-o", "json", *flags).stdout)

    alone = printed("--metric", "demo/three", "--field", "response=Yes.")
    assert (alone["Score"], alone["Explanation"]) == (1, "The answer has 1 words, and may have 3.")
    card = printed("--set", "demo/set", "--field", "response=Well, that all depends.")
    assert (card["Aggregate"]["Score"], card["Verdict"]) == (0, "FAILED")
