"""The range coder, behind one interface for both directions, so that a model is written once.

Each method takes an array of symbols, which a `Writer` reads and a `Reader` fills in.
"""

import constriction
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..engine.kernels.jit import kernel
from ..types import Floats

Symbols = NDArray[np.int32]

# constriction adds 1 to each weight and scales them to sum to this. Ours need no scaling, so none rounds.
TOTAL = 1 << 24

_FEW_SYMBOLS = 1000
_models = constriction.stream.model
_ROW_BY_ROW = _models.Categorical(perfect=False)
_UNIFORM = _models.Uniform()


class Coder:
    """What writing and reading have in common."""

    writes: bool

    def grouped(self, symbols: Symbols, starts: Symbols, counts: NDArray[np.int64], n_kinds: int) -> None:
        """Code the symbols from ``starts[g]`` to ``starts[g + 1]`` with odds of ``counts[g, :n_kinds]``."""
        if len(symbols) < _FEW_SYMBOLS:  # the same bytes in one call
            weights = np.empty((len(symbols), n_kinds))
            _share_out(counts, starts, True, weights)
            return self.each(symbols, weights)
        weights = np.empty((len(counts), n_kinds))
        _share_out(counts, starts, False, weights)
        bounds = starts.tolist()
        for group in range(len(counts)):
            if bounds[group] < bounds[group + 1]:
                # A lazy model is searched from the first symbol on, which is nearly always the answer.
                model = _models.Categorical(weights[group], lazy=True, perfect=False)
                self._code(symbols[bounds[group] : bounds[group + 1]], model)
        return None

    def each(self, symbols: Symbols, weights: Floats) -> None:
        """Code each symbol with its own row of whole weights, which sum to TOTAL less their number."""
        self._code(symbols, _ROW_BY_ROW, weights)

    def uniform(self, symbols: Symbols, sizes: Symbols) -> None:
        """Code each symbol as one of its number of equally likely values, at least 2."""
        self._code(symbols, _UNIFORM, sizes)

    def numbers(self, values: ArrayLike, size: int) -> Symbols:
        """Code a few numbers below `size`, and return them. A reader uses only how many `values` are."""
        symbols = np.array(values, np.int32)
        self._code(symbols, _models.Uniform(size))
        return symbols

    def _code(self, symbols: Symbols, model: object, *parameters: Symbols | Floats) -> None:
        raise NotImplementedError


class Writer(Coder):
    writes = True

    def __init__(self) -> None:
        self._calls: list[tuple[object, ...]] = []

    def _code(self, symbols: Symbols, model: object, *parameters: Symbols | Floats) -> None:
        self._calls.append((symbols.copy(), model, *map(np.copy, parameters)))

    def finish(self) -> bytes:
        """The coder is a stack, so the symbol that is to be read first goes in last."""
        stack = constriction.stream.stack.AnsCoder()
        while self._calls:
            stack.encode_reverse(*self._calls.pop())
        return stack.get_compressed().astype("<u4").tobytes()


class Reader(Coder):
    writes = False

    def __init__(self, data: bytes) -> None:
        if len(data) % 4 or data.endswith(bytes(4)):
            raise ValueError("a coded stream does not end with a whole word")
        self._stack = constriction.stream.stack.AnsCoder(np.frombuffer(data, "<u4").astype(np.uint32))

    def _code(self, symbols: Symbols, model: object, *parameters: Symbols | Floats) -> None:
        symbols[:] = self._stack.decode(model, *(parameters or [len(symbols)]))

    def finish(self) -> None:
        if not self._stack.is_empty():
            raise ValueError("a coded stream does not end with its last symbol")


@kernel
def _share_out(counts: NDArray[np.int64], starts: Symbols, for_each_symbol: bool, weights: Floats) -> None:
    """Whole weights in proportion to the counts; what rounding leaves over goes to the first kind."""
    n_kinds = weights.shape[1]
    for group in range(len(counts)):
        if starts[group] == starts[group + 1]:
            continue
        row = starts[group] if for_each_symbol else group
        total, left = 0, TOTAL - n_kinds
        for kind in range(n_kinds):
            total += counts[group, kind]
        for kind in range(1, n_kinds):
            weights[row, kind] = share = counts[group, kind] * (TOTAL - n_kinds) // total
            left -= share
        weights[row, 0] = left
        for copy in range(row + 1, starts[group + 1] if for_each_symbol else 0):
            for kind in range(n_kinds):
                weights[copy, kind] = weights[row, kind]
