"""The section of the Context pane that shows what context management has saved in a chat."""

from collections.abc import Callable

from leanchat.core.history import UsageTotals
from leanchat.core.tokens import format_token_count
from leanchat.engine.context_service import ContextReport
from leanchat.engine.engine import Engine
from leanchat.ui.context.sections import FigureRow, PaneSection
from leanchat.ui.shared.formatting import format_dollars, format_savings_method
from leanchat.ui.widgets.buttons import Button
from leanchat.ui.widgets.containers import HBox
from leanchat.ui.widgets.labels import ElidedLabel, MessageLabel, format_tooltip
from leanchat.ui.widgets.tasks import LatestTask


class SavingsSection(PaneSection):
    """The net saving over all branches, in dollars and tokens, and its baseline."""

    def __init__(self, engine: Engine, on_compare: Callable[[], object]) -> None:
        super().__init__()
        self._engine = engine
        self._load_task = LatestTask(self)
        self.figure = FigureRow()
        self.note_label = MessageLabel()
        self.compare_button = Button(self.tr("Compare modes"), "link", on_click=on_compare)
        title = ElidedLabel(self.tr("Saved in this chat"), "strong")
        self.set_items(
            HBox(title, self.compare_button, expanding=title), self.figure, self.note_label
        )
        for widget in (title, self.figure, self.note_label):
            widget.setToolTip(format_tooltip(format_savings_method()))

    def show_report(self, chat_id: str | None, report: ContextReport | None) -> None:
        self.compare_button.setEnabled(bool(report and report.size and report.has_replies))
        if report:
            self._load_task.start_task(self._load_totals(chat_id or "", report))
        else:
            self._load_task.cancel_task()
            self.figure.set_figure("–")
            self.note_label.set_message("")

    async def _load_totals(self, chat_id: str, report: ContextReport) -> None:
        totals = await self._engine.usage.get_chat_totals(chat_id)
        has_shortened = bool(totals.saved_tokens) and report.edit_state.was_ever_shortened
        if has_shortened or totals.saved_tokens > 0 or round(totals.saved_usd, 2):
            notes = self._show_saving(totals)
            if (size := report.size) and size.unmanaged > size.window:
                notes.append(self.tr("Such a request counts as one full context window at most."))
        elif totals.unmeasured_count == totals.request_count > 0:
            self.figure.set_figure(self.tr("Not measured"))
            notes = [self.tr("Compare modes gives an estimate.")]
        else:
            notes = self._show_no_saving(totals, report)
        if totals.unmeasured_count:
            notes.append(
                self.tr("Earlier requests that are not counted: {count:,}.").format(
                    count=totals.unmeasured_count
                )
            )
        self.note_label.set_message(" ".join(notes))

    def _show_saving(self, totals: UsageTotals) -> list[str]:
        """Show the figure, and return the sentences that explain it."""
        tokens = format_token_count(totals.saved_tokens)
        if not totals.cost_usd:
            self.figure.set_figure(tokens, self.tr("tokens"))
            if totals.unpriced_count:
                price_note = self.tr("The model's price is unknown.")
            else:
                price_note = self.tr("The model is free to use.")
            return [price_note, self.tr("Compared with sending the whole chat every time.")]
        self.figure.set_figure(
            format_dollars(totals.saved_usd), self.tr("and {tokens} tokens").format(tokens=tokens)
        )
        notes = []
        if totals.saved_usd < 0:
            notes.append(self.tr("So far, context management has cost more than it saved."))
        if totals.unpriced_count:
            notes.append(self.tr("Requests with no known price count only in tokens."))
        template = self.tr(
            "It cost {cost}, against about {baseline} for sending the whole chat every time."
        )
        # The sum of the rounded amounts, so that the three figures add up.
        baseline_usd = round(totals.cost_usd, 2) + round(totals.saved_usd, 2)
        baseline = format_dollars(max(0, baseline_usd or totals.cost_usd + totals.saved_usd))
        return [*notes, template.format(cost=format_dollars(totals.cost_usd), baseline=baseline)]

    def _show_no_saving(self, totals: UsageTotals, report: ContextReport) -> list[str]:
        self.figure.set_figure(self.tr("Nothing yet"))
        if report.size and report.route == "off":
            notes = [self.tr("Context management is off.")]
        else:
            notes = [self.tr("Saving starts when older content leaves the request.")]
        if added_tokens := -totals.saved_tokens:
            template = self.tr("Overhead so far: {tokens} tokens.")
            notes.append(template.format(tokens=format_token_count(added_tokens)))
        return notes
