"""Fetches and parses the model list of each kind of server."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from leanchat.core.model import ApiFormat, Prices, Quirk
from leanchat.core.parts import JsonObject
from leanchat.providers.endpoints import Preset
from leanchat.providers.errors import ApiStatusError, MalformedResponseError
from leanchat.providers.formats.decoding import parse_object, parse_string
from leanchat.providers.local.catalog import has_reasoning_switch
from leanchat.providers.model_catalog import OLLAMA_WINDOW_TOKENS, ON_OFF_EFFORTS, ListedModel

FetchJson = Callable[[str, JsonObject | None], Awaitable[Any]]
"""`fetch_json(path, body)` returns the parsed response to a POST, or to a GET if `body` is None."""

MAX_PAGES = 20

_BASIC_EFFORTS = ("low", "medium", "high")
_EFFORTS = (*_BASIC_EFFORTS, "xhigh", "max")
_WINDOW_FIELDS = (
    "context_length",
    "context_window",
    "max_context_length",
    "max_model_len",
    "max_input_tokens",
)
_UNUSABLE_DEPLOYMENT_STATUSES = ("creating", "failed", "canceled", "deleted", "disabled")
_NON_CHAT_MODEL_ID = re.compile(
    r"embed|rerank|moderation|whisper|transcribe|realtime|dall-e|sora|orpheus|prompt-guard"
    r"|(^|[-/])(tts|ocr)\b|^(chat)?gpt-(image|audio|live)|^(babbage|davinci)-|grok-(voice|imagine)"
    r"|:batch$",
    re.IGNORECASE,
)


async def list_models(
    api: ApiFormat, fetch_json: FetchJson, preset: Preset | None
) -> list[ListedModel]:
    """Return the server's chat models."""
    models = await _list_all_models(api, fetch_json, preset)
    return [
        model for model in models if not _NON_CHAT_MODEL_ID.search(model.base_model_id or model.id)
    ]


async def describe_model(
    api: ApiFormat, fetch_json: FetchJson, model_id: str, preset: Preset | None
) -> ListedModel | None:
    """Return the server's description of `model_id`, or None if it is not listed."""
    if api == "ollama":
        loaded_windows = await _fetch_ollama_loaded_windows(fetch_json)
        return await _describe_ollama_model(fetch_json, model_id, loaded_windows)
    models = await _list_all_models(api, fetch_json, preset)
    bare_id = model_id.removeprefix("models/")
    # An alias omits the date suffix, and llama.cpp serves its only model under any id.
    dated_id = re.compile(re.escape(bare_id) + r"-\d{8}")
    matches = [
        *(model for model in models if model.id == bare_id),
        *(model for model in models if dated_id.fullmatch(model.id)),
        *(model for model in models if model.local and len(models) == 1),
    ]
    return replace(matches[0], id=model_id) if matches else None


async def load_model(fetch_json: FetchJson, model_id: str) -> None:
    """Make Ollama load the model with its default window, which no endpoint reports earlier."""
    await fetch_json("api/generate", {"model": model_id, "stream": False, "shift": False})


async def _list_all_models(
    api: ApiFormat, fetch_json: FetchJson, preset: Preset | None
) -> list[ListedModel]:
    if preset and preset.deployments_path:
        return [
            ListedModel(parse_string(row["id"]), base_model_id=parse_string(row.get("model")))
            for row in await _fetch_rows(fetch_json, preset.deployments_path)
            if row.get("status") not in _UNUSABLE_DEPLOYMENT_STATUSES
        ]
    if api == "gemini":
        return await _list_gemini_models(fetch_json)
    if api == "ollama":
        return await _list_ollama_models(fetch_json)
    rows = await _fetch_rows(fetch_json, "models?limit=1000" if api == "anthropic" else "models")
    models = [
        _parse_anthropic_model(row) if row.get("type") == "model" else _parse_compatible_model(row)
        for row in rows
    ]
    # llama.cpp and LM Studio report more through their own APIs. `owned_by` identifies them.
    owners = {parse_string(row.get("owned_by")) for row in rows}
    if "llamacpp" in owners and len(models) == 1:
        return [_apply_llamacpp_props(models[0], await _fetch_optional(fetch_json, "/props"))]
    if "organization_owner" in owners:
        response = await _fetch_optional(fetch_json, "/api/v1/models")
        return _parse_lm_studio_models(response) or models
    return models


async def _fetch_rows(fetch_json: FetchJson, path: str) -> list[JsonObject]:
    """Return the active rows of a list. Pages are followed only if `path` has a query."""
    rows: list[JsonObject] = []
    cursor = ""
    for _ in range(MAX_PAGES):
        page = await fetch_json(path + cursor, None)
        rows += page if isinstance(page, list) else page["data"] or ()
        if isinstance(page, list) or not page.get("has_more") or "?" not in path:
            break
        cursor = f"&after_id={quote(page['last_id'])}"
    return [row for row in rows if row.get("lifecycle") != "retired" and row.get("active", True)]


