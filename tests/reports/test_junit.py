from xml.etree import ElementTree

from mizan_action.reports.formats import write_reports
from tests.reports.hostile import EVERYTHING
from tests.sample_records import eval_set, judgement, record, write_run


def junit(folder, run, judgements=()):
    write_reports(run, write_run(folder, run, judgements), folder)
    return ElementTree.parse(folder / "junit.xml").getroot()


def outcomes(suite):
    return {test.get("name"): [(child.tag, child.get("message")) for child in test] for test in suite}


def counts(element):
    return [int(element.get(name)) for name in ("tests", "failures", "errors", "skipped")]


def test_a_test_for_each_gate_and_each_case(tmp_path):
    sets = [
        eval_set(verdict="INCOMPLETE", reasons=["One is unscored."]),
        eval_set("a/skipped", "SKIPPED", skipped="No cases."),
        eval_set("a/ungated", "FAILED", gate=False, reasons=["Too low."]),
    ]
    judgements = [
        judgement(0),
        judgement(0, 1, side="base"),
        judgement(1, 2),
        judgement(2, None, status="error", error="HTTP 503"),
        judgement(0, set="a/ungated"),
    ]
    root = junit(tmp_path, record("INCOMPLETE", sets=sets), judgements)
    assert list(map(outcomes, root)) == [
        {
            "[gate]": [("error", "One is unscored.")],
            "c0": [],
            "c1": [("failure", "the case scored 2.00, below 3.5")],
            "c2": [("error", "support/helpful: HTTP 503")],
        },
        {"[gate]": [("skipped", "No cases.")]},
        {"[gate]": [("failure", "Too low. (does not block)")], "c0": []},
    ]
    assert [counts(root), *map(counts, root)] == [[7, 2, 2, 1], [4, 1, 2, 0], [1, 0, 0, 1], [2, 1, 0, 0]]
    failed = root.find(".//testcase[@name='c1']")
    assert (failed.get("file"), failed.get("line")) == ("evalsets/replies.csv", "3")
    assert failed[0].text == "support/helpful said 2: Reason 1.\nresponse: Answer 1."


def test_what_stopped_the_run_is_a_failure(tmp_path):
    finding = {"rule": "typo", "severity": "error", "file": "a.yaml", "line": 7, "message": "No key."}
    root = junit(tmp_path, record("FAILED", sets=[], findings=[finding], reasons=["Loosened."]))
    assert outcomes(root[0]) == {"[typo]": [("failure", "No key.")], "[run]": [("failure", "Loosened.")]}


def test_any_text_gives_valid_xml(tmp_path):
    text = EVERYTHING[-700:] + "<a>\"'&]]>"
    run = record("FAILED", sets=[eval_set(text, "FAILED", reasons=[text], file=text)])
    hostile = judgement(0, 1, set=text, case=text, file=text, explanation=text, inputs={text: text})
    root = junit(tmp_path, run, [hostile])
    assert [element.tag for element in root[0].iter()] == ["testsuite", *["testcase", "failure"] * 2]
    assert root[0][1].get("name").endswith("日本語 😀<a>\"'&]]>")


def test_cases_that_outgrow_memory_all_arrive(tmp_path):
    judgements = [judgement(n, 1, explanation="é" * 900, inputs={"response": "日" * 900}) for n in range(1100)]
    root = junit(tmp_path, record(), judgements)
    assert [test.get("name") for test in root[0]][1:] == [f"c{n}" for n in range(1100)]
