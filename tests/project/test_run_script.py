"""`./run`, in a checkout whose Python only says how it was called."""

import shutil
import subprocess

import pytest

from tests.live import ROOT


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "a checkout"
    (root / ".venv/bin").mkdir(parents=True)
    shutil.copy(ROOT / "run", root)
    (root / "requirements.txt").write_text("django\n")
    for name in ("python", "pip"):
        (root / ".venv/bin" / name).write_text('#!/bin/sh\necho "$PWD: $*"\n')
        (root / ".venv/bin" / name).chmod(0o755)
    return root


def run(checkout, *arguments):
    command = [checkout / "run", *arguments]
    return subprocess.run(command, cwd=checkout.parent, capture_output=True, text=True, check=True)


def test_it_installs_only_when_the_requirements_change(checkout):
    installed = ["pip install" in run(checkout, "help").stderr for _ in range(2)]
    (checkout / "requirements.txt").write_text("django\ncelery\n")
    installed.append("pip install" in run(checkout, "help").stderr)
    assert installed == [True, False, True]


def test_a_command_has_standard_output_to_itself_and_runs_in_the_caller_s_folder(checkout):
    output = run(checkout, "recognize", "--json").stdout
    assert output == f"{checkout.parent}: {checkout}/manage.py recognize --json\n"


def test_options_alone_go_to_serve(checkout):
    assert run(checkout, "--port", "9").stdout.endswith("manage.py serve --port 9\n")
