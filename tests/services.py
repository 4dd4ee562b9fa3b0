"""Redis, PostgreSQL and S3, each started for the tests on a free loopback port.

The fixtures that end in `_env` give the CARSITE_* variables of an empty database or bucket.
"""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from signal import SIGINT, SIGKILL

import pytest

from tests.live import PATIENCE_S, wait_for

HOST = "127.0.0.1"
DEBIAN_POSTGRESQL = Path("/usr/lib/postgresql")


def give_up(reason):
    """What a developer may lack, CI must have."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def find_program(name, package, folders=()):
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    return shutil.which(name, path=path) or give_up(f"This needs {name}: `apt install {package}`.")


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def fresh_name():
    return f"site{secrets.token_hex(6)}"


class Server:
    """A process that answers on `port` for the length of a `with` block."""

    stop_signal = SIGKILL
    user = None

    def __init__(self):
        self.port = free_port()
        self.password = secrets.token_hex(12)

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="carsite-service-"))
        self.prepare()
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, self.command)),
                cwd=self.folder,
                user=self.user,
                stdout=log,
                stderr=log,
            )
        try:
            wait_for(self._is_up, f"{type(self).__name__} to start")
        except BaseException:
            self.stop()
            raise

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(PATIENCE_S)

    def answers(self):
        with suppress(OSError), socket.create_connection((HOST, self.port)):
            return True

    def _is_up(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return self.answers()


class Redis(Server):
    """It saves nothing, so `stop` and then `start` bring it back empty, at the same address."""

    def __init__(self):
        super().__init__()
        self.url = f"redis://:{self.password}@{HOST}:{self.port}/0"
        self.command = [
            find_program("redis-server", "redis-server"),
            *("--bind", HOST, "--port", self.port, "--requirepass", self.password, "--save", ""),
        ]


class PostgreSQL(Server):
    stop_signal = SIGINT  # its "fast shutdown", which also frees its shared memory
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    def __init__(self):
        super().__init__()
        self.initdb = find_program("initdb", "postgresql", DEBIAN_POSTGRESQL.glob("*/bin"))
        self.command = [
            Path(self.initdb).with_name("postgres"),
            *("-D", "data", "-h", HOST, "-p", self.port, "-k", "", "-F"),
        ]

    def prepare(self):
        (self.folder / "password").write_text(self.password)
        if self.user:
            shutil.chown(self.folder, self.user)
        options = "-D data -U carsite --pwfile password -A password -E UTF8 --locale C.UTF-8 -N"
        command = [self.initdb, *options.split()]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True)

    def url(self, database):
        return f"postgres://carsite:{self.password}@{HOST}:{self.port}/{database}"

    def connect(self):
        import psycopg

        return psycopg.connect(self.url("postgres"), autocommit=True)

    def answers(self):
        from psycopg import OperationalError

        with suppress(OperationalError), self.connect():
            return True

    def new_database(self):
        """Returns its URL."""
        name = fresh_name()
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class S3(Server):
    def __init__(self):
        super().__init__()
        self.url = f"http://{HOST}:{self.port}"
        self.command = [sys.executable, "-m", "moto.server", "-H", HOST, "-p", self.port]

    def bucket(self, name):
        import boto3

        keys = {"aws_access_key_id": "carsite", "aws_secret_access_key": self.password}
        return boto3.resource("s3", "us-east-1", endpoint_url=self.url, **keys).Bucket(name)

    def new_bucket(self):
        """Returns the variables that name it."""
        bucket = self.bucket(fresh_name())
        bucket.create()
        return {
            "CARSITE_S3_URL": f"{self.url}/{bucket.name}",
            "CARSITE_S3_ACCESS_KEY": "carsite",
            "CARSITE_S3_SECRET_KEY": self.password,
        }


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    with S3() as server:
        yield server


@pytest.fixture
def redis_env(redis):
    return {"CARSITE_BROKER_URL": redis.url}


@pytest.fixture
def postgresql_env(postgresql):
    return {"CARSITE_DATABASE_URL": postgresql.new_database()}


@pytest.fixture
def s3_env(s3):
    return s3.new_bucket()


@pytest.fixture
def cluster_env(redis_env, postgresql_env, s3_env):
    """All that the machines of one site share."""
    return redis_env | postgresql_env | s3_env | {"CARSITE_SECRET_KEY": secrets.token_urlsafe(50)}
