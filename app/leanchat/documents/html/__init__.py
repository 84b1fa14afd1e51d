"""Converts HTML to Markdown. These are jobs for the worker process, which imports the parsers."""


def convert_html_to_markdown(page: bytes | str, url: str, is_whole_page: bool = False) -> str:
    """Return the title and main content, or "" for a page that has no text without scripts."""
    from leanchat.documents.html.page import convert_page

    return convert_page(page, url, is_whole_page=is_whole_page, includes_title=True)


def convert_html_fragment(page: bytes | str, url: str = "") -> str:
    """Return all visible text of `page`, such as the body of an e-mail."""
    from leanchat.documents.html.page import convert_page

    return convert_page(page, url, is_whole_page=True, includes_title=False)
