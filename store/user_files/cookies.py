"""Reads a cookies.txt, as browsers' extensions, curl and wget write it."""

import time
from pathlib import Path

from ..errors import UserError
from .text import decode, read_bytes

_HTTP_ONLY = "#HttpOnly_"


def read_cookies(path: Path, host: str) -> tuple[bytes, ...]:
    """The lines for one host. A browser's export also holds the cookies of all other sites."""
    lines, expired = [], 0
    for number, line in enumerate(decode(read_bytes(path), str(path)).splitlines(), 1):
        line = line.lstrip().removeprefix(_HTTP_ONLY)
        if not line or line.startswith("#"):
            continue
        # Copying the file through a terminal or an editor turns its tabs into spaces.
        fields = [*(line.split("\t", 6) if "\t" in line else line.split(None, 6)), ""][:7]
        if len(fields) < 7 or not (expires := fields[4].partition(".")[0] or "0").lstrip("-").isdecimal():
            raise UserError(
                f"{path}, line {number}: this is no cookie. Export the cookies in Netscape format (cookies.txt), which "
                "has seven fields on a line."
            )
        domain = fields[0].lower().lstrip(".")
        has_subdomains = fields[1].upper() == "TRUE" or fields[0].startswith(".")
        if host != domain and not (has_subdomains and host.endswith(f".{domain}")):
            continue
        if 0 < int(expires) < time.time():
            expired += 1
        else:
            lines.append("\t".join([host, "FALSE", fields[2], fields[3].upper(), "0", *fields[5:]]).encode())
    if not lines:
        found = "only cookies that have expired" if expired else "no cookie"
        raise UserError(f"{path} has {found} for {host}. Log in there with your browser, and export the file again.")
    return tuple(lines)
