"""Turns libcurl's errors into outcomes."""

import pycurl

from .outcomes import DownloadError, Outcome

MISSING_ISSUER = "unable to get local issuer certificate"
_E_PROXY, _E_TOO_LARGE = 97, 100  # pycurl has no names for them.


def curl_failure(error: pycurl.error, curl: pycurl.Curl, has_proxy: bool) -> DownloadError:
    """Uses our own messages, since libcurl's may quote a secret."""
    code, message = error.args[0], str(error.args[-1])
    if (status := curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
        return DownloadError(Outcome.PROXY_ERROR, f"the proxy answered {status}", status in (502, 503, 504))
    match code:
        case pycurl.E_COULDNT_RESOLVE_PROXY if "syntax" in message or "scheme" in message:
            return DownloadError(Outcome.PROXY_ERROR, "the proxy's address is malformed")
        case pycurl.E_COULDNT_RESOLVE_PROXY | pycurl.E_COULDNT_CONNECT if has_proxy:
            return DownloadError(Outcome.PROXY_ERROR, "the proxy cannot be reached")
        case pycurl.E_COULDNT_CONNECT:
            return DownloadError(Outcome.CONNECTION_ERROR, "cannot connect", True)
        case pycurl.E_OPERATION_TIMEDOUT:
            return DownloadError(Outcome.TIMEOUT, "no connection in time", True)
        case pycurl.E_PEER_FAILED_VERIFICATION:
            return DownloadError(Outcome.TLS_ERROR, f"bad certificate: {message.rpartition(': ')[2]}")
        case pycurl.E_SSL_CACERT_BADFILE:
            return DownloadError(Outcome.TLS_ERROR, "the trusted certificates cannot be read; check SSL_CERT_FILE")
        case pycurl.E_SSL_CONNECT_ERROR:
            return DownloadError(Outcome.TLS_ERROR, "the TLS handshake failed", "reset" in message)
        case pycurl.E_URL_MALFORMAT:
            return DownloadError(Outcome.INVALID_URL, "the address cannot be requested")
        case pycurl.E_FTP_WEIRD_SERVER_REPLY | pycurl.E_UNSUPPORTED_PROTOCOL | pycurl.E_BAD_CONTENT_ENCODING:
            return DownloadError(Outcome.BAD_RESPONSE, "the answer is not valid HTTP")
        case _ if code == _E_PROXY:
            return DownloadError(Outcome.PROXY_ERROR, "the SOCKS proxy refused")
        case _ if code == _E_TOO_LARGE:
            return DownloadError(Outcome.BAD_RESPONSE, "the answer's headers are too large")
    return DownloadError(Outcome.CONNECTION_ERROR, "the connection broke off", True)
