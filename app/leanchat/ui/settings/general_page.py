"""The General page."""

from leanchat.engine.engine import Engine
from leanchat.ui.settings.page import SettingsPage
from leanchat.ui.shared.form_rows import FormRow, RowGroup
from leanchat.ui.shared.settings_form import FieldDisplay
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.dialogs import open_directory

ZOOM_LEVELS = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)


class GeneralPage(SettingsPage):
    """The theme, zoom and language, and the instructions for all chats."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        themes = {"system": self.tr("System"), "light": self.tr("Light"), "dark": self.tr("Dark")}
        languages = {"system": self.tr("System"), "en": "English", "ko": "한국어"}
        window_form = self.create_form(
            "window",
            theme=FieldDisplay(help_text="", choices=themes),
            zoom=FieldDisplay(
                help_text="",
                choices={zoom: _format_percent(zoom) for zoom in ZOOM_LEVELS},
                format_unlisted=_format_percent,
            ),
            language=FieldDisplay(
                help_text=self.tr("The Korean is model-translated."),
                choices=languages,
            ),
        )
        self.add_section(self.tr("Appearance"), RowGroup(*window_form.create_rows()))
        instructions_form = self.create_form(instructions=FieldDisplay(multiline=True))
        instructions = instructions_form.fields["instructions"]
        instructions.editor.setProperty(
            "placeholderText", self.tr("Such as: Answer briefly. I work in metric units.")
        )
        self.add_section(
            instructions.title, instructions.create_full_width_layout(), note=instructions.help_text
        )
        show_button = Button(
            self.tr("Show file"), on_click=lambda: open_directory(engine.directories.config)
        )
        self.content_layout.addWidget(
            RowGroup(
                FormRow(
                    self.tr("Settings file"), str(engine.directories.settings_file), show_button
                )
            )
        )


def _format_percent(zoom: float) -> str:
    return f"{zoom:.0%}"
