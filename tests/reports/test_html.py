"""report.html, in Chromium."""

import wave
from itertools import cycle

import pytest

from mizan_action.reports import html_cases, html_media
from mizan_action.reports.formats import write_reports
from tests.reports.hostile import EVERYTHING, PIECES, hostile_record
from tests.sample_records import eval_set, eventful_record, highlight, judgement, member, record, write_run

SQUARE = '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="30"><script>alert(1)</script></svg>'


@pytest.fixture
def report(repo, open_page):
    def report(run, judgements, **options):
        folder = write_run(repo.root / "out", run, judgements)
        write_reports(run, folder, repo.root)
        return open_page(folder / "report.html", **options)

    return report


def listed(page):
    return page.locator(".case .name").all_text_contents()


def opened(page, index=0):
    case = page.locator(".case").nth(index)
    case.locator("summary").click()
    case.locator(".body").wait_for()
    return case


def mixed_cases():
    criteria = [{"group": "tone", "criterion": "Is polite", "score": 2, "rationale": "It scolds."}]
    return [
        judgement(0, tags=["shipping"]),
        judgement(1, 2, tags=["refunds"], criteria=criteria, output={"risk": "high"}, explanation="Too CURT."),
        judgement(2, None, status="error", error="HTTP 503"),
        judgement(3, label=2),
        judgement(4, 4, inputs={"response": "We will not refund the boots today."}),
        judgement(4, 5, side="base", inputs={"response": "We will gladly refund the shoes today."}),
        judgement(0, set="rag/answers", case="other"),
    ]


def test_a_reviewer_filters_searches_and_sorts(report):
    page = report(eventful_record(), mixed_cases())
    assert listed(page) == ["c1", "c2", "c3", "c4", "c0", "other"]
    for button, expected in {"Failing": "c1", "Errors": "c2", "Disagreements": "c3", "Changed": "c4"}.items():
        page.get_by_role("button", name=f"{button} 1").click()
        assert listed(page) == [expected]
    page.get_by_role("button", name="All 6").click()
    page.select_option("#order", "drop")
    assert listed(page)[0] == "c4"
    page.select_option("#order", "score")
    assert listed(page) == ["c1", "c4", "c3", "c0", "other", "c2"]
    page.select_option("#set", "rag/answers")
    assert listed(page) == ["other"]
    page.select_option("#set", "")
    page.fill("#search", "too curt")
    assert listed(page) == ["c1"]
    page.select_option("#tag", "shipping")
    assert (listed(page), page.inner_text("#shown")) == ([], "No case matches.")


def test_a_case_shows_its_texts_criteria_and_both_sides(report):
    page = report(eventful_record(), mixed_cases())
    text = opened(page).inner_text()
    for fact in ("replies.csv:3", "Answer 1.", "Too CURT.", "tone: Is polite", "It scolds.", '"risk": "high"'):
        assert fact in text
    changed = opened(page, 3)
    assert changed.locator("del").all_text_contents() == ["gladly", "shoes"]
    assert changed.locator("ins").all_text_contents() == ["not", "boots"]
    assert changed.locator(".verdict").all_text_contents() == ["5", "4"]
    assert "1 fell, 0 rose" in page.get_by_role("img", name="Cases whose score fell").text_content()
    regressed, zero = (page.locator(mark).first.bounding_box() for mark in (".whisker.bad", ".reference"))
    assert regressed["x"] + regressed["width"] < zero["x"]


def test_a_member_that_compares_with_the_base_changes_when_it_is_no_tie(report):
    relative = member(relative=True, change={"status": "inconclusive", "delta": 0.1})
    run = record(sets=[eval_set(members=[relative], threshold=None, pairing={"paired": 4})])
    page = report(run, [judgement(n, score) for n, score in enumerate([0.5, 0, 1, 1])])
    assert page.locator("#flags button").all_text_contents() == ["All 4", "Changed 3"]
    assert "1 fell, 2 rose" in page.get_by_role("img", name="Cases whose score fell").text_content()


