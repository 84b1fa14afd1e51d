"""Generates resources/model_table.json from the installed genai-prices package."""

import json
import re
from importlib.metadata import version
from pathlib import Path

from genai_prices import types
from genai_prices.data import providers

from leanchat.providers.endpoints import load_presets

TABLE_PATH = Path(__file__).parent.parent / "resources" / "model_table.json"
RATE_NAMES = ("input", "output", "cache_read", "cache_write", "output_image")
# OpenAI reserves 128,000 tokens of these windows for output, whatever `max_output_tokens` is.
PROMPT_LIMITS = {("openai", 400_000): 272_000}


def build_regex(clause) -> str:
    match clause:
        case types.ClauseEquals():
            return f"^{re.escape(clause.equals.lower())}$"
        case types.ClauseStartsWith():
            return f"^{re.escape(clause.starts_with.lower())}"
        case types.ClauseEndsWith():
            return f"{re.escape(clause.ends_with.lower())}$"
        case types.ClauseContains():
            return re.escape(clause.contains.lower())
        case types.ClauseRegex():
            return clause.regex
        case types.ClauseOr():
            return "|".join(map(build_regex, clause.or_))
        case types.ClauseAnd():
            return "^" + "".join(f"(?=.*(?:{build_regex(part)}))" for part in clause.and_)
    raise TypeError(f"Unknown clause: {clause!r}")


def convert_rates(price) -> dict:
    """Return the fields of `Prices`. The highest tier becomes the long-context prices."""
    base_rates, long_rates, tier_starts = {}, {}, []
    for name in RATE_NAMES:
        rate = getattr(price, f"{name}_mtok", None)
        if isinstance(rate, types.TieredPrices):
            base_rates[name], long_rates[name] = float(rate.base), float(rate.tiers[-1].price)
            tier_starts.append(rate.tiers[-1].start)
        elif rate is not None:
            base_rates[name] = long_rates[name] = float(rate)
    if tier_starts:
        base_rates |= {"long_above_tokens": min(tier_starts), "long": long_rates}
    if search_rate := getattr(price, "web_searches_kcount", None):
        base_rates["search"] = float(search_rate)
    return base_rates


def convert_constraint(constraint) -> dict:
    match constraint:
        case None:
            return {}
        case types.StartDateConstraint():
            return {"from": constraint.start_date.isoformat()}
        case types.TimeOfDateConstraint():
            return {"hours": [f"{constraint.start_time:%H:%M}", f"{constraint.end_time:%H:%M}"]}
    raise TypeError(f"Unknown constraint: {constraint!r}")


def build_row(provider, model) -> dict:
    prices = model.prices
    if not isinstance(prices, list):
        prices = [types.ConditionalPrice(prices=prices)]
    entries = [
        convert_constraint(entry.constraint) | {"rates": convert_rates(entry.prices)}
        for entry in prices
    ]
    clauses = model.match.or_ if isinstance(model.match, types.ClauseOr) else [model.match]
    names = {
        model.id,
        *(clause.equals for clause in clauses if isinstance(clause, types.ClauseEquals)),
    }
    return {
        "names": sorted(name.lower() for name in names if provider.find_model(name) is model),
        "match": build_regex(model.match),
        "window": PROMPT_LIMITS.get((provider.id, model.context_window), model.context_window),
        "prices": [entry for entry in entries if {"input", "output"} <= entry["rates"].keys()],
    }


def format_table() -> str:
    """Return the table as JSON with one model per line, so that diffs are readable."""
    preset_vendors = {preset.vendor for preset in load_presets().values()}
    vendors = ",\n".join(
        f'"{provider.id}": [\n'
        + ",\n".join(json.dumps(build_row(provider, model)) for model in provider.models)
        + "\n]"
        for provider in providers
        if provider.id in preset_vendors
    )
    source = f"scripts/model_table.py, from genai-prices {version('genai-prices')} (MIT)"
    return f'{{"source": "{source}", "vendors": {{\n{vendors}\n}}}}\n'


if __name__ == "__main__":
    TABLE_PATH.write_text(format_table(), "utf-8")
