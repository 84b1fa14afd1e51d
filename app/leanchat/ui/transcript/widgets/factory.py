"""Maps each type of row content to its widget class."""

from collections.abc import Callable
from typing import Any

from leanchat.ui.transcript.models import rows
from leanchat.ui.transcript.models.transcript_model import TranscriptModel
from leanchat.ui.transcript.virtual_list.row_widget import RowWidget
from leanchat.ui.transcript.widgets.code import CodeWidget
from leanchat.ui.transcript.widgets.editor import EditorWidget
from leanchat.ui.transcript.widgets.footer import FooterWidget
from leanchat.ui.transcript.widgets.prose import ProseWidget, SourcesWidget
from leanchat.ui.transcript.widgets.step import StepWidget
from leanchat.ui.transcript.widgets.table import TableWidget
from leanchat.ui.transcript.widgets.user_text import UserTextWidget

_TEXT_WIDGETS: dict[type, Callable[[], RowWidget[Any]]] = {
    rows.ProseContent: ProseWidget,
    rows.CodeContent: CodeWidget,
    rows.TableContent: TableWidget,
    rows.UserTextContent: UserTextWidget,
    rows.SourcesContent: SourcesWidget,
}
_INTERACTIVE_WIDGETS: dict[type, Callable[[TranscriptModel], RowWidget[Any]]] = {
    rows.StepGroupContent: StepWidget,
    rows.ReasoningContent: StepWidget,
    rows.ProviderStepContent: StepWidget,
    rows.StopNoticeContent: StepWidget,
    rows.ToolCallContent: StepWidget,
    rows.RunStatusContent: StepWidget,
    rows.FooterContent: FooterWidget,
    rows.EditorContent: EditorWidget,
}


def create_row_widget(content_type: type, model: TranscriptModel) -> RowWidget[Any]:
    if content_type in _TEXT_WIDGETS:
        return _TEXT_WIDGETS[content_type]()
    if content_type is rows.FigureContent:  # It imports the document writers.
        from leanchat.ui.transcript.widgets.figure import FigureWidget

        return FigureWidget(model)
    widget_class = _INTERACTIVE_WIDGETS.get(content_type) or _import_rare_widgets()[content_type]
    return widget_class(model)


def _import_rare_widgets() -> dict[type, Callable[[TranscriptModel], RowWidget[Any]]]:
    """These are imported on first use, because most chats open without any of them visible."""
    from leanchat.ui.transcript.widgets.attachments import AttachmentsWidget
    from leanchat.ui.transcript.widgets.changes.card import ChangesWidget
    from leanchat.ui.transcript.widgets.form_request import FormRequestWidget
    from leanchat.ui.transcript.widgets.input_request import InputRequestWidget
    from leanchat.ui.transcript.widgets.results.cards import ResultsWidget
    from leanchat.ui.transcript.widgets.run_end import RunEndWidget
    from leanchat.ui.transcript.widgets.summary import SummaryWidget
    from leanchat.ui.transcript.widgets.tool_detail import ToolDetailWidget

    return {
        rows.AttachmentsContent: AttachmentsWidget,
        rows.ToolDetailContent: ToolDetailWidget,
        rows.ChangesContent: ChangesWidget,
        rows.SummaryContent: SummaryWidget,
        rows.InputRequestContent: InputRequestWidget,
        rows.FormContent: FormRequestWidget,
        rows.ResultsContent: ResultsWidget,
        rows.RunEndContent: RunEndWidget,
    }
