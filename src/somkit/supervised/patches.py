"""Learns the patches: where on the map each class lies, and what shape its rows have there.

Votes that are fitted together draw sharp borders where the training rows are, but say little beyond them.
The shape of a class says in which directions it goes on, and that is where a new speaker or a drifted
sensor puts its rows.
"""

import numpy as np
from numpy.typing import NDArray

from .fields import Patches, Responder
from .sample import Sample

Floats = NDArray[np.float64]
Places = NDArray[np.intp]

_MOST_AXES = 16
_MOST_AXES_IN_ALL = 1024
_MOST_FOR_A_CLASS = 8
_ROWS_FOR_ONE = 20  # and n^2 times as many for n
_FEWEST_ROWS = 6
_GROUPING_STEPS = 5
_IMAGINED_ROWS = 3
_LEAST_VARIANCE = 0.1  # as a share of the mean variance within patches
# Shapes measured on few rows are unsure, and the more so the more features there are.
_TRUST_IN_VOLUME = 0.5
_FEATURES_FULLY_TRUSTED = 10


def learn_patches(sample: Sample, winners: Places, centres: Floats) -> Patches | None:
    """Patches for a projected sample whose rows went to `winners` among the fields with these `centres`.

    There are no more patches than fields, and so none where the classes outnumber those.
    """
    n_classes, n_features = sample.n_classes, centres.shape[1]
    if not 2 <= n_classes <= len(centres):
        return None
    most = max(min(len(centres), _MOST_AXES_IN_ALL // _MOST_AXES) // n_classes, 1)
    by_class = (np.flatnonzero(sample.targets == target) for target in np.unique(sample.targets))
    groups = [rows[part] for rows in by_class for part in _divided(winners[rows], centres, most)]
    anchors = np.array([np.bincount(winners[rows]).argmax() for rows in groups])
    around = [
        _around(sample.take(rows), centres[anchor]) for rows, anchor in zip(groups, anchors, strict=True)
    ]
    shifts, offsets = zip(*around, strict=True)
    usual = sum((offset**2).sum() for offset in offsets) / sample.points.size
    if usual < 1e-10:
        return None
    n_axes = min(_MOST_AXES, n_features, _MOST_AXES_IN_ALL // len(groups))
    shapes = [_shape(offset, n_axes, usual) for offset in offsets]
    axes, tightness, volumes = map(np.array, zip(*shapes, strict=True))
    classes = sample.targets[[rows[0] for rows in groups]]
    weights = np.array([sample.weights[rows].sum() for rows in groups])
    heights = np.log(weights / np.bincount(classes, weights)[classes]) - _TRUST_IN_VOLUME * volumes
    say = min(_FEATURES_FULLY_TRUSTED / n_features, 1) ** 0.75
    return Patches(classes, anchors, np.array(shifts), axes, tightness, heights, say)


def _divided(winners: Places, centres: Floats, most: int) -> list[Places]:
    """One class's rows in a few groups, by k-means over the fields that won them."""
    n_groups = min(most, _MOST_FOR_A_CLASS, int((len(winners) / _ROWS_FOR_ONE) ** 0.5))
    if n_groups < 2:
        return [np.arange(len(winners))]
    busy, winners, hits = np.unique(winners, return_inverse=True, return_counts=True)
    places = centres[busy] - hits @ centres[busy] / len(winners)
    order = np.argsort(places @ _principal(places * np.sqrt(hits)[:, None], 1)[1][0], kind="stable")
    groups = np.empty(len(busy), np.intp)
    groups[order] = (np.cumsum(hits[order]) - 1) * n_groups // len(winners)
    for _ in range(_GROUPING_STEPS):
        members = (groups == np.flatnonzero(np.bincount(groups, hits) >= _FEWEST_ROWS)[:, None]) * hits
        groups = Responder(members @ places / members.sum(axis=1, keepdims=True))(places).argmax(axis=1)
    return [np.flatnonzero(groups[winners] == group) for group in np.unique(groups)]


def _around(rows: Sample, anchor: Floats) -> tuple[Floats, Floats]:
    """The shift from `anchor` to the middle of the rows, and their weighted offsets from that middle."""
    offsets, weights = rows.points - anchor, rows.weights / rows.weights.mean()
    # A patch that sat on a single row, or on copies of one, would put that row into the model.
    shift = weights @ offsets / len(rows) * np.ptp(rows.points, axis=0).any()
    return shift, (offsets - shift) * np.sqrt(weights)[:, None]


def _shape(offsets: Floats, n_axes: int, usual: float) -> tuple[Floats, float, float]:
    """A patch's `axes`, its `tightness`, and the logarithm of its volume. An axis takes two rows."""
    n_rows, n_features = offsets.shape
    n_known = min(n_axes, n_features - 1, (n_rows - 1) // 2)
    sums, directions = _principal(offsets, n_known)
    rest = max((offsets**2).sum() - sums.sum(), 0) / (n_features - n_known)
    variances = (np.append(sums.clip(rest), rest) + _IMAGINED_ROWS * usual) / (n_rows + _IMAGINED_ROWS)
    variances += _LEAST_VARIANCE * usual
    along, across = variances[:-1], variances[-1]
    axes = np.zeros((n_axes, n_features))
    axes[:n_known] = directions * np.sqrt(1 / across - 1 / along)[:, None]
    return axes, 1 / across, (np.log(along).sum() + (n_features - n_known) * np.log(across)) / 2


def _principal(offsets: Floats, n_axes: int) -> tuple[Floats, Floats]:
    """The sums of squares along the first principal axes, and those axes as rows."""
    n_features, n_probes = offsets.shape[1], n_axes + 8
    if n_features <= 2 * n_probes:
        basis = np.eye(n_features)
    else:
        basis = np.random.default_rng(0).normal(size=(n_features, n_probes))
        for _ in range(2):
            basis = np.linalg.qr(offsets.T @ (offsets @ basis))[0]
    inside = offsets @ basis
    sums, vectors = np.linalg.eigh(inside.T @ inside)
    return sums[::-1][:n_axes].clip(0), (basis @ vectors[:, ::-1][:, :n_axes]).T
