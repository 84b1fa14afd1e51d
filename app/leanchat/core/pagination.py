"""Splits tool results into pages, counting tokens the same way as the planner."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from leanchat.core.excerpts import TokenCounter, take_head
from leanchat.core.file_images import LocatedImage
from leanchat.core.parts import ImagePart
from leanchat.core.tokens import MAX_CHARACTERS_PER_TOKEN, estimate_tokens

_MIN_CONTENT_TOKENS = 60
_SAMPLE_NOTES = (
    "[m1000: read_file, characters 100000-200000 of 300000]\n"
    "[Part of the file: lines 1000-2000 of 3000. For more, use offset=200000.]"
)
"""A sample of the header and footer of a page, used to reserve tokens for them."""


@dataclass(frozen=True)
class PageBudget:
    """The size up to which one tool result is sent to the model whole."""

    max_tokens: float
    measure: TokenCounter = estimate_tokens
    includes_images: bool = True

    def limit_to(self, max_tokens: float) -> "PageBudget":
        return replace(self, max_tokens=min(self.max_tokens, max_tokens))

    def cut_page(self, text: str, start: int = 0) -> str:
        """Return the page of `text` at `start`. It is empty only at the end of `text`."""
        tokens = self.content_tokens
        max_length = int(tokens * MAX_CHARACTERS_PER_TOKEN) + 1
        return take_head(text[start : start + max_length], tokens, self.measure)

    def cut_page_with_images(
        self, text: str, start: int, images: Sequence[LocatedImage]
    ) -> tuple[str, tuple[ImagePart, ...]]:
        """Like `cut_page`, but also return the page's `images`, and end it where they exceed
        `max_tokens`. The first one is always included.
        """
        page, page_images = self.cut_page(text, start), list[ImagePart]()
        available_tokens = self.max_tokens
        for offset, _, image in images if self.includes_images else ():
            if start <= offset < start + len(page):
                available_tokens -= image.tokens
                if available_tokens < 0 and page_images:
                    return text[start:offset], tuple(page_images)
                page_images.append(image)
        return page, tuple(page_images)

    def take_lines(self, lines: Iterable[str]) -> tuple[list[str], bool]:
        """Return the first `lines` that fit, at least one, and whether any were omitted."""
        available_tokens, taken = self.content_tokens, list[str]()
        for line in lines:
            available_tokens -= self.measure(f"{line}\n") + 1
            if available_tokens < 0 and taken:
                return taken, True
            taken.append(line)
        return taken, False

    @property
    def content_tokens(self) -> float:
        """The size of a page without its header and footer."""
        return max(_MIN_CONTENT_TOKENS, self.max_tokens - self.measure(_SAMPLE_NOTES))
