"""The server limits that a run has inferred from errors."""

from dataclasses import replace

from leanchat.context.plans import RequestSize
from leanchat.context.response_analysis import infer_window_after_overflow
from leanchat.core.errors import ContextOverflowError
from leanchat.core.model import Model
from leanchat.core.request import ModelRequest, ModelResponse
from leanchat.engine.models.model_registry import ModelRegistry
from leanchat.engine.runs.error_recovery import OptionalFeatures


class RequestLimits:
    """Restricts the remaining requests of a run, even if the settings allow more."""

    def __init__(self, models: ModelRegistry) -> None:
        self.features = OptionalFeatures()
        self._models = models
        self._window_limits: dict[str, int] = {}
        """Context windows in tokens, by model reference."""
        self._reported_window_tokens: int | None = None
        """The window that the server reported, while a lower limit offsets a low token estimate."""

    def restrict_model(self, model: Model) -> Model:
        """Return `model` with the limits applied, for the planner."""
        window_limit = self._window_limits.get(model.ref)
        if window_limit and window_limit < model.window_tokens:
            model = replace(model, window_tokens=window_limit, window_source="learnt")
        if not self.features.server_clearing:
            model = replace(model, native_clearing=False)
        return model

    def limit_window(self, model: Model, window_tokens: int) -> None:
        self._window_limits[model.ref] = window_tokens

    async def record_overflow(
        self, request: ModelRequest, size: RequestSize, error: ContextOverflowError
    ) -> None:
        """Tighten the limits, so that the next plan is smaller than `request`."""
        model = request.model
        if request.server_clearing and error.window_tokens == model.window_tokens:
            # The window was correct, so the server cleared too little.
            self.features = replace(self.features, server_clearing=False)
            return
        window_tokens = infer_window_after_overflow(request, size, error)
        self.limit_window(model, window_tokens)
        if window_tokens == error.window_tokens:
            await self._models.learn_capabilities(model, window_tokens=window_tokens)
        else:
            # An inferred window is not stored until a request has succeeded with it.
            self._reported_window_tokens = error.window_tokens

    async def record_response(
        self, model: Model, response: ModelResponse, *, has_overflowed: bool
    ) -> None:
        """Update the limits after a success. `has_overflowed` refers to its earlier attempts."""
        if self._reported_window_tokens:
            if response.prompt_tokens:  # From now on, it calibrates the token estimate.
                self.limit_window(model, self._reported_window_tokens)
                self._reported_window_tokens = None
            return
        # An inferred window never replaces one from the settings, the server or the model table.
        is_window_unknown = model.window_source in ("assumed", "learnt")
        window_limit = self._window_limits.get(model.ref)
        if has_overflowed and is_window_unknown and window_limit:
            await self._models.learn_capabilities(model, window_tokens=window_limit)
