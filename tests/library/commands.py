"""Short ways to say what the tests of the registry say often."""

from tests.repos import mizan


def succeeds(*arguments):
    result = mizan(*arguments)
    assert result.code == 0, result.stderr
    return result


def fails(*arguments):
    """The message of a command that fails as the original Mizan's commands do."""
    result = mizan(*arguments)
    assert result.code == 1, result
    assert result.stderr.splitlines()[-1].startswith("error: "), result.stderr
    return result.stderr


def create(template_id, *flags):
    return succeeds("registry", "create", "--id", template_id, "-o", "json", *flags).json


def get(template_id):
    return succeeds("registry", "get", template_id, "-o", "json").json


def ids(*flags):
    return [entry["ID"] for entry in succeeds("registry", "list", "-o", "json", *flags).json]


def actions(*arguments):
    """Import, and give what happened to each id."""
    report = succeeds("registry", "import", "-o", "json", *arguments).json
    return {entry["ID"]: entry["Action"] for entry in report["Entries"]}
