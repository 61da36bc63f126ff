"""Which certificates are trusted, and how the chain of one is completed."""

import ssl
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

import certifi
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import AuthorityInformationAccessOID
from cryptography.x509.verification import Criticality, ExtensionPolicy, PolicyBuilder, Store, VerificationError


def trusted_file() -> str:
    """SSL_CERT_FILE, or the system's file. Some Pythons come with neither."""
    return ssl.get_default_verify_paths().cafile or certifi.where()


def issuer_url(certificate: x509.Certificate) -> str | None:
    """Where the certificate says that its issuer's can be had."""
    with suppress(x509.ExtensionNotFound):
        for entry in certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value:
            is_url = isinstance(entry.access_location, x509.UniformResourceIdentifier)
            if is_url and entry.access_method == AuthorityInformationAccessOID.CA_ISSUERS:
                return entry.access_location.value
    return None


def verified_issuers(host: str, chain: list[x509.Certificate]) -> bytes | None:
    """As PEM, the certificates that lead from the first, which is the host's, to a trusted root. None if none do."""
    # libcurl checks the host's own certificate afterwards, by the same rules as any other.
    own = ExtensionPolicy.permit_all().require_present(x509.SubjectAlternativeName, Criticality.AGNOSTIC, None)
    policy = PolicyBuilder().extension_policies(ca_policy=ExtensionPolicy.webpki_defaults_ca(), ee_policy=own)
    verifier = policy.store(_roots()).build_server_verifier(x509.DNSName(host))
    try:
        return b"".join(issuer.public_bytes(Encoding.PEM) for issuer in verifier.verify(chain[0], chain[1:])[1:])
    except VerificationError:
        return None


@cache
def _roots() -> Store:
    with warnings.catch_warnings(action="ignore"):  # Some old roots have serial numbers that are no longer allowed.
        return Store(x509.load_pem_x509_certificates(Path(trusted_file()).read_bytes()))
