"""A chat that calls the planner as the engine does, and a strict fake server for its requests."""

import random
from dataclasses import replace

from leanchat.context.edit_state import EditState
from leanchat.context.options import ContextOptions
from leanchat.context.plan_cache import PlanCache
from leanchat.context.planner import plan_context
from leanchat.context.plans import RequestPlan, SummaryPlan
from leanchat.context.response_analysis import analyze_response
from leanchat.context.retrieval import plan_with_retrieval
from leanchat.core.errors import ContextOverflowError
from leanchat.core.messages import Message, ReplyInfo
from leanchat.core.model import Model
from leanchat.core.parts import ImagePart, ReasoningPart, TextPart, ToolCall, ToolResult
from leanchat.core.request import ModelResponse, ServerClearingReport, ToolSchema
from leanchat.core.text import extract_searchable_text
from leanchat.core.tokens import estimate_tokens
from leanchat.core.usage import Usage

READ_TOOL = ToolSchema("read", "Reads a file.", {"type": "object"})
IMAGE = ImagePart("image/png", b"\x89PNG" * 100, width=1000, height=750)
SERVER_PLACEHOLDER = "[cleared by the server]"

_WORDS = ["river", "stone", "quietly", "under", "morning", "paper", "window", "seven", "carry"]
_PARAGRAPH = " ".join(random.Random(1).choices(_WORDS, k=1000)) + ".\n"


