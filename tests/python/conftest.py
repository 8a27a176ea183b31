import pytest


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch, python_environment):
    monkeypatch.chdir(tmp_path)
    for name, value in python_environment.items():
        monkeypatch.setenv(name, value)
