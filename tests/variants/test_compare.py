"""`mizan compare`, from the set's variants to its table and its page."""

import json

import pytest
import yaml

from bench.compare_simulation import named
from mizan_action.variants.record import VariantComparison
from tests.fakes.openai import by_keywords, error
from tests.repos import PROJECT_ROOT, mizan

TONES = {"plain": "score=3 fine", "copy": "score=3 also fine", "kind": "score=5 thanks", "curt": "score=1 <b>no</b>"}


@pytest.fixture
def bot(repo, openai):
    """The model repeats its prompt, so the prompt says what the judge will give."""
    openai.judge = lambda prompt, request: prompt if request["model"] == "bot" else by_keywords(prompt, request)
    repo.template("demo/stars", "score", scale={"min": 1, "max": 5})
    repo.write("mizan.yaml", {"prices": {"openai:bot": {"input": 10, "output": 50}}})
    for name, text in TONES.items():
        repo.write(f"{name}.txt", text + " {{question}}")

    def write(*names, cases=20, **spec):
        variants = {name: {"prompt": f"{name}.txt"} for name in names}
        rows = [{"id": f"c{at}", "question": f"Question {at}"} for at in range(cases)]
        target = {"model": "openai:bot", "prompt": "plain.txt"}
        own = {"members": [{"metric": "demo/stars"}], "target": target, "variants": variants, "cases": rows}
        repo.write("evalsets/bot.yaml", {key: value for key, value in (own | spec).items() if value})

    return write


def compare(*arguments):
    return mizan("compare", "evals/bot", "-o", "json", *arguments)


def test_the_best_variant_is_named_and_each_is_tested_against_the_first(bot):
    bot("plain", "copy", "kind", "curt")
    result = compare()
    variants = result.json["variants"]
    assert (result.code, result.json["winner"], [each["score"] for each in variants]) == (0, "kind", [3, 3, 5, 1])
    assert [each["change"] and each["change"]["status"] for each in variants] == [
        None,
        "unchanged",
        "improved",
        "regressed",
    ]
    assert variants[3]["interval"] == [1, 1]
    assert variants[0]["cost"] == pytest.approx(0.002) and variants[0]["latency"] > 0


def test_a_lead_on_too_few_cases_is_no_win(bot):
    bot("plain", "kind", cases=3)
    result = mizan("compare", "evals/bot")
    assert (result.code, "NO WINNER" in result.stdout, "within luck" in result.stdout) == (0, True, True)


def test_assertions_alone_can_decide(bot):
    bot("plain", "kind", members=None, **{"assert": [{"contains": "thanks"}]})
    result = compare().json
    assert (result["winner"], [each["pass_rate"] for each in result["variants"]]) == ("kind", [0, 1])


def test_a_higher_score_does_not_win_while_it_fails_more_assertions(bot):
    bot("plain", "kind", **{"assert": [{"contains": "fine"}]})
    assert compare().json["winner"] is None


def test_it_shares_the_cache_with_run_and_plan_foretells_it(bot, repo, openai):
    bot("plain", "kind", "curt")
    assert repo.run().json["sets"][0]["score"] == 3
    plan = mizan("plan", "evals/bot", "--variant", "plain,kind", "-o", "json").json
    assert [each["id"] for each in plan["sets"]] == ["plain", "kind"]
    result = compare("--variant", "plain,kind").json
    assert result["calls"] == plan["calls"] == {"made": 40, "cached": 40}
    assert [each["cached_answers"] for each in result["variants"]] == [20, 0]
    assert "To compare latencies, use --no-cache" in (repo.root / "mizan-out/compare/compare.md").read_text()


def test_a_spent_budget_names_no_winner(bot, openai):
    bot("plain", "kind")
    result = compare("--max-calls", 70)
    assert (result.code, result.json["winner"], len(openai.calls)) == (3, None, 70)


def test_a_variant_that_cannot_answer_names_no_winner(bot, openai):
    bot("plain", "kind", "curt")
    answer = openai.judge
    openai.judge = lambda prompt, request: (
        error(400, "No.") if prompt.startswith("score=1") else answer(prompt, request)
    )
    result = compare()
    assert (result.code, result.json["winner"], result.json["reasons"][0].startswith("curt: ")) == (3, None, True)


def test_the_page_shows_the_answers_as_text(bot, repo):
    bot("plain", "curt")
    compare()
    page = (repo.root / "mizan-out/compare/compare.html").read_text()
    assert "&lt;b&gt;no&lt;/b&gt; Question 7" in page and "<b>no" not in page
    assert "Score against cost" in page and "Score against latency" in page


@pytest.mark.parametrize(
    ("names", "arguments", "words"),
    [
        ((), (), "two variants or more"),
        (("plain", "kind"), ("--variant", "kind"), "two variants or more"),
        (("plain", "kind"), ("--variant", "plain,kidn"), "Did you mean 'kind'?"),
    ],
)
def test_what_cannot_be_compared_is_refused(bot, openai, names, arguments, words):
    bot(*names)
    result = compare(*arguments)
    assert (result.code, words in result.stderr, openai.calls) == (2, True, [])


def test_an_imported_promptfoo_config_is_compared_as_it_is(repo, openai):
    openai.judge = lambda prompt, request: f"{request['model']} says {prompt}"
    tests = [{"vars": {"q": str(at)}, "assert": [{"type": "contains", "value": "big says Please"}]} for at in range(12)]
    providers = ["openai:chat:small", "openai:chat:big"]
    repo.write("promptfooconfig.yaml", {"prompts": ["{{q}}", "Please {{q}}"], "providers": providers, "tests": tests})
    assert mizan("import", "promptfoo", "promptfooconfig.yaml", "--name", "bot").code == 0
    result = compare().json
    rates = {each["name"]: each["pass_rate"] for each in result["variants"]}
    assert (sorted(rates.values()), rates[result["winner"]]) == ([0, 0, 0, 1], 1)


def test_equal_variants_seldom_have_a_winner():
    assert sum(named(5, 30, 0, seed) is not None for seed in range(60)) <= 3
    assert named(5, 100, 1, 0) == 4


def test_a_comparison_of_the_first_format_still_opens():
    sample = json.loads((PROJECT_ROOT / "tests/samples/compare-v1.json").read_text())
    assert VariantComparison.model_validate(sample).model_dump(mode="json")["winner"] == "kind"


def test_a_variant_cannot_win_with_the_stored_answers(bot, repo):
    bot("plain", "curt", variants={"plain": {}, "curt": {"prompt": "curt.txt", "output": "answer"}})
    spec = yaml.safe_load((repo.root / "evalsets/bot.yaml").read_text())
    repo.write("evalsets/bot.yaml", spec | {"cases": [case | {"response": "score=5"} for case in spec["cases"]]})
    result = compare()
    assert result.code == 2 and "The variant 'curt' does not fill 'response'" in result.stderr
