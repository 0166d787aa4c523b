import hashlib

import pytest
import yaml

from tests.fakes.openai import by_keywords
from tests.fakes.vertex import CRITERIA, error, rubric
from tests.judges.google.asking import evaluate, in_turn
from tests.repos import mizan

pytestmark = pytest.mark.usefixtures("on_loopback")

SAMPLE = "Describe  a\nmouse."
GENERATE = ("rubric", "generate", "--sample", SAMPLE, "--id", "acme/copy", "--out", "draft.yaml")
ADAPTIVE = ("eval", "adaptive", "--prompt", SAMPLE, "--response", "It is small. score=4")


def draft(repo):
    return yaml.safe_load((repo.root / "draft.yaml").read_text())


def registered():
    return mizan("registry", "get", "acme/copy", "-o", "json").json


def test_a_draft_is_a_valid_rubric_with_its_provenance(repo, vertex):
    done = mizan(*GENERATE)
    assert done.stdout.split()[:5] == ["GROUP", "CRITERION", "TYPE", "IMPORTANCE", "general_quality"]
    assert (vertex.seen[0].prompt, vertex.seen[0].location) == (SAMPLE, "us-central1")
    spec = draft(repo)["spec"]
    assert spec["rubricGroups"] == {"general_quality": list(CRITERIA)} and "autorater" not in spec
    provenance, digest = spec["rubricProvenance"], hashlib.sha256(SAMPLE.encode()).hexdigest()
    assert provenance["sampleInputRef"] == f'inline:"Describe a mouse." sha256:{digest}'
    assert provenance["apiVersion"] == "v1beta1:generateInstanceRubrics"
    first = {"group": "general_quality", "criterion": CRITERIA[0], "type": "FORMAT:STYLE", "importance": "HIGH"}
    assert provenance["rubricMeta"][0] == first
    assert mizan("registry", "list", "-o", "json").json == []
    repo.write("packs/acme/templates/copy.yaml", (repo.root / "draft.yaml").read_text())
    assert mizan("pack", "validate", "packs/acme").code == 0


def test_added_criteria_go_last_and_each_is_kept_once(repo, vertex):
    vertex.judge = in_turn([rubric(" Is {{short}}. "), rubric("  "), rubric("is {{short}}.", "IMPORTANCE_UNSPECIFIED")])
    added = ("--add-criterion", "IS  {{short}}.", "--add-criterion", "Names the price.")
    mizan(*GENERATE, *added, "--recipe", "text_quality_v1", "--group-name", "Copy", "--name", "Copy rubric")
    assert draft(repo)["metadata"]["name"] == "Copy rubric"
    assert draft(repo)["spec"]["rubricGroups"] == {"Copy": ["Is {{short}}.", "Names the price."]}
    origins = [entry["origin"] for entry in draft(repo)["spec"]["rubricProvenance"]["rubricMeta"]]
    assert origins == ["adaptive-generated", "hand-authored"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--out", "taken.yaml"), "already exists"),
        (("--out", "nowhere/draft.yaml"), "no such file or directory"),
        (("--id", "No Id"), "invalid template id"),
        (("--recipe", "general_quality_v2"), "MIZAN_ALLOW_CUSTOM_RECIPE=1"),
        (("--group-name", "## x"), "invalid --group-name"),
        (("--sample", " "), "is empty"),
        (("--add-criterion", ""), "--add-criterion takes"),
    ],
)
def test_bad_flags_cost_no_call(repo, vertex, flags, said):
    taken = repo.write("taken.yaml", "mine")
    done = mizan(*GENERATE, *flags)
    assert done.code == 1 and said in done.stderr
    assert not vertex.calls and taken.read_text() == "mine"


def test_media_named_as_the_response_costs_no_call(vertex):
    done = mizan(*ADAPTIVE, "--response", "gs://bucket/ad.mp4")
    assert done.code == 1 and "--response looks like a gs:// media URI" in done.stderr and not vertex.calls


def test_a_response_that_is_not_utf8_is_judged_like_a_field(vertex):
    assert mizan(*ADAPTIVE, "--response", "caf\udce9").code == 0
    assert "caf\ufffd" in vertex.seen[-1].prompt


def test_a_custom_recipe_goes_to_the_service(repo, monkeypatch):
    monkeypatch.setenv("MIZAN_ALLOW_CUSTOM_RECIPE", "1")
    assert "Unsupported predefined metric: mine_v1" in mizan(*GENERATE, "--recipe", "mine_v1").stderr


def test_a_recipe_on_a_retired_model_names_its_successor(vertex):
    vertex.judge = in_turn(error(404, "Publisher Model `gemini-2.5-pro` was not found."))
    assert "--recipe general_quality_v2" in mizan(*GENERATE).stderr


def test_no_criteria_is_an_error_and_no_file(repo, vertex):
    vertex.judge = in_turn([])
    assert "no usable criteria" in mizan(*GENERATE).stderr
    assert not (repo.root / "draft.yaml").exists()


def test_adaptive_scores_and_keeps_nothing(vertex):
    done = mizan(*ADAPTIVE, "-o", "json")
    assert done.json["Score"] == 4 and CRITERIA[0] in done.stderr
    assert vertex.seen[1].method == "evaluateInstances" and f"- {CRITERIA[1]}" in vertex.seen[1].prompt
    assert mizan("registry", "list", "-o", "json").json == mizan("results", "list", "-o", "json").json == []
    assert "Per-criterion:" in mizan(*ADAPTIVE, "--rubric-detail", "--rubric-scale", "0-10").stdout


def test_provenance_survives_export_import_and_the_results_store(vertex):
    assert "froze generated rubric" in mizan(*ADAPTIVE, "--save-as", "acme/copy", "--add-criterion", "Mine.").stderr
    frozen, calls = registered(), len(vertex.seen)
    assert "already exists" in mizan(*ADAPTIVE, "--save-as", "acme/copy").stderr
    assert len(vertex.seen) == calls
    mizan("registry", "export", "--id", "acme/copy", "--out", "shared")
    mizan("registry", "delete", "acme/copy")
    mizan("registry", "import", "shared")
    assert all(registered()[key] == frozen[key] for key in ("rubricProvenance", "ContentHash"))
    evaluate(metric="acme/copy", prompt="p", response="r")
    stored = mizan("results", "list", "-o", "json").json[0]["Rubric"]
    assert (stored["Method"], stored["Recipe"]) == ("adaptive-generated", "general_quality_v1")
    assert stored["Origins"] == ["adaptive-generated", "hand-authored"]


def test_any_other_judge_generates_by_structured_output(vertex, openai):
    proposed = {"criteria": [{"criterion": "Is short.", "type": "LENGTH", "importance": "LOW"}]}
    openai.judge = lambda prompt, request: by_keywords(prompt, request) if "score=4" in prompt else proposed
    assert mizan(*ADAPTIVE, "--save-as", "acme/copy", "-o", "json").json["Score"] == 4
    assert SAMPLE in openai.prompts[0] and "- Is short." in openai.prompts[1] and not vertex.calls
    provenance = registered()["rubricProvenance"]
    assert (provenance["generatorModel"], provenance["apiVersion"]) == ("openai:judge", "structured-output")
