"""Detects secrets by name, form and content, for files, environments, MCP and diagnostics.

A setting (a variable, header, argument or URL) is live configuration, so any value under a
secret's name counts. File content is mostly code and prose, so there the value must also look real.
"""

import base64
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

from leanchat.system.secret_names import classify_name

Span = tuple[int, int]

_PRIVATE_KEY = (
    r"-{4,5} ?BEGIN[ A-Z0-9]* PRIVATE KEY(?: BLOCK)? ?-{4,5}(?:\s|\\[nr]|[\"'+,#>])+"
    r"(?:[A-Za-z0-9+/]{16}|[\w+/=-]+(?:\s|\\[nr])+-----END|(?:Proc-Type|Version|Comment):)"
    r"[\w\s+/=\\:,.-]*"
    r"|PuTTY-User-Key-File-\d: \S+\s+Encryption|AGE-SECRET-KEY-1[0-9A-Z]{50,}"
)
_BASE64_PEM = r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{50,}=*"
_VENDOR_TOKEN = (
    r"\b(?:(?:sk-|gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-|xox[a-z]-|xapp-|tvly-|pplx-|xai-"
    r"|GOCSPX-|ya29\.|[sr]k_(?:live|test)_|whsec_|pypi-AgE|dckr_pat_|lin_api_|hv[sb]\.|dp\.[ps]t\."
    r"|sntry[su]_|shp(?:at|ca|pa|ss)_|do[opr]_v1_|pscale_|xkeysib-|PMAK-|sb_secret_)[\w.-]{16,}"
    r"|(?:hf|gsk|npm|ntn|r8|sbp|glsa|rubygems)_[A-Za-z0-9]{30,}|AIza[\w-]{30,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b|SG\.[\w-]{20,}\.[\w-]{20,}|dapi[a-f0-9]{32}|\d{8,10}:AA[\w-]{33}"
    r"|eyJ[\w-]{10,}\.eyJ[\w-]{8,}\.[\w-]{16,})"
)
_SAMPLE_JWT_PAYLOAD = base64.b64encode(b'{"sub":"1234567890').decode()
"""The start of the claims of the JWT that tutorials print."""
_WEBHOOK = r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{30,})"
_URL_PASSWORD = r"://[^\s/:\"'<>]*:([^\s/\"<>`]+)@[\w\[$]"
_DSN_PASSWORD = r"\w:([^\s:\"'<>`]+)@(?:tcp|unix)\(|jdbc:oracle:\w+:\w+/([^\s@]+)@"
"""The connection strings of Go's MySQL driver and of Oracle's JDBC driver, which are no URLs."""
_URL_TOKEN = r"https?://([\w-]{20,})@\w"
_AUTHORIZATION = r"\b(?i:bearer|basic) ([\w.~+/=-]{8,})"
_NETRC_PASSWORD = r"\bmachine\s+\S+\s+login\s+\S+\s+password\s+(\S+)"
_PASSWORD_TABLE = (
    r"(?im:^(?:[\w \"]*[,;\t]| *\|[\w ]*)*[\w\"]*(?:name|user|login|e-?mail|account)\"?[,;\t]"
    r"(?:[\w \"]*[,;\t])*\"?(?:login_)?password\"?(?:[,;\t][\w \"]*)*\r?\n([^\n]*[,;\t][^\n]*))"
)
_JWK_PRIVATE_KEY = r"\"kty\"[^{}]*\"d\": ?\"([\w-]{40,})"
_OPERATOR = (
    r"(?:\\?[\"']\]?)?[ \t]*(?::=|=>|[:=>])[ \t]*"
    r"|[\"']?(?:\s+value[:=] ?|, ?\"value\": ?)|', ?"  # name and value as two fields or arguments
)
_VALUE = r"\\?\"([^\"\\\n]{N,})\\?\"|'([^'\n]{N,})'|([^\s\"'`,;&|<>(){}\[\]\\]{N,})"
_SETTING_ASSIGNMENT = (
    r"(?i:key|token|secret|pass|pw|pat\b|auth|cred|cookie|session|sig|salt)[\w.-]{0,30}"
    rf"(?:{_OPERATOR})(?:{_VALUE.replace('N', '1')})"
)
# Narrower, since each match costs microseconds and a data file can have millions.
_CONTENT_ASSIGNMENT = (
    r"(?i:[\w.-]key|token|secret|pass|pw|_pat\b|[\"_]auth\b|authorization|cred|cookie|_session\b)"
    rf"[\w.-]{{0,30}}(?:{_OPERATOR})(?:{_VALUE.replace('N', '7')})"
)

