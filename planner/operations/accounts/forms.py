from dataclasses import asdict, fields
from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, QueryDict

from planner.accounts import sso
from planner.accounts.access import Role
from planner.accounts.sign_in_limit import limited
from planner.accounts.users import Profile, profile_of

LIFETIMES = [(30, "In 30 days"), (90, "In 90 days"), (365, "In a year"), ("", "Never")]


class SignInForm(auth_forms.AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        if self.errors or self.request is None:
            return self.cleaned_data
        with limited(self.request, self.cleaned_data["username"]):
            return super().clean()


class PasswordForm(auth_forms.PasswordChangeForm):
    def __init__(self, request: HttpRequest, data: QueryDict | None) -> None:
        super().__init__(request.user, data)  # type: ignore[arg-type]
        self.request = request
        self.fields["old_password"].widget.attrs.pop("autofocus")

    def clean_old_password(self) -> str:
        with limited(self.request, self.user.get_username()):
            return super().clean_old_password()


class FirstAdminForm(auth_forms.UserCreationForm):
    """May take over a name that `hallplan token` made, so that the same person keeps their tokens."""

    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        return name if name == self.instance.username else super().clean_username()


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100, required=False)
    days = forms.TypedChoiceField(
        label="Expires", choices=LIFETIMES, coerce=int, empty_value=None, initial=90, required=False
    )
    read_only = forms.BooleanField(label="Read-only", required=False, help_text="It can fetch, but change nothing.")


class MemberForm(forms.Form):
    """A name is typed, not chosen, so that a site's administrator is not shown everyone in the install."""

    username = forms.CharField(max_length=150, help_text="An administrator of the install creates users.")
    role = forms.TypedChoiceField(choices=Role.choices, coerce=lambda value: Role(int(value)))

    def clean_username(self) -> User:
        name = User.normalize_username(self.cleaned_data["username"])
        user = User.objects.filter(username=name).first() or User.objects.filter(username__iexact=name).first()
        if user is None:
            raise forms.ValidationError("There is no user of this name.")
        return user


class UserForm(forms.Form):
    username = auth_forms.UsernameField(max_length=150, validators=[User.username_validator])
    email = forms.EmailField(max_length=254, required=False)
    password = forms.CharField(
        required=False, strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )
    role_everywhere = forms.TypedChoiceField(
        label="Role on every site",
        choices=[("", "None: only where a member"), *Role.choices],
        coerce=int,
        empty_value=None,
        required=False,
    )
    may_create_sites = forms.BooleanField(required=False, help_text="Whoever creates a site administers it.")
    single_sign_on = forms.BooleanField(
        label="Single sign-on", required=False, help_text="The first time, the provider must vouch for this email."
    )
    is_superuser = forms.BooleanField(
        label="Administrator of the install", required=False, help_text="Manages users, and may do all on every site."
    )
    is_active = forms.BooleanField(
        label="Active", required=False, help_text="While this is off, the user's sessions and tokens do not work."
    )
    seen = forms.JSONField(required=False, widget=forms.HiddenInput)

    def __init__(self, user: User | None, data: QueryDict | None) -> None:
        self.user = user
        self.stored = profile_of(user) if user else Profile(username="")
        super().__init__(data, initial=asdict(self.stored) | {"seen": asdict(self.stored)})
        if user:
            self.fields["password"].label = "New password"
            self.fields["password"].help_text = "Leave it empty to keep the present one."
        else:
            self.fields["password"].help_text = "Pass it on yourself: no email is sent."
        if not sso.is_on():
            self.fields["single_sign_on"].widget = forms.HiddenInput()

    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        if name != self.stored.username and self._others().filter(username__iexact=name).exists():
            raise forms.ValidationError("Another user has this name.")
        return name

    def clean_password(self) -> str:
        if password := self.cleaned_data["password"]:
            validate_password(password)
        return password

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data.get("single_sign_on") and not self.stored.single_sign_on and data.get("email") == "":
            self.add_error("email", "Single sign-on finds the user by it.")
        if not (self.user or data.get("single_sign_on")) and data.get("password") == "":
            self.add_error("password", "A new user needs one to sign in.")
        return data

    def profile(self) -> Profile:
        return Profile(**{field.name: self.cleaned_data[field.name] for field in fields(Profile)})

    def seen_profile(self) -> Profile:
        try:
            return Profile(**self.cleaned_data["seen"])
        except TypeError:
            return Profile(username="")

    def _others(self) -> Any:
        return User.objects.exclude(pk=self.user.pk) if self.user else User.objects.all()
