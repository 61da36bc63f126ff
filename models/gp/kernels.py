"""The compiled loops of evolution: breeding programs and scoring them.

A program is one row of int32 genes in prefix order, padded with zeros. A gene's low four bits are its operator, and
the rest is a column number or a constant in hundredths. Constants live inside operators, so that no subtree is
constant and no pass over the rows is spent on a number.

Both kernels share this file because Numba's cache does not notice a change to a constant in another one.
"""

from functools import partial
from typing import Any

import numpy as np

from ..common.compiled import Matrix, Vector, kernel, kernel_part

COLUMN = 1
SHIFT, AT_LEAST, AT_MOST, DISTANCE, TANH = range(2, 7)  # one operand
ADD, MULTIPLY, DIVIDE, LEAST, GREATEST = range(7, 12)  # two operands
OPERATOR_BITS = 4
OPERATOR_MASK = (1 << OPERATOR_BITS) - 1
CONSTANT_UNIT = 100

BLOCK_ROWS = 1024  # a few blocks of float32 fit the first-level cache
WORST_LOSS = 2.0

# How often each operator is drawn. Weighted sums carry most of a good discriminant.
_OPERATORS = np.array(
    [ADD] * 9 + [MULTIPLY, DIVIDE] + [LEAST, GREATEST] * 2 + [SHIFT, AT_LEAST, AT_MOST, DISTANCE, TANH]
)
# Cumulative shares of the ways to make a child; what is left replaces a subtree by a part of itself.
_CROSSOVER, _REGROW, _WRAP, _POINT = 0.35, 0.45, 0.65, 0.95
# Everything but the assumption that values are finite: an overflow must show in the loss.
_FAST = {"reassoc", "contract", "arcp", "nsz"}
f32, u64 = np.float32, np.uint64


@kernel_part
def _arity(gene: int) -> int:
    operator = gene & OPERATOR_MASK
    return 0 if operator == COLUMN else 1 if operator < ADD else 2


@kernel_part
def _subtree_end(genes: Vector[np.int32], start: int) -> int:
    missing = 1
    while missing:
        missing += _arity(genes[start]) - 1
        start += 1
    return start


@kernel_part
def _random_gene(leaf: bool, n_columns: int, rng: np.random.Generator) -> int:
    if leaf:
        return COLUMN | int(rng.random() * n_columns) << OPERATOR_BITS
    operator = _OPERATORS[int(rng.random() * len(_OPERATORS))]
    constant = int((rng.random() - 0.5) * 3 * CONSTANT_UNIT) | 1
    return operator | (constant if operator <= ADD else 0) << OPERATOR_BITS


@kernel_part
def _grow(genes: Vector[np.int32], at: int, n_operators: int, n_columns: int, rng: np.random.Generator) -> int:
    """Write a random tree with `n_operators` inner nodes at `at`, and return its end."""
    missing = 1
    while missing:
        leaf = n_operators == 0 or (missing > 1 and rng.random() < 0.5)
        genes[at] = _random_gene(leaf, n_columns, rng)
        missing += _arity(genes[at]) - 1
        n_operators -= not leaf
        at += 1
    return at


@kernel
def breed(
    population: Matrix[np.int32],
    parents: Vector[np.int64],
    donors: Vector[np.int64],
    children: Matrix[np.int32],
    n_columns: int,
    max_depth: int,
    rng: np.random.Generator,
) -> None:
    """Fill each row of `children` with a variation of its parent that keeps to the limits of size and depth.

    Every variation puts a graft in the place of one stretch of the parent. Empty parents give random programs.
    """
    max_size = population.shape[1]
    graft = np.empty(max_size + 16, np.int32)
    depths = np.empty(max_size + 1, np.int32)
    for row in range(len(children)):
        parent, donor, child = population[parents[row]], population[donors[row]], children[row]
        size = donor_size = 0
        for i in range(max_size):
            size += parent[i] != 0
            donor_size += donor[i] != 0
        while True:  # ends, because a smaller or equal graft always fits
            start = int(rng.random() * size)
            end = _subtree_end(parent, start) if size else 0
            way = rng.random() if size else _CROSSOVER
            source, first, last = graft, 0, 1
            if way < _CROSSOVER:
                source, first = donor, int(rng.random() * donor_size)
                last = _subtree_end(donor, first)
            elif way < _REGROW:
                last = _grow(graft, first, int(rng.random() * (3 if size else 6)), n_columns, rng)
            elif way < _WRAP:
                graft[0] = _random_gene(size == 0, n_columns, rng)
                for i in range(start, end):
                    graft[last] = parent[i]
                    last += 1
                if _arity(graft[0]) == 2:
                    last = _grow(graft, last, int(rng.random() * 1.5), n_columns, rng)
            elif way < _POINT:
                gene, end = parent[start], start + 1
                graft[0] = gene + (int((rng.random() - rng.random()) * 0.6 * CONSTANT_UNIT) << OPERATOR_BITS)
                if not SHIFT <= gene & OPERATOR_MASK <= ADD or rng.random() < 0.25:
                    graft[0] = _random_gene(_arity(gene) == 0, n_columns, rng)
                if _arity(graft[0]) != _arity(gene):
                    continue
            else:
                source, first = parent, start + int(rng.random() * (end - start))
                last = _subtree_end(parent, first)

            resume = start + last - first
            child_size = resume + size - end
            if child_size > max_size:
                continue
            for i in range(max_size):
                if i < start:
                    child[i] = parent[i]
                elif i < resume:
                    child[i] = source[first + i - start]
                else:
                    child[i] = parent[end + i - resume] if i < child_size else 0
            top = 0
            for i in range(child_size - 1, -1, -1):
                depth = 0
                for _ in range(_arity(child[i])):
                    top -= 1
                    if depths[top] >= depth:
                        depth = depths[top] + 1
                depths[top] = depth
                top += 1
            if depths[0] <= max_depth:
                break


