"""A real site with toy networks, as its API and its data folder show it."""

import itertools
import os
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import httpx2

from tests.faults.gates import Gate
from tests.live import PATIENCE_S, LiveSite, wait_for
from tests.reconstruction.toys import noise, sources

ISSUE_TOKEN = """
from carsite.accounts import tokens
from carsite.accounts.models import Role, User
for name in ("ada", "ben"):
    print(tokens.issue(User.objects.get_or_create(username=name, role=Role.CURATOR)[0], "tests"))
"""
NAMED_FILES = """
SELECT file FROM reconstruction_frame UNION SELECT file FROM reconstruction_stage
UNION SELECT file FROM reconstruction_uploadpart UNION SELECT archive FROM reconstruction_build
UNION SELECT signature FROM reconstruction_build UNION SELECT scene FROM reconstruction_build
UNION SELECT thumbnail FROM reconstruction_build UNION SELECT file FROM recognition_photo
"""
seeds = itertools.count()


class FaultSite(LiveSite):
    """All that it writes, temporary files included, lies on `disk`."""

    def __init__(self, disk, options=(), **variables):
        super().__init__(disk / "data", "tests.faults.settings", options)
        self.log = disk.with_suffix(".log")
        self.scratch = disk / "tmp"
        self.scratch.mkdir(parents=True, exist_ok=True)
        self.env |= {"TMPDIR": str(self.scratch), **variables}
        self.tokens = None

    def __enter__(self):
        super().__enter__()
        self.tokens = self.tokens or self.manage("shell", "-v0", "-c", ISSUE_TOKEN).stdout.split()
        self.api, self.colleague = map(self._client, self.tokens)
        return self

    def _client(self, token):
        headers = {"Authorization": f"Bearer {token}", "Connection": "close"}
        return httpx2.Client(
            base_url=f"{self.url}/api", headers=headers, timeout=PATIENCE_S, trust_env=False
        )

    @contextmanager
    def worker(self, *queues):
        """One that no server looks after, as on another machine."""
        command_line = self._command_line("worker", "--queues", *queues)
        with subprocess.Popen(command_line, env=self.env, start_new_session=True) as process:
            try:
                yield process
            finally:
                os.killpg(process.pid, signal.SIGKILL)

    def gate(self, point):
        return Gate(self.data_dir, point)

    def get(self, path, **query):
        return self.api.get(path, params=query or None).raise_for_status().json()

    def post(self, path, **request):
        return self.api.post(path, **request).raise_for_status().json()

    def upload_turn(self):
        """Of a new model. Returns the upload's path."""
        seed = next(seeds)
        frames = [("file", (frame.name, frame.data)) for frame in sources(seed)]
        upload = self.post("/uploads", data={"name": f"Car {seed}"}, files=frames)
        return f"/uploads/{upload['id']}"

    def build(self):
        """Returns a new model's sequence, once it is built."""
        upload = self.ended(self.upload_turn())
        assert upload["state"] == "done", upload
        return upload["sequence"]

    def rebuild(self, sequence):
        job = self.post(f"/sequences/{sequence['id']}/build")
        return f"/jobs/{job['id']}"

    def queue_photo(self):
        """Returns the paths of a new photo and of its job."""
        photo = self.post("/photos", files=new_photo())
        return f"/photos/{photo['id']}", f"/jobs/{photo['job']['id']}"

    def ended(self, path):
        """A job or an upload, once it has ended."""
        wait_for(lambda: self.get(path)["state"] not in ("queued", "running"), f"{path} to end")
        return self.get(path)

    def done_once(self, job):
        """Waits for the job. Returns how many attempts it took."""
        log = self.ended(job)["log"]
        assert (log.count(" Done\n"), log.endswith(" Done\n")) == (1, True), log
        return log.count("Started by")

    def drain(self):
        """Wait until the background worker has dealt with all that it was given."""
        self.ended(self.queue_photo()[1])

    def build_numbers(self, sequence):
        return [each["number"] for each in self.get("/builds", sequence=sequence["id"])["items"]]

    def column(self, sql):
        with closing(sqlite3.connect(self.data_dir / "carsite.sqlite3")) as database:
            return [value for (value,) in database.execute(sql)]

    def assert_tidy(self):
        """Every row has its file, every file has its row, and no temporary file is left."""
        files = self.data_dir / "files"

        def odd_files():
            stored = {str(path.relative_to(files)) for path in _files_in(files)}
            return (stored ^ set(self.column(NAMED_FILES))) | set(_files_in(self.scratch))

        try:
            wait_for(lambda: not odd_files())
        finally:
            assert odd_files() == set()


def kill_worker(child):
    os.killpg(os.getpgid(child), signal.SIGKILL)


def kill_child(child):
    """As the kernel does when memory runs out."""
    os.kill(child, signal.SIGKILL)


def new_photo():
    return {"file": ("street.png", noise([1, next(seeds)]))}


def _files_in(folder):
    return [Path(top, name) for top, _, names in os.walk(folder) for name in names]