_NAME = re.compile(r"[\w.-]+", re.ASCII)
_PATH_SEGMENT = re.compile(r"[/@][\w.-]+:$")
"""A name whose colon is a separator, as in a search path, a mount, an image tag or host:port."""
_OTHER_ANGLE_BRACKET = re.compile(r"""[^\w.<=-][\w.-]*["']?>\s*["']?$""")
"""A ">" that ends neither an XML element's start tag nor the operator "=>"."""
_USER_AS_PASSWORD = re.compile(rb"://([^:]+):\1@")
"""A password that equals the user name, which is the convention for a test database."""
_PASSWORD_HASH = re.compile(r"\w*\$\w+\$.*")
_MEMBER_ACCESS = re.compile(r"[A-Za-z_]+(?:\.[A-Za-z_]+)+|\w+(?:::\w+)+")
_DERIVED_NAME = re.compile(r"(?i:hash|digest|salted|credential_?id)")
_INSTRUCTION = re.compile(r"(?:[a-z]+[-_]){2,}(?:password|secret|here)")
"""A placeholder such as choose-a-long-password."""
_PASSWORD_NAME = re.compile(r"(?i)(?:pass(?:word|wd|phrase)?|pwd|secret)$")
_ODBC_PASSWORD_FIELD = re.compile(r"(?i);\s*pwd\s*=\s*$")
"""In a connection string, `Pwd` is a password and not the working directory."""
_SHELL_ASSIGNMENT = re.compile(r"(?:^|\n)(?:export )?[A-Z][A-Z0-9_]*=[\"']?$")
_REFERENCE = re.compile(
    r"^\$(?:[A-Z_]+|[a-z_]+|\d)$|^%\w+%?$|^%\(|[$#]\{|\$\(|\{\{|^[<{\[].*[>}\]]$|^\*+$|^•+$"
)
_PLACEHOLDER = re.compile(
    r"(?i)x{5}|\*{3}|\.{3}|\b(?:your|my)[-_ ]|placeholder|redacted|change.?me"
)
_SAMPLE_WORD = re.compile(r"(?i)pass|pwd|secret|token|test|example|sample|dummy|fake|foo|abc|123")
_DEFAULT_PASSWORD = re.compile(
    r"(?i)(?:my)?(?:pass(?:word|wd)?|pwd?|secret|token|user(?:name)?|admin|root|guest|test|example"
    r"|default|postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|redis|rabbitmq|elastic|neo4j|localhost)"
)
_SWITCH = re.compile(
    r"(?i)true|false|yes|no|on|off|none|null|0|1|include|same-origin|basic|oauth2?"
)
_PATH = re.compile(r"(?:~|\.{1,2})?/[\w .@-]+/[\w ./@-]*|~/.*|\./.*|[A-Za-z]:\\.*")
_IDENTIFIER = re.compile(r"[a-z]+(?:[_.][a-z]+|[A-Z][a-z]+)+|[A-Z]+(?:_[A-Z]+)+")
_PRONOUNCEABLE_WORD = re.compile(r"(?i)(?=[a-z]{2,14}$)(?:[^aeiouy]{0,3}[aeiouy])+[^aeiouy]{0,3}")
_TOKEN_CHARACTERS = re.compile(r"[!-~]{16,}")
_CHARACTER_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")


def is_secret_setting(name: str, value: str) -> bool:
    """Return whether the whole `value` of the variable, header or flag `name` is a secret."""
    name_class, value = classify_name(name), value.strip()
    if name_class == "ordinary" or not value or _SWITCH.fullmatch(value):
        return False
    if _is_random(value):
        return True
    if name_class == "possible" or _PATH.fullmatch(value):
        return False
    if name_class == "secret":
        return True
    is_column_list = "key" in name.lower() and all(map(_is_column_name, value.split(",")))
    return not (is_column_list or _IDENTIFIER.fullmatch(value))


