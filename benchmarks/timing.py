"""A site under the clock, and times set beside the nearest-neighbour alternative's."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2

MANAGE = Path(__file__).parents[1] / "manage.py"
NEW_TOKEN = """
from carsite.accounts import models, tokens
user, _ = models.User.objects.get_or_create(username="benchmark", role=models.Role.CURATOR)
print(tokens.issue(user, "benchmark"))
"""


@dataclass(frozen=True)
class Peer:
    """The alternative's seconds a photo, with detection and without."""

    D: float
    P: float

    @classmethod
    def timed(cls, *arguments: object, few: Path, many: Path) -> "Peer":
        def seconds(*options: object) -> float:
            said = _run(*arguments, *options, env=dict(os.environ)).stderr
            return float(re.findall(r"seconds_per_photo=(\S+)", said)[0])

        return cls(seconds("--detect", "--photos", few), seconds("--photos", many))

    def show(self, work: str, seconds: float) -> None:
        ratios = f"D / {self.D / seconds:.2f} = {seconds / self.P:.3g} P"
        print(f"{work}: {seconds:.3f} s = {ratios}", flush=True)


@dataclass(frozen=True)
class Site:
    folder: Path

    @property
    def env(self) -> dict[str, str]:
        """With none of the caller's services, so that no real site is touched."""
        kept = {name: value for name, value in os.environ.items() if "CARSITE_" not in name}
        return kept | {"CARSITE_DATA_DIR": str(self.folder)}

    def lines(self, *arguments: object) -> list[dict]:
        said = _run(MANAGE, *arguments, "--json", env=self.env).stdout
        return list(map(json.loads, said.splitlines()))

    def wall_seconds(self, *arguments: object) -> float:
        started = time.perf_counter()
        self.lines(*arguments)
        return time.perf_counter() - started

    def shell(self, code: str) -> str:
        return _run(MANAGE, "shell", "--no-imports", "-c", code, env=self.env).stdout.strip()

    @contextmanager
    def served(self) -> Iterator[tuple[httpx2.Client, int]]:
        """A curator's API client, and the server's process id."""
        headers = {"Authorization": f"Bearer {self.shell(NEW_TOKEN)}"}
        command = [sys.executable, MANAGE, "serve", "--port", "0"]
        with subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
                options = {"headers": headers, "timeout": 120, "trust_env": False}
                yield httpx2.Client(base_url=f"{url}/api", **options), server.pid
            finally:
                server.terminate()


def _run(*command: object, env: dict[str, str]) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [sys.executable, *map(str, command)], capture_output=True, text=True, env=env
    )
    if not done.stdout:  # a photo with no answer makes a command exit non-zero, and is timed too
        raise SystemExit(done.stderr)
    return done
