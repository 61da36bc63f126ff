"""An evolved function outside the engine: its value in double precision, its formula and its SQL."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

CLIP = 4  # inputs are cut off at this many spreads from their centre


class _Operator(NamedTuple):
    apply: Callable[..., np.ndarray]  # takes the operands, then the constants
    template: str  # the same in a formula and in SQL
    is_sum: bool = False  # needs brackets as a factor


# Every operator is continuous and defined everywhere, so rounding cannot send Python and SQL different ways.
# No template repeats an operand, so the text grows in step with the tree.
_OPERATORS = {
    "shift": _Operator(lambda a, c: a + c, "{a} {plus_c}", is_sum=True),
    "at_least": _Operator(np.maximum, "greatest({a}, {c})"),
    "at_most": _Operator(np.minimum, "least({a}, {c})"),
    "distance": _Operator(lambda a, c: np.abs(a + c), "abs({a} {plus_c})"),
    "tanh": _Operator(lambda a, c: np.tanh(a + c), "tanh({a} {plus_c})"),
    "squash": _Operator(np.tanh, "tanh({a})"),
    "scale": _Operator(lambda a, c: a * c, "{c} * {factor_a}"),
    "add": _Operator(lambda a, b, c: a + c * b, "{a} {plus_c} * {factor_b}", is_sum=True),
    "multiply": _Operator(np.multiply, "{factor_a} * {factor_b}"),
    "divide": _Operator(lambda a, b: a / (1 + np.abs(b)), "{factor_a} / (1 + abs({b}))"),
    "least": _Operator(np.minimum, "least({a}, {b})"),
    "greatest": _Operator(np.maximum, "greatest({a}, {b})"),
}


def rounded(value: float, unit: float | None = None) -> float:
    """`value` to a thousandth of `unit` (by default, of itself), so that it prints briefly and exactly."""
    unit = abs(value if unit is None else unit)
    return round(float(value), 3 - math.floor(math.log10(unit))) if unit else float(value)


@dataclass(frozen=True, eq=False)
class Input:
    """A column on the common scale: `z(x)` in formulas. A missing value is taken to be typical, which is 0."""

    column: int
    centre: float
    spread: float
    log_unit: float | None  # a heavy-tailed column is read as asinh(x / log_unit): a logarithm that allows 0

    def __call__(self, X: np.ndarray) -> np.ndarray:
        values = X[:, self.column]
        with np.errstate(over="ignore"):
            if self.log_unit:
                values = np.arcsinh(values / self.log_unit)
            values = ((values - self.centre) / self.spread).clip(-CLIP, CLIP)
        values[np.isnan(values)] = 0
        return values

    def sql(self, name: str) -> str:
        value = '"{}"::DOUBLE'.format(name.replace('"', '""'))
        if self.log_unit:
            value = f"asinh({value} / {_double(self.log_unit)})"
        scaled = f"(nullif({value}, 'NaN') - {_double(self.centre)}) / {_double(self.spread)}"
        return f"least(greatest(coalesce({scaled}, 0), -{CLIP}), {CLIP})"


@dataclass(frozen=True, eq=False)
class Expression:
    """An operator over inputs and other expressions. One with a `name` gets a line of its own in a formula."""

    operator: str
    operands: tuple["Expression | Input", ...]
    constants: tuple[float, ...] = ()
    name: str = ""

    def __call__(self, X: np.ndarray) -> np.ndarray:
        values: dict[Expression | Input, np.ndarray] = {}
        for node in self._nodes(set()):
            if isinstance(node, Input):
                values[node] = node(X)
            else:
                values[node] = _OPERATORS[node.operator].apply(*(values[o] for o in node.operands), *node.constants)
        return values[self]

    @property
    def columns(self) -> list[int]:
        """The columns that the function reads."""
        return sorted({node.column for node in self._nodes(set()) if isinstance(node, Input)})

    def formula(self, names: Sequence[str]) -> str:
        """One line for each named part, ending with the function itself."""

        def text(node: Expression | Input) -> str:
            return f"z({names[node.column]})" if isinstance(node, Input) else node.name or node._text(text, repr)

        parts = [node for node in self._nodes(set()) if isinstance(node, Expression) and (node.name or node is self)]
        return "\n".join(f"{part.name or 'f'} = {part._text(text, repr)}" for part in parts)

    def sql(self, names: Sequence[str]) -> str:
        """A DuckDB expression over columns called `names`. It is finite for any row, NULLs included."""

        def text(node: Expression | Input) -> str:
            return node.sql(names[node.column]) if isinstance(node, Input) else node._text(text, _double)

        return text(self)

    def _nodes(self, seen: set["Expression | Input"]) -> Iterator["Expression | Input"]:
        """Each distinct node once, operands first."""
        for operand in self.operands:
            if operand not in seen:
                seen.add(operand)
                yield from operand._nodes(seen) if isinstance(operand, Expression) else (operand,)
        yield self

    def _text(self, text: Callable[["Expression | Input"], str], number: Callable[[float], str]) -> str:
        fields = {}
        for letter, operand in zip("ab", self.operands, strict=False):
            is_sum = isinstance(operand, Expression) and _OPERATORS[operand.operator].is_sum
            fields[letter] = text(operand)
            fields[f"factor_{letter}"] = f"({fields[letter]})" if is_sum else fields[letter]
        for constant in self.constants:
            fields |= {"c": number(constant), "plus_c": f"{'-' if constant < 0 else '+'} {number(abs(constant))}"}
        return _OPERATORS[self.operator].template.format_map(fields)


def _double(value: float) -> str:
    """A literal with an exponent: without one DuckDB reads a DECIMAL."""
    return repr(value) if "e" in repr(value) else f"{value!r}e0"


def scaled_inputs(X: np.ndarray) -> list[Input]:
    """Put every column on one scale, by quantiles, so that a PageRank of 1e-9 can meet a count of 1e6."""
    ordered = np.sort(X.T, axis=1)  # missing values go last
    inputs = []
    for column, n_known in enumerate(len(X) - np.isnan(ordered).sum(axis=1)):
        values = ordered[column, :n_known] if n_known else np.zeros(1)
        landmarks = values[[round(share * (len(values) - 1)) for share in (0, 0.05, 0.5, 0.95, 1)]]
        least, low, median, high, most = landmarks.tolist()
        log_unit = None
        if least >= 0 and high - median > 3 * (median - low):
            positive = values[np.searchsorted(values, 0, side="right") :]
            log_unit = rounded(max(positive[len(positive) // 10], most * 1e-100))
            least, low, median, high, most = np.arcsinh(landmarks / log_unit).tolist()
        # The middle 90% of a normal distribution span 3.3 deviations.
        spread = rounded(high / 3.3 - low / 3.3 or most / CLIP - least / CLIP or 1)
        inputs.append(Input(column, rounded(median, spread), spread, log_unit))
    return inputs
