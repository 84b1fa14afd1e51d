import json

from tests.support.web_server import start_web_server

ENGINE_ERRORS = [["brave", "Suspended: too many requests"], ["duckduckgo", "CAPTCHA"]]


async def run_search(harness, handle_request):
    with start_web_server(handle_request) as origin:
        harness.options |= {"web_search": True, "search_service": "searxng", "search_url": origin}
        return await harness.call_tool("web_search", query="tides")


async def test_bot_limiter_response_is_explained_and_not_retried(harness):
    paths = []

    def apply_limiter(http):
        paths.append(http.path)
        if "text/html" in http.headers["accept"]:
            http.send_body('{"results": []}')
        else:
            http.send_body("Too Many Requests", 429)

    result = await run_search(harness, apply_limiter)
    assert (result.outcome, len(paths)) == ("failed", 1)
    assert "server.limiter" in result.text
    assert "pass_ip" in result.text


async def test_no_results_with_failed_engines_is_an_error(harness):
    body = json.dumps({"results": [], "unresponsive_engines": ENGINE_ERRORS})
    result = await run_search(harness, lambda http: http.send_body(body))
    assert result.outcome == "failed"
    assert "brave (Suspended: too many requests), duckduckgo (CAPTCHA)" in result.text


async def test_partial_results_name_the_failed_engines(harness):
    results = [{"title": "Tides", "url": "https://site.test/tides"}]
    body = json.dumps({"results": results, "unresponsive_engines": ENGINE_ERRORS})
    result = await run_search(harness, lambda http: http.send_body(body))
    assert result.outcome == "done"
    assert result.text.startswith("Tides\nhttps://site.test/tides\n")
    assert "duckduckgo (CAPTCHA)" in result.text
