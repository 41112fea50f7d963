"""The rows that the benchmarks run on: clustered synthetic workloads, and real sets from a data folder."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

# name: (rows, features, grid)
WORKLOADS = {
    "small": (2_000, 10, (10, 10)),
    "colour": (400_000, 3, (16, 16)),
    "cytometry": (500_000, 32, (10, 10)),
    "pixels": (200_000, 34, (30, 30)),
    "wide": (20_000, 784, (20, 20)),
    "emergent": (50_000, 16, (100, 100)),
    "dense-grid": (25_000, 20, (80, 80)),
    "tall": (3_000_000, 6, (12, 12)),
    "middling": (120_000, 12, (14, 23)),
    "embeddings": (60_000, 128, (25, 25)),
}


def clustered(n_rows, n_features, seed=0):
    """Twenty Gaussian groups of unit variance, whose centres have a standard deviation of 3."""
    rng = np.random.default_rng(seed)
    centres = 3 * rng.standard_normal((20, n_features), dtype=np.float32)
    return centres[rng.integers(20, size=n_rows)] + rng.standard_normal(
        (n_rows, n_features), dtype=np.float32
    )


def noise(n_rows, n_features, seed=0):
    """Uniform noise, in which no group of units can be ruled out."""
    return np.random.default_rng(seed).random((n_rows, n_features), dtype=np.float32)


def real_tables(folder):
    """Each real set's numeric columns, complete rows only."""
    folder = Path(folder)

    def columns(path, pattern):
        return pd.read_csv(folder / path).filter(regex=pattern).dropna().to_numpy(np.float64)

    return {
        "penguins": columns("tables/penguins.csv", "_mm|_g$"),
        "Peterson-Barney": columns("phonemes/peterson_barney.csv", r"^f\d"),
        "Deterding vowels": columns("phonemes/deterding_vowels.csv", r"^x\d"),
        "LVQ_PAK phonemes": columns("phonemes/lvqpak.csv", r"^c\d"),
        "pendigits": columns("digits/pendigits.csv", r"^[xy]\d"),
        "cytometry cells": np.arcsinh(columns("cytometry/cells.csv", "^(?!Time|population)") / 150),
        "gas sensors": np.load(folder / "odour/gas_sensors.npz")["X"].astype(np.float64),
        "TIMIT spectra": np.load(folder / "phonemes/timit_spectra.npz")["X"].astype(np.float64),
        "MNIST": np.load(folder / "digits/mnist.npz")["X"].astype(np.float64),
    }


def standardized(rows):
    return (rows - rows.mean(axis=0)) / np.where(rows.std(axis=0) > 0, rows.std(axis=0), 1)


def workloads(folder=None, uniform=False, seed=0):
    """For each name, a function that makes float32 rows, and the grid."""
    if folder is None:
        make = noise if uniform else clustered
        return {name: (partial(make, *size, seed), shape) for name, (*size, shape) in WORKLOADS.items()}
    tables = real_tables(folder)
    photograph = np.asarray(Image.open(Path(folder, "images/kodim23.png")))
    return {
        "MNIST": (lambda: tables["MNIST"].astype(np.float32), (20, 20)),
        "cells": (lambda: tables["cytometry cells"].astype(np.float32), (26, 26)),
        "spectra": (lambda: standardized(tables["TIMIT spectra"]).astype(np.float32), (18, 18)),
        "gases": (lambda: standardized(tables["gas sensors"]).astype(np.float32), (24, 24)),
        "photograph": (lambda: photograph.reshape(-1, 3).astype(np.float32), (16, 16)),
    }
