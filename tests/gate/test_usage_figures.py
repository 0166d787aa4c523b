import pytest

from mizan_action.gate.usage import shown_usage


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("latency.p50", 0.0000429, "0.0429 ms"),
        ("latency.p95", 1234.5, "1230 s"),
        ("latency.max", 0.25, "0.25 s"),
        ("cost.mean", 0.00004, "$0.00004"),
    ],
)
def test_a_figure_has_no_exponent(name, value, shown):
    assert shown_usage(name, value) == shown
