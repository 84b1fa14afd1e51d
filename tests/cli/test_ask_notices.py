from tests.documents.test_containers import create_zip
from tests.support.cli_runner import run_cli


def test_omitted_content_is_reported_to_the_user_and_the_model(fake, home, tmp_path):
    fake.write_settings(home)
    (path := tmp_path / "a.zip").write_bytes(create_zip({"a.txt": "text", "b.bin": b"\0"}))
    notice = "Left out: b.bin is a binary file, not text."
    assert f"a.zip: {notice}" in run_cli("ask", "--attach", path, "Read").stderr
    assert notice in fake.requests[0].text
