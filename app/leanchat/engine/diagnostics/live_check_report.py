"""The result of a live check, in a form that is safe to paste into a public bug report."""

import re
from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.model import Model, get_model_display_name
from leanchat.core.text import format_single_line
from leanchat.core.usage import Usage

Assumption = Literal[
    "streaming", "usage", "parallel_calls", "tool_results", "reasoning", "cache", "clearing"
]
FindingStatus = Literal["held", "failed", "not applicable"]

ASSUMPTION_TITLES: dict[Assumption, str] = {
    "streaming": TranslatableString("Streamed reply"),
    "usage": TranslatableString("Token counts"),
    "parallel_calls": TranslatableString("Parallel tool calls"),
    "tool_results": TranslatableString("Tool results"),
    "reasoning": TranslatableString("Replayed reasoning"),
    "cache": TranslatableString("Cache read"),
    "clearing": TranslatableString("Clearing"),
}
_MAX_ERROR_CHARACTERS = 400
_IDENTIFYING_TEXT = re.compile(
    r"""
    [^\s"'“(]*[/\\@][^\s"'”),]*             # a URL, a path or an e-mail address
    | (?:[\w-]+\.)+[a-z]{2,}(?::\d+)?\b     # a host name
    | (?:\d+(?:\.\d+){3} | \[\w*:[\w:]+\])(?::\d+)?  # an IP address
    | (?=[\w-]*\d)[\w-]{12,}                # the id of an account, a project or a request
    | \b[a-z]+[-_](?=\w*[A-Z])\w{12,}       # such an id without a digit
    | \b[A-Za-z][\w-]*:\d{2,5}\b            # a single-label host name with a port
    | “[^”]*”                               # a connection's name
    """,
    re.VERBOSE,
)
_QUOTED_SERVER_MESSAGE = re.compile(r" \(“.*”\)")


@dataclass(frozen=True)
class Finding:
    """Whether one assumption about the provider held, and the evidence."""

    assumption: Assumption
    status: FindingStatus
    evidence: str


@dataclass(frozen=True)
class LiveCheckReport:
    """One finding per assumption, and what the check consumed."""

    model: Model
    findings: tuple[Finding, ...]
    usage: Usage
    cost_usd: float

    @property
    def has_failures(self) -> bool:
        return any(finding.status == "failed" for finding in self.findings)

    def format_text(self) -> str:
        """Return the report in English, without the connection's name, address or key."""
        model, usage = self.model, self.usage
        lines = [
            f"Leanchat {version('leanchat')}, {model.api} format, "
            f"model {get_model_display_name(model.id)}, "
            f"window {model.window_tokens} ({model.window_source})",
            *map(_format_finding, self.findings),
            f"Used {usage.input} input and {usage.output} output tokens, "
            f"about ${self.cost_usd:.2f}.",
        ]
        return "\n".join(lines) + "\n"


def _format_finding(finding: Finding) -> str:
    return f"{finding.status:14}  {ASSUMPTION_TITLES[finding.assumption]:19}  {finding.evidence}"


def anonymize_error(error: LeanchatError, host: str = "") -> str:
    """Return the text of `error` without `host` or whatever else may identify the user."""
    details = "" if error.details in error.message else error.details
    message = _QUOTED_SERVER_MESSAGE.sub("", error.message) if details else error.message
    # The final truncation comes last, because the patterns do not match half of an identifier.
    text = format_single_line(f"{message} {details}", 4 * _MAX_ERROR_CHARACTERS)
    text = _IDENTIFYING_TEXT.sub("[hidden]", text)
    if host:
        text = re.sub(rf"\b{re.escape(host)}\b", "[hidden]", text)
    return format_single_line(text, _MAX_ERROR_CHARACTERS)
