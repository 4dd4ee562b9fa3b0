import pytest

from carsite.celery import app
from carsite.jobs.models import Queue
from carsite.jobs.services import enqueue


@pytest.fixture
def toy(db):
    """Queues a job for one of the handlers in `toys`."""

    def queue_one(handler="write_result", subject=1, **fields):
        fields = {"title": "A toy", "queue": Queue.BATCH} | fields
        return enqueue(f"tests.jobs.toys.{handler}", subject, **fields)

    return queue_one


@pytest.fixture
def messages():
    """Empties the real broker. Calling it takes the job ids that wait in a queue."""

    def take(queue=Queue.BATCH):
        with app.connection_for_read() as connection, connection.channel() as channel:
            waiting = iter(lambda: channel.basic_get(queue.value, no_ack=True), None)
            return [message.payload[0][0] for message in waiting]

    for queue in Queue:
        take(queue)
    return take
