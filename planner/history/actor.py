"""On whose behalf the current request or task writes. A command has no actor."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]


@dataclass(frozen=True)
class Actor:
    user: User | None
    via: str


COMMAND_LINE = Actor(None, "command line")

# A function, because the REST API finds a token's user only after the middleware has run.
_find: ContextVar[Callable[[], Actor]] = ContextVar("actor", default=lambda: COMMAND_LINE)


def current() -> Actor:
    return _find.get()()


def acting_as(user: User) -> AbstractContextManager[None]:
    """For a task that carries out what someone asked for in the browser."""
    return _found_by(lambda: Actor(user, "browser"))


def acting_as_visitor(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        with _found_by(lambda: _actor_of(request)):
            return get_response(request)

    return middleware


def _actor_of(request: HttpRequest) -> Actor:
    token = getattr(request, "auth", None)
    return Actor(request.user if isinstance(request.user, User) else None, f"token {token}" if token else "browser")


@contextmanager
def _found_by(find: Callable[[], Actor]) -> Iterator[None]:
    previous = _find.set(find)
    try:
        yield
    finally:
        _find.reset(previous)
