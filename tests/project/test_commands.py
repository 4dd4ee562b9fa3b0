"""The command line, as a user's shell runs it."""

import socket
import stat
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command

from carsite.vision import networks, weights
from tests.live import ROOT


def shell(site, script):
    return site.manage("shell", "-v0", "-c", script).stdout.strip()


def test_the_secret_key_is_made_once_and_kept_private(site):
    script = "from django.conf import settings as s; print(s.SECRET_KEY, s.DEBUG)"
    first, second = shell(site, script), shell(site, script)
    key = site.data_dir / "secret_key"
    assert first == second == f"{key.read_text()} False"
    assert len(key.read_text()) >= 50
    assert [stat.S_IMODE(path.stat().st_mode) for path in (key, site.data_dir)] == [0o600, 0o700]


def test_commands_that_start_together_on_an_empty_folder_all_find_their_tables(site):
    command = [sys.executable, ROOT / "manage.py", "clearsessions"]
    processes = [subprocess.Popen(command, env=site.env, stdout=subprocess.PIPE) for _ in range(3)]
    assert [(each.communicate()[0], each.returncode) for each in processes] == [(b"", 0)] * 3


def test_a_data_folder_that_cannot_be_made_gets_a_plain_message(site):
    site.data_dir.touch()
    result = site.manage("serve", "--port", 0)
    assert result.returncode == 1
    assert result.stderr.startswith(f"Cannot use {site.data_dir} as the data folder")


def test_a_port_in_use_gets_a_plain_message(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = site.manage("serve", "--port", taken.getsockname()[1])
    assert result.returncode == 1
    assert "Choose another with --port" in result.stderr


def test_the_web_process_imports_none_of_the_large_libraries(site):
    script = (
        "import sys, carsite.management.commands.serve, carsite.urls, carsite.celery\n"
        "print(sorted({'torch', 'numba', 'transformers', 'scipy.special'} & set(sys.modules)))"
    )
    assert shell(site, script) == "[]"


def test_the_migrations_match_the_models(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes" in capsys.readouterr().out


def test_fetch_weights_lists_each_network_with_its_licence(monkeypatch, capsys):
    fetched, converted = [], []
    monkeypatch.setattr(networks, "runner", converted.append)
    monkeypatch.setattr(weights, "fetch", fetched.append)
    call_command("fetch_weights")
    lines = capsys.readouterr().out.splitlines()
    assert converted == list(networks.PARTS)
    assert fetched == list(weights.NETWORKS)
    assert all(each.licence in line for each, line in zip(fetched, lines, strict=True))


def test_a_failed_download_ends_fetch_weights_with_its_message(monkeypatch):
    def fail(network):
        raise weights.WeightsError("Could not download it.")

    monkeypatch.setattr(weights, "fetch", fail)
    with pytest.raises(CommandError, match="Could not download"):
        call_command("fetch_weights")
