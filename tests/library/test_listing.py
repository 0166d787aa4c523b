from tests.repos import mizan, responses


def test_the_sets_and_every_template_that_they_can_use_are_listed(repo):
    repo.template()
    repo.template("quality/helpfulness")
    repo.evalset(rows=responses("a", "b"))
    repo.write("evalsets/bot.yaml", {"cases": [{"response": "a", "assert": [{"equals": "a"}]}]})
    repo.write("evalsets/broken.yaml", "cases: [")
    listed = mizan("list", "-o", "json").json
    assert [(each["id"], each["cases"], each["has_assertions"]) for each in listed["sets"]] == [
        ("demo/set", 2, False),
        ("evals/bot", 1, True),
    ]
    sources = [(each["id"], each["source"]) for each in listed["templates"]]
    assert ("rag/groundedness", "shipped") in sources
    assert [source for name, source in sources if name == "quality/helpfulness"] == ["repository"]
    table = mizan("list")
    assert ("evalsets/bot.yaml" in table.stdout, "finds 1 error" in table.stderr) == (True, True)


def test_an_empty_folder_lists_the_shipped_templates(repo):
    result = mizan("list")
    assert (result.code, "rag/groundedness" in result.stdout, result.stderr) == (0, True, "")
