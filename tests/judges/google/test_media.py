import hashlib

import pytest

from tests.fakes.server import Response
from tests.fakes.vertex import error
from tests.fakes.vertex_storage import BUCKET
from tests.judges.google.asking import PAIR, PNG, evaluate, in_turn, media_input
from tests.repos import mizan

WAV = b"RIFF\0\0\0\0WAVEfmt " + bytes(32)
MP4 = b"\0\0\0\x18ftypisom\0\0\0\0isommp41" + bytes(32)
MP3 = b"ID3" + bytes(32)


def about_a_photo(repo, kind="pointwise", *files):
    repo.template(kind=kind, prompt="Rate {{photo}}", inputs=[media_input()])
    repo.evalset(rows=[{"id": f"c{index}", "photo": name} for index, name in enumerate(files)])


@pytest.mark.parametrize(
    ("modality", "content", "mime_type", "extension"),
    [
        ("image", PNG, "image/png", "png"),
        ("audio", WAV, "audio/wav", "wav"),
        ("video", MP4, "video/mp4", "mp4"),
        ("music", MP3, "audio/mpeg", "mp3"),
    ],
)
def test_a_local_file_is_staged_under_its_hash(repo, vertex, storage, modality, content, mime_type, extension):
    repo.template(
        kind="pointwise", prompt="{{note}} {{clip}}", inputs=[media_input("clip", modality), {"name": "note"}]
    )
    repo.write("misnamed.jpg", content)
    assert evaluate("--file", "clip=misnamed.jpg", note="").code == 0
    assert vertex.seen[0].media == [(mime_type, content)]
    assert list(storage.generations()) == [f"mizan-staging/{hashlib.sha256(content).hexdigest()}.{extension}"]


def test_a_file_is_staged_once_and_judged_again_only_when_it_changes(repo, vertex, storage, monkeypatch):
    about_a_photo(repo, "pointwise", "a.png", "copy.png")
    for name in ("a.png", "copy.png"):
        repo.write(f"evalsets/{name}", PNG)
    assert repo.run().json["calls"] == {"made": 1, "cached": 1}
    staged = storage.generations()
    assert repo.run("--no-cache").code == 0
    assert storage.generations() == staged
    monkeypatch.setenv("MIZAN_STAGING_BUCKET", f"{BUCKET}/other-folder")
    assert repo.run().json["calls"]["made"] == 0
    repo.write("evalsets/a.png", PNG + b"changed")
    assert repo.run().json["calls"] == {"made": 1, "cached": 1}
    assert vertex.seen[-1].media == [("image/png", PNG + b"changed")]


@pytest.mark.parametrize("kind", ["pointwise", "boul"])
def test_a_new_generation_misses_the_cache(repo, vertex, storage, kind):
    about_a_photo(repo, kind, storage.put("a b/cat.png", PNG, "image/png"))
    assert [repo.run().json["calls"]["made"] for _ in range(2)] == [1, 0]
    storage.put("a b/cat.png", PNG + b"new", "image/png")
    assert mizan("plan", "-o", "json").json["calls"]["made"] == 1
    assert repo.run().json["calls"]["made"] == 1
    assert vertex.seen[-1].media == [("image/png", PNG + b"new")]


@pytest.fixture
def storage_calls(vertex, storage, monkeypatch):
    """Sends our own storage calls to the fake Vertex, where a test routes them. Vertex itself reads the emulator."""
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", vertex.url)
    return lambda: [call for call in vertex.calls if "/o" in call.path and "storage/v1" in call.path]


def test_an_object_that_only_vertex_may_read_is_judged_but_not_reused(repo, vertex, storage, storage_calls):
    uri = storage.put("cat.png", PNG, "image/png")
    about_a_photo(repo, "pointwise", uri, uri, uri)
    vertex.routes.append(("GET", "/storage/.*", lambda call: error(403, "No access.")))
    first, second = repo.run("--concurrency", "1"), repo.run("--concurrency", "1")
    assert first.json["calls"] == second.json["calls"] == {"made": 1, "cached": 2}
    assert first.stderr.count("roles/storage.objectViewer") == 1
    assert len(storage_calls()) == 2
    assert not any("authorization" in call.headers for call in storage_calls())


