from xml.etree import ElementTree

from PySide6.QtCore import QCoreApplication

from leanchat.ui.base import language
from leanchat.ui.shared.model_picker import ModelPicker
from scripts.translations import find_translation_errors, update_translations
from tests.ui.interactions import get_item_titles


def test_english_plural_forms_are_loaded(loop):
    source = "%n earlier message(s) queued"
    forms = [QCoreApplication.translate("MessageQueueView", source, "", count) for count in (1, 2)]
    assert forms == ["1 earlier message queued", "2 earlier messages queued"]


async def test_translation_is_extracted_compiled_and_displayed(
    window, engine, tmp_path, monkeypatch
):
    (directory := tmp_path / "translations").mkdir()
    update_translations(directory)
    tree = ElementTree.parse(path := directory / "leanchat_ko.ts")
    assert "leanchat_ko.ts lacks: Spending cap" in find_translation_errors(path)
    for source, korean in (("Nothing found", "없음"), ("Saved {name}", "{이름} 저장")):
        for translation in tree.findall(f".//message[source='{source}']/translation"):
            translation.text = korean
    tree.write(path, encoding="utf-8")
    update_translations(directory)
    expected_error = "leanchat_ko.ts changes the placeholders of: Saved {name}"
    assert expected_error in find_translation_errors(path)

    monkeypatch.setattr(language, "RESOURCES_DIRECTORY", tmp_path)
    language.set_language("ko")
    (picker := ModelPicker(engine, window, None)).refresh_items()
    assert get_item_titles(picker.item_list) == ["없음"]
