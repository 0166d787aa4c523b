import re
from itertools import cycle

import pytest
from hypothesis import example, given, settings, strategies

from mizan_action.reports.document import Paragraph, code, line
from mizan_action.reports.markdown import markdown_blocks, render_markdown
from mizan_action.reports.scorecard.opening import title
from tests.reports.hostile import EVERYTHING, PIECES, hostile_record, texts
from tests.reports.rendered import LIVE, OUR_TAGS, TABLE_TAGS, Rendered
from tests.sample_records import eval_set, eventful_record, highlight, record


@settings(max_examples=60)
@given(strategies.lists(texts, min_size=1, max_size=11))
@example([EVERYTHING])
@example(PIECES)
def test_no_string_of_a_record_takes_effect(strings):
    run = hostile_record(cycle(strings).__next__)
    markdown = render_markdown(run)
    page = Rendered(markdown)
    assert set(page.tags) <= OUR_TAGS | TABLE_TAGS
    assert not LIVE.search(page.outside_code)
    assert not re.search(r"<!--|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]|::[a-z]|##\[", markdown)
    assert (page.tags.count("h2"), page.tags.count("h3")) == (1, 4)
    assert title(run) == title(eventful_record())


@pytest.mark.parametrize("piece", ["|", "\\|", "\\", "\n\n", "`", "\n````\n", "`" * 300, "\n</details>\n", "\n# "])
def test_text_cannot_change_the_structure(piece):
    def skeleton(text):
        return Rendered(render_markdown(hostile_record(lambda: text))).skeleton()

    assert skeleton(f"x{piece}y{piece}"[:60]) == skeleton("x")


@settings(max_examples=300)
@given(texts, texts, texts)
def test_neighbouring_texts_do_not_combine(first, second, third):
    page = Rendered(markdown_blocks([Paragraph(line(first, second, code(third), first, code(second), code(first)))]))
    assert set(page.tags) <= {"p", "code"}
    assert not LIVE.search(page.outside_code)


def test_prose_stays_prose_and_nothing_is_lost():
    text = "1. Ask @ana (it's 50% off, 3/4 sold) at https://shop.invalid/a_b, 谢谢。 x < y & **z**"
    page = Rendered(markdown_blocks([Paragraph(line(text))]))
    assert page.text.strip() == text
    assert "(it's 50% off, 3/4 sold) at" in page.outside_code


def crowded_record():
    long = [highlight(case=f"c{n}", explanation="日本語 " * 300, inputs={"response": f"{n} " * 400}) for n in range(10)]
    failed = [eval_set(f"bad/s{n}", "FAILED", reasons=["Too low."], highlights=long) for n in range(12)]
    return record("FAILED", sets=[*(eval_set(f"good/s{n}") for n in range(30)), *failed])


@pytest.mark.parametrize("max_bytes", [0, 10, 150, 700, 1000, 3000, 20_000, 64_000])
def test_the_limit_holds_at_whole_sections(max_bytes):
    for run in (crowded_record(), hostile_record(lambda: "😀<" * 5000)):
        markdown = render_markdown(run, max_bytes=max_bytes, report_url="https://github.invalid/runs/1")
        assert len(markdown.encode()) <= max_bytes
        assert markdown.count("<details") == markdown.count("</details>")
        assert ("FAILED" in markdown) == (max_bytes > 0)
        assert ("(https://github.invalid/runs/1)" in markdown) == (max_bytes >= 150)


def test_a_cut_scorecard_keeps_the_failures_and_says_what_is_missing():
    markdown = render_markdown(crowded_record(), max_bytes=64_000)
    assert all(f"`bad/s{n}` FAILED" in markdown for n in range(12))
    assert "mizan run" in markdown
    assert re.search(r"Left out to fit:\*\* failing cases in `bad/s\d+`;.* more\. See .*report\.html", markdown)


def test_a_scorecard_that_just_fits_is_whole():
    whole = render_markdown(eventful_record())
    assert render_markdown(eventful_record(), max_bytes=len(whole.encode())) == whole
    assert "Left out" in render_markdown(eventful_record(), max_bytes=len(whole.encode()) - 1)
