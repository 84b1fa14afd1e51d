"""Loads the Qt translation files and translates text from the lower packages."""

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator

from leanchat.core.i18n import apply_translation
from leanchat.ui.base.theme import RESOURCES_DIRECTORY

LANGUAGES = ("en", "ko")


def set_language(choice: str) -> None:
    """Install the translators for `choice`, one of `LANGUAGES` or "system".

    Existing widgets keep their text; only widgets created afterwards are translated.
    """
    app = QCoreApplication.instance()
    assert app
    for previous in app.findChildren(QTranslator):
        app.removeTranslator(previous)
        previous.setParent(None)
    preferred_codes = QLocale.system().uiLanguages() if choice == "system" else [choice]
    language = next((code[:2] for code in preferred_codes if code[:2] in LANGUAGES), "en")
    # Keep the system locale for dates and numbers unless its language differs.
    system_locale = QLocale.system()
    QLocale.setDefault(
        system_locale if system_locale.name().startswith(language) else QLocale(language)
    )
    qt_directory = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    for name, directory in (
        ("qtbase", qt_directory),
        ("leanchat", RESOURCES_DIRECTORY / "translations"),
    ):
        translator = QTranslator(app)
        if translator.load(f"{name}_{language}", str(directory)):
            app.installTranslator(translator)


def translate_text(text: str) -> str:
    """Translate `text` if it is a `TranslatableString`; return any other string unchanged."""
    return apply_translation(text, lambda template: QCoreApplication.translate("Phrases", template))
