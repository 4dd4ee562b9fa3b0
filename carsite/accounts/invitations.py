"""The only way to an account: a link that works once."""

import secrets

from django.db import transaction
from django.urls import reverse

from carsite.accounts.models import Invitation, Role, User
from carsite.accounts.tokens import digest_of


def invite(role: str, *, note: str = "", invited_by: User | None = None) -> str:
    """Returns the link's path. It cannot be shown again."""
    token = secrets.token_urlsafe(24)
    Invitation.objects.create(digest=digest_of(token), role=role, note=note, invited_by=invited_by)
    return reverse("accounts:join", args=[token])


def invite_first_admin() -> str | None:
    """While the site has no admin, a new link for one. It replaces any earlier such link."""
    Invitation.objects.filter(invited_by=None).delete()
    if User.objects.filter(role=Role.ADMIN, is_active=True).exists():
        return None
    return invite(Role.ADMIN, note="The first admin")


def find(token: str) -> Invitation | None:
    return Invitation.objects.open().filter(digest=digest_of(token)).first()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> bool:
    """Save the new user with the invited role, unless somebody has just used the link."""
    deleted, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if deleted:
        user.role = invitation.role
        user.save()
    return bool(deleted)
