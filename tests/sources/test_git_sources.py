import threading

import pytest

from mizan_action.sources.git_urls import is_git_source, parse_remote
from mizan_action.support import git, limits
from mizan_action.support.errors import MizanError
from tests.library.commands import actions, fails, get, ids, succeeds
from tests.repos import mizan_process, template_data

SECRET = "s3cret-token"


def test_import_over_http_follows_upstream(upstream):
    first = succeeds("registry", "import", upstream.url, "-o", "json")
    assert first.json["Source"] == {"Type": "git", "Origin": upstream.url}
    assert "without encryption" in first.stderr
    assert get("acme/tone")["Source"] == f"pack:acme@{upstream.url}"
    assert actions(upstream.url) == {"acme/tone": "unchanged"}
    upstream.template("acme/tone", version="1.1.0")
    upstream.git("commit", "--all", "--amend", "--message", "History was rewritten")
    assert actions(upstream.url) == {"acme/tone": "updated"}


def test_no_source_means_the_templates_repo_setting(upstream):
    succeeds("config", "set", "templates-repo", upstream.url)
    assert actions("--namespace", "acme") == {"acme/tone": "inserted"}


def test_the_shorthand_means_https(upstream, server, home):
    address = server.url.removeprefix("http://")
    (home / ".gitconfig").write_text(f'[url "{server.url}/"]\ninsteadOf = https://{address}/\n')
    actions(f"{address}/acme/packs")
    assert get("acme/tone")["Source"] == f"pack:acme@https://{address}/acme/packs"


def test_a_file_url_and_a_root_that_is_the_pack(server):
    repository = server.repository("one pack")
    repository.write("templates/é x.yaml", template_data("solo/one"))
    repository.commit()
    assert actions(repository.root.as_uri()) == {"solo/one": "inserted"}


def test_scp_style_ssh(upstream, server, monkeypatch):
    monkeypatch.setenv("GIT_SSH_COMMAND", server.ssh_command())
    actions("git@localhost:acme/packs")
    assert get("acme/tone")["Source"] == "pack:acme@git@localhost:acme/packs"
    assert (server.root / "ssh.log").read_text() == "git@localhost\n"


def test_credentials_are_used_but_never_shown_or_kept(upstream, server, home):
    server.login = f"user:{SECRET}"
    assert "prompts disabled" in fails("registry", "import", upstream.url)
    printed = "".join(
        fails("registry", "import", upstream.url.replace("://", f"://{login}@")) for login in (SECRET, f"x:{SECRET}")
    )
    printed += str(succeeds("registry", "import", upstream.url.replace("://", f"://{server.login}@")))
    assert get("acme/tone")["Source"] == f"pack:acme@{upstream.url}"
    assert SECRET not in printed
    assert not [path for path in home.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def test_a_missing_repository(server):
    assert f"Cannot fetch {server.url}/no/such" in fails("registry", "import", f"{server.url}/no/such")


def test_a_server_that_never_answers(server, monkeypatch):
    hung_up = threading.Event()
    server.respond = lambda call: lambda handler: (handler.rfile.read(1), hung_up.set())
    monkeypatch.setattr(git, "TIME_LIMIT_SECONDS", 1.5)
    assert "did not finish within 1.5 seconds" in fails("registry", "import", f"{server.url}/a/b")
    assert hung_up.wait(10), "git's helper outlived it"


def test_symlinks_and_other_files_stay_behind(upstream, repo, home):
    outside = repo.write("templates/private.yaml", template_data("private/one"))
    (upstream.root / "packs/acme/templates/link.yaml").symlink_to(outside)
    (upstream.root / "packs/linked").symlink_to(repo.root)
    upstream.evalset()
    upstream.commit()
    assert actions(upstream.url) == {"acme/tone": "inserted"}
    assert [path.name for path in (home / "cache").rglob("*.yaml")] == ["tone.yaml"]


def test_an_oversized_source_is_not_unpacked(upstream, home, monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_BYTES", 10)
    assert "One import may hold" in fails("registry", "import", upstream.url)
    assert not list((home / "cache").rglob("*.yaml"))


def test_from_a_git_hook_the_users_repository_is_untouched(upstream, repo, monkeypatch):
    repo.commit()
    before = {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()}
    monkeypatch.setenv("GIT_DIR", str(repo.root / ".git"))
    monkeypatch.setenv("GIT_WORK_TREE", str(repo.root))
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.root / ".git/index"))
    actions(upstream.url)
    assert ids() == ["acme/tone"]
    assert {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()} == before


def test_without_git(upstream, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = mizan_process("registry", "import", upstream.url)
    assert (result.code, "git is not installed" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("source", "url", "cache_path"),
    [
        ("https://git.example/a/b", "https://git.example/a/b", "git.example/a/b"),
        ("git://git.example/a/b", "git://git.example/a/b", "git.example/a/b"),
        ("git.example/a/b/", "https://git.example/a/b", "git.example/a/b"),
        ("u:p@git.example/a/b.git", "https://git.example/a/b.git", "git.example/a/b"),
        ("HTTPS://u:p@ss@git.example:8443/a/b/c", "https://git.example:8443/a/b/c", "git.example_8443/a/b/c"),
        ("ssh://git:p@git.example/a/b", "ssh://git@git.example/a/b", "git.example/a/b"),
        ("git@git.example:42/b.git", "git@git.example:42/b.git", "git.example/42/b"),
        ("alias:/srv/b", "alias:/srv/b", "alias/srv/b"),
    ],
)
def test_addresses(source, url, cache_path):
    remote = parse_remote(source)
    assert is_git_source(source)
    assert (remote.url, remote.cache_path.as_posix()) == (url, cache_path)


@pytest.mark.parametrize(
    "source",
    [
        "ftp://git.example/a/b",
        "ext::program",
        "--upload-pack=program",
        "ssh://-option/a/b",
        "ssh://-option@git.example/a/b",
        "-option@git.example:a/b",
        "git@git.example:-option",
        "https://../a/b",
        "https://git.example",
        "https://git.example/a/../b",
        "https://git.example/a/...git",
        "https://git.example/a b",
        "https://git.example/a\nb",
        "file://relative/path",
        f"https://git.example/a/b?token={SECRET}",
        f"https://user:a/{SECRET}@git.example/a/b",
    ],
)
def test_a_malformed_address_is_refused_and_not_quoted(source):
    with pytest.raises(MizanError, match="invalid git source") as refusal:
        parse_remote(source)
    assert SECRET not in str(refusal.value)
