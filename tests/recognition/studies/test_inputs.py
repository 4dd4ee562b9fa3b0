from recognition.studies import inputs


def test_a_change_at_any_depth_of_the_measuring_code_is_a_new_release(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "package_files", lambda package: tmp_path)

    def digest_with(name):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
        return inputs.code_digest.__wrapped__()

    assert digest_with("edges.py") != digest_with("networks/modules.py")
    assert digest_with("edges.py") == digest_with("networks/__pycache__/modules.pyc")
