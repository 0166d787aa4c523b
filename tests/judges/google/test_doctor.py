import pytest

from tests.fakes.vertex import error, like_a_model
from tests.repos import mizan


def doctor(*flags):
    done = mizan("doctor", "-o", "json", *flags)
    failed = {check["name"]: check["detail"] for check in done.json["checks"] if check["status"] == "failed"}
    assert done.code == bool(failed)
    return failed


def test_a_sound_set_up_passes_with_a_staged_image(vertex, storage):
    done = mizan("doctor")
    assert done.code == 0 and done.stdout.count(" ok ") == 5
    assert [len(seen.media) for seen in vertex.seen] == [0, 1]


def test_a_bucket_is_optional(vertex):
    assert doctor() == {}
    assert [seen.method for seen in vertex.seen] == ["generateContent", "evaluateInstances"]


@pytest.mark.parametrize(
    ("variable", "value", "check", "fix"),
    [
        ("MIZAN_PROJECT_ID", "", "project", "mizan config set project-id"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "", "credentials", "gcloud auth application-default login"),
        ("MIZAN_STAGING_BUCKET", "no-such-bucket", "bucket", "roles/storage.objectUser"),
        ("MIZAN_PROJECT_ID", "not-my-project", "judge", "roles/aiplatform.user"),
        ("MIZAN_DEFAULT_MODEL", "gemini-2.5-flash", "judge", "is retired"),
    ],
)
def test_each_fault_is_named_with_its_fix(storage, monkeypatch, variable, value, check, fix):
    monkeypatch.setenv("MIZAN_DEFAULT_MODEL", "gemini-3.5-flash")
    monkeypatch.setenv(variable, value)
    failed = doctor()
    assert list(failed) == [check] and fix in failed[check]


def test_the_service_agent_is_checked_too(vertex):
    denied = error(403, "The autorater cannot be called.")
    vertex.judge = lambda seen: denied if seen.method == "evaluateInstances" else like_a_model(seen)
    assert "roles/aiplatform.serviceAgent" in doctor()["evaluation service"]


def test_other_back_ends(repo, vertex, openai, monkeypatch):
    monkeypatch.delenv("MIZAN_DEFAULT_MODEL")
    repo.write("mizan.yaml", {"defaultModel": "openai:judge"})
    assert doctor() == {} and len(openai.calls) == 1 and not vertex.calls
    assert doctor("--model", "gemini:gemini-3.5-flash") == {}
    monkeypatch.delenv("OPENAI_API_KEY")
    assert doctor().keys() == {"credentials", "judge"}
