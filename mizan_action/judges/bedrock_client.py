"""Converse, through botocore. Every method blocks."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import botocore.exceptions as faults
import botocore.session
from botocore import UNSIGNED
from botocore.config import Config

from mizan_action.judges.endpoint import Endpoint
from mizan_action.judges.http import HttpResponse, retry_after_in, url_fault
from mizan_action.judges.protocol import JudgeError, Transient, Unusable
from mizan_action.support.network import TRUST_FIX, authorities_file
from mizan_action.support.redaction import redacted, without_logins
from mizan_action.support.text import one_line

_SIGN_IN = "Set AWS_BEARER_TOKEN_BEDROCK, or sign in as for any AWS tool, and set AWS_REGION."


class BedrockClient:
    """One client serves every thread, and retries nothing. It adds the credentials that it finds to `secrets`."""

    def __init__(self, endpoint: Endpoint, region: str, timeout: float, secrets: list[str]) -> None:
        self._endpoint = endpoint
        self._region = region
        self._timeout = timeout
        self._secrets = secrets
        self._lock = threading.Lock()
        self._client: Any = None
        self._credentials: Any = None
        self._unusable: Unusable | None = None

    @property
    def is_open(self) -> bool:
        return self._client is not None

    def open(self) -> None:
        with self._lock:
            if self._unusable:  # The search for credentials can take seconds, so the calls that waited skip it.
                raise self._unusable.with_traceback(None)
            try:
                with self._as_judge_errors():
                    self._client = self._client or self._connect()
            except Unusable as error:
                self._unusable = error
                raise

    def _connect(self) -> Any:
        endpoint = self._endpoint
        if endpoint.url and (fault := url_fault(endpoint.url, endpoint.url_variable)):
            raise Unusable(fault)
        session = botocore.session.Session()
        if not (self._region or session.get_config_variable("region")):
            raise Unusable("Bedrock needs a region. Set AWS_REGION to one such as us-east-1.")
        if not endpoint.key:
            self._credentials = session.get_credentials()
            if self._credentials is None:
                raise Unusable(f"Bedrock needs AWS credentials, but none were found. {_SIGN_IN}")
        config = Config(
            # Said outright, because GitHub gives a secret that is not set as an empty variable, which is no key.
            signature_version=UNSIGNED if endpoint.key else "v4",
            retries={"total_max_attempts": 1},
            connect_timeout=self._timeout,
            read_timeout=self._timeout,
            max_pool_connections=256,
        )
        named = session.get_config_variable("ca_bundle") or os.environ.get("REQUESTS_CA_BUNDLE")
        client = session.create_client(
            "bedrock-runtime",
            self._region or None,
            endpoint_url=endpoint.url or None,
            verify=named or authorities_file(),
            config=config,
        )
        # botocore would look for a key in the environment alone, and ours may come from the env file.
        client.meta.events.register("before-call", lambda params, **_: params["headers"].update(endpoint.headers))
        return client

    def converse(self, body: dict[str, Any]) -> HttpResponse:
        with self._as_judge_errors():
            if self._credentials:  # A refusal of a signature quotes the session's token.
                found = self._credentials.get_frozen_credentials()
                self._secrets += [
                    each for each in (found.secret_key, found.token) if each and each not in self._secrets
                ]
            try:
                received = said = self._client.converse(**body)
            except faults.ClientError as error:
                received, fault = error.response, error.response.get("Error", {})
                said = {"message": fault.get("Message", ""), "code": fault.get("Code", "")}
        about = received["ResponseMetadata"]
        headers = {name.title(): value for name, value in about["HTTPHeaders"].items()}
        content = json.dumps(said, default=lambda _: None).encode()
        return HttpResponse(about["HTTPStatusCode"], content, "utf-8", headers, retry_after_in(headers))

    @contextmanager
    def _as_judge_errors(self) -> Iterator[None]:
        try:
            yield
        except JudgeError:
            raise
        except (faults.ReadTimeoutError, faults.ConnectTimeoutError):
            raise Transient(f"No answer from Bedrock within {self._timeout:g} s.", timed_out=True) from None
        except Exception as error:
            said = one_line(without_logins(redacted(str(error), self._secrets)), 300)
            if isinstance(error, faults.SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Unusable(f"Bedrock's certificate cannot be verified. {TRUST_FIX}") from None
            if isinstance(error, faults.ParamValidationError):
                raise JudgeError(f"Bedrock cannot take this request. {said}") from None
            if isinstance(error, faults.ConnectionError | faults.HTTPClientError):
                raise Transient(f"The connection to Bedrock failed: {said}") from None
            if isinstance(error, faults.BotoCoreError | faults.ClientError) or not self.is_open:
                raise Unusable(f"Cannot call Bedrock: {said.rstrip('.')}. {_SIGN_IN}") from None
            raise Transient(f"Bedrock's answer cannot be read: {said}") from None

    def close(self) -> None:
        if self._client:
            self._client.close()