def test_it_fits_a_phone_and_follows_the_dark_theme(report):
    long = judgement(9, case="c" * 300, inputs={"response": "w" * 900}, explanation="y" * 900)
    page = report(eventful_record(), [long], viewport={"width": 360, "height": 700}, color_scheme="dark")
    opened(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    status = page.locator("td.bad", has_text="regressed").bounding_box()
    assert status["x"] + status["width"] <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 18, 22)"


def test_media_is_shown_or_named(report, repo, monkeypatch):
    monkeypatch.setattr(html_media, "FILE_BYTES", 3000)
    monkeypatch.setattr(html_media, "TOTAL_BYTES", 3000)
    repo.write("square.svg", SQUARE)
    with wave.open(str(repo.root / "beep.wav"), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(800))
    repo.write("huge.svg", SQUARE.ljust(4000))
    repo.write("late.svg", SQUARE.ljust(2900))
    repo.write(".env", "KEY=secret")
    repo.write("../outside.svg", SQUARE)
    (repo.root / "link.svg").symlink_to("../outside.svg")
    refused = [".env", "../outside.svg", "link.svg", "gone.png"]
    names = ["square.svg", "beep.wav", "huge.svg", "late.svg", "gs://bucket/a.mp4", *refused]
    page = report(record(), [judgement(media={name: {"location": name, "mime_type": "image/png"} for name in names})])
    case = opened(page)
    assert case.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 30
    assert case.locator("audio").get_attribute("src").startswith("data:audio/wav;base64,")
    text = case.inner_text()
    assert all(f"{name} (not a media file of this repository)" in text for name in refused)
    for fact in ("huge.svg (too large", "late.svg (past the report's room", "gs://bucket/a.mp4 (in Cloud Storage)"):
        assert fact in text


def test_hostile_text_stays_text(report):
    run = hostile_record(cycle([EVERYTHING[200:], *PIECES]).__next__)
    text = EVERYTHING
    fields = {"set": run.sets[1].id, "case": text, "metric": text, "file": text, "tags": [text], "explanation": text}
    criteria = [{"group": text, "criterion": text, "score": 1, "rationale": text}]
    media = {text: {"location": text, "mime_type": text}}
    head = judgement(
        **fields, verdict=text, label="x", criteria=criteria, output={text: text}, inputs={text: text}, media=media
    )
    page = report(run, [head, judgement(0, 1, **fields, side="base", inputs={text: "Before."})])
    assert opened(page).locator(".text").last.text_content() == text
    assert page.locator("img, iframe, a[href^=http], [onerror]").count() == 0
    assert page.locator("script").count() == 4


def test_the_policy_stops_a_script_that_got_in(repo, chromium):
    write_reports(record(), repo.root, repo.root)
    page = chromium.new_page()
    page.set_content((repo.root / "report.html").read_text(encoding="utf-8") + "<script>window.ran = 1</script>")
    assert (page.inner_text("h1"), page.evaluate("window.ran")) == ("PASSED: 1 eval set passed", None)


def test_a_large_run_is_paged_and_keeps_what_needs_attention(report, monkeypatch):
    monkeypatch.setattr(html_cases, "MOST_CASES", 120)
    flood = [judgement(n, 5 if n < 200 else 1) for n in range(600)]
    late = [judgement(600, None, status="error"), judgement(0, 1, set="a/second", case="second")]
    run = record(sets=[eval_set(highlights=[highlight(case="c599")]), eval_set("a/second")])
    page = report(run, flood + late)
    assert "120 of 602 cases" in page.inner_text("#capped")
    assert page.locator("#flags button").all_text_contents() == ["All 120 of 602", "Failing 119 of 401", "Errors 1"]
    assert listed(page) == ["c599", *(f"c{n}" for n in range(200, 249))]
    page.click("#next")
    page.click("#next")
    assert (listed(page)[-2:], page.inner_text("#shown")) == (["c600", "second"], "101\u2013120 of 120")
    assert page.is_disabled("#next")


def test_long_texts_are_held_to_the_size_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(html_cases, "MOST_CHARACTERS", 100_000)
    judgements = [judgement(n, inputs={"response": "x" * 200_000}) for n in range(20)]
    write_reports(record(), write_run(tmp_path, record(), judgements), tmp_path)
    assert 80_000 < (tmp_path / "report.html").stat().st_size < 130_000
