"""Cloud Storage, through google-cloud-storage. Every method blocks."""

import threading

from google.api_core.exceptions import PreconditionFailed
from google.auth.credentials import AnonymousCredentials, Credentials
from google.cloud.storage import Client

from mizan_action.judges.google.pool import Pool
from mizan_action.judges.media import Media
from mizan_action.judges.protocol import JudgeError
from mizan_action.support import limits
from mizan_action.support.network import authorities_file
from mizan_action.support.settings import Settings
from mizan_action.support.text import one_line

_FOLDER = "mizan-staging"
_CHUNK_BYTES = 8 * limits.MIB
_UPLOADS_AT_ONCE = 8


class Storage:
    def __init__(self, settings: Settings, credentials: Credentials, timeout: float) -> None:
        emulator = settings.variable("STORAGE_EMULATOR_HOST")
        self.url = emulator or "https://storage.googleapis.com"
        # No safeguard covers the emulator's address, so it gets no token.
        signed_in = AnonymousCredentials() if emulator else credentials

        def connect() -> Client:
            client = Client(None, signed_in, client_options={"api_endpoint": self.url})
            client._http.verify = authorities_file() or True  # No option sets it.
            return client

        self._clients = Pool(connect)
        self._options = {"timeout": timeout, "retry": None}
        self._uploads = threading.Semaphore(_UPLOADS_AT_ONCE)

    def generation(self, uri: str) -> str | None:
        """The number that changes whenever the object does, or None if there is no such object."""
        bucket, _, name = uri.removeprefix("gs://").partition("/")
        with self._clients.client() as client:
            blob = client.bucket(bucket).get_blob(name, **self._options) if bucket and name else None
        return blob and str(blob.generation)

    def stage(self, media: Media, target: str, always_write: bool) -> str:
        """The URI of the file's copy. `target` is a bucket, perhaps with a folder."""
        bucket, _, name = f"{target}/{_FOLDER}/{media.digest}{media.extension}".partition("/")
        with self._uploads, self._clients.client() as client:
            blob = client.bucket(bucket).blob(name, chunk_size=_CHUNK_BYTES)
            if always_write or not blob.exists(**self._options):
                if media.has_changed():
                    raise JudgeError(f"'{media.shown_as}' changed during the run. Run again.")
                described = {"size": media.size, "content_type": media.mime_type}
                try:
                    with media.open() as stream:
                        blob.upload_from_file(stream, **described, if_generation_match=0, **self._options)
                except PreconditionFailed as error:
                    # Another run may have got there first, with the same bytes. But a policy's refusal is a 412 too.
                    if not blob.exists(**self._options):
                        said = f"Cloud Storage answered 412: {one_line(error.message, 400)}"
                        raise JudgeError(f"Cannot stage files in gs://{bucket}. {said} Check its policies.") from None
        return f"gs://{bucket}/{name}"
