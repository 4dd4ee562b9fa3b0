"""The broker that needs no server: kombu's SQLAlchemy transport, made quick and cheap to poll."""

import json
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy as base
from sqlalchemy import Engine, NullPool, create_engine, text

from carsite.jobs.models import Queue

IDLE_POLL_S = 0.1  # kombu's own second is longer than a photo takes
EAGER_POLL_S = 0.025  # for whoever waits at the screen; a poll takes half a millisecond
BUSY_POLL_S = 0.01  # the gap between a batch's jobs; a busy worker's poll reads no file

OLDEST = text(
    "SELECT m.id, m.payload FROM kombu_message m JOIN kombu_queue q ON q.id = m.queue_id "
    "WHERE q.name = :queue ORDER BY m.id LIMIT 1"
)
TAKE = text("DELETE FROM kombu_message WHERE id = :id")


class Channel(base.Channel):
    def _engine_from_config(self) -> Engine:
        # Workers fork, and an open SQLite connection must not cross a fork.
        return create_engine(self.connection.client.hostname, poolclass=NullPool)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """Unlike kombu's, an empty poll takes no write lock and a delivery leaves no row."""
        engine, _ = self._open()
        with engine.begin() as database:
            message = database.execute(OLDEST, {"queue": queue}).first()
            if message and database.execute(TAKE, {"id": message.id}).rowcount:
                return json.loads(message.payload)
        raise Empty


class Transport(base.Transport):
    Channel = Channel

    @property
    def polling_interval(self) -> float:  # type: ignore[override]
        if not all(channel.qos.can_consume() for channel in self.channels):
            return BUSY_POLL_S
        return EAGER_POLL_S if Queue.INTERACTIVE in self._callbacks else IDLE_POLL_S
