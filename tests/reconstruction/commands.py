"""Runs a command in this process."""

import json
from io import StringIO
from types import SimpleNamespace

from django.core.management import CommandError, call_command


def run(*arguments):
    out, err, failure = StringIO(), StringIO(), None
    try:
        call_command(*map(str, arguments), stdout=out, stderr=err)
    except CommandError as error:
        failure = str(error)
    lines = out.getvalue().splitlines()
    lines = [json.loads(line) for line in lines] if "--json" in arguments else lines
    return SimpleNamespace(lines=lines, progress=err.getvalue(), failure=failure)
