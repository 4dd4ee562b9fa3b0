"""Makes sure that every job ends, whatever happens to workers and messages."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from carsite.jobs import broker, scraps, scratch
from carsite.jobs.models import SILENCE, Job, JobQuerySet, Scrap, State, Worker

INTERVAL = timedelta(seconds=5)
RESEND_AFTER = timedelta(seconds=10)  # well past the moment between a delivery and its claim
SCRAP_LIFE = timedelta(days=1)  # a worker that is only silent may yet come to use its files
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
    scraps.free(Scrap.objects.filter(created_at__lt=timezone.now() - SCRAP_LIFE))


def clear_up_after(worker: str) -> None:
    """For a worker that is known to be dead, and not just silent."""
    scratch.free(worker)
    recover(Job.objects.filter(worker=worker))
    scraps.free(Scrap.objects.filter(worker=worker))


def recover(jobs: JobQuerySet) -> None:
    """Take running jobs from a process that has died. If it was only paused, it is fenced off."""
    running = jobs.filter(state=State.RUNNING)
    running.filter(worker="").finish(State.FAILED, "The command stopped", COMMAND_DIED)
    last_chance = running.filter(crashes__gte=MAX_CRASHES - 1)
    last_chance.finish(State.FAILED, "The worker died; giving up", KILLS_WORKERS)
    running.requeue("The worker died; queued again", crashes=F("crashes") + 1)


def _resend_lost() -> None:
    """Where a queue has fewer messages than jobs, the oldest have lost theirs. Others just wait."""
    overdue = timezone.now() - RESEND_AFTER
    for queue, messages in broker.backlog().items():
        sent = Job.objects.filter(state=State.QUEUED, queue=queue, sent_at__isnull=False)
        if (missing := sent.count() - messages) > 0:
            lost = sent.filter(sent_at__lt=overdue).order_by("sent_at")[:missing]
            sent.filter(pk__in=lost.values("pk")).update(sent_at=None)
    broker.send(Job.objects.all())
