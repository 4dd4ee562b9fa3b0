"""The Celery app. It carries job ids and nothing else."""

from celery import Celery
from django.conf import settings

JOB_TIME_LIMIT_S = 2 * 60 * 60  # builds take minutes: a job this old is stuck
KILL_AFTER_S = 60  # for one stuck in compiled code, where no exception can reach it
BROKER_PATIENCE_S = 5  # Redis answers in milliseconds, or else it is away

app = Celery("carsite")
app.conf.update(
    broker_url=settings.BROKER_URL or f"sqlite:///{settings.BROKER_FILE}",
    broker_transport=None if settings.BROKER_URL else "carsite.jobs.transport:Transport",
    broker_connection_max_retries=None,  # a worker waits for its broker
    broker_transport_options={
        "max_retries": 0,  # a page does not: the sweeper sends again
        "socket_connect_timeout": BROKER_PATIENCE_S,
        "socket_timeout": BROKER_PATIENCE_S,
    },
    task_acks_late=True,
    task_ignore_result=True,
    task_publish_retry=False,
    task_soft_time_limit=JOB_TIME_LIMIT_S,
    task_time_limit=JOB_TIME_LIMIT_S + KILL_AFTER_S,
    worker_cancel_long_running_tasks_on_connection_loss=False,  # a job needs no broker to end
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
    worker_redirect_stdouts=False,
)
