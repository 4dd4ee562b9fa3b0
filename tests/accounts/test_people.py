from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from carsite.accounts.invitations import accept, invite, invite_first_admin
from carsite.accounts.models import Invitation, Role, User
from tests.live import PASSWORD

pytestmark = pytest.mark.django_db


def join(link, username="ada", password=PASSWORD, **extra):
    form = {"username": username, "password1": password, "password2": password}
    return Client().post(link, form | extra)


def change_access(client, person, **form):
    response = client.post(reverse("accounts:change_access", args=[person.pk]), form, follow=True)
    person.refresh_from_db()
    return response


def test_the_first_link_makes_one_admin_and_then_stops_working():
    link = invite_first_admin()
    assert join(link).url == "/"
    assert join(link, "eve").status_code == 410
    assert User.objects.get().is_admin
    assert invite_first_admin() is None


def test_each_start_without_an_admin_replaces_the_link(client):
    old, new = invite_first_admin(), invite_first_admin()
    assert (client.get(old).status_code, client.get(new).status_code) == (410, 200)


def test_two_people_racing_for_one_link_make_one_account():
    invite(Role.VIEWER)
    first, second = Invitation.objects.get(), Invitation.objects.get()
    assert accept(first, User(username="ada"))
    assert not accept(second, User(username="eve"))
    assert User.objects.count() == 1


def test_a_weak_password_or_a_taken_name_keeps_the_link_open(viewer):
    link = invite(Role.CURATOR)
    assert "too common" in join(link, password="password").text
    assert "already exists" in join(link, "Viewer").text
    assert join(link).status_code == 302


def test_an_invitation_gives_its_own_role_and_no_other(admin):
    link = admin.post(reverse("accounts:people"), {"role": "curator"}).context["link"]
    join(link, role="admin")
    assert User.objects.get(username="ada").role == Role.CURATOR


def test_the_database_holds_no_working_link():
    token = invite(Role.ADMIN).split("/")[-2]
    assert token not in str(list(Invitation.objects.values()))


def test_an_invitation_expires():
    link = invite(Role.VIEWER)
    Invitation.objects.update(created_at=timezone.now() - timedelta(days=8))
    assert join(link).status_code == 410


def test_an_invitation_can_be_revoked(admin):
    link = invite(Role.VIEWER)
    admin.post(reverse("accounts:revoke", args=[Invitation.objects.get().pk]))
    assert join(link).status_code == 410


def test_an_admin_promotes_a_viewer(admin, viewer):
    assert not viewer.user.can_curate
    change_access(admin, viewer.user, role="curator", is_active="on")
    assert viewer.user.can_curate


def test_switching_someone_off_ends_their_session_and_their_invitations(admin, curator):
    link = invite(Role.ADMIN, invited_by=curator.user)
    change_access(admin, curator.user, role="admin")
    assert curator.get("/jobs/").status_code == 302
    assert join(link).status_code == 410


def test_an_admin_cannot_lock_themselves_out(admin):
    assert "your own access" in change_access(admin, admin.user, role="viewer").text
    assert admin.user.is_admin
    assert admin.user.is_active


def test_an_unknown_role_is_refused(admin, viewer):
    assert "Choose viewer" in change_access(admin, viewer.user, role="owner").text
    assert viewer.user.is_active


def test_only_admins_manage_people(curator, viewer):
    assert curator.get(reverse("accounts:people")).status_code == 403
    assert change_access(curator, viewer.user, role="admin").status_code == 403
    assert curator.post(reverse("accounts:revoke", args=[1])).status_code == 403
