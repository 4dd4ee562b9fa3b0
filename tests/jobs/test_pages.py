from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from carsite.jobs import overview
from carsite.jobs.models import Job, Queue, State, Worker
from carsite.jobs.runner import claim, execute
from carsite.jobs.templatetags.jobs import span
from carsite.jobs.worker import Shift


def queue_page(client, **query):
    return client.get(reverse("jobs:list"), query)


def states():
    return list(Job.objects.order_by("pk").values_list("state", flat=True))


def test_an_empty_queue_names_the_next_step(viewer):
    assert "Upload frames or photos" in queue_page(viewer).text


def test_a_running_job_shows_its_stage_its_count_and_its_time_left(viewer, toy):
    job = toy()
    claim(job.pk, "worker").report("hull", 3, 12)
    for page in (queue_page(viewer), viewer.get(job.get_absolute_url())):
        assert all(words in page.text for words in ("Hull", "3 of 12", " left"))


def test_running_jobs_come_first_then_queued_ones_then_the_newest(viewer, toy):
    running, queued, old, new = (toy() for _ in range(4))
    claim(running.pk, "worker")
    execute(old.pk, "worker")
    execute(new.pk, "worker")
    assert queue_page(viewer).context["rows"] == [running, queued, new, old]


def test_a_batch_is_one_row_that_opens_into_pages_of_jobs(viewer, toy):
    jobs = [toy(batch="a&b") for _ in range(60)]
    execute(jobs[0].pk, "worker")
    alone = toy()
    page = queue_page(viewer)
    job, batch = page.context["rows"]
    assert (batch.done, batch.total, batch.state, job) == (1, 60, State.RUNNING, alone)
    assert "1 of 60" in page.text
    assert "batch=a%26b" in page.text
    assert len(queue_page(viewer, batch="a&b").context["rows"]) == 50
    assert len(queue_page(viewer, batch="a&b", page=2).context["rows"]) == 10


def test_the_queue_filters_by_state_and_forgives_a_bad_page(viewer, toy, run_jobs):
    failed, _ = toy("refuse"), toy()
    run_jobs()
    assert queue_page(viewer, state="failed", page="x").context["rows"] == [failed]


def test_titles_and_logs_stay_text(viewer, toy):
    job = toy(title="<b>Kia</b>")
    claim(job.pk, "worker").report("<b>stage</b>", 0, 1)
    assert "<b>" not in queue_page(viewer).text + viewer.get(job.get_absolute_url()).text


def test_a_curator_cancels_and_retries_a_whole_batch(curator, toy):
    first, _, _ = toy(batch="a"), toy(batch="a"), toy(batch="b")
    execute(first.pk, "worker")
    curator.post(reverse("jobs:cancel", args=[first.pk]), {"whole_batch": ""})
    assert states() == [State.DONE, State.CANCELLED, State.QUEUED]
    curator.post(reverse("jobs:retry", args=[first.pk]), {"whole_batch": ""})
    assert states() == [State.DONE, State.QUEUED, State.QUEUED]


@pytest.mark.parametrize(
    ("referer", "destination"),
    [
        ("http://testserver/models/3/", "http://testserver/models/3/"),
        ("http://elsewhere.invalid/", "/jobs/"),
        ("", "/jobs/"),
    ],
)
def test_a_button_leads_back_to_its_own_page(curator, toy, referer, destination):
    response = curator.post(reverse("jobs:cancel", args=[toy().pk]), HTTP_REFERER=referer)
    assert response.url == destination


def test_a_viewer_can_neither_cancel_nor_retry(viewer, toy):
    job = toy()
    for action in ("jobs:cancel", "jobs:retry"):
        assert viewer.post(reverse(action, args=[job.pk])).status_code == 403
        assert reverse(action, args=[job.pk]) not in queue_page(viewer).text
    assert states() == [State.QUEUED]


def test_the_banner_and_the_health_check_follow_the_workers(viewer, client):
    def warned():
        return "No worker is running" in queue_page(viewer).text, client.get("/health").status_code

    Shift("one", [Queue.BUILDS, Queue.BATCH]).show_presence()
    assert warned() == (True, 503)
    Shift("two", [Queue.INTERACTIVE]).show_presence()
    assert warned() == (False, 200)
    Worker.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    assert warned() == (True, 503)


@pytest.mark.parametrize(
    ("seconds", "words"), [(0.2, "1 s"), (75, "75 s"), (200, "3 min"), (4800, "1 h 20 min")]
)
def test_lengths_of_time_read_as_people_say_them(seconds, words):
    assert span(timedelta(seconds=seconds)) == words


def test_a_batch_that_moves_on_while_its_page_is_made_shows_as_its_first_job(db):
    first, _ = (Job.objects.create(handler="toy", subject=n, batch="b") for n in range(2))
    queued = Job.objects.filter(state=State.QUEUED)
    page = list(overview.groups(queued, fold=True))
    Job.objects.update(state=State.DONE)
    assert overview.rows(queued, page) == [first]
