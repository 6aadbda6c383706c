"""Asks botocore for the S3 credentials that are not plain keys: roles, SSO and processes."""

import atexit
import importlib.util
import os
import time
from dataclasses import dataclass
from typing import Any

from stoker import _core
from stoker._base.lock import ForkSafeLock

# A search can take seconds, as when it waits for a metadata service that is not there.
_SECONDS_BETWEEN_SEARCHES = 30


@dataclass
class _Search:
    provider: Any  # botocore's Credentials, which renew themselves
    next_time: float  # Until then, a refusal does not repeat the search.


_lock = ForkSafeLock()
_searches: dict[object, _Search] = {}
_settings_that_worked: set[object] = set()


def _settings() -> object:
    """Also the process, since a child must not use its parent's connections and locks."""
    names = sorted(name for name in os.environ if name.startswith("AWS_") or name == "HOME")
    return os.getpid(), *((name, os.environ.get(name)) for name in names)


def _find_provider() -> Any:
    if importlib.util.find_spec("botocore") is None:
        return None
    return importlib.import_module("botocore.session").Session().get_credentials()


def _current_provider(after_refusal: bool) -> Any:
    settings = _settings()
    search = _searches.get(settings)
    if search and not (after_refusal and time.monotonic() >= search.next_time):
        return search.provider
    provider = _find_provider()
    next_time = time.monotonic() + _SECONDS_BETWEEN_SEARCHES
    if search:
        # Having had credentials, the run does not turn anonymous because one search failed.
        _searches[settings] = _Search(provider or search.provider, next_time)
    else:
        _searches[settings] = _Search(provider, 0 if provider else next_time)
    return _searches[settings].provider


def _get_credentials(after_refusal: bool) -> tuple[str, str, str]:
    """Empty for anonymous access. The library tries again after a ConnectionError."""
    with _lock.current():
        try:
            if (provider := _current_provider(after_refusal)) is None:
                return "", "", ""
            frozen = provider.get_frozen_credentials()
        except Exception as error:
            if _settings() in _settings_that_worked:
                cause = f"botocore cannot renew credentials that are expiring: {error}"
                raise ConnectionError(cause) from error
            raise OSError(f"botocore cannot get credentials: {error}") from error
        _settings_that_worked.add(_settings())
        return frozen.access_key, frozen.secret_key, frozen.token or ""


def install() -> None:
    _core.set_credential_source(_get_credentials)
    atexit.register(_core.set_credential_source, None)
