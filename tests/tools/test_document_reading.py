import json
import re

import PIL.Image

from leanchat.core.parts import FilePart, ImagePart
from leanchat.tools.document_output import limit_file_images
from tests.documents import samples

NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": ["café = 1\n", "other = 2"]}]})


async def test_pages_of_a_scan_are_read_with_their_images(harness):
    first, *others = (PIL.Image.new("L", (1600, 1600), shade) for shade in range(3))
    data = samples.save_to_bytes(
        lambda file: first.save(file, "TIFF", save_all=True, append_images=others)
    )
    harness.create_file("a.tif", data)
    result = await harness.call_tool("read_file", path="a.tif")
    offset = int(re.search(r"offset=(\d+)", result.text)[1])
    next_result = await harness.call_tool("read_file", path="a.tif", offset=offset)
    assert [image.name for image in result.images] == ["Image 1", "Image 2"]
    assert [image.name for image in next_result.images] == ["Image 3"]


async def test_notebook_is_searched_as_it_is_read(harness):
    harness.create_file("a.ipynb", NOTEBOOK)
    text = await harness.call_expecting_success("read_file", path="a.ipynb")
    matches = await harness.call_expecting_success("search_files", pattern="café")
    assert text.splitlines()[2] == "café = 1" and "a.ipynb:3: café = 1" in matches


async def test_notebook_is_overwritten_only_after_its_source_was_read(harness):
    harness.create_file("a.ipynb", NOTEBOOK)
    assert "raw=true" in await harness.call_expecting_success("read_file", path="a.ipynb")
    await harness.call_expecting_error("write_file", path="a.ipynb", content="{}")
    assert await harness.call_expecting_success("read_file", path="a.ipynb", raw=True) == NOTEBOOK
    await harness.call_expecting_success("write_file", path="a.ipynb", content="{}")


def test_download_says_how_many_of_its_images_are_included():
    images = tuple(ImagePart("image/png", b"x", f"Image {n}", 2000, 2000) for n in (1, 2, 3))
    file = FilePart("a.pdf", "application/pdf", "[Image 1] [Image 2] [Image 3]", images=images)
    text, included_images = limit_file_images(file)
    assert included_images == images[:2] and "first 2 of 3 images" in text
