"""The base class of the settings tables, and translatable messages for their validation errors."""

from types import NoneType
from typing import Any, Literal, Self, TypeGuard, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from leanchat.core.i18n import TranslatableString

KeyPath = tuple[str, ...]
"""The parts of a dotted TOML key, such as `("context", "trigger")`."""

_CREDENTIAL_KEYS = ("key", "api_key", "apikey", "token")


class InvalidOptionError(ValueError):
    """A setting is invalid. `message` never quotes the value, which may be a misplaced API key."""

    def __init__(self, key_path: KeyPath, message: str) -> None:
        super().__init__(message)
        self.key_path = key_path
        self.message = message


class Options(BaseModel):
    """One table of the settings. Each field has a default, a `title` and a `description`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True
    )

    @classmethod
    def parse_table(cls, table: Any, *, strict: bool = True, label: str = "") -> Self:
        """Validate `table`, and raise `InvalidOptionError` for the first invalid setting.

        With `strict=False`, values are coerced, such as 5.0 to 5. `label` replaces the dotted key
        in the error message.
        """
        try:
            return cls.model_validate(table, strict=strict)
        except ValidationError as error:
            raise _convert_error(cls, error.errors()[0], label) from None

    @field_validator("*", mode="before")
    @classmethod
    def _normalize_value(cls, value: Any, info: ValidationInfo) -> Any:
        """Strip whitespace around strings, lowercase choices, and convert lists to tuples."""
        if isinstance(value, list | tuple):
            return tuple(item.strip() if isinstance(item, str) else item for item in value)
        if isinstance(value, str) and info.field_name:
            is_choice = get_choices(get_value_type(cls.model_fields[info.field_name]))
            return value.strip().lower() if is_choice else value.strip()
        return value


def get_value_type(field: FieldInfo) -> Any:
    """Return the type of `field`, without the `None` of an optional type."""
    arguments = get_args(field.annotation)
    return arguments[0] if NoneType in arguments else field.annotation


def get_choices(value_type: Any) -> tuple[str, ...]:
    """Return the values of a `Literal` type, or an empty tuple for any other type."""
    return get_args(value_type) if get_origin(value_type) is Literal else ()


def is_table(value_type: Any) -> TypeGuard[type[Options]]:
    return isinstance(value_type, type) and issubclass(value_type, Options)


def _convert_error(table: type[Options], error: ErrorDetails, label: str) -> InvalidOptionError:
    context = error.get("ctx", {})
    if isinstance(validator_error := context.get("error"), InvalidOptionError):
        return validator_error
    # An integer in `loc` is a list index. The message names the list.
    key_path = tuple(part for part in error["loc"] if isinstance(part, str))
    key = label or ".".join(key_path)
    match error["type"]:
        case "extra_forbidden":
            valid_names = list(_resolve_type(table, key_path[:-1]).model_fields)
            message = _format_unknown_key(key, key_path[-1].lower(), valid_names)
        case "greater_than_equal":
            message = TranslatableString(
                "{key} should be at least {limit:g}.", key=key, limit=context["ge"]
            )
        case "greater_than":
            message = TranslatableString(
                "{key} should be more than {limit:g}.", key=key, limit=context["gt"]
            )
        case "less_than_equal":
            message = TranslatableString(
                "{key} should be at most {limit:g}.", key=key, limit=context["le"]
            )
        case _:
            message = _format_expected_type(key, _resolve_type(table, key_path))
    return InvalidOptionError(key_path, message)


def _resolve_type(table: type[Options], key_path: KeyPath) -> Any:
    """Return the declared type of the value at `key_path` in `table`."""
    value_type: Any = table
    for key in key_path:
        if is_table(value_type):
            value_type = get_value_type(value_type.model_fields[key])
        else:
            _, value_type = get_args(value_type)  # A dict of named tables.
    return value_type


def _format_expected_type(key: str, value_type: Any) -> TranslatableString:
    if choices := [repr(choice) for choice in get_choices(value_type)]:
        first, last = ", ".join(choices[:-1]), choices[-1]
        return TranslatableString(
            "{key} should be {first} or {last}.", key=key, first=first, last=last
        )
    messages = {
        bool: TranslatableString("{key} should be true or false.", key=key),
        int: TranslatableString("{key} should be a whole number.", key=key),
        float: TranslatableString("{key} should be a number.", key=key),
        str: TranslatableString("{key} should be text in quotes.", key=key),
        tuple: TranslatableString(
            "{key} should be a list in square brackets, of text in quotes.", key=key
        ),
    }
    table_message = TranslatableString("{key} should be a table.", key=key)
    return messages.get(get_origin(value_type) or value_type, table_message)


def _format_unknown_key(key: str, name: str, valid_names: list[str]) -> TranslatableString:
    import difflib  # Not needed at start-up.

    if name.replace("-", "_") in _CREDENTIAL_KEYS:
        return TranslatableString(
            "{key} is not a setting; "
            "keys go in the keychain, or in the variable that key_env names.",
            key=key,
        )
    if close_matches := difflib.get_close_matches(name, valid_names, n=1):
        return TranslatableString(
            "{key} is not a setting; the nearest is {near}.", key=key, near=close_matches[0]
        )
    return TranslatableString("{key} is not a setting.", key=key)
