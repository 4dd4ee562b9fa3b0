from datetime import timedelta

import pytest
from django.utils import timezone

from carsite.accounts.models import User
from carsite.jobs import runner, services, sweeper
from carsite.jobs.models import Job, State
from carsite.jobs.runner import Superseded, claim, execute
from tests.jobs import toys
from tests.live import wait_for


def results():
    return User.objects.filter(username__startswith="result").count()


def test_a_job_writes_its_result_and_ends_done(toy, run_jobs):
    toy()
    [job] = run_jobs()
    assert (job.state, job.attempt, job.error, results()) == (State.DONE, 1, "", 1)
    assert [line[9:] for line in job.log.splitlines()] == ["Started by test", "writing", "Done"]


def test_only_one_worker_wins_a_claim(toy):
    job = toy()
    assert claim(job.pk, "first")
    assert claim(job.pk, "second") is None


def test_a_doubled_message_runs_the_job_once(toy):
    job = toy()
    execute(job.pk, "first")
    execute(job.pk, "second")
    assert results() == 1


def test_a_message_for_a_deleted_job_is_ignored(db):
    assert claim(404, "first") is None


def test_a_paused_worker_cannot_write_after_its_job_was_handed_on(toy):
    job = toy()
    paused = claim(job.pk, "paused")
    sweeper.recover(Job.objects.all())
    successor = claim(job.pk, "successor")
    with pytest.raises(Superseded), paused.commit():
        User.objects.create(username="result-stale")
    with pytest.raises(Superseded):
        paused.report("late", 1, 2)
    successor.perform()
    job.refresh_from_db()
    assert (job.state, job.attempt, results()) == (State.DONE, 2, 1)


def test_a_paused_worker_cannot_fail_its_successor(toy):
    job = toy("refuse")
    paused = claim(job.pk, "paused")
    sweeper.recover(Job.objects.all())
    claim(job.pk, "successor")
    paused.perform()
    job.refresh_from_db()
    assert (job.state, job.error) == (State.RUNNING, "")


def test_a_job_error_is_shown_as_it_stands(toy, run_jobs):
    toy("refuse")
    [job] = run_jobs()
    assert job.state == State.FAILED
    assert job.error == "The frames cover half a turn. Upload a full turn."
    assert "Traceback" not in job.log


def test_a_fault_in_the_commit_leaves_no_result_and_a_traceback(toy, run_jobs):
    toy("break_midway")
    [job] = run_jobs()
    assert (job.state, results()) == (State.FAILED, 0)
    assert job.error == "Unexpected ValueError: no such wheel"
    assert "break_midway" in job.log


def test_a_handler_that_no_longer_exists_fails_its_job(toy, run_jobs):
    toy("renamed")
    [job] = run_jobs()
    assert job.state == State.FAILED


def test_reports_are_throttled_but_a_stage_s_start_and_end_are_written(toy, monkeypatch):
    monkeypatch.setattr(runner, "REPORT_INTERVAL_S", float("inf"))
    run = claim(toy().pk, "worker")
    seen = []
    for step in [("hull", 0, 3), ("hull", 1, 3), ("hull", 3, 3), ("curves", 0, 8)]:
        run.report(*step)
        seen.append(Job.objects.values_list("stage", "done", "total").get())
    assert seen == [("hull", 0, 3), ("hull", 0, 3), ("hull", 3, 3), ("curves", 0, 8)]


@pytest.mark.django_db(transaction=True)
def test_the_heart_beats_while_a_handler_says_nothing(toy, monkeypatch):
    beats = []
    monkeypatch.setattr(runner, "HEARTBEAT", timedelta(milliseconds=10))
    run = claim(toy().pk, "worker")
    beat = run.beat
    monkeypatch.setattr(run, "beat", lambda: beats or beats.append(beat()))
    monkeypatch.setattr(toys, "write_result", lambda run: wait_for(lambda: beats))
    run.perform()
    job = Job.objects.get()
    assert job.heartbeat_at > job.started_at


def test_time_left_follows_the_pace_of_the_stage():
    began = timezone.now() - timedelta(hours=1)
    job = Job(state=State.RUNNING, stage_started_at=began, done=2, total=8)
    assert round(job.time_left / timedelta(hours=1)) == 3


def test_a_cancelled_job_never_starts(toy):
    job = toy()
    services.cancel(job)
    execute(job.pk, "worker")
    assert (job.state, results()) == (State.CANCELLED, 0)


def test_cancelling_stops_a_running_job_even_if_it_is_retried_at_once(toy):
    job = toy()
    run = claim(job.pk, "worker")
    services.cancel(job)
    services.retry(job)
    run.perform()
    job.refresh_from_db()
    assert (job.state, results()) == (State.QUEUED, 0)


def test_a_finished_job_is_neither_cancelled_nor_retried(toy, run_jobs):
    toy()
    [job] = run_jobs()
    services.cancel(job)
    services.retry(job)
    assert job.state == State.DONE


def test_a_retry_clears_the_error_and_keeps_the_log(toy, run_jobs):
    toy("refuse")
    [job] = run_jobs()
    services.retry(job)
    assert (job.state, job.error, job.finished_at) == (State.QUEUED, "", None)
    assert "half a turn" in job.log


def test_a_command_runs_its_job_here_and_sends_nothing(
    db, messages, django_capture_on_commit_callbacks
):
    heard = []
    with django_capture_on_commit_callbacks(execute=True):
        job = services.run_now(
            "tests.jobs.toys.write_result", 1, title="x" * 999, report=lambda *s: heard.append(s)
        )
    assert (job.state, results(), len(job.title)) == (State.DONE, 1, 300)
    assert heard == [("writing", 0, 1)]
    assert messages() == []


def test_ctrl_c_leaves_a_command_s_job_cancelled(db):
    with pytest.raises(KeyboardInterrupt):
        services.run_now("tests.jobs.toys.press_ctrl_c", 1, title="A toy")
    assert Job.objects.get().state == State.CANCELLED
