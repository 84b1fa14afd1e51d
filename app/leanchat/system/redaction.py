"""Removes secrets from text that is shown, stored or sent to a model."""

import json
import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from leanchat.system.secret_detection import (
    find_secret_values,
    is_default_password,
    replace_content_secrets,
    replace_setting_secrets,
)

REDACTED = "[hidden]"

_URL = re.compile(r"://\S+")
_LONE_USER_NAME = re.compile(r"(?<=://)[^\s/?#:@]+(?=@)")
"""Without a password, the user name is usually the token."""


class Redactor:
    """Redacts the secrets that were added to it, and no other text."""

    def __init__(self) -> None:
        # Immutable and replaced on change, because other threads read them concurrently.
        self._distinctive_values: frozenset[str] = frozenset()
        self._ambiguous_values: frozenset[str] = frozenset()

    def add_secret(self, secret: str) -> None:
        """Add `secret`, its JSON and URL encodings, and the token of `Bearer <token>`."""
        secret = secret.strip()
        forms = {
            secret,
            re.sub(r"(?i)^(?:bearer|basic|token|bot) ", "", secret),
            json.dumps(secret)[1:-1],
            json.dumps(secret, ensure_ascii=False)[1:-1],
            quote(secret, safe="", errors="replace"),
            unquote(secret),
        } - {""}
        distinctive_forms = set(filter(_is_distinctive, forms))
        self._distinctive_values |= distinctive_forms
        self._ambiguous_values |= forms - distinctive_forms

    def add_settings(self, settings: Mapping[str, str]) -> None:
        """Add the secrets among `settings`, which are variables, headers or flags by name."""
        for name, value in settings.items():
            for secret in find_secret_values(name, value):
                self.add_secret(secret)

    def redact_text(self, text: str) -> str:
        """Replace the secrets in `text`. An unchanged `TranslatableString` stays translatable."""
        redacted = text
        for secret in sorted(self._distinctive_values, key=len, reverse=True):
            redacted = redacted.replace(secret, REDACTED)
        # A password such as "postgres" is also a word: redact it only where it is a password.
        if ambiguous := {secret for secret in self._ambiguous_values if secret in redacted}:
            redacted = replace_setting_secrets(
                redacted, lambda secret: REDACTED if secret in ambiguous else secret
            )
        return text if redacted == text else redacted


def redact_url(url: str) -> str:
    """Return `url` without the password or token in its user information or query."""
    url = replace_setting_secrets(url, lambda secret: REDACTED)
    return _LONE_USER_NAME.sub(REDACTED, url)


def redact_diagnostic(text: str) -> str:
    """Redact the secrets that are recognizable by their format from a log record or error text."""
    text = replace_content_secrets(text, lambda secret: REDACTED)
    return _URL.sub(lambda match: redact_url(match[0]), text)


def _is_distinctive(value: str) -> bool:
    """Return whether every occurrence of `value` can be assumed to be the secret."""
    minimum_length = 8 if value.isalpha() or value.isdigit() else 6
    return len(value) >= minimum_length and not is_default_password(value)
