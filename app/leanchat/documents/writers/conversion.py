"""The entry points of the conversion. Call `convert_markdown` in the worker process."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import NamedTuple

from leanchat.core.errors import LeanchatError
from leanchat.core.i18n import TranslatableString
from leanchat.core.parts import ImagePart, JsonObject
from leanchat.documents.figures.figure import Figure, FigureStyle, get_figure_kind
from leanchat.documents.figures.rendering import render_figure
from leanchat.documents.figures.vega_lite import list_data_names
from leanchat.documents.writers.blocks import (
    Block,
    Code,
    ImageLink,
    Paragraph,
    Picture,
    Span,
    parse_blocks,
)

MAX_MARKDOWN_CHARACTERS = 5_000_000
WRITER_MODULES = {".docx": "word", ".xlsx": "excel", ".pptx": "powerpoint", ".pdf": "pdf"}
"""Each module has a function `write_document(blocks) -> bytes`."""


class ResourceNames(NamedTuple):
    """What a Markdown text refers to, and the caller must load."""

    image_paths: list[str]
    data_names: list[str]


@dataclass
class Resources:
    """The content of each of the `ResourceNames`, or the message of the error that it caused."""

    images: dict[str, Sequence[ImagePart]] = field(default_factory=dict)
    """A file can have several pages or tiles."""
    datasets: dict[str, Sequence[JsonObject]] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """How the data files were read, such as which date order was assumed."""

    def check_loaded(self, names: Sequence[str]) -> None:
        for name in names:
            if name in self.errors:
                raise LeanchatError(self.errors[name])


class ConvertedDocument(NamedTuple):
    """`problems` has the reason for each chart or image that is in the file as text."""

    data: bytes
    problems: list[str]
    notes: tuple[str, ...]
    """See `Resources.notes`."""


def list_resource_names(markdown: str) -> ResourceNames:
    if len(markdown) > MAX_MARKDOWN_CHARACTERS:
        raise LeanchatError(
            TranslatableString(
                "A document's Markdown may have up to {limit:,} characters.",
                limit=MAX_MARKDOWN_CHARACTERS,
            )
        )
    names = ResourceNames([], [])
    for block in parse_blocks(markdown):
        if isinstance(block, ImageLink):
            names.image_paths.append(block.path)
        elif figure := _get_figure(block):
            try:
                names.data_names.extend(list_data_names(figure))
            except LeanchatError:
                continue  # `convert_markdown` reports it.
    return names


def convert_markdown(suffix: str, markdown: str, resources: Resources) -> ConvertedDocument:
    blocks: list[Block] = []
    problems = []
    for block in parse_blocks(markdown):
        try:
            blocks += _resolve_block(block, resources)
        except LeanchatError as error:
            problems.append(error.message)
            if isinstance(block, ImageLink):
                block = Paragraph([Span(block.description or block.path)])
            blocks.append(block)
    writer = import_module(f"{__package__}.{WRITER_MODULES[suffix]}")
    return ConvertedDocument(writer.write_document(blocks), problems, tuple(resources.notes))


def _resolve_block(block: Block | ImageLink, resources: Resources) -> list[Block]:
    """Replace an image link, a chart or a diagram with its picture."""
    if isinstance(block, ImageLink):
        resources.check_loaded([block.path])
        return [
            Picture(image.data, image.width, image.height, block.description)
            for image in resources.images[block.path]
        ]
    if figure := _get_figure(block):
        resources.check_loaded(list_data_names(figure))
        image = render_figure(figure, resources.datasets, FigureStyle())
        return [Picture(*image, description=figure.kind.capitalize())]
    return [block]


def _get_figure(block: Block) -> Figure | None:
    if isinstance(block, Code) and (kind := get_figure_kind(block.language)):
        return Figure(kind, block.text)
    return None
