from datetime import timedelta

from django.utils import timezone

from carsite.celery import app
from carsite.jobs import broker
from carsite.jobs.models import SILENCE, Job, Queue, State
from carsite.jobs.runner import claim
from carsite.jobs.sweeper import INTERVAL, sweep
from carsite.jobs.worker import Shift


def backdate(field):
    Job.objects.update(**{field: timezone.now() - timedelta(minutes=1)})


def die_on(job, worker="doomed"):
    claim(job.pk, worker)
    backdate("heartbeat_at")
    sweep()
    job.refresh_from_db()


def test_a_job_is_sent_to_its_queue_on_commit(toy, messages, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        job = toy(queue=Queue.INTERACTIVE)
        assert messages(Queue.INTERACTIVE) == []
    assert messages(Queue.INTERACTIVE) == [job.pk]


def test_a_job_outlasts_a_broker_that_is_away(
    toy, messages, monkeypatch, django_capture_on_commit_callbacks
):
    def refuse(*arguments, **options):
        raise ConnectionRefusedError

    with monkeypatch.context() as patch, django_capture_on_commit_callbacks(execute=True):
        patch.setattr(app, "send_task", refuse)
        job = toy()
    backdate("sent_at")
    sweep()
    assert messages() == [job.pk]


def test_a_lost_message_is_sent_again(toy, messages):
    job = toy()
    sweep()
    assert messages() == [job.pk]
    sweep()
    assert messages() == []
    backdate("sent_at")
    sweep()
    assert messages() == [job.pk]


def test_a_lost_message_is_sent_again_though_its_queue_stays_busy(toy, messages):
    lost = toy()
    sweep()
    messages()
    backdate("sent_at")
    later = toy()
    broker.send(Job.objects.all())
    sweep()
    assert messages() == [later.pk, lost.pk]


def test_silence_is_noticed_in_time_to_run_a_job_again_within_a_minute():
    assert timedelta(minutes=1) > SILENCE + 2 * INTERVAL


def test_jobs_that_only_wait_their_turn_are_not_sent_again(toy, messages):
    jobs = [toy() for _ in range(3)]
    sweep()
    backdate("sent_at")
    sweep()
    assert messages() == [job.pk for job in jobs]


def test_a_job_whose_heart_beats_is_left_alone(toy, messages):
    run = claim(toy().pk, "worker")
    backdate("heartbeat_at")
    run.beat()
    sweep()
    assert (Job.objects.get().state, messages()) == (State.RUNNING, [])


def test_a_silent_job_is_queued_and_sent_again(toy, messages):
    job = toy()
    die_on(job)
    assert (job.state, messages()) == (State.QUEUED, [job.pk])


def test_a_job_that_kills_three_workers_fails(toy):
    job = toy()
    states = []
    for _ in range(3):
        die_on(job)
        states.append(job.state)
    assert states == [State.QUEUED, State.QUEUED, State.FAILED]
    assert "died 3 times" in job.error


def test_no_worker_takes_over_a_command_s_job(toy, messages):
    job = toy()
    die_on(job, worker="")
    assert (job.state, messages()) == (State.FAILED, [])
    assert "command" in job.error


def test_a_recovered_job_does_not_wait_for_its_new_message(toy):
    recovered, following, last = toy(), toy(), toy()
    die_on(recovered)
    Shift("worker", [Queue.BATCH]).run(following.pk)
    assert list(Job.objects.active()) == [last]
