import stat

import pytest
import typer

from mizan_action.support.errors import MizanError
from mizan_action.support.settings import load_settings
from tests.library.commands import fails, succeeds

ORIGINAL_KEYS = """ProjectID Location StagingBucket APIEndpoint DiffusionEndpoint DiffusionModel DiffusionBackend
    DiffusionAuth DiffusionTimeout RegistryDBPath ResultsBackend ResultsDBPath ResultsRetention PackCacheDir
    DefaultTemplatesRepo DefaultModel AuthorName DefaultLicense Sources"""


@pytest.fixture
def env_file(home):
    (home / "config/mizan").mkdir(parents=True)
    return home / "config/mizan/.env"


def shown():
    return succeeds("config", "show", "-o", "json").json


def test_show_gives_each_value_and_its_source(monkeypatch):
    succeeds("config", "set", "staging-bucket", "gs://media/")
    succeeds("config", "set", "location", "europe-west4")
    monkeypatch.setenv("MIZAN_LOCATION", "global")
    rows = [line.split() for line in succeeds("config", "list").stdout.splitlines()]
    assert rows[:4] == [
        ["KEY", "VALUE", "SOURCE"],
        ["project-id", "(unset)", "default"],
        ["location", "global", "env"],
        ["staging-bucket", "media", "env-file"],
    ]
    assert set(ORIGINAL_KEYS.split()) <= shown().keys()
    assert (shown()["Location"], shown()["Sources"]["location"]) == ("global", "env")
    assert load_settings({"location": "us"}).values["location"] == ("us", "flag")
    assert "comes before the env file" in succeeds("config", "set", "location", "eu").stderr


@pytest.mark.parametrize("value", ["two words", 'it\'s "#1" $HOME ${X}', "C:\\new\\", "é\nMIZAN_LOCATION=eu"])
def test_set_keeps_the_value_and_the_other_lines_in_a_private_file(env_file, value):
    env_file.write_text("# mine\nOPENAI_API_KEY=key\nMIZAN_AUTHOR_NAME=old")
    result = succeeds("config", "set", "author-name", value)
    assert result.stdout == f"set author-name (MIZAN_AUTHOR_NAME) in {env_file}\n"
    assert load_settings().env_file == {"OPENAI_API_KEY": "key", "MIZAN_AUTHOR_NAME": value}
    assert env_file.read_text().startswith("# mine\n")
    assert stat.S_IMODE(env_file.stat().st_mode) == 0o600


def test_an_env_file_as_windows_saves_it(env_file):
    env_file.write_bytes("\ufeffMIZAN_LOCATION=eu\r\n".encode())
    assert shown()["Location"] == "eu"
    succeeds("config", "set", "location", "us")
    assert (shown()["Location"], env_file.read_text().count("MIZAN_LOCATION")) == ("us", 1)
    env_file.write_bytes("MIZAN_LOCATION=eu".encode("utf-16"))
    assert "not UTF-8" in fails("config", "show")


def test_only_the_named_env_file_is_read(repo, env_file, monkeypatch):
    repo.write(".env", "MIZAN_LOCATION=eu")
    assert shown()["Location"] == "us-central1"
    env_file.write_text("MIZAN_LOCATION=us")
    monkeypatch.setenv("MIZAN_ENV_FILE", "missing.env")
    assert shown()["Location"] == "us-central1"


def test_an_unknown_key(env_file):
    refusal = fails("config", "set", "OPENAI_API_KEY", "sk-private")
    assert f"by hand in {env_file}" in refusal and "sk-private" not in refusal
    assert "Did you mean 'project-id'?" in fails("config", "set", "project", "x")


def test_notices_come_once_in_a_command(env_file, monkeypatch):
    env_file.write_text("MIZAN_ZEBRA=1")
    for name in ("MIZAN_PROJECT", "MIZAN_TARGET_BOT", "MIZAN_MCP_JWT_ISSUER", "MIZAN_ALLOW_CUSTOM_RECIPE"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setattr("mizan_action.cli.config.print_table", lambda *_: (load_settings(), typer.echo("done")))
    for _ in range(2):
        result = succeeds("config", "show")
        assert result.stdout == "done\n"
        assert result.stderr.splitlines() == [
            f"mizan: loaded env file {env_file}",
            "mizan: warning: ignoring unknown env var MIZAN_PROJECT (did you mean MIZAN_PROJECT_ID?)",
            "mizan: warning: ignoring unknown env var MIZAN_ZEBRA",
        ]


def test_credentials_in_a_setting_are_not_shown(monkeypatch):
    for address in ("https://user:s3cret@git.example/a/b", "user:s3cret@git.example/a/b"):
        monkeypatch.setenv("MIZAN_TEMPLATES_REPO", address)
        assert shown()["DefaultTemplatesRepo"].endswith("git.example/a/b")
        assert "s3cret" not in str(shown())


@pytest.mark.parametrize("flags", [{"location": "evil.example/"}, {"location": "US"}, {"project-id": "Short"}])
def test_values_that_become_hosts_or_paths_are_checked(flags):
    with pytest.raises(MizanError, match="invalid"):
        load_settings(flags)


def test_a_refused_value_can_be_mended_with_set():
    assert "will stop at this" in succeeds("config", "set", "project-id", "a/b").stderr
    assert "MIZAN_PROJECT_ID" in fails("registry", "list")
    succeeds("config", "set", "project-id", "example.com:scoped")
    assert shown()["ProjectID"] == "example.com:scoped"


@pytest.mark.parametrize(
    ("variable", "endpoint", "accepted"),
    [
        ("MIZAN_API_ENDPOINT", "eu-aiplatform.googleapis.com:443", "always"),
        ("MIZAN_API_ENDPOINT", "proxy.example", "if allowed"),
        ("VERTEX_API_ENDPOINT", "notgoogleapis.com", "if allowed"),
        ("MIZAN_API_ENDPOINT", "googleapis.com.example", "if allowed"),
        ("MIZAN_API_ENDPOINT", "https://aiplatform.googleapis.com", "if allowed"),
        ("MIZAN_API_ENDPOINT", "http://127.0.0.1:8080", "if allowed"),
        ("MIZAN_API_ENDPOINT", "http://127.0.0.1.example", "never"),
        ("MIZAN_API_ENDPOINT", "proxy.example/.googleapis.com", "never"),
        ("MIZAN_API_ENDPOINT", "proxy.example#.googleapis.com", "never"),
        ("MIZAN_API_ENDPOINT", "proxy.example\\.googleapis.com", "never"),
        ("GOOGLE_VERTEX_BASE_URL", "https://aiplatform.googleapis.com/", "always"),
        ("GOOGLE_VERTEX_BASE_URL", "https://proxy.example/vertex", "if allowed"),
        ("GOOGLE_VERTEX_BASE_URL", "http://aiplatform.googleapis.com", "never"),
        ("GOOGLE_GEMINI_BASE_URL", "http://localhost:8080", "if allowed"),
        ("GOOGLE_GEMINI_BASE_URL", "https://googleapis.com:1@proxy.example", "never"),
    ],
)
def test_the_endpoint_safeguard(monkeypatch, variable, endpoint, accepted):
    monkeypatch.setenv(variable, endpoint)
    for allow in ("", "true", "1"):
        monkeypatch.setenv("MIZAN_ALLOW_CUSTOM_ENDPOINT", allow)
        if accepted == "always" or (accepted, allow) == ("if allowed", "1"):
            load_settings()
        else:
            assert "refusing custom API endpoint" in fails("config", "show")
