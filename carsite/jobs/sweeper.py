"""Makes sure that every job ends, whatever happens to workers and messages."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from carsite.jobs import broker
from carsite.jobs.models import SILENCE, Job, JobQuerySet, State, Worker

INTERVAL = timedelta(seconds=5)
RESEND_AFTER = timedelta(seconds=10)  # well past the moment between a delivery and its claim
MAX_CRASHES = 3  # by then it is the job that kills workers, not chance

COMMAND_DIED = "The command that was running this job stopped. Retry it, or run the command again."
KILLS_WORKERS = (
    f"The worker died {MAX_CRASHES} times on this job, perhaps for lack of memory. "
    "Try a smaller input, or free some memory and retry."
)


def sweep() -> None:
    long_ago = timezone.now() - SILENCE
    recover(Job.objects.filter(heartbeat_at__lt=long_ago))
    Worker.objects.filter(seen_at__lt=long_ago).delete()
    _resend_lost()


def recover(jobs: JobQuerySet) -> None:
    """Take running jobs from a process that has died. If it was only paused, it is fenced off."""
    running = jobs.filter(state=State.RUNNING)
    running.filter(worker="").finish(State.FAILED, "The command stopped", COMMAND_DIED)
    last_chance = running.filter(crashes__gte=MAX_CRASHES - 1)
    last_chance.finish(State.FAILED, "The worker died; giving up", KILLS_WORKERS)
    running.requeue("The worker died; queued again", crashes=F("crashes") + 1)


def _resend_lost() -> None:
    """A job that waits behind others is not lost, so only an empty queue is filled again."""
    empty = [queue for queue, messages in broker.backlog().items() if not messages]
    overdue = timezone.now() - RESEND_AFTER
    lost = Job.objects.filter(state=State.QUEUED, queue__in=empty, sent_at__lt=overdue)
    lost.update(sent_at=None)
    broker.send(Job.objects.all())
