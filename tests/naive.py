"""Slow and obvious float64 versions of everything that somkit does fast."""

import numpy as np


def distance_matrix(rows, codebook, metric="euclidean", scale=1.0):
    """Every row's distance from every unit; NaN for a row with no usable value."""
    rows, codebook = np.asarray(rows, np.float64), np.asarray(codebook, np.float64)
    scale = np.broadcast_to(scale, rows.shape[1])
    result = np.full((len(rows), len(codebook)), np.nan)
    for number, row in enumerate(rows):
        present = ~np.isnan(row)
        x, units, factor = row[present], codebook[:, present], scale[present]
        if not present.any() or (metric == "cosine" and not x.any()):
            continue
        gaps = np.abs(x - units) * factor
        if metric == "euclidean":
            result[number] = np.sqrt((gaps**2).sum(axis=1) / present.mean())
        elif metric == "manhattan":
            result[number] = gaps.sum(axis=1) / present.mean()
        elif metric == "chebyshev":
            result[number] = gaps.max(axis=1)
        else:
            some = units.any(axis=1)
            gaps = unit_length(x * factor) - unit_length(units[some] * factor)
            result[number], result[number, some] = 2, (gaps**2).sum(axis=1) / 2
    return result


def unit_length(vectors):
    return vectors / np.sqrt(np.nansum(vectors**2, axis=-1, keepdims=True))


def assert_winners(found, rows, codebook, metric="euclidean", scale=1.0):
    """`found` is (units, distances), or units alone; they must be the nearest, up to ties."""
    units, distances = found if isinstance(found, tuple) else (found[:, None], None)
    matrix = distance_matrix(rows, codebook, metric, scale)
    usable = ~np.isnan(matrix[:, 0])
    assert (units[~usable] == -1).all()
    assert (units[usable] >= 0).all()
    assert (np.diff(np.sort(units[usable], axis=1), axis=1) > 0).all()
    nearest = np.sort(matrix, axis=1)[:, : units.shape[1]]
    noise = 1e-20 if metric == "cosine" else 0
    np.testing.assert_allclose(np.take_along_axis(matrix, units, axis=1), nearest, rtol=1e-6, atol=noise)
    if distances is not None:
        np.testing.assert_allclose(distances, nearest, rtol=1e-6, atol=noise)


def grid_distances(shape, topology, wrap):
    """The units x units matrix, as the nearest of all wrapped copies."""
    hexagonal = topology == "hexagonal"
    spacing = 3**0.5 / 2 if hexagonal else 1
    cells = [(row, column) for row in range(shape[0]) for column in range(shape[1])]
    points = np.array([(column + hexagonal * (row % 2) / 2, row * spacing) for row, column in cells])
    across = [-shape[1], 0, shape[1]] if wrap else [0]
    down = [-shape[0] * spacing, 0, shape[0] * spacing] if wrap is True else [0]
    copies = [np.linalg.norm(points[:, None] - points - (x, y), axis=2) for x in across for y in down]
    return np.min(copies, axis=0).round(12)


def neighborhood(name, distance, radius):
    return {
        "gaussian": np.exp(-(distance**2) / (2 * radius**2)),
        "bubble": 1.0 * (distance < radius),
        "cone": np.clip(1 - distance / radius, 0, None),
        "epanechnikov": np.clip(1 - distance**2 / radius**2, 0, None),
        "mexican_hat": (1 - distance**2 / radius**2) * np.exp(-(distance**2) / radius**2),
    }[name]


def batch_epoch(rows, codebook, influence, metric="euclidean", weights=None):
    """`influence` is the neighbourhood between each pair of units."""
    rows = unit_length(rows) if metric == "cosine" else rows
    matrix = distance_matrix(rows, codebook, metric)
    pulls, sizes = np.zeros(codebook.shape), np.zeros(codebook.shape)
    for row, distances, weight in zip(
        rows, matrix, np.ones(len(rows)) if weights is None else weights, strict=True
    ):
        if not np.isnan(distances[0]):
            pull = weight * influence[distances.argmin()][:, None]
            pulls += np.nan_to_num(pull * (row - codebook))
            sizes += np.abs(pull) * ~np.isnan(row)
    moved = codebook + pulls / np.where(sizes > 0, sizes, 1)
    return unit_length(moved) if metric == "cosine" else moved


def online_step(row, codebook, influence, rate, metric="euclidean"):
    row = unit_length(row) if metric == "cosine" else row
    distances = distance_matrix([row], codebook, metric)[0]
    if np.isnan(distances[0]):
        return codebook
    moved = codebook + rate * influence[distances.argmin()][:, None] * np.nan_to_num(row - codebook)
    return unit_length(moved) if metric == "cosine" else moved


def blobs(n_rows, n_features, seed=0, n_groups=8, spread=4.0):
    rng = np.random.default_rng(seed)
    centres = spread * rng.standard_normal((n_groups, n_features))
    return centres[rng.integers(n_groups, size=n_rows)] + rng.standard_normal((n_rows, n_features))


def with_gaps(rows, share=0.2, seed=0):
    return np.where(np.random.default_rng(seed).random(rows.shape) < share, np.nan, rows)
