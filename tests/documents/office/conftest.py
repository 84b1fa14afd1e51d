import pytest

from leanchat.documents.readers import extract_attachment
from tests.documents.office.builders import FEATURE_DOCUMENTS, FILES_DIRECTORY, read_zip


@pytest.fixture(scope="session")
def feature_files():
    """The same features in each format, by suffix."""
    converted = read_zip((FILES_DIRECTORY / "features.zip").read_bytes())
    files = {name.rpartition(".")[2]: data for name, data in converted.items()}
    return files | {suffix: create() for suffix, (create, _) in FEATURE_DOCUMENTS.items()}


@pytest.fixture
def read_features(feature_files):
    return lambda suffix: extract_attachment(f"a.{suffix}", feature_files[suffix])
