"""`Authorization: Token ...`, checked against stored hashes."""

from django.contrib.auth.models import User
from rest_framework import authentication, exceptions

from planner.accounts.models import Token
from planner.accounts.tokens import find_token


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = find_token(key)
        if token is None:
            raise exceptions.AuthenticationFailed("This token is not valid. `hallplan token NAME` prints a new one.")
        if token.has_expired:
            raise exceptions.AuthenticationFailed("This token has expired. Make another on the account page.")
        return token.user, token
