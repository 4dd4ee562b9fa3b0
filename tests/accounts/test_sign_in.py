from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from carsite.accounts import throttle
from carsite.accounts.models import SignInAttempt
from tests.live import PASSWORD

pytestmark = pytest.mark.usefixtures("viewer")


def sign_in(client, username="viewer", password=PASSWORD, **meta):
    return client.post(
        reverse("accounts:login"), {"username": username, "password": password}, **meta
    )


def guess(client, times):
    for _ in range(times):
        assert "do not match" in sign_in(client, password="wrong").text


def test_the_right_password_signs_in_and_signing_out_ends_that(client):
    assert sign_in(client).url == "/"
    assert client.get("/jobs/").status_code == 200
    client.post(reverse("accounts:logout"))
    assert client.get("/jobs/").url == "/accounts/sign-in/?next=/jobs/"


def test_five_wrong_passwords_shut_out_even_the_right_one_for_a_while(client):
    guess(client, 5)
    assert "Too many wrong passwords" in sign_in(client).text
    SignInAttempt.objects.update(made_at=timezone.now() - timedelta(minutes=16))
    assert sign_in(client).status_code == 302


def test_a_stranger_s_guesses_do_not_lock_the_owner_out(client):
    guess(client, 5)
    assert sign_in(client, REMOTE_ADDR="192.0.2.7").status_code == 302


def test_signing_in_forgives_earlier_typos(client):
    for _ in range(2):
        guess(client, 4)
        assert sign_in(client).status_code == 302


def test_one_address_cannot_walk_through_many_names(client):
    for number in range(throttle.TRIES_PER_ADDRESS):
        throttle.admit(f"name{number}", "127.0.0.1")
    assert "Too many wrong passwords" in sign_in(client).text


def test_an_empty_form_is_not_a_try(client):
    assert "required" in sign_in(client, username="").text
    assert not SignInAttempt.objects.exists()


def test_a_live_part_of_a_page_sends_the_whole_page_to_sign_in(client):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/models/"}
    response = client.get(reverse("jobs:banner"), headers=headers)
    assert response["HX-Redirect"] == "/accounts/sign-in/?next=/models/"


def test_anyone_changes_their_own_password(viewer, client):
    new = "nine yellow coupes"
    form = {"old_password": PASSWORD, "new_password1": new, "new_password2": new}
    assert viewer.get(reverse("accounts:password")).status_code == 200
    viewer.post(reverse("accounts:password"), form)
    assert sign_in(client, password=new).status_code == 302
