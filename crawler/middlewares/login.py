"""Gives the user's headers and cookies to the origins that they were named for, and to no other."""

from scrapy import Request

from ...store.urls import origin_of
from .base import PolicyMiddleware, url_of


class LoginMiddleware(PolicyMiddleware):
    def process_request(self, request: Request) -> None:
        # A middleware may have made this request as a copy of one to another origin.
        for name in request.meta.pop("login_headers", ()):
            request.headers.pop(name, None)
        request.meta.pop("login_cookies", None)
        logins = self.spider.hosts.access.logins
        if logins and (login := logins.get(origin_of(url_of(request)))):
            request.headers.update(login.headers)
            request.meta.update(login_headers=tuple(login.headers), login_cookies=login.cookies)
