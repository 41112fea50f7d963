"""Rows on a PyTorch device: a CUDA card, Apple's GPU, or Torch's own CPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
import torch

from ..types import Floats, Indices, Numbers
from .kernels.exact import COSINE, EUCLIDEAN, MANHATTAN
from .kernels.screen import relative_error
from .kernels.sums import add_moments
from .search import Search
from .source import Block, Source, T, refuse_infinity
from .space import Space

_UPLOAD_CELLS = 1 << 24
_LEAST_WORK_BYTES = 1 << 24
_MOST_WORK_BYTES = {"cpu": 1 << 25, "mps": 1 << 29, "cuda": 1 << 31}


@contextmanager
def _naming_the_remedy() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        # Only CUDA's allocator has a class for it.
        if not any(words in str(error) for words in ("out of memory", "can't allocate memory")):
            raise
        raise MemoryError(
            "The device is full. Free some of its memory, or choose a smaller shape or the device 'cpu'."
        ) from error


@dataclass(frozen=True)
class Device:
    """A device, and the widest float that it has."""

    place: torch.device
    wide: torch.dtype

    @classmethod
    def named(cls, name: str) -> Self:
        """The device of this name. One that is not there is an error."""
        place = torch.device(name.removeprefix("torch:"))
        counts = {"cpu": lambda: 1, "cuda": torch.cuda.device_count, "mps": torch.mps.device_count}
        if (place.index or 0) >= (count := counts[place.type]()):
            raise ValueError(
                f"The device {name!r} is not there: PyTorch {torch.__version__} finds {count or 'none'} of "
                "that kind. Choose the device 'cpu', or install a PyTorch that is built for your GPU."
            )
        return cls(place, torch.float32 if place.type == "mps" else torch.float64)

    def free_bytes(self) -> int:
        if self.place.type == "cuda":
            cached = torch.cuda.memory_reserved(self.place) - torch.cuda.memory_allocated(self.place)
            return torch.cuda.mem_get_info(self.place)[0] + cached
        if self.place.type == "mps":
            return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
        return 1 << 30

    def put(self, array: Numbers) -> torch.Tensor:
        return torch.tensor(array, dtype=self.wide if array.dtype == np.float64 else None, device=self.place)

    def planes(self, array: Numbers) -> torch.Tensor:
        """`array` along a new first axis. Where float64 is rounded, a second plane holds what that loses."""
        if array.dtype != np.float64 or self.wide == torch.float64:
            return self.put(array)[None]
        with np.errstate(all="ignore"):
            rounded = array.astype(np.float32)
            if (np.isinf(rounded) & np.isfinite(array)).any():
                raise ValueError("A value is too large for this device's float32. Choose the device 'cpu'.")
            return self.put(np.stack([rounded, np.nan_to_num(array - rounded)]))

    def screens(self) -> list[torch.dtype]:
        """The precisions to search in. Products cut down to TF32 or bfloat16 would break the error bound."""
        backend = torch.backends.cuda if self.place.type == "cuda" else torch.backends.mkldnn
        if self.wide == torch.float32 or backend.matmul.fp32_precision not in ("none", "ieee"):
            return [self.wide]
        return [torch.float32, self.wide]


@dataclass(frozen=True, kw_only=True)
class TorchSource(Source):
    """Rows that `add_up` works on with Torch. Those not `resident` on the device go there block by block."""

    device: Device
    resident: torch.Tensor | None = None

    @_naming_the_remedy()
    def ready_for_many_passes(self) -> Source:
        """Move the rows to the device for good, if they leave half of its memory free."""
        first, step = self._planes(0, 1), max(1, _UPLOAD_CELLS // self.n_features)
        if self.resident is not None or self.n_rows * first.nbytes > self.device.free_bytes() / 2:
            return self
        resident = first.new_empty((len(first), self.n_rows, self.n_features))
        for start in range(0, self.n_rows, step):
            resident[:, start : start + step] = self._planes(start, start + step)
        return replace(self, resident=resident)

    @_naming_the_remedy()
    def take(self, rows: Indices) -> Source:
        resident = None if self.resident is None else self.resident[:, self.device.put(rows)]
        return replace(cast(Self, super().take(rows)), resident=resident)

    @_naming_the_remedy()
    def add_up(self, function: Callable[[Block], T], row_cost: int = 0, task: str | None = None) -> T:
        room = max(self.device.free_bytes() // 2, _LEAST_WORK_BYTES)  # a Mac can have less than none free
        room = min(room, _MOST_WORK_BYTES[self.device.place.type])
        row_bytes = 16 * row_cost // self.n_features + 64 * self.n_features
        n_blocks = min(1 + self.n_rows * row_bytes // room, self.n_rows)
        return self._total(function, self._held, n_blocks, 1, task)

    def _planes(self, start: int, stop: int) -> torch.Tensor:
        if self.resident is None:
            return self.device.planes(self.block(start, stop).rows)
        return self.resident[:, start:stop]

    def _held(self, start: int, stop: int) -> Block:
        return self._block_of(TorchRows(self, start, self._planes(start, stop)), start, stop)


@dataclass(frozen=True)
class TorchRows:
    """The `HeldRows` of a device, from its source's row `start` on."""

    source: TorchSource
    start: int
    planes: torch.Tensor

    def __len__(self) -> int:
        return self.planes.shape[1]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.planes.shape[1:])

    def normalized(self, space: Space) -> Self:
        rows = self._less(np.zeros(self.shape[1]))
        scaled = (rows * self.source.device.put(space.scale)).nan_to_num(0, torch.inf, -torch.inf)
        peaks = scaled.abs().amax(1, keepdim=True)
        return replace(self, planes=(rows / peaks / (scaled / peaks).norm(dim=1, keepdim=True))[None])

    def plain(self, rows: Indices) -> Numbers:
        return self.source.matrix[self.start + rows]

    def _less(self, origin: Floats) -> torch.Tensor:
        """The rows less `origin`. The large parts cancel first, so an offset costs no digits."""
        shift = self.source.device.planes(origin)
        rows = self.planes[0].to(shift.dtype) - shift[0]
        return rows if len(shift) == 1 else rows + (self.planes[1:].sum(0) - shift[1])

    def screen(self, search: Search, units: Indices, distances: Floats, measure_every: int) -> Indices:
        device, k = self.source.device, units.shape[1]
        if device not in search.layouts:
            search.layouts[device] = _Units(search, device)
        layout = search.layouts[device]
        rows = self._less(layout.origin) * layout.scale
        first, *others = device.screens()
        found, sure = layout.nearest(rows.to(first), k)
        doubtful = (~sure).nonzero()[:, 0]
        for dtype in others if len(doubtful) else ():
            found[doubtful], sure = layout.nearest(rows[doubtful].to(dtype), k)
            doubtful = doubtful[~sure]
        measured = slice(None, None, measure_every or len(self))
        units[:] = found.cpu().numpy()
        for rank in range(k):
            distances[measured, rank] = layout.distances(rows[measured], found[measured, rank]).cpu().numpy()
        return doubtful.cpu().numpy()

    def add_moments(self, weights: Floats, origin: Floats, factor: Floats, moments: Floats) -> bool:
        rows = self.source.block(self.start, self.start + len(self)).rows  # once a fit, and in float64
        refuse_infinity(rows)
        add_moments(rows, weights, origin, factor, moments)
        return bool(np.isnan(rows).any())

    def add_to_units(
        self, weights: Floats, units: Indices, origin: Floats, sums: Floats, absent: Floats
    ) -> None:
        put, rows = self.source.device.put, self._less(origin)
        places, missing = put(units + 1), rows.isnan()  # place 0 takes the rows with no winner
        cells = torch.cat([rows.masked_fill(missing, 0), torch.ones_like(rows[:, :1])], 1)
        for total, part in [(sums, cells), *([(absent, missing.to(rows.dtype))] if len(absent) else [])]:
            part = part * put(weights)[:, None] if len(weights) else part
            total += (
                part.new_zeros((len(total) + 1, part.shape[1])).index_add_(0, places, part)[1:].cpu().numpy()
            )


