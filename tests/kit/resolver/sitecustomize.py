"""Replaces the name server of a Python process that has this folder on its path. See kit/names.py."""

import json
import os
import socket

_ANSWERS = json.loads(os.environ["TEST_NAMES"])
_look_up = socket.getaddrinfo


def _getaddrinfo(host, *arguments, **options):
    answers = _ANSWERS.get(host) or [host if host.startswith("127.") else "EAI_NONAME"]
    answer = answers.pop(0) if len(answers) > 1 else answers[0]
    if answer.startswith("EAI_"):
        raise socket.gaierror(getattr(socket, answer), answer)
    return _look_up(answer, *arguments, **options)


socket.getaddrinfo = _getaddrinfo
