"""Posts photos to a real site while its workers are killed, and checks each is answered once.

CARSITE_DATA_DIR=COPY python -m benchmarks.soak FOLDER [--photos N]

The data folder needs a built model, and keeps the photos, so give it a copy.
"""

import argparse
import json
import os
import re
import secrets
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import django
import httpx2

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "carsite.settings")
django.setup()

from carsite.accounts import tokens  # noqa: E402
from carsite.accounts.models import Role, User  # noqa: E402
from carsite.jobs.crew import new_worker_name  # noqa: E402
from carsite.jobs.models import Job, State  # noqa: E402
from recognition.models import Photo  # noqa: E402
from recognition.services import RECOGNISE_HANDLER  # noqa: E402
from reconstruction.geometry.file_names import is_picture_name  # noqa: E402

MANAGE = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]
WORKERS = 2
POLL_S = 0.5
REQUEST_PATIENCE_S = 60


class Workers:
    """Nobody tells the site of a kill, so it must notice the silence, as across machines."""

    def __init__(self, kill_every_s: float) -> None:
        self.kills = 0
        self._processes = [self._start() for _ in range(WORKERS)]
        self._interval_s = kill_every_s
        self._last_kill = time.monotonic()

    def kill_one_if_due(self) -> None:
        if time.monotonic() - self._last_kill >= self._interval_s:
            self._kill(self._processes.pop(0))
            self._processes.append(self._start())
            self.kills += 1
            self._last_kill = time.monotonic()

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *exception: object) -> None:
        for process in self._processes:
            self._kill(process)

    def _start(self) -> subprocess.Popen[bytes]:
        command = [*MANAGE, "worker", "--queues", "batch", "--supervised", new_worker_name()]
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=sys.stderr, start_new_session=True
        )

    def _kill(self, process: subprocess.Popen[bytes]) -> None:
        with process:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def site_api() -> Iterator[httpx2.Client]:
    command = [*MANAGE, "serve", "--port", "0", "--no-workers"]
    on_loopback = os.environ | {"CARSITE_PUBLIC_URL": ""}
    with subprocess.Popen(command, env=on_loopback, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())
            if not url:
                raise SystemExit("The server did not start.")
            user, _ = User.objects.get_or_create(username="soak", role=Role.CURATOR)
            yield httpx2.Client(
                base_url=f"{url[0]}/api",
                headers={"Authorization": f"Bearer {tokens.issue(user, 'soak')}"},
                timeout=REQUEST_PATIENCE_S,
                trust_env=False,
            )
        finally:
            server.terminate()


def post(api: httpx2.Client, path: Path) -> int:
    """Bytes after the picture's end make each file new to the site, which stores a file once."""
    data = path.read_bytes() + secrets.token_bytes(16)
    reply = api.post("/photos", files={"file": (path.name, data)})
    if reply.is_error:
        raise SystemExit(f"{path} was refused with status {reply.status_code}: {reply.text}")
    return reply.json()["id"]


def outcome(photo_id: int) -> str:
    photo = Photo.objects.filter(pk=photo_id).first()
    jobs = list(Job.objects.filter(handler=RECOGNISE_HANDLER, subject=photo_id))
    if photo is None or not jobs:
        return "lost"
    ranks = list(photo.detections.values_list("rank", flat=True))
    if sum(job.log.count(" Done\n") for job in jobs) > 1 or len(set(ranks)) < len(ranks):
        return "doubled"
    if jobs[0].state != State.DONE:
        return jobs[0].state
    return "answered" if photo.answer_id or photo.error else "lost"


def soak(paths: list[Path], kill_every_s: float, most_s: float) -> dict[str, int]:
    started, posted, unsent = time.monotonic(), list[int](), paths[::-1]
    with site_api() as api, Workers(kill_every_s) as workers:
        last_job = Job.objects.order_by("pk").values_list("pk", flat=True).last() or 0
        jobs = Job.objects.filter(pk__gt=last_job, handler=RECOGNISE_HANDLER)
        while (unsent or jobs.active().exists()) and time.monotonic() - started < most_s:
            workers.kill_one_if_due()
            if unsent:
                posted.append(post(api, unsent.pop()))
            else:
                time.sleep(POLL_S)
    return {"photos": len(paths), "answered": 0, "lost": 0, "doubled": 0} | {
        **Counter(map(outcome, set(posted))),
        "kills": workers.kills,
        "run_again": jobs.filter(attempt__gt=1).count(),
        "seconds": round(time.monotonic() - started),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="its photos are used in turn, and again")
    parser.add_argument("--photos", type=int, default=1000)
    parser.add_argument("--kill-every", type=float, default=30, metavar="SECONDS")
    parser.add_argument("--minutes", type=float, default=30, help="give up after this long")
    options = parser.parse_args()
    found = sorted(path for path in options.folder.rglob("*") if is_picture_name(path.name))
    if not found:
        parser.error(f"{options.folder} holds no photos")
    paths = list(islice(cycle(found), options.photos))
    counts = soak(paths, options.kill_every, options.minutes * 60)
    print(json.dumps(counts))
    sys.exit(counts["answered"] != counts["photos"])


if __name__ == "__main__":
    main()
