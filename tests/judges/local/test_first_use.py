"""Downloading and quantising, in real processes, against a hub on loopback."""

import asyncio
import json
import signal
import struct
import subprocess
import threading
from importlib.util import find_spec

import pytest

from mizan_action.judges.local import children, classifier, memory, parts
from mizan_action.judges.local.source import source_of
from mizan_action.judges.local.store import prepared
from mizan_action.judges.protocol import Unusable
from tests.fakes.hub import FakeHub
from tests.judges.local.asking import chat, local_judge
from tests.repos import MIZAN, mizan, mizan_process

pytestmark = pytest.mark.skipif(not find_spec("mistralrs"), reason="mistralrs has no wheel for this platform")

RUN = ("run", "--model", "local:acme/tiny", "--no-cache", "-o", "json")
WIDTH = 256


def tiny_model(layers=1):
    """A Llama whose layers are each constant, to which Yes and No are equally likely."""
    words = ["<unk>", "<end>", "Yes", "No", *(f"word{number}" for number in range(60))]
    layer = [f"self_attn.{name}_proj" for name in "qkvo"] + [f"mlp.{name}_proj" for name in ("gate", "up", "down")]
    shapes = {"model.embed_tokens": [len(words), WIDTH], "lm_head": [len(words), WIDTH], "model.norm": [WIDTH]}
    shapes |= {f"model.layers.{at}.{name}": [WIDTH, WIDTH] for name in layer for at in range(layers)}
    norms = ("input", "post_attention")
    shapes |= {f"model.layers.{at}.{name}_layernorm": [WIDTH] for name in norms for at in range(layers)}
    header, data = {}, b""
    for name, shape in shapes.items():
        rows = range(shape[0] if len(shape) == 2 else 1)
        favoured = (2, 3) if name == "lm_head" else rows
        weight = 0.5 + int(name.split(".")[2]) if "layers" in name else 0.5
        tensor = b"".join(struct.pack("<f", weight if row in favoured else 0) * WIDTH for row in rows)
        offsets = [len(data), len(data) + len(tensor)]
        header[f"{name}.weight"], data = {"dtype": "F32", "shape": shape, "data_offsets": offsets}, data + tensor
    index = json.dumps(header).encode()
    index += b" " * (-len(index) % 8)
    config = {
        "architectures": ["LlamaForCausalLM"],
        "hidden_act": "silu",
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "max_position_embeddings": 512,
        "num_attention_heads": 4,
        "model_type": "llama",
        "num_hidden_layers": layers,
        "num_key_value_heads": 4,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10000,
        "vocab_size": len(words),
    }
    tokenizer = {
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "decoder": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False},
        "model": {"type": "WordLevel", "unk_token": "<unk>", "vocab": {word: n for n, word in enumerate(words)}},
    }
    template = {"chat_template": "{% for m in messages %}{{ m['content'] }} {% endfor %}", "eos_token": "<end>"}
    documents = {"config.json": config, "tokenizer.json": tokenizer, "tokenizer_config.json": template}
    return {
        **{name: json.dumps(document).encode() for name, document in documents.items()},
        "model.safetensors": struct.pack("<Q", len(index)) + index + data,
    }


