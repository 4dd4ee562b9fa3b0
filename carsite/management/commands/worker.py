import os
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from carsite.jobs.crew import die_with_supervisor, new_worker_name
from carsite.jobs.models import Queue
from carsite.jobs.worker import work

BACKGROUND_NICENESS = 10  # pages and interactive photos get the processor first


class Command(BaseCommand):
    help = "Run one more worker, beside those that `serve` starts."
    requires_system_checks = ()  # they import every view, which a worker never uses

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queues", nargs="+", choices=Queue.values, default=Queue.values, help="default: all"
        )
        parser.add_argument("--supervised", metavar="NAME", help=SUPPRESS)

    def handle(self, *, queues: list[str], supervised: str | None, **options: Any) -> None:
        os.environ["CELERY_SKIP_CHECKS"] = "1"  # Celery would run the same checks
        if supervised:
            die_with_supervisor()
        if Queue.INTERACTIVE not in queues:
            os.nice(BACKGROUND_NICENESS)
        work(supervised or new_worker_name(), [Queue(queue) for queue in queues])
