import re
from datetime import timedelta

from django.db.models import F
from django.utils import timezone
from playwright.sync_api import expect

from carsite.jobs.models import Job, Queue, State, Worker
from carsite.jobs.runner import claim, execute
from tests.browser.pages import assert_usable
from tests.live import wait_for
from tests.recognition.toys import matcher  # noqa: F401
from tests.reconstruction.toys import built, noise, pipeline  # noqa: F401


def test_a_batch_is_watched_cancelled_and_retried(built, matcher, tab, run_jobs):  # noqa: F811
    built()
    tab.goto("/photos/")
    files = [{"name": f"{n}.png", "mimeType": "image/png", "buffer": noise(n)} for n in range(5)]
    tab.locator("input[type=file]").first.set_input_files(files)
    queued = Job.objects.filter(state=State.QUEUED, title__contains=".png").order_by("pk")
    wait_for(lambda: tab.wait_for_timeout(1) or queued.count() == len(files), "the upload")
    first, second, *_ = queued
    tab.goto("/jobs/")
    banner = tab.get_by_text("No worker is running")
    expect(banner).to_be_visible()

    tomorrow = timezone.now() + timedelta(days=1)  # alive, however long the test takes
    Worker.objects.bulk_create(
        Worker(name="test", queue=queue, seen_at=tomorrow) for queue in Queue
    )
    execute(first.pk, worker="test")
    claim(second.pk, worker="test").report("aligning", 1, 4)
    Job.objects.update(stage_started_at=F("stage_started_at") - timedelta(minutes=1))
    expect(banner).to_be_hidden()
    batch = tab.get_by_role("row", name="and 4 more")
    expect(batch).to_contain_text("1 of 5 · about")
    assert_usable(tab)

    batch.get_by_role("link", name="1 running").click()
    tab.get_by_role("link", name=second.title).click()
    expect(tab.locator("#job")).to_contain_text(
        re.compile(r"Aligning\s+1 of 4\s+· about \d+ min left")
    )
    expect(tab.locator("#log")).to_contain_text("Started by test")
    assert_usable(tab)

    tab.goto("/jobs/")
    batch.get_by_role("button", name="Cancel").click()
    expect(batch).to_contain_text("4 cancelled")
    batch.get_by_role("button", name="Retry").click()
    expect(batch).to_contain_text("4 queued")
    run_jobs()
    expect(batch).to_contain_text("5 done")
