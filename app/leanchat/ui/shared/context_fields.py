"""How the Context pane and the Context settings display the `ContextOptions` fields."""

from typing import get_args

from PySide6.QtCore import QCoreApplication

from leanchat.context.options import SavingModeName
from leanchat.ui.shared.settings_form import FieldDisplay

translate = QCoreApplication.translate


def create_context_field_displays() -> dict[str, FieldDisplay | None]:
    return {
        "enabled": FieldDisplay(translate("Context", "Manage context")),
        "trigger": FieldDisplay(
            translate("Context", "Clear above"), unit=translate("Context", "tokens")
        ),
        "keep": FieldDisplay(
            translate("Context", "Always keep newest"),
            unit=translate("Context", "results"),
            singular_unit=translate("Context", "result"),
        ),
        "saving": FieldDisplay(
            translate("Context", "Mode"),
            help_text="",
            choices={mode: format_mode_name(mode) for mode in get_args(SavingModeName)},
        ),
    }


def format_mode_name(saving_mode: str) -> str:
    return {
        "at-trigger": translate("Context", "Most context"),
        "balanced": translate("Context", "Balanced"),
        "thrifty": translate("Context", "Lowest cost"),
    }[saving_mode]


def format_saving_explanation(saving_mode: str) -> str:
    return {
        "at-trigger": translate("Context", "Clears only when a request grows past the threshold."),
        "balanced": translate("Context", "Also compacts sooner, whenever that costs less."),
        "thrifty": translate("Context", "Compacts early and often, so the model forgets the most."),
    }[saving_mode]
