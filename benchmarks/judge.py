"""One float64 judge for every package's map. It shares no code with any of them."""

import numpy as np


def two_nearest(rows, codebook):
    """Each row's two nearest units, and its distance from the first."""
    centre = rows.mean(axis=0, dtype=np.float64)
    units = np.asarray(codebook, np.float64) - centre
    lengths, found, distances = (units**2).sum(axis=1), [], []
    for block in np.array_split(rows, -(-len(rows) // 1000)):
        block = block - centre
        scores = lengths - 2 * block @ units.T
        first = scores.argmin(axis=1)
        scores[np.arange(len(block)), first] = np.inf
        found.append(np.column_stack([first, scores.argmin(axis=1)]))
        distances.append(np.linalg.norm(block - units[first], axis=1))
    return np.concatenate(found), np.concatenate(distances)


def square_positions(shape):
    return np.indices(shape).reshape(2, -1).T.astype(np.float64)


def hexagonal_positions(shape):
    row, column = square_positions(shape).T
    return np.column_stack([row * 3**0.5 / 2, column + row % 2 / 2])


def errors(rows, codebook, positions):
    """Quantization and topographic error. Units touch within 1.5: 8 do on squares, 6 on hexagons."""
    found, distances = two_nearest(rows, codebook)
    apart = np.linalg.norm(positions[found[:, 0]] - positions[found[:, 1]], axis=1) > 1.5
    return distances.mean(), apart.mean()