@kernel_part
def _tanh(x: Any) -> Any:
    """A Padé approximant, within 0.002 of tanh. Unlike the library's function it compiles to vector instructions."""
    x = x if x < f32(3.64) else f32(3.64)
    x = x if x > f32(-3.64) else f32(-3.64)
    s = x * x
    return x * (f32(945) + s * (f32(105) + s)) / (f32(945) + s * (f32(420) + s * f32(15)))


@partial(kernel, fastmath=_FAST)
def score(
    programs: Matrix[np.int32],
    memory: Vector[np.float32],
    n_columns: int,
    n_positives: int,
    weights: Vector[np.float32],
    losses: Vector[np.float64],
) -> None:
    """Write each program's class-balanced Brier loss into `losses`.

    `memory` holds the columns, one more for the output, then two blocks for each level of the stack. Positive rows
    come first, and each class's `weights` sum to one. The output is turned into log-odds by linear discriminant
    analysis, so a program need not find its own scale, sign or threshold, and nothing is sorted.

    Offsets are unsigned, and a result never overwrites its operand: either would stop the loops from vectorising.
    """
    n_rows = len(weights)
    output = u64(n_columns * n_rows)
    scratch = (n_columns + 1) * n_rows
    stack = np.empty(programs.shape[1] + 1, np.uint64)
    for row in range(len(programs)):
        for block in range(0, n_rows, BLOCK_ROWS):
            count = u64(BLOCK_ROWS if block + BLOCK_ROWS < n_rows else n_rows - block)
            top = 0
            for at in range(programs.shape[1] - 1, -1, -1):
                operator, argument = programs[row, at] & OPERATOR_MASK, programs[row, at] >> OPERATOR_BITS
                if operator == 0:
                    continue
                if operator == COLUMN:
                    stack[top] = argument * n_rows + block
                    top += 1
                    if at:
                        continue
                    operator, argument = SHIFT, 0  # a lone column is copied to the output
                a = stack[top - 1]
                top -= operator >= ADD
                b = stack[top - 1]
                to = u64(scratch + 2 * (top - 1) * BLOCK_ROWS)
                if at == 0:
                    to = output + u64(block)
                elif to == b:
                    to += u64(BLOCK_ROWS)
                stack[top - 1] = to
                c = f32(argument / CONSTANT_UNIT)
                if operator == ADD:
                    for i in range(count):
                        memory[to + i] = memory[a + i] + c * memory[b + i]
                elif operator == MULTIPLY:
                    for i in range(count):
                        memory[to + i] = memory[a + i] * memory[b + i]
                elif operator == DIVIDE:
                    for i in range(count):
                        memory[to + i] = memory[a + i] / (f32(1) + abs(memory[b + i]))
                elif operator == LEAST:
                    for i in range(count):
                        x, y = memory[a + i], memory[b + i]
                        memory[to + i] = x if x < y else y
                elif operator == GREATEST:
                    for i in range(count):
                        x, y = memory[a + i], memory[b + i]
                        memory[to + i] = x if x > y else y
                elif operator == DISTANCE:
                    for i in range(count):
                        memory[to + i] = abs(memory[a + i] + c)
                elif operator == TANH:
                    for i in range(count):
                        memory[to + i] = _tanh(memory[a + i] + c)
                else:
                    shift = c if operator == SHIFT else f32(0)
                    low = c if operator == AT_LEAST else f32(-np.inf)
                    high = c if operator == AT_MOST else f32(np.inf)
                    for i in range(count):
                        x = memory[a + i] + shift
                        x = x if x > low else low
                        memory[to + i] = x if x < high else high

        origin = memory[output]  # moments about a value of the data keep their digits in float32
        gap = middle = variance = f32(0)
        for sign in (f32(1), f32(-1)):
            mean = square = f32(0)
            for i in range(u64(0 if sign > 0 else n_positives), u64(n_positives if sign > 0 else n_rows)):
                x = memory[output + i] - origin
                mean += weights[i] * x
                square += weights[i] * x * x
            gap += sign * mean
            middle += mean / f32(2)
            variance += (square - mean * mean) / f32(2)
        slope = gap / (f32(2) * variance + f32(0.01) * gap * gap)
        middle += origin
        loss = f32(0)
        for sign in (f32(1), f32(-1)):
            for i in range(u64(0 if sign > 0 else n_positives), u64(n_positives if sign > 0 else n_rows)):
                error = sign - _tanh(slope * (memory[output + i] - middle))
                loss += weights[i] * error * error
        # An output that varies by rounding error alone would be another function in double precision.
        usable = 1e-8 * (1 + middle * middle) < variance + gap * gap < 1e30
        losses[row] = loss / 2 if usable else WORST_LOSS
