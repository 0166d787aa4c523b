"""What the Vertex AI judges of one run share: the sign-in, and what is known about files in Cloud Storage."""

import logging
import os
import threading
import uuid
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from mizan_action.judges.google.advice import other_error
from mizan_action.judges.google.calls import Refusal, call
from mizan_action.judges.http import judge_timeout
from mizan_action.judges.media import Media
from mizan_action.judges.protocol import JudgeError, Unusable
from mizan_action.support.settings import Settings

if TYPE_CHECKING:
    from mizan_action.judges.google.sign_in import SharedCredentials
    from mizan_action.judges.google.storage import Storage

T = TypeVar("T")

log = logging.getLogger("mizan")

_CREDENTIALS_VARIABLE = "GOOGLE_APPLICATION_CREDENTIALS"


def has_credentials_file() -> bool:
    """Whether there is a file in the places where google-auth looks before it asks a metadata server."""
    if named := os.environ.get(_CREDENTIALS_VARIABLE):
        return Path(named).is_file()
    configs = Path(os.environ.get("APPDATA", "")) if os.name == "nt" else Path.home() / ".config"
    return Path(
        os.environ.get("CLOUDSDK_CONFIG") or configs / "gcloud", "application_default_credentials.json"
    ).is_file()


class Cloud:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.timeout = judge_timeout(settings)
        self.secrets: set[str] = set()
        self._known: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def _once(self, key: Hashable, find: Callable[[], T]) -> T:
        """Finds a value once and remembers it. Other threads wait for the first, and a failure is not remembered."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._known:
                self._known[key] = find()
            found: T = self._known[key]
            return found

    async def credentials(self) -> "SharedCredentials":
        if "credentials" not in self._known:
            from mizan_action.judges.google.sign_in import find_credentials

            await call(lambda: self._once("credentials", lambda: find_credentials(self.secrets)), "Google", ())
        found: SharedCredentials | str = self._known["credentials"]
        if isinstance(found, str):
            raise Unusable(found)
        return found

    async def prove_sign_in(self) -> str:
        credentials = await self.credentials()
        await call(lambda: credentials.refresh(None), "Google", self.secrets)
        return f"got a token from {os.environ.get(_CREDENTIALS_VARIABLE) or 'Application Default Credentials'}"

    @cached_property
    def _storage(self) -> "Storage":
        from mizan_action.judges.google.storage import Storage

        return Storage(self.settings, self._known["credentials"], self.timeout)

    async def _in_storage(self, key: Hashable, work: Callable[["Storage"], T]) -> T:
        await self.credentials()
        storage = self._storage
        return await call(lambda: self._once(key, lambda: work(storage)), storage.url, self.secrets)

    async def pinned(self, media: Media) -> Media:
        """A gs:// object with its generation in its digest, so that a new one misses the cache."""
        if not media.is_remote:
            return media
        uri = media.shown_as
        try:
            generation = self._known.get(uri) or await self._in_storage(uri, lambda storage: storage.generation(uri))
        except JudgeError as error:
            # Vertex AI reads the object under its own account, and so may succeed where we cannot.
            if not isinstance(error, Unusable):
                message = "cannot look up objects in gs://%s, so their judgements are not reused from the cache. %s"
                fix = "Give the account roles/storage.objectViewer." if isinstance(error, Refusal) else error
                log.warning(message, uri.split("/")[2], fix, extra={"once": True})
            generation = self._known.setdefault(uri, uuid.uuid4().hex)
        if generation is None:
            raise JudgeError(f"{uri} does not exist. Check the bucket and the object's name.")
        return replace(media, digest=f"{uri}#{generation}")

    async def uri_of(self, media: Media, *, always_write: bool = False) -> str:
        """The file's gs:// URI. A local file is first copied to the staging bucket, unless it is there already."""
        if media.is_remote:
            return media.shown_as
        if not (bucket := self.settings["staging-bucket"]):
            raise JudgeError(
                f"'{media.shown_as}' requires GCS staging, because Vertex AI takes it only from a bucket. "
                "Run 'mizan config set staging-bucket <bucket>', or set MIZAN_STAGING_BUCKET."
            )
        try:
            return await self._in_storage(media.digest, lambda storage: storage.stage(media, bucket, always_write))
        except Refusal as refusal:
            if refusal.status not in (400, 401, 403, 404):
                raise other_error("Cloud Storage", refusal) from None
            raise JudgeError(
                f"Cannot stage files in gs://{bucket}. Cloud Storage answered {refusal} "
                "Check that the bucket exists, and give the account roles/storage.objectUser on it."
            ) from None


_CLOUDS: WeakValueDictionary[int, Cloud] = WeakValueDictionary()


def cloud_of(settings: Settings) -> Cloud:
    """The one `Cloud` of a run. A run loads its settings once, so they identify it."""
    return _CLOUDS.setdefault(id(settings), Cloud(settings))
