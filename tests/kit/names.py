"""Host names and certificates that the worker processes of a test accept."""

import json
import ssl
from pathlib import Path

import trustme
from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key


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


def tls_without_issuer(issuer, name, issuer_url, folder):
    """A server that sends its own certificate alone, which says where the issuer's is."""
    issued = issuer.issue_cert(name)
    plain = x509.load_pem_x509_certificate(issued.cert_chain_pems[0].bytes())
    where = x509.AccessDescription(x509.OID_CA_ISSUERS, x509.UniformResourceIdentifier(issuer_url))
    extensions = [
        *plain.extensions,
        x509.Extension(x509.OID_AUTHORITY_INFORMATION_ACCESS, False, x509.AuthorityInformationAccess([where])),
    ]
    builder = x509.CertificateBuilder(
        plain.issuer,
        plain.subject,
        plain.public_key(),
        1,
        plain.not_valid_before_utc,
        plain.not_valid_after_utc,
        extensions,
    )
    certificate = builder.sign(load_pem_private_key(issuer.private_key_pem.bytes(), None), SHA256())
    (path := folder / f"{name}.pem").write_bytes(
        issued.private_key_pem.bytes() + certificate.public_bytes(Encoding.PEM)
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context
