"""The real tables that the benchmarks run on, read from a data folder."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

# name: (file, side of the grid)
SPEED_TABLES = {
    "kodim23": ("images/kodim23.png", 16),
    "hipc": ("cytometry/gated_hipc.parquet", 10),
    "shuttle": ("large/shuttle.npz", 32),
    "cover": ("large/cover.npz", 20),
    "magic": ("large/magic.npz", 60),
    "aloi": ("large/aloi.npz", 30),
    "celeba": ("large/celeba.npz", 16),
    "pines": ("large/pines.npz", 20),
    "embeddings": ("large/embeddings.npz", 18),
    "mnist": ("digits/mnist.npz", 20),
}
# Neither the pruning nor the automatic schedule was designed on these.
HELD_OUT_TABLES = {
    "kodim05": ("images/kodim05.png", 16),
    "galaxies": ("astronomy/galaxies.parquet", 22),
    "flowsom": ("cytometry/gated_flowsom.parquet", 26),
    "mammography": ("anomalies/mammography.npz", 23),
    "landsat": ("anomalies/landsat.npz", 20),
    "spambase": ("anomalies/spambase.npz", 18),
    "musk": ("anomalies/musk.npz", 17),
    "timit": ("phonemes/timit_spectra.npz", 18),
}
_PIXELS = "kodim05", "kodim23", "mnist"


def speed_table(folder, name):
    """Shuffled float32 rows, standardised unless they are pixels, and the shape of their grid."""
    file, side = (SPEED_TABLES | HELD_OUT_TABLES)[name]
    path = Path(folder, file)
    if path.suffix == ".png":
        rows = np.asarray(Image.open(path))
    elif path.suffix == ".parquet":
        rows = pd.read_parquet(path).select_dtypes("number").to_numpy()
    else:
        rows = np.load(path)["X"]
    rows = rows.reshape(-1, rows.shape[-1]).astype(np.float64)
    rows = rows if name in _PIXELS else standardized(rows)
    return np.random.default_rng(0).permutation(rows).astype(np.float32), (side, side)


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
