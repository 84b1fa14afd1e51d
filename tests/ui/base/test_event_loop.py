import sys


def test_import_does_not_inspect_the_new_module(loop, tmp_path, monkeypatch):
    """Attribute access on a pydantic module triggers imports, which fail while it is loading."""
    source = "names = []\ndef __getattr__(name):\n    names.append(name)\n    raise AttributeError"
    (tmp_path / "recording_module.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    import recording_module

    del sys.modules["recording_module"]
    assert recording_module.names == []
