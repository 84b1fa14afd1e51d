import contextlib
import io
import json
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanchat.transfer.readers import json_stream
from tests.transfer import fuzz

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda children: (
        st.lists(children, max_size=3) | st.dictionaries(st.text(), children, max_size=3)
    ),
    max_leaves=6,
)


@given(st.lists(VALUES, max_size=5), st.integers(1, 20), st.booleans(), st.sampled_from([None, 1]))
def test_entries_do_not_depend_on_the_read_size(entries, read_size, ensure_ascii, indent):
    data = json.dumps(entries, ensure_ascii=ensure_ascii, indent=indent).encode()
    stream = json_stream.JsonStream(io.BufferedReader(io.BytesIO(data)), "x")
    with mock.patch.object(json_stream, "READ_CHARACTERS", read_size), contextlib.closing(stream):
        assert list(stream.iterate_entries()) == entries


@pytest.mark.parametrize("first_seed", [0, 50])
def test_mutated_export_raises_an_expected_error_or_yields_valid_chats(first_seed):
    originals = fuzz.create_samples()
    for seed in range(first_seed, first_seed + 50):
        fuzz.check_seed(seed, originals)