async def _fetch_optional(fetch_json: FetchJson, path: str) -> JsonObject:
    """Return {} if the server does not serve `path`. HTTP 401 is still raised."""
    try:
        return parse_object(await fetch_json(path, None))
    except ApiStatusError as error:
        if error.status == 401:
            raise
    except MalformedResponseError:
        pass
    return {}


def _parse_token_limit(*values: Any) -> int | None:
    """Return the first of `values` that is a positive integer."""
    return next((value for value in values if type(value) is int and value > 0), None)


def _parse_optional_bool(value: Any) -> bool | None:
    return None if value is None else bool(value)


def _parse_anthropic_model(row: JsonObject) -> ListedModel:
    def is_supported(*path: str) -> bool | None:
        node = parse_object(row.get("capabilities"))
        for key in path:
            node = parse_object(node.get(key))
        return _parse_optional_bool(node.get("supported"))

    efforts: tuple[str, ...] | None = None
    quirks: tuple[Quirk, ...] = ()
    if is_supported("thinking") is False:
        efforts = ()
    elif is_supported("thinking", "types", "adaptive") is False:
        efforts, quirks = ("none", *_BASIC_EFFORTS), ("effort_is_budget",)
    elif (can_disable := is_supported("thinking", "types", "disabled")) is not None:
        if not can_disable and is_supported("thinking", "types", "between_tools"):
            quirks = ("off_is_between_tools",)
        levels = tuple(effort for effort in _EFFORTS if is_supported("effort", effort))
        efforts = ("none", *levels) if can_disable or quirks else levels
    return ListedModel(
        parse_string(row["id"]),
        name=parse_string(row.get("display_name")),
        window_tokens=_parse_token_limit(row.get("max_input_tokens")),
        max_output_tokens=_parse_token_limit(row.get("max_tokens")),
        images=is_supported("image_input"),
        pdf=is_supported("pdf_input"),
        web_search=is_supported("server_tools", "web_search"),
        native_clearing=is_supported("context_management")
        and is_supported("context_management", "clear_tool_uses_20250919"),
        efforts=efforts,
        quirks=quirks,
    )


def _parse_compatible_model(row: JsonObject) -> ListedModel:
    capabilities = row["capabilities"] if isinstance(row.get("capabilities"), dict) else {}
    model = ListedModel(
        parse_string(row["id"]),
        name=parse_string(row.get("name") or row.get("display_name")),
        window_tokens=_parse_token_limit(
            parse_object(row.get("meta")).get("n_ctx"), *map(row.get, _WINDOW_FIELDS)
        ),
        max_output_tokens=_parse_token_limit(
            parse_object(row.get("top_provider")).get("max_completion_tokens"),
            row.get("max_completion_tokens"),
        ),
        tools=_parse_optional_bool(capabilities.get("function_calling")),
        images=_parse_optional_bool(capabilities.get("vision")),
        local=row.get("owned_by") in ("llamacpp", "vllm") or None,
    )
    # The remaining fields are OpenRouter's.
    if (parameters := row.get("supported_parameters")) is None:
        return model
    modalities = parse_object(row.get("architecture")).get("input_modalities") or ()
    return replace(
        model,
        tools="tools" in parameters,
        images="image" in modalities,
        pdf="file" in modalities,
        efforts=_parse_openrouter_efforts(row) if "reasoning" in parameters else (),
        prices=_parse_openrouter_prices(parse_object(row.get("pricing"))),
    )


def _parse_openrouter_efforts(row: JsonObject) -> tuple[str, ...]:
    """Return the model's efforts in ascending order, with "none" if reasoning is optional."""
    reasoning = parse_object(row.get("reasoning"))
    # Without a list, OpenRouter maps any effort to the model's own control.
    supported = reasoning.get("supported_efforts") or _BASIC_EFFORTS
    levels = tuple(effort for effort in ("minimal", *_EFFORTS) if effort in supported)
    return ("none", *levels) if reasoning.get("mandatory") is False else levels


def _parse_openrouter_prices(pricing: JsonObject) -> Prices | None:
    def parse_price(name: str) -> float | None:
        # A router model, whose price depends on the model that it selects, lists -1.
        price_per_token = float(pricing.get(name) or -1)
        return round(price_per_token * 1e6, 9) if 0 <= price_per_token < 1 else None

    input_price, output_price = parse_price("prompt"), parse_price("completion")
    if input_price is None or output_price is None:
        return None
    return Prices(
        input_price, output_price, parse_price("input_cache_read"), parse_price("input_cache_write")
    )


def _apply_llamacpp_props(model: ListedModel, props: JsonObject) -> ListedModel:
    loaded_window_tokens = parse_object(props.get("default_generation_settings")).get("n_ctx")
    chat_template = parse_string(props.get("chat_template"))
    return replace(
        model,
        name=re.split(r"[/\\]", model.id)[-1].removesuffix(".gguf"),
        window_tokens=_parse_token_limit(loaded_window_tokens, model.window_tokens),
        images=_parse_optional_bool(parse_object(props.get("modalities")).get("vision")),
        efforts=ON_OFF_EFFORTS if has_reasoning_switch(chat_template) else None,
    )


