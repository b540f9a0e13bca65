"""Turns an object store's failures into Warre's errors, with no secrets in them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from warre.core.errors import StorageError, TransientIOError, is_transient
from warre.core.masking import masked_message
from warre.core.secrets import is_store_variable

# pyarrow raises one type for every failed request, and gives the store's status only in its text.
# It is read here, once, so that all other code can go by the type of the error.
_PREAMBLE = re.compile(r"^When .*?: (?=AWS Error )")  # it repeats the key, which may hold any word
_TRANSIENT = re.compile(
    r"AWS Error (NETWORK_CONNECTION|SLOW_DOWN|THROTTLING|INTERNAL_FAILURE|SERVICE_UNAVAILABLE"
    r"|REQUEST_TIMEOUT)|HTTP status (5\d\d|429)|UNAVAILABLE|DEADLINE_EXCEEDED"
    r"|Azure Error: \[(ServerBusy|InternalError|OperationTimedOut|\] Fail to get a new connection)"
)
_REFUSED = re.compile(
    r"ACCESS_DENIED|ACCESS_KEY|SIGNATURE|Token|HTTP status 40[13]|PERMISSION_DENIED|UNAUTHENTICATED"
    r"|Azure Error: \[Auth|AccessControlException"
)
_GOOGLE_NOTES = re.compile(r" error_info=\{.*")


@contextmanager
def store_errors(action: str) -> Iterator[None]:
    """Report a store's failure as `cannot <action>: <cause>`, as transient if a retry may work."""
    import pyarrow as pa

    try:
        yield
    except (OSError, pa.ArrowException) as error:
        answer = _PREAMBLE.sub("", str(error).strip().partition("\n")[0])
        answer = _GOOGLE_NOTES.sub(")", answer)
        may_pass = bool(_TRANSIENT.search(answer)) or is_transient(error)
        raise _failure(action, answer, may_pass, bool(_REFUSED.search(answer))) from None


@contextmanager
def s3_errors(action: str) -> Iterator[None]:
    """The same for botocore, which gives the store's status as a number."""
    from botocore import exceptions

    try:
        yield
    except exceptions.ClientError as error:
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        may_pass = status >= 500 or status in (408, 429)
        raise _failure(action, str(error), may_pass, status in (401, 403)) from None
    except exceptions.BotoCoreError as error:
        may_pass = isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError)
        raise _failure(action, str(error), may_pass, is_refused=False) from None


@contextmanager
def library_errors(action: str, *kinds: type[Exception]) -> Iterator[None]:
    """The same for Google's and Azure's own libraries, whose errors are of these `kinds`."""
    try:
        yield
    except kinds as error:
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        answer = str(error).partition("\n")[0]
        raise _failure(action, answer, status in (429, 500, 503), status in (401, 403)) from None


def _failure(action: str, answer: str, may_pass: bool, is_refused: bool) -> StorageError:
    message = f"cannot {action}: {_without_secrets(answer).rstrip('.')}"
    if may_pass:
        return TransientIOError(message)
    return StorageError(message + "; check the credentials and what they permit" * is_refused)


def _without_secrets(text: str) -> str:
    """Mask credentials in an error message, since a server may quote the request."""
    return masked_message(text, (v for name, v in os.environ.items() if is_store_variable(name)))
