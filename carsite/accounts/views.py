"""Joining, the people page and the tokens page."""

from typing import cast

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from carsite.accounts import invitations, tokens
from carsite.accounts.forms import AccessForm, InvitationForm, JoinForm, TokenForm
from carsite.accounts.models import ApiToken, Invitation, Role, User
from carsite.accounts.roles import admin_required


@login_not_required
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    if invitation := invitations.find(token):
        form = JoinForm(request.POST or None)
        if not form.is_valid():
            return render(request, "accounts/join.html", {"form": form, "invitation": invitation})
        user = form.save(commit=False)
        if invitations.accept(invitation, user):
            login(request, user)
            return redirect("/")
    return render(request, "accounts/link_used.html", status=410)


@admin_required
@never_cache
def people(request: HttpRequest) -> HttpResponse:
    form, link = InvitationForm(request.POST or None), ""
    if form.is_valid():
        path = invitations.invite(**form.cleaned_data, invited_by=cast(User, request.user))
        who, role = form.cleaned_data["note"] or "someone", form.cleaned_data["role"]
        messages.success(request, f"Invited {who}, with the {role} role.")
        form, link = InvitationForm(), request.build_absolute_uri(path)
    context = {
        "people": User.objects.order_by("-is_active", "username"),
        "invitations": Invitation.objects.open().order_by("-created_at"),
        "roles": Role.choices,
        "form": form,
        "link": link,
    }
    return render(request, "accounts/people.html", context)


@require_POST
@admin_required
def change_access(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(User, pk=pk)
    form = AccessForm(request.POST, instance=person)
    if person == request.user:  # so the site always keeps an admin
        messages.error(request, "You cannot change your own access. Ask another admin.")
    elif not form.is_valid():
        messages.error(request, "Choose viewer, curator or admin as the role.")
    else:
        form.save()
        if not (person.is_admin and person.is_active):
            Invitation.objects.filter(invited_by=person).delete()
        access = f"has the {person.role} role" if person.is_active else "can no longer sign in"
        messages.success(request, f"{person} {access}.")
    return redirect("accounts:people")


@require_POST
@admin_required
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    Invitation.objects.filter(pk=pk).delete()
    return redirect("accounts:people")


def _tokens_of(request: HttpRequest) -> QuerySet[ApiToken]:
    """Admins see everyone's, so that they can revoke one that has leaked."""
    user = cast(User, request.user)
    return ApiToken.objects.all() if user.is_admin else user.tokens.all()


@never_cache
def token_page(request: HttpRequest) -> HttpResponse:
    form, token = TokenForm(request.POST or None), ""
    if form.is_valid():
        name = form.cleaned_data["name"]
        form, token = TokenForm(), tokens.issue(cast(User, request.user), name)
        messages.success(request, f"Made the token “{name}”.")
    context = {
        "tokens": _tokens_of(request).select_related("user").order_by("-pk"),
        "form": form,
        "token": token,
        "api_url": request.build_absolute_uri(reverse("api:api-root")),
    }
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(_tokens_of(request), pk=pk)
    token.delete()
    messages.success(request, f"Revoked {token}.")
    return redirect("accounts:tokens")


class ChangePassword(SuccessMessageMixin, PasswordChangeView):  # type: ignore[type-arg]
    template_name = "accounts/password.html"
    success_url = "/"
    success_message = "Your password is changed."