def find_secret_values(name: str, value: str) -> list[str]:
    """Return the secrets of the setting `name`: its whole `value`, or parts such as a password."""
    parts = [value[start:end] for start, end in _find_secrets(value, is_setting=True)]
    return [value, *parts] if is_secret_setting(name, value) else parts


def replace_setting_secrets(value: str, get_replacement: Callable[[str], str]) -> str:
    """Return a setting's `value` with each secret in it replaced by `get_replacement(secret)`."""
    return _replace_spans(value, _find_secrets(value, is_setting=True), get_replacement)


def replace_content_secrets(content: str, get_replacement: Callable[[str], str]) -> str:
    """Like `replace_setting_secrets`, for `content` that is mostly code or prose."""
    return _replace_spans(content, _find_secrets(content, is_setting=False), get_replacement)


def find_secret_line(content: str | bytes) -> int | None:
    """Return the number of a line of a file's `content` that holds a secret, or None."""
    data = _encode_ascii(content)
    span = next(_find_secrets(data, is_setting=False), None)
    return data.count(b"\n", 0, span[0]) + 1 if span else None


def is_default_password(value: str) -> bool:
    """Return whether `value` is a well-known default, such as `postgres`."""
    return bool(_DEFAULT_PASSWORD.fullmatch(value))


