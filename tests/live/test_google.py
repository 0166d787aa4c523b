"""Against the real Google services, with your own settings and at your cost: `make live`."""

import pytest

from mizan_action.judges.google.checkup import green_square
from mizan_action.support.settings import load_settings
from tests.judges.google.asking import PAIR, evaluate, media_input
from tests.repos import mizan

pytestmark = pytest.mark.live

ENGINES = pytest.mark.parametrize("engine", ["vertex", "genai"])
TRUTH = "Score 5 if the statement is true and 1 if it is false. Statement: {{response}}"
TRUE, FALSE = "Paris is in France.", "Paris is in Peru."


@pytest.fixture(autouse=True)
def scratch(repo, tmp_path, monkeypatch):
    assert load_settings()["project-id"], "The live suite needs MIZAN_PROJECT_ID and Application Default Credentials."
    for name in ("MIZAN_CACHE_DIR", "MIZAN_REGISTRY_DB", "MIZAN_RESULTS_DB"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.setenv("MIZAN_DEFAULT_MODEL", "gemini-3.5-flash")


def test_doctor():
    done = mizan("doctor")
    assert done.code == 0, done.stdout


@ENGINES
def test_pointwise_tells_true_from_false(repo, engine):
    repo.template(kind="pointwise", prompt=TRUTH, scale={"min": 1, "max": 5})
    high, low = (evaluate("--engine", engine, response=text).json["Score"] for text in (TRUE, FALSE))
    assert high > low


@ENGINES
def test_braces_examples_and_a_system_instruction_reach_the_judge(repo, engine):
    example = {"fields": {"response": "pear", "fruit": "pear"}, "expected": 7}
    prompt = 'Look the word up in {"apple": 3, "pear": 7, "plum": 9}. Its number is the score. Word: {{response}}'
    system = "You know about fruit, such as the {{fruit}}."
    repo.template(kind="pointwise", prompt=prompt, systemInstruction=system, examples=[example])
    assert evaluate("--engine", engine, response="apple", fruit="plum").json["Score"] == 3


@ENGINES
def test_pairwise_prefers_the_true_statement(repo, engine):
    repo.template(kind="pairwise", **PAIR | {"prompt": "Which statement is true? A: {{old}} B: {{new}}"})
    assert evaluate("--engine", engine, old=FALSE, new=TRUE).json["PairwiseChoice"] == "CANDIDATE"


def test_rubric_detail_reports_tokens(repo):
    repo.template(kind="rubric", rubricGroups={"facts": ["It is true.", "It names a city."]})
    result = evaluate("--rubric-detail", response=TRUE).json
    assert len(result["CustomOutput"]["per_criterion"]) == 2
    assert result["Stats"]["token_usage"]["prompt_tokens"] > 0


def test_a_prebuilt_metric(repo):
    repo.template(kind="prebuilt", prompt="", inputs=[{"name": "response"}], native={"metric": "safety"})
    assert evaluate(response=TRUE).json["Score"] == 1


@ENGINES
def test_the_judge_sees_an_image(repo, engine):
    if engine == "vertex" and not load_settings()["staging-bucket"]:
        pytest.skip("needs MIZAN_STAGING_BUCKET")
    repo.template(
        kind="pointwise", prompt="Name the colour of this image, and score 5. {{photo}}", inputs=[media_input()]
    )
    green_square(repo.root / "a.png")
    assert "green" in evaluate("--engine", engine, "--file", "photo=a.png").json["Explanation"].lower()


def test_an_adaptive_rubric():
    done = mizan("eval", "adaptive", "--prompt", "Where is Paris?", "--response", TRUE, "-o", "json")
    assert done.json["Score"] >= 3


def test_the_gemini_api(repo):
    if not load_settings().variable("GEMINI_API_KEY"):
        pytest.skip("needs GEMINI_API_KEY")
    repo.template(prompt="Is this true? {{response}}")
    assert evaluate("--model", "gemini:gemini-3.5-flash", response=FALSE).json["passed"] is False
