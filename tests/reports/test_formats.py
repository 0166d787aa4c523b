"""Writing the reports into a run folder, and `mizan report`."""

import pytest

from mizan_action.reports.formats import FORMATS, write_reports
from tests.repos import mizan
from tests.sample_records import eventful_record, judgement, record, write_run


@pytest.mark.parametrize("name", FORMATS)
def test_report_prints_what_the_run_wrote(repo, name):
    folder = write_run(repo.root / "out", eventful_record(), [judgement(0, 1), judgement(1)])
    write_reports(eventful_record(), folder, repo.root)
    result = mizan("report", "out", "--format", name)
    assert (result.code, result.stdout) == (0, (folder / FORMATS[name].file).read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("arguments", "journal", "message"),
    [
        (["nowhere"], "", "Name the --out folder of a finished run"),
        (["out", "--format", "pdf"], "", "Choose from markdown, html, junit"),
        (["out", "--format", "html"], '{"set": ', "judgements.jsonl:1 is not a judgement"),
        (["out", "--format", "junit"], judgement(member=3).model_dump_json(), "not from the same run"),
        (["out", "--format", "junit"], judgement(set="a/other").model_dump_json(), "not from the same run"),
    ],
)
def test_report_explains_what_it_cannot_render(repo, arguments, journal, message):
    write_run(repo.root / "out", record())
    repo.write("out/judgements.jsonl", journal)
    result = mizan("report", *arguments)
    assert (result.code, result.stdout) == (2, "")
    assert message in result.stderr


def test_without_a_journal_the_page_shows_the_highlights(tmp_path):
    write_reports(eventful_record(), tmp_path, tmp_path)
    assert "The reply is curt" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_symlink_in_the_folder_is_replaced_not_followed(tmp_path):
    (tmp_path / "precious").write_text("mine")
    (tmp_path / "report.html").symlink_to("precious")
    write_reports(record(), tmp_path, tmp_path)
    assert (tmp_path / "precious").read_text() == "mine"
    assert not (tmp_path / "report.html").is_symlink()


def test_a_folder_that_cannot_be_written_is_a_warning(tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr(
        "mizan_action.reports.formats.log.warning", lambda text, *values: warnings.append(text % values)
    )
    write_reports(record(), tmp_path / "absent", tmp_path)
    assert warnings == [f"Cannot write the reports in {tmp_path / 'absent'} (No such file or directory)."]
