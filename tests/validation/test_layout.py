import json

import pytest
import yaml

from mizan_action.validation.layout import unread_sets
from tests.repos import evalset_data, template_data
from tests.validation.findings import findings_of

PLAIN = yaml.safe_dump(evalset_data(), sort_keys=False)
SPELLINGS = {
    "plain": PLAIN,
    "quoted": PLAIN.replace("kind: EvalSet", "\"kind\":   'EvalSet'"),
    "next line": PLAIN.replace("kind: EvalSet", "kind:\n  EvalSet"),
    "lower case": PLAIN.replace("EvalSet", "evalset"),
    "no kind": PLAIN.replace("kind: EvalSet\n", ""),
    "json": json.dumps(evalset_data()),
    "kind last": "# A long note.\n" * 10_000 + PLAIN,
    "broken": PLAIN + "cases: [",
    "utf-16": PLAIN.encode("utf-16"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("file", ["evalsets/support/set.yaml", "packs/demo/evalsets/a/b/Set.YML"])
def test_a_set_in_a_subfolder_is_pointed_out_though_it_is_the_only_manifest(repo, file, spelling):
    path = repo.write(file, SPELLINGS[spelling])
    assert unread_sets(repo.root) == [path]
    assert [finding.file for finding in findings_of(repo) if finding.rule == "ignored-file"] == [file]


def test_cases_templates_and_sets_that_are_read_are_no_unread_sets(repo):
    repo.evalset()
    repo.write("evalsets/cases/about.yaml", "- response: |\n    kind: EvalSet\n- kind: EvalSet\n")
    repo.write("evalsets/cases/broken.yaml", "- response: |\n    kind: EvalSet\n- [")
    repo.write("evalsets/more/template.yaml", template_data())
    assert unread_sets(repo.root) == []
    ignored = [finding.file for finding in findings_of(repo) if finding.rule == "ignored-file"]
    assert ignored == ["evalsets/more/template.yaml"]
