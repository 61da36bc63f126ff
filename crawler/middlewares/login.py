"""Gives the user's headers and cookies to the origins that they were named for, and to no other."""

from scrapy import Request
from scrapy.http import Response

from ...store.urls import origin_of
from .base import PolicyMiddleware, url_of


class LoginMiddleware(PolicyMiddleware):
    """It takes them out again on the way back, so that no other middleware can copy, cache or log them."""

    def process_request(self, request: Request) -> None:
        logins = self.spider.hosts.access.logins
        if logins and (login := logins.get(origin_of(url_of(request)))):
            request.headers.update(login.headers)
            request.meta["login"] = login

    def process_response(self, request: Request, response: Response) -> Response:
        _remove_login(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        _remove_login(request)


def _remove_login(request: Request) -> None:
    if login := request.meta.pop("login", None):
        for name in login.headers:
            request.headers.pop(name, None)