def generate_text(tokens):
    """Return English words whose estimate is about `tokens`."""
    length = len(_PARAGRAPH) * tokens // estimate_tokens(_PARAGRAPH)
    return (_PARAGRAPH * (length // len(_PARAGRAPH) + 1))[:length]


def create_model(window_tokens=200_000, **fields):
    fields = {"id": "model", "images": True, "window_source": "table", **fields}
    return Model(connection="work", api="anthropic", window_tokens=window_tokens, **fields)


def create_tool(number, tokens=300, server="crm"):
    return ToolSchema(f"{server}_{number}", generate_text(tokens), {"type": "object"}, server)


class FakeServer:
    """Counts `token_ratio` tokens per estimated token, and rejects what a real provider rejects."""

    def __init__(self, window_tokens=None, token_ratio=1.0, supports_clearing=True):
        self.window_tokens = window_tokens
        self.token_ratio = token_ratio
        self.supports_clearing = supports_clearing

    def count_tokens(self, request, messages):
        tokens = estimate_tokens(request.system) + sum(tool.tokens for tool in request.tools)
        for message in messages:
            tokens += message.tokens
            if not (message.reply and message.reply.is_from_model(request.model)):
                tokens -= sum(part.tokens for part in message.parts if part.kind == "reasoning")
        return round(20 + tokens * self.token_ratio)

    def receive_request(self, request):
        """Return the messages that the model sees, their size, and the clearing report."""
        assert_calls_are_paired(request.messages)
        if request.model.binds_reasoning:
            assert_signatures_are_valid(request)
        messages, report = self._apply_clearing(request)
        tokens = self.count_tokens(request, messages)
        window_tokens = self.window_tokens or request.model.window_tokens
        if tokens > window_tokens:
            raise ContextOverflowError("Too long.", window_tokens=window_tokens, sent_tokens=tokens)
        return messages, tokens, report

    def _apply_clearing(self, request):
        options, messages = request.server_clearing, request.messages
        if not (options and self.supports_clearing):
            return messages, None
        call_ids = [call.id for message in messages for call in message.calls]
        cleared_ids = set(call_ids[: max(0, len(call_ids) - options.keep)])
        last_reasoning = max(list_reasoning_positions(messages), default=0)
        user_positions = [message.position for message in messages if message.role == "user"]
        turn_start = max(
            (position for position in user_positions if position < last_reasoning), default=0
        )

        def clears_input(call):
            tools = options.input_tools
            return options.clear_inputs and (tools is None or call.name in tools)

        def clear_parts(message):
            drops_reasoning = options.clear_reasoning and message.position < turn_start
            for part in message.parts:
                if isinstance(part, ToolResult) and part.call_id in cleared_ids:
                    yield ToolResult(part.call_id, part.name, SERVER_PLACEHOLDER)
                elif isinstance(part, ToolCall) and part.id in cleared_ids and clears_input(part):
                    yield replace(part, arguments={})
                elif not (part.kind == "reasoning" and drops_reasoning):
                    yield part

        uncleared_tokens = self.count_tokens(request, messages)
        if uncleared_tokens > options.trigger_tokens:
            cleared = tuple(
                replace(message, parts=tuple(clear_parts(message))) for message in messages
            )
            freed_tokens = uncleared_tokens - self.count_tokens(request, cleared)
            if freed_tokens >= options.clear_at_least_tokens:
                return cleared, ServerClearingReport(len(cleared_ids), freed_tokens)
        return messages, ServerClearingReport(0, 0)


class SimulatedChat:
    """A branch whose replies are scripted. Each reply plans a request and sends it to `server`."""

    def __init__(
        self, model=None, *, tools=(READ_TOOL,), system="Be brief.", server=None, **options
    ):
        self.model = model or create_model()
        self.options = ContextOptions(**options)
        self.tools, self.system, self.server = tools, system, server or FakeServer()
        self.history, self.edits, self.now = (), (), 0
        self.cache = PlanCache()
        self.search = lambda query, options, positions: []
        self.summary_text = "The user is reading files."
        self.summary_requests, self.prompt_sizes = [], []
        self.last_plan = self.sent_messages = self.last_analysis = None

    @property
    def edit_state(self):
        return EditState(self.edits)

    def update_options(self, **options):
        self.options = self.options.model_copy(update=options)

    def add_message(self, role, *parts, reply=None):
        position = len(self.history) + 1
        self.history += (Message(role, parts, reply, self.now, position, None, position),)
        return position

    def add_user_message(self, text="Go on.", *attachments):
        return self.add_message("user", TextPart(text), *attachments)

    def create_plan(self, extra_edits=(), **flags):
        arguments = self.options, self.model, self.system, self.tools, self.now
        return plan_with_retrieval(
            self.history,
            self.edits + extra_edits,
            self.options,
            lambda edits: plan_context(self.history, edits, *arguments, cache=self.cache, **flags),
            self.search,
        )

    def plan_after_summaries(self, **flags):
        """Plan repeatedly, storing `summary_text` for each summary that the planner asks for."""
        for _ in range(100):
            if not isinstance(plan := self.create_plan(**flags), SummaryPlan):
                return plan
            if plan.request:
                self.summary_requests.append(plan.request)
                self.server.receive_request(plan.request)
            self.edits += plan.create_edits(self.summary_text if plan.request else None)
        raise AssertionError("The planner asked for 100 summaries in a row.")

    def add_reply(self, *parts, stop="end"):
        self.last_plan = plan = self.plan_after_summaries()
        assert isinstance(plan, RequestPlan), plan.message
        self.sent_messages, tokens, report = self.server.receive_request(plan.request)
        self.prompt_sizes.append(tokens)
        if self.model.binds_reasoning:
            signature = {"bound": compute_signature(plan.request)}
            parts = (ReasoningPart("Let me think.", signature), *parts)
        model = self.model
        info = ReplyInfo(model.connection, model.id, model.api, stop, request=plan.metrics)
        if stop == "end":
            response = ModelResponse(parts, stop, Usage(tokens), tokens, report)
            self.last_analysis = analyze_response(plan, self.history, self.edits, response)
            self.edits += self.last_analysis.edits
            cleared_tokens = report.tokens if report else 0
            info = replace(info, prompt_tokens=tokens, server_cleared_tokens=cleared_tokens)
        return self.add_message("assistant", *parts, reply=info)

    def add_text_reply(self, text="Done."):
        return self.add_reply(TextPart(text))

    def run_round(self, *results, arguments=None, reasoning="", order=1, **fields):
        """Add a reply with one call per result (a text or a size), and return their positions."""
        if not self.history:
            self.add_user_message()
        call_ids = [f"call_{len(self.history)}_{index}" for index in range(len(results))]
        calls = [ToolCall(call_id, "read", arguments or {"path": "notes"}) for call_id in call_ids]
        self.add_reply(*([ReasoningPart(reasoning)] if reasoning else []), *calls)
        texts = [generate_text(result) if isinstance(result, int) else result for result in results]
        return [
            self.add_message("tool", ToolResult(call_id, "read", text, **fields))
            for call_id, text in list(zip(call_ids, texts, strict=True))[::order]
        ]

    def run_rounds(self, count, result, **fields):
        return [self.run_round(result, **fields)[0] for _ in range(count)]

    def get_sent_text(self, position):
        """Return a message's text in the last request, after the server's clearing, or None."""
        matches = (message for message in self.sent_messages if message.position == position)
        return next(map(extract_searchable_text, matches), None)

    def is_sent_whole(self, position):
        return self.get_sent_text(position) == extract_searchable_text(self.history[position - 1])

    def list_cleared_positions(self):
        edit_state = self.edit_state
        return [
            message.position
            for message in self.history
            if (edit := edit_state.get_message_edit(message)) and edit.kind == "cleared"
        ]


def list_reasoning_positions(messages):
    return [
        message.position
        for message in messages
        if any(part.kind == "reasoning" for part in message.parts)
    ]


def assert_calls_are_paired(messages):
    assert messages[0].role == "user"
    pending_ids = set()
    for message in messages:
        if message.role == "tool":
            pending_ids.remove(message.result.call_id)
        else:
            assert not pending_ids
            pending_ids = {call.id for call in message.calls}
    assert not pending_ids


def compute_signature(request, end=None):
    """Hash what a reasoning signature is bound to: the prefix, without earlier reasoning."""
    messages = request.messages[:end]
    contents = [
        (extract_searchable_text(message), sum(part.kind == "image" for part in message.parts))
        for message in messages
    ]
    image_counts = [len(message.result.images) for message in messages if message.role == "tool"]
    hidden_texts = [get_hidden_text(message) for message in messages]
    return hash(repr((request.system, request.tools, contents, image_counts, hidden_texts)))


def get_hidden_text(message):
    """Return the notes and the retrieved passages that are sent with `message`."""
    return "".join(part.text for part in message.parts if part.kind == "text" and part.hidden)


def assert_signatures_are_valid(request):
    signatures = [
        (index, part.native["bound"])
        for index, message in enumerate(request.messages)
        if message.reply and message.reply.is_from_model(request.model)
        for part in message.parts
        if isinstance(part, ReasoningPart) and part.native
    ]
    for index, signature in {*signatures[:1], *signatures[-2:]}:
        assert signature == compute_signature(request, index), f"Invalid signature at {index}."