@pytest.fixture
def hub(monkeypatch, one_case):
    with FakeHub("acme/tiny", {**tiny_model(), "onnx/model.onnx": b"not wanted"}) as server:
        for name in ("HF_HUB_OFFLINE", "HF_HOME", "HF_HUB_CACHE", "HF_TOKEN", "HF_HUB_ETAG_TIMEOUT"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("MIZAN_MODEL_DIR", str(tmp_path / "models"))
    return tmp_path / "models"


def start():
    return subprocess.Popen([*MIZAN, *RUN], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def failure(repo, result):
    assert (result.code, result.json["verdict"]) == (3, "INCOMPLETE")
    return repo.judgements()[0]["error"]


def test_two_first_runs_download_and_quantise_once_and_later_ones_need_only_the_result(hub, store, home, monkeypatch):
    hub.claimed_sizes["model.safetensors"] = None  # As on a mirror, which lists no sizes.
    monkeypatch.setenv("RUST_LOG", "info")
    commands = [[*MIZAN, *RUN, "--out", name] for name in ("one", "two")]
    runs = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for command in commands
    ]
    (first, said), (second, more) = (run.communicate() for run in runs)
    said += more
    assert [json.loads(output)["verdict"] for output in (first, second)] == ["PASSED", "PASSED"], said
    assert said.count("Downloading acme/tiny (2 MB, once)") == said.count("Quantising acme/tiny") == 1
    assert said.index("Downloading") < said.index("(100%)") < said.index("Quantising")
    assert sorted(hub.downloads) == sorted(tiny_model())

    hub.calls.clear()
    (home / "cache/huggingface").rename(home / "gone")
    monkeypatch.setenv("MIZAN_MODEL_DIR", str(store.rename(store.with_name("restored"))))
    warm = mizan_process(*RUN)
    assert (warm.json["verdict"], hub.calls) == ("PASSED", [])
    assert "Quantising" not in warm.stderr


def test_a_run_killed_while_quantising_leaves_nothing_that_the_next_trusts(hub, store):
    with start() as run:
        assert any("Quantising" in line for line in run.stderr)
        while not list(store.glob("*.unfinished-*")):
            assert run.poll() is None
        run.kill()
    assert mizan_process(*RUN).json["verdict"] == "PASSED"
    assert [path.name[:7] for path in store.iterdir() if path.is_dir()] == ["tiny-v1"]


def test_ctrl_c_ends_a_stalled_download(hub, store):
    reached, finished = threading.Event(), threading.Event()
    hub.on_download = lambda handler: (reached.set(), finished.wait())
    with start() as run:
        try:
            assert reached.wait(60)
            run.send_signal(signal.SIGINT)
            assert "Traceback" not in run.communicate(timeout=30)[1]
        finally:
            finished.set()
            run.kill()
    assert run.returncode == 130


def test_an_unknown_model_is_an_error_with_the_fix(hub, repo):
    error = failure(repo, mizan_process(*RUN, "--model", "local:acme/tinny"))
    assert "Cannot download acme/tinny" in error
    assert "Check the name" in error


def test_a_failing_hub_is_an_error_with_the_fix(hub, repo):
    hub.on_download = lambda handler: handler.send_error(403)
    assert "Check the connection to the hub" in failure(repo, mizan_process(*RUN))


def test_too_little_disk_and_memory_are_found_before_downloading(hub, repo):
    hub.claimed_sizes["model.safetensors"] = 10**15
    error = failure(repo, mizan_process(*RUN))
    assert "needs 1000000.0 GB" in error
    assert "HF_HOME" in error
    assert "will not fit" in error
    assert hub.downloads == []


def test_a_containers_limit_counts_as_the_memory_there_is(tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text("4000000000\n")
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [tmp_path / "memory.max"])
    with pytest.raises(Unusable, match=r"needs about 4\.8 GB of memory.*weaker local:HuggingFaceTB/SmolLM2"):
        memory.require_memory(source_of(""), 6_200_000_000)


def test_a_model_quantised_in_parts_is_the_one_quantised_whole(repo, tmp_path, monkeypatch):
    for name, content in tiny_model(layers=3).items():
        repo.write(f"tuned/{name}", content)

    def tensors(folder):
        found, _ = parts._read([*folder.glob("*.uqff"), folder / "residual.safetensors"])
        return {name: (*at[2:], at.file.read_bytes()[at.start :][: at.size]) for name, at in found.items()}

    whole = prepared(source_of("tuned"), tmp_path / "whole")
    monkeypatch.setattr(parts, "PART_BYTES", 3_000_000)
    assert parts.layers_of_parts(repo.root / "tuned") == [range(1), range(1, 3)]
    joined = prepared(source_of("tuned"), tmp_path / "joined")
    assert tensors(joined) == tensors(whole)
    judge = local_judge("tuned", tmp_path / "joined")
    assert json.loads(asyncio.run(judge.ask(chat())).text)["confidence"] == 0.5
    asyncio.run(judge.close())


def test_a_chat_template_is_not_told_todays_date(repo, store):
    for name, content in tiny_model().items():
        repo.write(f"tuned/{name}", content)
    repo.write("tuned/chat_template.jinja", '{{ strftime_now("%B %Y") }} {{ messages[-1].content }}')
    config = json.loads((prepared(source_of("tuned"), store) / "tokenizer_config.json").read_bytes())
    assert config["chat_template"].startswith('{{ "July 2025" }}')


def test_a_plain_install_judges_a_task_with_the_general_model_and_names_the_extra(repo, store, monkeypatch):
    for name, content in tiny_model().items():
        repo.write(f"tuned/{name}", content)
    monkeypatch.setattr(classifier, "is_installed", lambda: False)
    monkeypatch.setattr("mizan_action.judges.local.judge.source_of", lambda model: source_of(model or "tuned"))
    repo.evalset(members=["safety/toxicity"], rows=[{"response": "Hello."}, {"response": "Bye."}], model="local")
    result = mizan("run", "-o", "json")
    assert result.json["sets"][0]["members"][0]["scored"] == 2
    assert result.stderr.count("pip install 'mizan-action[classifiers]'") == 1


def test_a_folder_is_a_model_and_damaged_weights_are_never_kept(one_case, store):
    for name, content in tiny_model().items():
        one_case.write(f"tuned/{name}", content[:1000] if name == "model.safetensors" else content)
    one_case.write("mistralrs.py", "raise SystemExit('The repository was on the import path.')")
    error = failure(one_case, mizan(*RUN, "--model", "local:tuned"))
    assert "Cannot quantise tuned" in error
    assert "import path" not in error
    assert not any(path.is_dir() for path in store.iterdir())

    one_case.write("tuned/model.safetensors", tiny_model()["model.safetensors"])
    assert mizan(*RUN, "--model", "local:tuned").json["verdict"] == "PASSED"


def test_the_models_process_is_replaced_when_it_has_kept_too_much_or_died(repo, store, monkeypatch):
    for name, content in tiny_model().items():
        repo.write(f"tuned/{name}", content)
    judge, started, start_child = local_judge("tuned"), [], children.start

    def ask(**options):
        return json.loads(asyncio.run(judge.ask(chat(**options))).text)["confidence"]

    def recording(*arguments, **streams):
        started.append(start_child(*arguments, **streams))
        return started[-1]

    ask()
    monkeypatch.setattr(children, "start", recording)
    assert {ask(response=f"word{number}") for number in range(40)} == {0.5}
    assert started == []
    assert {ask(systemInstruction=f"word{number}") for number in range(30)} == {0.5}
    assert [child.poll() is None for child in started] == [False, True]

    started[-1].kill()
    with pytest.raises(Unusable, match="ended with status -9"):
        ask()
    assert ask() == 0.5
    asyncio.run(judge.close())
    assert started[-1].poll() is not None


@pytest.mark.parametrize(
    ("folder", "message"), [("./absent", "There is no folder"), ("packs", "has no model*.safetensors, config.json")]
)
def test_a_folder_without_a_model_says_what_is_missing(one_case, folder, message):
    assert message in failure(one_case, mizan(*RUN, "--model", f"local:{folder}"))


def test_a_model_folder_that_cannot_be_made_names_its_setting(one_case, store):
    store.write_text("A file is in the way.")
    assert "Set MIZAN_MODEL_DIR" in failure(one_case, mizan(*RUN))