def _parse_lm_studio_models(response: JsonObject) -> list[ListedModel]:
    """Only loaded models have a window, because LM Studio chooses it at load time."""
    models = []
    for row in response.get("models", ()):
        if row.get("type") == "embedding":
            continue
        instances = row.get("loaded_instances", ())
        windows = [instance["config"].get("context_length") for instance in instances]
        model = ListedModel(
            parse_string(row["key"]),
            name=parse_string(row.get("display_name")),
            window_tokens=_parse_token_limit(*windows),
            images=_parse_optional_bool(parse_object(row.get("capabilities")).get("vision")),
            local=True,
        )
        models.append(model)
    return models


async def _list_gemini_models(fetch_json: FetchJson) -> list[ListedModel]:
    models: list[ListedModel] = []
    cursor = ""
    for _ in range(MAX_PAGES):
        page = await fetch_json(f"models?pageSize=1000{cursor}", None)
        # Google omits `thinking` where it is false; a proxy may omit it for every model.
        default_thinking = not any("thinking" in row for row in page["models"])
        models += [
            ListedModel(
                parse_string(row["name"]).removeprefix("models/"),
                name=parse_string(row.get("displayName")),
                window_tokens=_parse_token_limit(row.get("inputTokenLimit")),
                max_output_tokens=_parse_token_limit(row.get("outputTokenLimit")),
                efforts=None if row.get("thinking", default_thinking) else (),
            )
            for row in page["models"]
            if "generateContent" in row.get("supportedGenerationMethods", ["generateContent"])
        ]
        if not (page_token := parse_string(page.get("nextPageToken"))):
            break
        cursor = f"&pageToken={quote(page_token)}"
    return models


async def _list_ollama_models(fetch_json: FetchJson) -> list[ListedModel]:
    """List a model by name alone if the request for its description fails."""
    rows = (await fetch_json("api/tags", None))["models"] or ()
    names = [parse_string(row["name"]) for row in rows]
    loaded_windows = await _fetch_ollama_loaded_windows(fetch_json)
    results = await asyncio.gather(
        *(_describe_ollama_model(fetch_json, name, loaded_windows) for name in names),
        return_exceptions=True,
    )
    return [
        result if isinstance(result, ListedModel) else ListedModel(name)
        for name, result in zip(names, results, strict=True)
        if result is not None
    ]


async def _fetch_ollama_loaded_windows(fetch_json: FetchJson) -> dict[str, int | None]:
    rows = (await _fetch_optional(fetch_json, "api/ps")).get("models") or ()
    return {row["name"]: _parse_token_limit(row.get("context_length")) for row in rows}


async def _describe_ollama_model(
    fetch_json: FetchJson, name: str, loaded_windows: dict[str, int | None]
) -> ListedModel | None:
    """Return None for a non-chat model.

    `window_tokens` is the `num_ctx` that requests will set, which is at least the loaded window.
    """
    details = await fetch_json("api/show", {"model": name})
    capabilities = details.get("capabilities")
    if capabilities and "completion" not in capabilities:
        return None
    is_remote = bool(details.get("remote_host")) or name.endswith("cloud")

    info = parse_object(details.get("model_info"))
    architecture = info.get("general.architecture")
    trained_tokens = _parse_token_limit(info.get(f"{architecture}.context_length"))
    loaded_tokens = loaded_windows.get(name) or loaded_windows.get(f"{name}:latest") or 0
    num_ctx = re.search(r"^num_ctx\s+(\d+)", parse_string(details.get("parameters")), re.MULTILINE)
    # Newer versions report a window that the user has configured for the server.
    server_tokens = _parse_token_limit(details.get("serving_context_length")) or 0
    configured_tokens = int(num_ctx[1]) if num_ctx else max(server_tokens, OLLAMA_WINDOW_TOKENS)
    window_tokens = max(loaded_tokens, configured_tokens)
    if trained_tokens:
        window_tokens = min(window_tokens, trained_tokens)
    is_window_final = (
        is_remote
        or num_ctx
        or server_tokens
        or loaded_tokens >= configured_tokens
        or window_tokens == trained_tokens
    )

    # Only gpt-oss has levels; the other thinking models are on or off.
    efforts = _BASIC_EFFORTS if "gpt-oss" in name else ON_OFF_EFFORTS
    return ListedModel(
        name,
        window_tokens=trained_tokens if is_remote else window_tokens,
        tools="tools" in capabilities if capabilities else None,
        images="vision" in capabilities if capabilities else None,
        efforts=efforts if "thinking" in (capabilities or ()) else (),
        local=not is_remote,
        needs_loading=not is_window_final,
    )
