from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm

from carsite.accounts import throttle
from carsite.accounts.models import ApiToken, Invitation, User


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "That username and password do not match an active account.",
    }

    def clean(self) -> dict[str, Any]:
        if self.errors or not self.request:
            return self.cleaned_data
        who = self.cleaned_data["username"], self.request.META["REMOTE_ADDR"]
        if not throttle.admit(*who):
            raise forms.ValidationError(
                f"Too many wrong passwords. Wait {throttle.WINDOW_MINUTES} minutes and try again."
            )
        cleaned = super().clean()
        throttle.forgive(*who)
        return cleaned


class JoinForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": "Letters, digits and @ . + - _"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].widget.attrs["autocomplete"] = "username"
        self.fields["password1"].help_text = "Eight characters or more, and not a common one."
        self.fields["password2"].help_text = ""


class InvitationForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Invitation
        fields = ["note", "role"]


class AccessForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["role", "is_active"]


class TokenForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = ApiToken
        fields = ["name"]
