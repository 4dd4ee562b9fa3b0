from celery import Task

from carsite.celery import app
from carsite.jobs.broker import TASK
from carsite.jobs.runner import execute


@app.task(name=TASK, bind=True)
def run_job(task: Task, job_id: int) -> None:
    execute(job_id, worker=task.request.hostname.removeprefix("celery@"))
