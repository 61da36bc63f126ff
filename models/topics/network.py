"""A small feed-forward network on sparse rows, in float32, and the learning rate that adjusts itself."""

from collections import deque
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from ..common.compiled import kernel

_GROWTH, _SHRINKAGE = 1.5, 0.7
_TERM_BOOST = 100.0
_WATCHED_EPOCHS, _TOO_MANY_RISES = 5, 2


@dataclass
class LearningRate:
    """Grows while the error falls and shrinks when it rises. With `floor == ceiling` it is constant."""

    value: float
    floor: float
    ceiling: float
    _last_error: float = np.inf
    _rises: deque[bool] = field(default_factory=lambda: deque(maxlen=_WATCHED_EPOCHS))

    def restart(self) -> None:
        """Forgets the last error, since a new layer raises the error at any rate."""
        self._last_error = np.inf

    def observe(self, error: float) -> None:
        rose = error > self._last_error
        self._last_error = error
        self._rises.append(rose)
        if sum(self._rises) >= _TOO_MANY_RISES:
            # The error oscillates: halve the rate, and keep it from climbing back.
            self.value = self.ceiling = max(self.value / 2, self.floor)
            self._rises.clear()
        else:
            self.value = min(max(self.value * (_SHRINKAGE if rose else _GROWTH), self.floor), self.ceiling)


@dataclass
class Layer:
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def random(cls, inputs: int, outputs: int, rng: np.random.Generator, deviation: float | None = None) -> Self:
        weights = rng.random((inputs, outputs), np.float32) - np.float32(0.5)
        weights *= 12**0.5 * (inputs**-0.5 if deviation is None else deviation)
        return cls(weights, np.zeros(outputs, np.float32))

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights + self.bias

    def learn(self, inputs: np.ndarray, error: np.ndarray, rate: float) -> np.ndarray:
        """One step down the gradient. Returns the error of the inputs."""
        passed_back = error @ self.weights.T
        self.weights -= inputs.T @ (rate * error)
        self.bias -= rate * error.sum(axis=0)
        return passed_back


class InputLayer(Layer):
    """The first layer, of sigmoid units. A step touches only the weights of the terms in its batch."""

    def encode(self, X: sparse.csr_array, rows: np.ndarray) -> np.ndarray:
        return expit(_gather(X.indptr, X.indices, X.data, rows, self.weights) + self.bias)

    def adjust(self, X: sparse.csr_array, rows: np.ndarray, codes: np.ndarray, error: np.ndarray, rate: float) -> None:
        step = -rate * error * codes * (1 - codes)
        # A term appears in few rows and gets a small gradient, which a longer step makes up for.
        _scatter(X.indptr, X.indices, X.data, rows, step * _TERM_BOOST, self.weights)
        self.bias += step.sum(axis=0)


@dataclass
class Network:
    encoder: InputLayer
    layers: list[Layer]
    """Hidden layers of tanh units, then the softmax layer."""

    def probabilities(self, X: sparse.csr_array) -> np.ndarray:
        return softmax(self._forward(X, np.arange(len(X.indptr) - 1), np.float64)[-1], axis=1)

    def train_epoch(self, X: sparse.csr_array, y: np.ndarray, batches: list[np.ndarray], rate: float) -> float:
        """Back-propagation. Returns the mean cross-entropy."""
        loss = 0.0
        for rows in batches:
            *activations, logits = self._forward(X, rows)
            error, truth = softmax(logits, axis=1), (np.arange(len(rows)), y[rows])
            loss -= float(np.log(error[truth] + 1e-12).sum())
            error[truth] -= 1
            error /= len(rows)
            for depth in reversed(range(len(self.layers))):
                error = self.layers[depth].learn(activations[depth], error, rate)
                if depth:
                    error *= 1 - activations[depth] ** 2
            self.encoder.adjust(X, rows, activations[0], error, rate)
        return loss / len(y)

    def decay(self, share: float) -> None:
        for layer in (self.encoder, *self.layers):
            layer.weights *= float(np.exp(-share))

    def _forward(self, X: sparse.csr_array, rows: np.ndarray, dtype: type = np.float32) -> list[np.ndarray]:
        activations = [self.encoder.encode(X, rows).astype(dtype, copy=False)]
        for layer in self.layers[:-1]:
            activations.append(np.tanh(layer(activations[-1])))
        return [*activations, self.layers[-1](activations[-1])]


@kernel
def _gather(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, rows: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    sums = np.zeros((len(rows), weights.shape[1]), np.float32)
    for place in range(len(rows)):
        total = sums[place]
        for entry in range(starts[rows[place]], starts[rows[place] + 1]):
            value, term = values[entry], weights[columns[entry]]
            for unit in range(len(total)):
                total[unit] += value * term[unit]
    return sums


@kernel
def _scatter(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
) -> None:
    for place in range(len(rows)):
        step = steps[place]
        for entry in range(starts[rows[place]], starts[rows[place] + 1]):
            value, term = values[entry], weights[columns[entry]]
            for unit in range(len(step)):
                term[unit] += value * step[unit]
