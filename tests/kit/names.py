import json
import ssl
from pathlib import Path

import trustme


def resolve_names(monkeypatch, answers):
    """For workers that start from now on, which use no proxy. No other name resolves.

    Each name has a list of answers, of which the last repeats: a loopback address, or an error such as "EAI_AGAIN".
    """
    monkeypatch.setenv("TEST_NAMES", json.dumps(answers))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "resolver"))
    monkeypatch.setenv("no_proxy", "*")


def trusted_authority(monkeypatch, folder):
    """Workers that start from now on trust it, and no other."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "authority.pem"))
    return authority


def server_tls(authority, *names, **options):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*names, **options).configure_cert(context)
    return context