class _Units:
    """A codebook on a device, centred and scaled."""

    def __init__(self, search: Search, device: Device) -> None:
        params = search.params
        self.metric = params.metric
        self.origin = params.origin * (params.metric != COSINE)
        self.scale, self.shares = device.put(params.scale), device.put(params.shares)
        points = (search.units - self.origin) * params.scale
        self.points = device.put(points)
        # Under the cosine a unit with no direction is as far as can be: |x - w|^2 = 4.
        self.handicaps = device.put(3.0 * (~points.any(axis=1) & (params.metric == COSINE)))

    def nearest(self, rows: torch.Tensor, k: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Each row's `k` best units in the precision of `rows`, and whether rounding cannot have mattered."""
        present = ~rows.isnan()
        rows, has_missing = rows.masked_fill(~present, 0), not present.all()
        scores = self._scores(rows, present.to(rows.dtype) if has_missing else None)
        best, found = scores.topk(min(k + 1, scores.shape[1]), largest=False)
        # The bounds are those of the CPU's screen.
        lengths, n_features = rows.square().sum(1, keepdim=True), rows.shape[1]
        if self.metric <= COSINE:
            size = 6 * lengths + 3 * (best[:, 1:] + lengths).abs()
        else:
            size = 2 * (lengths * n_features).sqrt() + 3 * best[:, 1:]
        error = relative_error(2 * n_features) * torch.finfo(rows.dtype).eps / 2**-23
        sure = (best.diff() > error * size + 1e-30).all(1) & (lengths[:, 0] < 1e30)
        if has_missing:
            sure &= present.all(1) if self.metric == COSINE else (present & (self.shares > 0)).any(1)
        return found[:, :k], sure

    def _scores(self, rows: torch.Tensor, present: torch.Tensor | None) -> torch.Tensor:
        points = self.points.to(rows.dtype)
        scores = rows.new_zeros((len(rows), len(points)))
        if self.metric <= COSINE:  # |w|^2 - 2 x.w; products in place, which autocast leaves alone
            scores += self.handicaps.to(rows.dtype) + (points.square().sum(1) if present is None else 0)
            if present is not None:
                scores.addmm_(present, points.square().T)
            return scores.addmm_(rows, points.T, alpha=-2)
        for feature in range(rows.shape[1]):
            residuals = (rows[:, feature, None] - points[:, feature]).abs_()
            residuals = residuals if present is None else residuals.mul_(present[:, feature, None])
            scores = (
                scores.add_(residuals)
                if self.metric == MANHATTAN
                else torch.maximum(scores, residuals, out=scores)
            )
        return scores

    def distances(self, rows: torch.Tensor, units: torch.Tensor) -> torch.Tensor:
        """Each row's distance from its unit, with the rule for missing cells."""
        absent = rows.isnan()
        residuals = (rows - self.points[units]).abs().masked_fill(absent, 0)
        present = torch.where(absent.any(1), (self.shares * ~absent).sum(1), 1)
        if self.metric == EUCLIDEAN:
            return (residuals.square().sum(1) / present).sqrt()
        if self.metric == COSINE:
            return (residuals.square().sum(1) + self.handicaps[units]) / 2
        return residuals.sum(1) / present if self.metric == MANHATTAN else residuals.amax(1)
