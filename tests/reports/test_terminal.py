import io
import re
from itertools import cycle

import pytest

from mizan_action.reports.terminal import print_scorecard
from tests.reports.hostile import EVERYTHING, PIECES, hostile_record
from tests.sample_records import eval_set, eventful_record, highlight, member, record


@pytest.fixture
def printed(capsys, monkeypatch):
    def printed(run, columns=80):
        monkeypatch.setenv("COLUMNS", str(columns))
        print_scorecard(run)
        return capsys.readouterr().out

    return printed


def test_a_piped_scorecard_is_plain_and_fits_80_columns(printed):
    text = printed(eventful_record())
    assert "\x1b" not in text
    assert all(len(row) <= 80 and row == row.rstrip() for row in text.splitlines()[3:])
    assert re.search(r"support/helpful +4.10 +3.10 +-1.00 +regressed", text)


def test_long_names_and_commands_are_never_broken(printed):
    names = {"metric": "customer-support/follows-the-refund-policy", "model": "openai:a-model-with-a-long-name-2026"}
    command = ["mizan", "run", *(f"sets/number-{n}" for n in range(9))]
    text = printed(record(sets=[eval_set(members=[member(**names)])], command=command))
    assert all(whole in text for whole in (*names.values(), " ".join(command)))


@pytest.mark.parametrize("columns", [31, 80])
@pytest.mark.parametrize("strings", [[EVERYTHING[::-1], EVERYTHING[-400:]], PIECES])
def test_hostile_text_commands_neither_the_terminal_nor_the_runner(printed, monkeypatch, strings, columns):
    monkeypatch.setenv("FORCE_COLOR", "1")
    text = re.sub(r"\x1b\[[\d;]*m", "", printed(hostile_record(cycle(strings).__next__), columns))
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]|^\s*::[a-z]|##\[", text, re.M)


def test_markup_is_shown_as_typed(printed):
    typed = "[bold red]x[/] :smile: [/nothing]"
    assert typed in printed(record(sets=[eval_set(highlights=[highlight(explanation=typed)])]))


def test_a_terminal_that_is_not_utf8_still_gets_the_verdict(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr("sys.stdout", stream)
    print_scorecard(eventful_record())
    assert stream.buffer.getvalue().startswith(b"FAILED")
