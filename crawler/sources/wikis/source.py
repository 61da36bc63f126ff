"""What all sources of edits share."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ....features.edits.edit import Edit
from ....store.batching import batched

BATCH_EDITS = 4_000
BATCH_CHARACTERS = 6_000_000  # Each batch compiles its patterns again, and larger ones leave a core idle at the end.


@dataclass
class Source:
    """A file's edits, which can be read once. `skipped` counts, by reason, what has been left out so far."""

    wiki: str
    edits: Iterator[Edit]
    weak_labels: bool = False  # the labels come from reverts, not from people
    skipped: Counter[str] = field(default_factory=Counter)


def batches(edits: Iterable[Edit]) -> Iterator[list[Edit]]:
    def characters(edit: Edit) -> int:
        return len(edit.old_text or "") + len(edit.new_text or "") + len(edit.revision or "")

    return batched(edits, BATCH_EDITS, BATCH_CHARACTERS, characters)


def file_name(path: str) -> str:
    """What a wiki is called when only a file's name tells."""
    name = path.rpartition("/")[2]
    return storable_name(name.partition(".")[0] or name)


def storable_name(text: str) -> str:
    """Without spaces, and without the bytes of a file name or an argument that are not UTF-8."""
    return "-".join(text.encode(errors="replace").decode().split())


def wiki_name(url: str) -> str:
    """The same name from the address of a wiki's API and from that of its main page: `en.wikipedia.org`."""
    parts = urlsplit(url)
    folder = re.sub(r"/(api|index)\.php.*|/[^/]*$", "", parts.path)
    return parts.netloc.rpartition("@")[2].lower() + re.sub(r"/(w|wiki)$", "", folder)