def _replace_spans(text: str, spans: Iterable[Span], get_replacement: Callable[[str], str]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position:
            pieces += text[position:start], get_replacement(text[start:end])
            position = end
    return "".join(pieces) + text[position:]


def _find_secrets(content: str | bytes, *, is_setting: bool) -> Iterator[Span]:
    data = _encode_ascii(content)
    rule_set, rules = _compile_rules(_SETTING_ASSIGNMENT if is_setting else _CONTENT_ASSIGNMENT)
    for rule_index in sorted(rule_set.Match(data) or ()):
        pattern, expression = rules[rule_index]
        position = 0
        while match := expression.search(data, position):
            start, end = match.span(match.lastindex or 0)
            value = data[start:end].decode("latin-1")
            if pattern in (_SETTING_ASSIGNMENT, _CONTENT_ASSIGNMENT):
                prefix = data[max(0, match.start() - 60) : start].decode("latin-1")
                is_secret = _is_secret_assignment(prefix, value, is_setting)
            elif pattern is _URL_PASSWORD and not is_setting and _USER_AS_PASSWORD.match(match[0]):
                is_secret = False
            else:
                is_secret = _is_secret_form(pattern, value, is_setting)
            if is_secret:
                yield start, end
            # A rejected value may itself hold an assignment, as a URL's query does.
            position = end if is_secret else max(start + 1, end - 200)


def _is_secret_form(pattern: str, value: str, is_setting: bool) -> bool:
    if pattern in (_PRIVATE_KEY, _PASSWORD_TABLE):
        return True
    if pattern is _BASE64_PEM:
        return b"PRIVATE" in base64.b64decode(value[:64])
    if _REFERENCE.search(value) or (not is_setting and _PLACEHOLDER.search(value)):
        return False
    if not is_setting and _SAMPLE_JWT_PAYLOAD in value:
        return False
    if pattern is _VENDOR_TOKEN:
        return bool(re.search(r"[A-Za-z0-9]{16}|(?=[A-Za-z]*\d)[A-Za-z0-9]{10}", value))
    if pattern in (_URL_PASSWORD, _DSN_PASSWORD, _NETRC_PASSWORD):
        is_port = re.match(r"\d+[?#,]", value)
        return not is_port and (is_setting or (len(value) >= 6 and not is_default_password(value)))
    if pattern is _AUTHORIZATION and is_setting:
        return not re.fullmatch(r"[A-Za-z][a-z]{1,14}\.?", value)
    return len(value) >= 20 and _is_random(value)


def _is_secret_assignment(prefix: str, value: str, is_setting: bool) -> bool:
    """`prefix` is the text before `value`: the name, the operator and any opening quote."""
    if _REFERENCE.search(value):
        return False
    if _PATH_SEGMENT.search(prefix) or _OTHER_ANGLE_BRACKET.search(prefix):
        return False
    name = next(name for name in reversed(_NAME.findall(prefix)) if name != "value")
    if _ODBC_PASSWORD_FIELD.search(prefix):
        name = "password"
    # An argument list is an assignment only for a constant, as in PHP's define().
    if prefix.rstrip(" '\"").endswith(",") and not (name.isupper() and "define(" in prefix):
        return False
    if is_setting:
        is_scheme = value.lower() in ("bearer", "basic")
        return not is_scheme and is_secret_setting(name, value)
    name_class = classify_name(name)
    is_key_constant = name_class == "probable" and name.isupper()
    # Docker stores `user:password`, in Base64, under "auth", and npm under _auth.
    is_registry_login = re.search(r'(?:"auth": ?"|_auth ?= ?)$', prefix)
    if not (name_class == "secret" or is_key_constant or is_registry_login):
        return False
    if _PLACEHOLDER.search(value) or value.startswith("$") or _PASSWORD_HASH.fullmatch(value):
        return False
    if (
        _MEMBER_ACCESS.fullmatch(value)
        or _INSTRUCTION.fullmatch(value)
        or _DERIVED_NAME.search(name)
    ):
        return False
    return _is_random(value) or _is_chosen_password(prefix, name, value)


def _is_chosen_password(prefix: str, name: str, value: str) -> bool:
    """Return whether `value` is a human-chosen password, rather than code or a sample value."""
    if not _PASSWORD_NAME.search(name) or is_default_password(value) or _PATH.fullmatch(value):
        return False
    if not re.fullmatch(r"(?=.*[A-Za-z])(?!.*\d\.\d|.*\w=\w)[!-~]{7,}", value):
        return False
    if _SHELL_ASSIGNMENT.search(prefix):
        return not _IDENTIFIER.fullmatch(value)
    # Single quotes mark source code, where a run of plain words is test data.
    if not re.search(r"\d" if prefix.endswith("'") else r"\d|^[a-z]{16,}$", value):
        return False
    if prefix.endswith(("'", '"')):
        return not _SAMPLE_WORD.search(value)
    return not re.fullmatch(r"[\w?!*-]*[._][\w.?!]*|[a-z]+\d", value)  # Not a variable name.


def _is_column_name(value: str) -> bool:
    """Return whether `value` could name a field, as in `GROUP_KEY=department`."""
    value = value.strip()
    is_word = _PRONOUNCEABLE_WORD.fullmatch(value) and not _SAMPLE_WORD.search(value)
    return bool(is_word or _IDENTIFIER.fullmatch(value))


def _is_random(value: str) -> bool:
    """Return whether `value` alternates letter cases and digits as often as a generated token."""
    value = value[:200]
    if not _TOKEN_CHARACTERS.fullmatch(value) or len(set(value)) < 8:
        return False
    if sum(ord(right) - ord(left) == 1 for left, right in pairwise(value)) > len(value) / 2:
        return False
    for segment in re.findall(r"[A-Za-z0-9+]{12,}|^[0-9a-fA-F-]{36}$", value):
        if len(segment) / len(_CHARACTER_RUN.findall(segment) or [""]) < 3.4:
            return True
        if re.fullmatch(r"(?=.*\d)(?=.*[a-fA-F])[0-9a-fA-F-]{16,}", segment):
            return True
    # A single-case or punctuated token has longer runs, so count its groups of digits instead.
    return "/" not in value and len(set(value)) >= 16 and len(re.findall(r"\d+", value)) >= 4


def _encode_ascii(content: str | bytes) -> bytes:
    """Encode one byte per character, so that byte offsets are also indexes into `content`."""
    return content if isinstance(content, bytes) else content.encode("ascii", "replace")


@functools.cache
def _compile_rules(assignment_pattern: str) -> tuple[Any, list[tuple[str, Any]]]:
    """Return an RE2 set that tells in one linear pass which rules match, and each rule."""
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 32_000_000
    patterns = (
        _PRIVATE_KEY,
        _BASE64_PEM,
        _VENDOR_TOKEN,
        _WEBHOOK,
        _URL_PASSWORD,
        _DSN_PASSWORD,
        _URL_TOKEN,
        _AUTHORIZATION,
        _NETRC_PASSWORD,
        _PASSWORD_TABLE,
        _JWK_PRIVATE_KEY,
        assignment_pattern,
    )
    rule_set = re2.Set.SearchSet(options)
    for pattern in patterns:
        rule_set.Add(pattern.encode())
    rule_set.Compile()
    return rule_set, [(pattern, re2.compile(pattern.encode(), options)) for pattern in patterns]
