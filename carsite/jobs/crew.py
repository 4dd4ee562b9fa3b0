"""The worker processes of one `serve`: started, replaced when they die, and stopped with it."""

import logging
import os
import secrets
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from carsite.jobs import sweeper
from carsite.jobs.models import Job, Queue, State, Worker

# Each worker holds the networks in memory and can fill every core, so two are enough:
# one for whoever is waiting at the screen, and one for everything else.
SHIFTS = ((Queue.INTERACTIVE,), (Queue.BUILDS, Queue.BATCH))
GRACE_S = 3  # lets a photo finish; a build is queued again for the next start
START_S = 20  # a worker signs on within two or three; one that cannot must not hold up the site
POLL_S = 0.1

logger = logging.getLogger(__name__)


def new_worker_name() -> str:
    return f"{secrets.token_hex(3)}@{socket.gethostname()}"


class WorkerProcess:
    def __init__(self, queues: Sequence[Queue]) -> None:
        self.queues = queues
        self.name = new_worker_name()
        self.jobs = Job.objects.filter(worker=self.name, state=State.RUNNING)
        self.process = subprocess.Popen(
            [sys.executable, sys.argv[0], "worker", "--supervised", self.name, "--queues", *queues],
            stdin=subprocess.PIPE,  # see `die_with_supervisor`
            stdout=subprocess.DEVNULL,  # Celery's farewells; problems go to standard error
            start_new_session=True,  # a group to kill as one, and out of Ctrl-C's reach
        )

    def is_alive(self) -> bool:
        return self.process.poll() is None

    def is_starting(self) -> bool:
        return self.is_alive() and Worker.objects.filter(name=self.name).count() < len(self.queues)

    def kill(self) -> None:
        with suppress(ProcessLookupError), self.process:
            os.killpg(self.process.pid, signal.SIGKILL)

    def sign_off(self) -> None:
        Worker.objects.filter(name=self.name).delete()


class Crew:
    def __init__(self, shifts: Sequence[Sequence[Queue]]) -> None:
        self.workers = [WorkerProcess(queues) for queues in shifts]

    def await_arrival(self) -> None:
        """Or else the first caller would be told that no worker is running."""
        _wait_while(lambda: any(each.is_starting() for each in self.workers), START_S)

    def replace_the_dead(self) -> None:
        for place, worker in enumerate(self.workers):
            if not worker.is_alive():
                logger.warning("Worker %s died. Starting another.", worker.name)
                worker.kill()  # its child may have outlived it
                worker.sign_off()
                sweeper.clear_up_after(worker.name)
                self.workers[place] = WorkerProcess(worker.queues)

    def stop(self) -> None:
        try:
            self._let_jobs_finish()
        finally:
            for worker in self.workers:
                worker.kill()
        for worker in self.workers:
            worker.sign_off()
            worker.jobs.requeue("The server stopped; queued again")
            sweeper.clear_up_after(worker.name)

    def _let_jobs_finish(self) -> None:
        for worker in self.workers:
            worker.process.terminate()
        _wait_while(lambda: any(each.jobs.exists() for each in self.workers), GRACE_S)


def _wait_while(condition: Callable[[], bool], patience_s: float) -> None:
    deadline = time.monotonic() + patience_s
    while time.monotonic() < deadline and condition():
        time.sleep(POLL_S)


def die_with_supervisor() -> None:
    """For a `WorkerProcess`: its standard input closes however `serve` ends, kill -9 included."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
