"""Run records and run folders built by hand, for whatever renders them."""

from mizan_action.records.judgement import Judgement
from mizan_action.records.run import RunRecord

POLICY = "Be polite. Refunds are possible within 30 days of delivery, with a receipt. Never promise a delivery date."


def member(metric="support/helpful", **fields):
    usual = {
        "model": "openai:judge",
        "version": "1.2.0",
        "hash": "sha256:9f2c41d07be35a6c",
        "scale": {"min": 1, "max": 5},
        "score": 4.2,
        "interval": (3.9, 4.5),
        "scored": 40,
    }
    return {"metric": metric, **usual, **fields}


def highlight(kind="failing", case="refund-late", **fields):
    usual = {
        "metric": "support/helpful",
        "file": "evalsets/replies.csv",
        "line": 12,
        "score": 1,
        "verdict": 1,
        "explanation": "The reply is curt and never says how to return the item.",
        "inputs": {"policy": POLICY, "question": "Can I still return my boots?", "response": "No. Read the terms."},
    }
    return {"kind": kind, "case": case, **usual, **fields}


def eval_set(set_id="support/replies", verdict="PASSED", **fields):
    usual = {
        "file": "evalsets/replies.yaml",
        "line": 9,
        "gate": True,
        "threshold": 3.5,
        "score": 4.2,
        "cases": 40,
        "scored": 40,
        "members": [member()],
    }
    return {"id": set_id, "verdict": verdict, **usual, **fields}


def record(verdict="PASSED", **fields):
    usual = {
        "sets": [eval_set()],
        "calls": {"made": 40, "cached": 80},
        "cost": 0.0213,
        "judges": [{"name": "openai:judge", "calls": 40, "input_tokens": 18250, "output_tokens": 2400, "cost": 0.0213}],
        "command": ["mizan", "run"],
        "seconds": 4.2,
    }
    return RunRecord.model_validate({"verdict": verdict, **usual, **fields})


def eventful_record():
    """A failed comparison that fills nearly every field."""
    fell = {"status": "regressed", "base": 4.1, "head": 3.1, "delta": -1.0, "interval": (-1.42, -0.58), "p": 0.0004}
    noise = {"status": "inconclusive", "base": 0.9, "head": 0.85, "delta": -0.05, "interval": (-0.17, 0.07), "p": 0.31}
    pairs = [("true", "true", 18), ("true", "false", 2), ("false", "true", 4), ("false", "false", 14)]
    agreement = {
        "accuracy": 32 / 38,
        "labelled": 38,
        "interval": (0.7, 0.93),
        "kappa": 0.68,
        "confusion": [{"label": label, "verdict": said, "count": count} for label, said, count in pairs],
        "change": {"status": "improved", "base": 0.66, "head": 0.84, "delta": 0.18, "pairs": 38, "moved": 9},
    }
    members = [
        member(
            score=3.1,
            interval=(2.71, 3.49),
            threshold=3.5,
            change={**fell, "pairs": 38, "moved": 14, "confirmed": True},
            criteria=[{"group": "tone", "criterion": "Stays polite when refusing", "score": 2.6}],
        ),
        member(
            "support/good-reply",
            verdict_type="boolean",
            hash="sha256:04be77a1c9d2",
            scale={"min": 0, "max": 1},
            counted=False,
            score=0.85,
            interval=(0.71, 0.93),
            scored=38,
            errors=2,
            change={**noise, "pairs": 36, "moved": 6, "detectable": 0.18},
            agreement=agreement,
        ),
    ]
    before = {"base_score": 5, "base_inputs": {"response": "Sorry, no: returns close after 30 days. Read the terms."}}
    failed = eval_set(
        verdict="FAILED",
        score=3.1,
        failing=14,
        members=members,
        reasons=["support/helpful regressed by 1.00 against the base.", "The score 3.10 is below the threshold 3.5."],
        pairing={"paired": 38, "added": 2, "removed": 1},
        tags=[
            {"tag": "shipping", "cases": 22, "score": 3.8, "failing": 3},
            {"tag": "refunds", "cases": 18, "score": 2.2, "failing": 11},
        ],
        highlights=[
            highlight("fell", **before),
            highlight("fell", "refund-no-receipt", line=19, score=2, verdict=2, **before),
            highlight(
                "error", "lost-parcel", score=None, verdict=None, explanation="", error="HTTP 503 after 5 tries."
            ),
            highlight("disagrees", "gift-card", metric="support/good-reply", verdict=True, label=False),
        ],
        highlight_counts={"fell": 14, "error": 2, "disagrees": 6},
    )
    skipped = eval_set(
        "media/brand", "SKIPPED", score=None, cases=0, scored=0, members=[], skipped="It names no cases."
    )
    diff = "@@ -1,2 +1,2 @@\n Judge this reply: {{response}}\n-Is it good?\n+Does it follow the policy?\n"
    template = {"id": "support/good-reply", "status": "changed", "file": "packs/support/templates/good-reply.yaml"}
    return record(
        "FAILED",
        exit_code=1,
        sets=[eval_set("rag/answers"), failed, skipped],
        loosened=[{"set": "rag/answers", "message": "The threshold fell from 4 to 3.5.", "file": "evalsets/rag.yaml"}],
        notices=["The base has no set media/brand."],
        findings=[
            {
                "rule": "retired-model",
                "severity": "warning",
                "file": "mizan.yaml",
                "line": 2,
                "message": "It is retired.",
            }
        ],
        templates=[{**template, "base_version": "1.1.0", "version": "1.2.0", "prompt_diff": diff, "covered": True}],
        base={"ref": "origin/main", "commit": "5d41402abc4b2a76b9719d911017c592aaaaaaaa"},
        commit="7c211433f02071597741e6ff5a8ea34789abbf43",
        command=["mizan", "run", "--base", "origin/main", "--tag", "two words"],
        started_at="2026-08-03T09:15:00Z",
        mizan_version="0.1.0",
    )


def judgement(position=0, score=5, **fields):
    usual = {
        "set": "support/replies",
        "case": f"c{position}",
        "metric": "support/helpful",
        "status": "ok",
        "verdict": score,
        "file": "evalsets/replies.csv",
        "line": position + 2,
        "explanation": f"Reason {position}.",
        "inputs": {"response": f"Answer {position}."},
    }
    return Judgement.model_validate({"position": position, "score": score, **usual, **fields})


def write_run(folder, run, judgements=()):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "run.json").write_text(run.model_dump_json(), encoding="utf-8")
    with (folder / "judgements.jsonl").open("w", encoding="utf-8") as journal:
        journal.writelines(f"{item.model_dump_json(exclude_unset=True)}\n" for item in judgements)
    return folder
