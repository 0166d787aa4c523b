from google.api_core.exceptions import PreconditionFailed
from google.cloud.storage import Blob

from tests.repos import mizan


def test_a_412_counts_as_staged_only_if_the_object_is_there(vertex, storage, monkeypatch):
    def refuse(*_, **__):
        raise PreconditionFailed("Request violates constraint 'constraints/gcp.restrictNonCmekServices'")

    def bucket():
        return next(check for check in mizan("doctor", "-o", "json").json["checks"] if check["name"] == "bucket")

    with monkeypatch.context() as patch:
        patch.setattr(Blob, "upload_from_file", refuse)
        refused = bucket()
    assert refused["status"] == "failed" and "restrictNonCmekServices" in refused["detail"]
    assert bucket()["status"] == "ok"
    monkeypatch.setattr(Blob, "upload_from_file", refuse)
    assert bucket()["status"] == "ok"
