"""Secrets that stand for a person in the API."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone

from carsite.accounts.models import ApiToken, User

PREFIX = "carsite_"  # so that a leaked one can be recognised
USE_NOTED_EVERY = timedelta(minutes=1)  # noting every call would make each read a write


def issue(user: User, name: str) -> str:
    """Returns the token. It cannot be shown again."""
    token = PREFIX + secrets.token_urlsafe(32)
    ApiToken.objects.create(user=user, name=name, digest=digest_of(token))
    return token


def owner_of(token: str) -> User | None:
    """The person as they are now, so a token follows their role and ends with their access."""
    rows = ApiToken.objects.filter(digest=digest_of(token.strip()), user__is_active=True)
    found, now = rows.select_related("user").first(), timezone.now()
    if found and not (found.used_at and now - found.used_at < USE_NOTED_EVERY):
        rows.update(used_at=now)
    return found.user if found else None


def digest_of(secret: str) -> str:
    """The secrets are random, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()
