"""Rules on the values of cases that have the form {file: PATH}."""

from collections.abc import Iterator

from mizan_action.cases.case import Case
from mizan_action.cases.file_values import UnreadFile, named_file
from mizan_action.support.findings import Finding
from mizan_action.validation.checked_set import CheckedSet


class FileCheck:
    def __init__(self, checked: CheckedSet) -> None:
        # One hint is enough, and a set that says `fileValues: false` needs none.
        self.hinted = "file_values" in checked.spec.model_fields_set

    def check(self, case: Case) -> Iterator[Finding]:
        for column, value in case.values.items():
            if isinstance(value, UnreadFile):
                yield value.finding
            elif not self.hinted and named_file(value) is not None:
                self.hinted = True
                message = f"'{column}' is {{file: PATH}}, which is taken as data: the file is not read."
                fix = "Set 'fileValues: true' under spec to use the file's text, or set it to false to keep the data."
                yield case.place.warning("file-value", message, fix)
