"""The space in which the default method compares pages."""

from typing import NamedTuple

import numpy as np

from ..common.neighbours import nearest_among, unit_rows
from .centres import spread

MAX_FITTED_PAGES = 20_000
_MIN_NOISY_DIMENSIONS = 12
_PROBES = 400
_ENCODER_DIMENSIONS = 64


class Views(NamedTuple):
    """Two views of each page, in rows of length one (zeros for a page of which nothing is known)."""

    plain: np.ndarray
    """The smoothed text. Shows whether a page is similar to any cluster."""
    sharp: np.ndarray
    """The same, without what all pages share and without noise. Shows which cluster is nearest."""

    def take(self, rows: np.ndarray) -> "Views":
        return Views(self.plain[rows], self.sharp[rows])


class Axes(NamedTuple):
    """Turn vectors into the sharp view."""

    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, sample: np.ndarray, most: int | None = None) -> "Axes":
        if not len(sample):
            return cls(np.zeros(sample.shape[1], np.float32), np.zeros((sample.shape[1], 1), np.float32))
        mean = sample.mean(axis=0)
        return cls(mean, _denoising_axes(_centred(sample, mean))[:, :most])

    def sharpen(self, vectors: np.ndarray, dimensions: int | None = None) -> np.ndarray:
        return unit_rows(_centred(vectors, self.mean) @ self.axes[:, :dimensions])


class Space(NamedTuple):
    """The axes that were fitted on a crawl. Later pages use them too."""

    text: Axes
    text_signal: float
    """The cosine of pages that the text calls neighbours, without similarity by chance."""
    encoder: Axes | None
    encoder_weight: float = 0.0
    """The encoder's share of a cosine in the sharp view."""

    @classmethod
    def measure(cls, text: np.ndarray, embeddings: np.ndarray | None, is_trainable: np.ndarray) -> "Space":
        sample = spread(np.flatnonzero(is_trainable), MAX_FITTED_PAGES)
        axes = Axes.fit(text[sample])
        encoder = None if embeddings is None else Axes.fit(embeddings[sample], _ENCODER_DIMENSIONS)
        return cls(axes, _text_signal(axes.sharpen(text[sample])), encoder)

    def joined(self, text: np.ndarray, embeddings: np.ndarray | None) -> np.ndarray:
        """The vectors that `views` takes: the text's columns, and then the encoder's if they count."""
        if not (self.encoder and self.encoder_weight):
            return text
        if embeddings is None:
            raise ValueError("embeddings is None; expected a row for each page, as the model was fitted with them.")
        return np.hstack([text, self.encoder.sharpen(embeddings)])

    def views(self, vectors: np.ndarray) -> Views:
        text, encoded = np.hsplit(vectors, [len(self.text.mean)])
        sharp = self.text.sharpen(text)
        return Views(unit_rows(text), blended(sharp, unit_rows(encoded), self.encoder_weight))


def blended(first: np.ndarray, second: np.ndarray, weight: float) -> np.ndarray:
    """Rows of length one side by side, so that `second` has this share of a cosine."""
    return unit_rows(np.hstack([first * (1 - weight) ** 0.5, second * weight**0.5])) if weight else first


def _centred(vectors: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Subtracts from each row as much of the mean as it contains.

    Taking the whole mean from every row would make small subjects alike, merely for not being the large one.
    """
    held = np.clip(vectors @ mean / max(float(mean @ mean), 1e-9), 0, 1)
    return vectors - np.outer(held, mean)


def _denoising_axes(centred: np.ndarray) -> np.ndarray:
    """Principal axes, each scaled by the root of its share of signal. The weakest axes give the level of noise."""
    precise = centred.astype(np.float64)
    variances, axes = np.linalg.eigh(precise.T @ precise / len(centred))
    variances, axes = variances[::-1], axes[:, ::-1]
    rank = int((variances > 1e-9).sum())
    # Clusters have three pages or more, so they span fewer axes than a third of the pages.
    first_noisy = max(min(rank - 3, len(centred) // 3), _MIN_NOISY_DIMENSIONS)
    if first_noisy >= rank:
        return (axes[:, : max(rank, 1)] * bool(rank)).astype(np.float32)
    signal = 1 - variances[first_noisy] / variances[:first_noisy]
    # Subjects of equal size and no noise give equal variances, which must not all count as noise.
    return (axes[:, :first_noisy] * np.sqrt(np.maximum(signal, 1e-4))).astype(np.float32)


def _text_signal(centred: np.ndarray) -> float:
    """Neighbours are chosen on half of the axes and measured on the other half, where chance does not repeat."""
    if centred.shape[1] < _MIN_NOISY_DIMENSIONS or len(centred) < 4:
        return 1.0
    choosing, measuring = centred[:, ::2], unit_rows(centred[:, 1::2])
    probes = spread(np.arange(len(centred)), _PROBES)
    found = nearest_among(choosing[probes], choosing, int(np.clip(len(centred) // 20, 1, 10)) + 1).indices[:, 1:]
    return float(np.einsum("ij,ikj->ik", measuring[probes], measuring[found]).mean())
