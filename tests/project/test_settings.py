"""The CARSITE_* variables."""

import secrets

import httpx2
import pytest

from carsite import environment
from tests.live import LiveSite
from tests.services import free_port

S3 = {"S3_URL": "http://127.0.0.1:1/cars/site/a", "S3_ACCESS_KEY": "me", "S3_SECRET_KEY": "hush"}
PUBLIC_URL = "https://cars.example.com"


class ProxiedSite(LiveSite):
    def _announced_url(self):
        return f"Carsite is at {PUBLIC_URL}/" in self.log.read_text()


@pytest.fixture
def read(monkeypatch, tmp_path):
    def with_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"CARSITE_{name}", value)
        environment.public_url()
        return environment.secret_key(tmp_path), environment.file_storage()

    return with_variables


@pytest.mark.parametrize(
    ("variables", "reason"),
    [
        ({"SECRET_KEY": "hush"}, "CARSITE_SECRET_KEY needs 50"),
        ({"PUBLIC_URL": "cars.example.com"}, "CARSITE_PUBLIC_URL must look like"),
        ({"PUBLIC_URL": "https://example.com/cars"}, "cannot have a path"),
        (S3 | {"S3_URL": "s3://cars"}, "CARSITE_S3_URL must look like"),
        (S3 | {"S3_URL": "http://127.0.0.1:1/"}, "bucket's name"),
        (S3 | {"S3_ACCESS_KEY": ""}, "needs CARSITE_S3_ACCESS_KEY"),
    ],
)
def test_a_wrong_variable_is_named_and_its_value_is_not(read, variables, reason):
    with pytest.raises(SystemExit, match=reason) as refusal:
        read(**variables)
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize("url", ["mysql://me:hush@host/cars", "hush", "postgres://me:hu/sh@host"])
def test_a_database_url_must_be_postgresql_s(url):
    with pytest.raises(SystemExit, match="CARSITE_DATABASE_URL must look like"):
        environment.postgresql(url)


def test_a_given_secret_key_is_not_written_down(read, tmp_path):
    key = secrets.token_hex(32)
    assert read(SECRET_KEY=key)[0] == key
    assert list(tmp_path.iterdir()) == []


def test_an_s3_url_names_the_server_the_bucket_and_a_folder(read):
    options = read(**S3)[1]["OPTIONS"]
    parts = [options[name] for name in ("endpoint_url", "bucket_name", "location")]
    assert parts == ["http://127.0.0.1:1", "cars", "site/a"]


def test_a_database_that_does_not_answer_gets_a_plain_message(site):
    site.env["CARSITE_DATABASE_URL"] = f"postgres://me:hush@127.0.0.1:{free_port()}/cars"
    result = site.manage("clearsessions")
    assert result.stderr.startswith("Cannot use the database")
    assert "hush" not in result.stderr


def test_behind_tls_django_s_deployment_checks_pass(site):
    site.env["CARSITE_PUBLIC_URL"] = PUBLIC_URL
    result = site.manage("check", "--deploy", "--fail-level", "WARNING")
    assert (result.returncode, result.stderr) == (0, "")


def test_behind_tls_only_monitors_are_served_plain_http(tmp_path):
    port = free_port()
    site = ProxiedSite(tmp_path / "data", options=("--no-workers", "--port", port))
    site.env["CARSITE_PUBLIC_URL"] = PUBLIC_URL
    proxied = {"Host": "cars.example.com", "X-Forwarded-Proto": "https"}
    with site, httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:
        page = client.get("/accounts/sign-in/", headers=proxied)
        assert page.status_code == 200
        assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
        assert "Secure" in page.headers["Set-Cookie"]
        assert client.get("/models/").headers["Location"] == f"{PUBLIC_URL}/models/"
        assert client.get("/health").json()["database"]
        assert client.get("/metrics").status_code == 401
