from carsite.accounts import tokens
from carsite.accounts.models import ApiToken, User


def test_a_token_is_shown_once_and_only_its_digest_is_kept(viewer):
    token = viewer.post("/accounts/tokens/", {"name": "Nightly"}).context["token"]
    assert token not in viewer.get("/accounts/tokens/").text
    assert token not in str(list(ApiToken.objects.values()))
    assert tokens.owner_of(token) == viewer.user
    assert ApiToken.objects.get().used_at


def test_a_token_is_revoked_by_its_owner_or_an_admin_and_nobody_else(viewer, curator, admin):
    for revoker, works in [(curator, True), (viewer, False), (admin, False)]:
        token = tokens.issue(viewer.user, "Nightly")
        revoker.post(f"/accounts/tokens/{ApiToken.objects.latest('pk').pk}/revoke/")
        assert bool(tokens.owner_of(token)) == works
    assert "Nightly" not in curator.get("/accounts/tokens/").text


def test_a_token_ends_with_its_owner_s_access(viewer):
    token = tokens.issue(viewer.user, "Nightly")
    User.objects.update(is_active=False)
    assert tokens.owner_of(token) is None
