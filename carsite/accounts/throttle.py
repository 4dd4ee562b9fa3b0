"""Limits how fast passwords can be guessed."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from carsite.accounts.models import SignInAttempt

WINDOW_MINUTES = 15
TRIES_PER_ACCOUNT = 5  # from one address, so that a stranger cannot lock its owner out
TRIES_PER_ADDRESS = 50  # an office's typos, but no walk through a list of names


@transaction.atomic
def admit(username: str, address: str) -> bool:
    """Count a try before its password is checked, so that parallel guesses count too."""
    forgotten = timezone.now() - timedelta(minutes=WINDOW_MINUTES)
    SignInAttempt.objects.filter(made_at__lt=forgotten).delete()
    tries = SignInAttempt.objects.filter(address=address)
    if tries.count() >= TRIES_PER_ADDRESS:
        return False
    if tries.filter(username=username).count() >= TRIES_PER_ACCOUNT:
        return False
    SignInAttempt.objects.create(username=username, address=address)
    return True


def forgive(username: str, address: str) -> None:
    SignInAttempt.objects.filter(username=username, address=address).delete()