def test_losing_the_race_to_stage_a_file_is_no_fault(repo, vertex, storage, storage_calls):
    about_a_photo(repo)
    repo.write("a.png", PNG)
    storage.put(f"mizan-staging/{hashlib.sha256(PNG).hexdigest()}.png", PNG, "image/png")

    def too_late(call):
        vertex.routes.insert(0, ("GET", "/storage/.*", lambda call: Response(200, {"name": "staged"})))
        return error(412, "Precondition failed.")

    vertex.routes.append(("POST", "/upload/.*", too_late))
    assert evaluate("--file", "photo=a.png").code == 0
    assert storage_calls()[1].query["ifGenerationMatch"] == ["0"]


def test_a_pair_of_images(repo, vertex, storage):
    repo.template(kind="pairwise", inputs=[media_input("old"), media_input("new")], **PAIR)
    repo.write("new.png", PNG + b"new")
    sides = ("--gcs", f"old={storage.put('old.png', PNG, 'image/png')}", "--file", "new=new.png")
    assert "BASELINE" in mizan("eval", "pairwise", "--metric", "demo/good", *sides).stdout
    assert vertex.seen[0].media == [("image/png", PNG + b"new"), ("image/png", PNG)]


@pytest.mark.parametrize("model", ["gemini-3.5-flash", "gemini:gemini-3.5-flash"])
def test_structured_output_takes_a_file_inline(repo, vertex, model):
    about_a_photo(repo, "boul")
    repo.write("a.png", PNG + bytes(range(256)))
    assert evaluate("--file", "photo=a.png", "--model", model).code == 0
    assert vertex.seen[0].media == [("image/png", PNG + bytes(range(256)))]
    assert vertex.seen[0].prompt.startswith('[image "photo"]:\nRate [attached image: "photo"]')


def test_structured_output_stages_a_large_file(repo, vertex, storage):
    about_a_photo(repo, "boul")
    content = repo.write("a.png", PNG + bytes(9 * 2**20)).read_bytes()
    assert evaluate("--file", "photo=a.png").code == 0
    assert vertex.seen[0].media == [("image/png", content)]
    assert len(storage.generations()) == 1 and "inlineData" not in str(vertex.seen[0].body)


@pytest.mark.parametrize(
    ("kind", "name", "content", "flags", "said"),
    [
        ("pointwise", "a.png", PNG, (), "requires GCS staging"),
        ("pointwise", "a.xyz", b"what", (), "Cannot tell the MIME type"),
        ("pointwise", "a.svg", b"<svg/>", (), "does not read the MIME type image/svg+xml"),
        ("boul", "a.png", b"version https://git-lfs.github.com/spec/v1\n", (), "git lfs pull"),
        ("boul", "big.png", PNG, (), "requires GCS staging"),
        ("boul", "big.png", PNG, ("--model", "gemini:gemini-3.5-flash"), "up to 20 MiB"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_file_that_cannot_be_sent_is_refused_before_the_call(repo, vertex, kind, name, content, flags, said):
    about_a_photo(repo, kind)
    repo.write(name, content + bytes(21 * 2**20 if name == "big.png" else 0))
    done = evaluate("--file", f"photo={name}", *flags)
    assert done.code == 1 and said in done.stderr and not vertex.seen


def test_a_missing_object_or_bucket_is_named(repo, vertex, storage, monkeypatch):
    about_a_photo(repo)
    repo.write("a.png", PNG)
    assert "gone.png does not exist" in evaluate("--gcs", f"photo=gs://{BUCKET}/gone.png").stderr
    monkeypatch.setenv("MIZAN_STAGING_BUCKET", "no-such-bucket")
    assert "Cannot stage files in gs://no-such-bucket" in evaluate("--file", "photo=a.png").stderr
    assert not vertex.seen


def test_one_unreadable_object_does_not_stop_the_others(repo, vertex, storage):
    about_a_photo(repo, "pointwise", *(storage.put(name, PNG, "image/png") for name in ("a.png", "b.png")))
    vertex.judge = in_turn(error(403, "The service agent cannot read gs://test-bucket/a.png."), {"score": 5})
    repo.run("--concurrency", "1")
    first, second = repo.judgements()
    assert "roles/storage.objectViewer" in first["error"] and second["score"] == 5
