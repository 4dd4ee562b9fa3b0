"""Sign-in, roles, invitations and API tokens."""
