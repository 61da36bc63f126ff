"""The metadata of a run's pages. A record belongs to a body, so what depends on the address is added here."""

import pyarrow as pa

from ..store.urls import normalise
from .corpus import Corpus
from .documents.metadata.licences import is_address
from .documents.metadata.published import date_in_address


def metadata_columns(corpus: Corpus) -> dict[str, pa.Array]:
    """Columns of `pages`."""
    records = corpus.fields("author", "published_on", "licence")
    days, licences = (zip(corpus.urls, records[name].to_pylist(), strict=True) for name in ("published_on", "licence"))
    return {
        "author": records["author"],
        "published_on": pa.array([day or date_in_address(url) for url, day in days], pa.date32()),
        "canonical_url": pa.array(corpus.canonical_urls, pa.string()),
        "licence": pa.array(
            [normalise(name, url) if name and is_address(name) else name for url, name in licences], pa.string()
        ),
    }
