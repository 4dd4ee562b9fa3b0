import pytest

from carsite.jobs import runner
from carsite.jobs.models import Queue, State
from carsite.jobs.services import run_now


@pytest.fixture(autouse=True)
def short_turns(monkeypatch):
    monkeypatch.setattr(runner, "TURN_S", 0)


def state_after_one_turn(job):
    runner.execute(job.pk, "worker")
    job.refresh_from_db()
    return job.state


@pytest.mark.parametrize("queue", [Queue.BATCH, Queue.BUILDS])
def test_a_long_job_gives_way_and_ends_once_the_others_have(toy, messages, queue):
    study, waiting = toy("measure_photos"), toy(queue=queue)
    assert (state_after_one_turn(study), messages()) == (State.QUEUED, [study.pk])
    assert list(map(state_after_one_turn, [waiting, study])) == [State.DONE] * 2


def test_it_does_not_give_way_to_a_photo_that_has_its_own_worker(toy):
    toy(queue=Queue.INTERACTIVE)
    assert state_after_one_turn(toy("measure_photos")) == State.DONE


def test_it_starts_again_before_the_time_limit_though_nobody_waits(toy, monkeypatch):
    monkeypatch.setattr(runner, "LONGEST_TURN_S", 0)
    assert state_after_one_turn(toy("measure_photos")) == State.QUEUED


def test_a_command_and_a_job_that_cannot_resume_keep_their_turn(toy):
    toy()
    assert state_after_one_turn(toy()) == State.DONE
    assert run_now("tests.jobs.toys.measure_photos", 1, title="A toy").state == State.DONE
