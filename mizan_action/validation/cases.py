"""The one streaming pass over an eval set's cases."""

from collections.abc import Iterator
from itertools import chain, islice

from mizan_action.cases.columns import is_reserved
from mizan_action.cases.reader import read_cases, read_defaults
from mizan_action.findings import Finding, did_you_mean
from mizan_action.metrics.binding import Defaults, known_columns, media_columns
from mizan_action.terminal_text import one_line
from mizan_action.validation.case_files import FileCheck
from mizan_action.validation.case_labels import LabelCheck
from mizan_action.validation.case_values import ValueCheck
from mizan_action.validation.checked_set import CheckedSet
from mizan_action.validation.tally import Tally

_IDS_COMPARED = 5_000


def survey_cases(checked: CheckedSet) -> Tally:
    """Checks the defaults and every case, and fills in `checked.survey`, which the later rules read."""
    tally, survey, manifest, root = Tally(), checked.survey, checked.manifest, checked.repository.root
    members = list(checked.members.values())
    # Without every member it is unknown which files are media, so none is read as text.
    unread = media_columns(members) if checked.all_bound else checked.spec.defaults
    defaults = read_defaults(manifest, root, unread, tally.add) if checked.is_sound("defaults") else {}
    if checked.spec.cases is None:
        return tally
    values, labels = ValueCheck(checked, Defaults(defaults, manifest.path.parent), tally), LabelCheck(checked)
    files = FileCheck(checked)
    knows_suppliers = all(map(checked.is_sound, ("defaults", "inputs", "target")))

    def report(finding: Finding) -> None:
        survey.whole &= finding.severity != "error"
        tally.add(finding)

    survey.whole = True
    ids = survey.ids
    for case in read_cases(manifest, root, known_columns(checked.spec, members), report):
        if case.id in ids:
            message = f"An earlier case has the id '{one_line(case.id, 80)}' too."
            tally.add(case.place.error("duplicate-case", message, "Give each case of a set an id of its own."))
        ids.add(case.id)
        survey.census.add(case)
        survey.columns = case.columns
        survey.names_metrics |= bool(case.metric)
        survey.must_pass = survey.must_pass or (case.place if case.must_pass else None)
        if knows_suppliers:
            values.check(case)
        for finding in chain(labels.check(case), files.check(case)):
            tally.add(finding)
    if survey.whole and not ids:
        fix = "Add a case, or remove 'cases' to have the set skipped. A table needs a header and a row."
        report(checked.at("cases").error("no-cases", "'cases' yields no case.", fix))
    if survey.whole:
        checked.repository.censuses[manifest.path] = survey.census
    for finding in list(values.conclude()):
        tally.add(finding)
    return tally


def reserved_defaults(checked: CheckedSet) -> Iterator[Finding]:
    for name in filter(is_reserved, checked.spec.defaults.keys() - checked.spec.inputs.keys()):
        message = f"'{name}' is a reserved column, which takes no default."
        yield checked.at("defaults", name).warning("no-effect", message, "Set it in each case.")


def quarantine(checked: CheckedSet) -> Iterator[Finding]:
    survey = checked.survey
    for case_id, reason in checked.spec.quarantine.items():
        place, shown = checked.at("quarantine", case_id), one_line(case_id, 80)
        if survey.whole and case_id not in survey.ids:
            fix = did_you_mean(shown, islice(survey.ids, _IDS_COMPARED), "Correct the id, or remove it.")
            yield place.warning("quarantine", f"No case has the id '{shown}', so nothing is quarantined.", fix)
        if not reason.strip():
            yield place.warning("quarantine", f"'{shown}' is quarantined with no reason.", "Say why, for reviewers.")
