"""Small conversions between Arrow and NumPy."""

import numpy as np
import pyarrow as pa


def numbers(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Floats, with NaN for NULL."""
    return column.cast(pa.float64()).to_numpy(zero_copy_only=False)


def code_points(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """All characters of the texts in one array, and the text that each belongs to."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    return codes, np.repeat(np.arange(len(texts)), np.fromiter(map(len, texts), np.int64, len(texts)))


def ranges(starts: np.ndarray | int, lengths: np.ndarray) -> np.ndarray:
    """The integers of several ranges in one array."""
    values = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    values += np.arange(len(values))
    return values


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """`part / whole` for counts, and zero where both are zero."""
    return part / np.maximum(whole, 1)
