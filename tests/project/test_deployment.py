"""The Docker files and the manual agree with the code. No test here needs a Docker engine."""

import json
import re

import pytest
import yaml
from django.core.management import load_command_class

from carsite.jobs.models import Queue
from carsite.vision.weights import NETWORKS
from tests.live import ROOT

COMPOSE = (ROOT / "compose.yaml").read_text()
OURS = [each for each in yaml.safe_load(COMPOSE)["services"].values() if "build" in each]
MANUAL = (ROOT / "docs/running.md").read_text()


def variables_read():
    code = "".join(path.read_text() for path in (ROOT / "carsite").glob("*.py"))
    names = re.findall(r'(?:variable\("|_web_address\("|environ\.get\("CARSITE_)(\w+)', code)
    return {f"CARSITE_{name}" for name in names}


def parsed(name, *arguments):
    return load_command_class("carsite", name).create_parser("carsite", name).parse_args(arguments)


def test_the_containers_commands_serve_pages_and_every_queue():
    commands = [parsed(*service["command"]) for service in OURS]
    assert sorted(q for each in commands for q in getattr(each, "queues", [])) == sorted(Queue)
    default = re.search(r"^CMD (.*)", (ROOT / "Dockerfile").read_text(), re.M)[1]
    assert parsed(*json.loads(default)).host.is_unspecified


def test_compose_sets_only_variables_that_carsite_reads():
    assert {name for service in OURS for name in service["environment"]} <= variables_read()


def test_compose_has_no_default_password_and_publishes_to_this_host_alone():
    assert set(re.findall(r"\$\{\w+PASSWORD(..)", COMPOSE)) == {":?"}
    services = yaml.safe_load(COMPOSE)["services"].values()
    assert [port for each in services for port in each.get("ports", [])] == ["127.0.0.1:8000:8000"]


def test_the_manual_lists_every_variable():
    assert set(re.findall(r"^\| `(CARSITE_\w+)`", MANUAL, re.M)) == variables_read()


@pytest.mark.parametrize("network", NETWORKS, ids=lambda network: network.name)
def test_the_manual_gives_each_network_s_size_and_licence(network):
    assert f"`{network.repo}` | {network.megabytes:,} MB | {network.licence} |" in MANUAL
