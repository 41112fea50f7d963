"""Made-up inputs for features.py. Each is built when a case first names it."""

import copy
import pickle
from functools import cached_property, wraps
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import polars as pl
import soundfile
import xarray
from PIL import Image
from scipy import ndimage, sparse

from somkit import SOM, SOMClassifier, SOMClustering, SOMRegressor, cortex, image, metrics, save, speech
from somkit.io.writers import write_columns

RATE = 22_050
VOWELS = {"a": (700, 1150), "e": (480, 1900), "i": (290, 2300), "o": (470, 820), "u": (310, 700)}


def file_named(name):
    """An input that is a file: the method writes it, and the input is its path."""

    def decorate(write):
        @wraps(write)
        def path(self):
            write(self, self.folder / name)
            return str(self.folder / name)

        return cached_property(path)

    return decorate


def shape_of(n_cells, ratio=1.4):
    """(rows, columns) of about that many cells; an even number of rows, so that it can be a torus."""
    n_rows = 2 * max(1, round((n_cells / ratio) ** 0.5 / 2))
    return n_rows, round(n_cells / n_rows)


class Inputs:
    """A section of the table changes one of these sizes and leaves the others."""

    def __init__(self, folder, rows=3100, units=330, columns=13, categories=7, seconds=2, pixels=0, chunk=1):
        self.folder = Path(folder)
        self.out = f"{folder}/out"
        self.n_rows, self.n_columns, self.n_categories = rows, columns, categories
        self.chunk_rows = chunk
        self.shape, self.seconds, self.n_pixels = shape_of(units), seconds, pixels

    @cached_property
    def y(self):
        return np.random.default_rng(31).choice(6, self.n_rows, p=[0.35, 0.25, 0.2, 0.1, 0.07, 0.03])

    @cached_property
    def X(self):
        """Six groups of unequal size on a curved sheet of four dimensions, with noise."""
        rng = np.random.default_rng(32)
        hidden = 2.5 * rng.normal(size=(6, 4))[self.y] + rng.normal(size=(self.n_rows, 4))
        bent = np.tanh(hidden @ rng.normal(size=(4, self.n_columns)) / 6)
        return (bent + 0.08 * rng.normal(size=bent.shape)) * rng.uniform(1, 90, self.n_columns)

    @cached_property
    def target(self):
        return self.X[:, 0] * np.sin(self.X[:, 1] / 20)

    @cached_property
    def labels(self):
        return pd.Series(np.array(["ash", "birch", "cedar", "elm", "fir", "oak"])[self.y], name="tree")

    @cached_property
    def gaps(self):
        return np.where(np.random.default_rng(33).random(self.X.shape) < 0.12, np.nan, self.X)

    @cached_property
    def shifted(self):
        return self.X + 0.3 * self.X.std(axis=0) * (self.y == 2)[:, None]

    @cached_property
    def csr(self):
        return sparse.csr_array(np.where(np.isnan(self.gaps), self.X, 0))

    @cached_property
    def frame(self):
        return pd.DataFrame(self.X).add_prefix("gauge ")

    @cached_property
    def polars(self):
        return pl.from_pandas(self.frame)

    @cached_property
    def sites(self):
        rng = np.random.default_rng(34)
        numbers = (self.y + rng.integers(0, self.n_categories, self.n_rows)) % self.n_categories
        return pd.Series(numbers).map("site {}".format).mask(rng.random(self.n_rows) < 0.05)

    @cached_property
    def mixed(self):
        """The frame with missing cells, a column of text and one of booleans."""
        return pd.DataFrame(self.gaps).add_prefix("gauge ").assign(site=self.sites, wet=self.X[:, 0] > 0)

    @cached_property
    def mixed_polars(self):
        return pl.from_pandas(self.mixed)

    @cached_property
    def chunk(self):
        """`chunk_rows` rows in each form, for a map that was trained on all."""
        return self.X[: self.chunk_rows]

    @cached_property
    def frame_chunk(self):
        return self.frame[: self.chunk_rows]

    @cached_property
    def polars_chunk(self):
        return self.polars[: self.chunk_rows]

    @cached_property
    def mixed_chunk(self):
        return self.mixed[: self.chunk_rows]

    def new(self, **parameters):
        return SOM(self.shape, random_state=0, **parameters)

    @cached_property
    def som(self):
        som = self.new().fit(self.X)
        metrics.remember_hits(som, self.X)
        return som

    @cached_property
    def by_metric(self):
        return {name: self.new(metric=name).fit(self.X) for name in ("cosine", "manhattan", "chebyshev")}

    @cached_property
    def other_som(self):
        return self.new(init="sample").fit(self.X)

    @cached_property
    def stream(self):
        return copy.deepcopy(self.som)

    @cached_property
    def frame_som(self):
        return self.new().fit(self.frame)

    @cached_property
    def frame_stream(self):
        return copy.deepcopy(self.frame_som)

    @cached_property
    def mixed_som(self):
        return self.new().fit(self.mixed)

    @cached_property
    def classifier(self):
        return SOMClassifier(self.new()).fit(self.X, self.labels)

    @cached_property
    def regressor(self):
        return SOMRegressor(self.new()).fit(self.X, self.target)

    @cached_property
    def clustering(self):
        return SOMClustering(6, som=self.new()).fit(self.X)

    @cached_property
    def columns(self):
        return dict(self.mixed.round(4).assign(tree=self.labels).items())

    @file_named("table.csv")
    def csv(self, path):
        write_columns(self.columns, path)

    @file_named("table.parquet")
    def parquet(self, path):
        write_columns(self.columns, path)

    @file_named("table.xlsx")
    def xlsx(self, path):
        write_columns(self.columns, path)

    @file_named("messy.csv")
    def messy_csv(self, path):
        """As a German spreadsheet saves it: a title, semicolons, decimal commas, dates and Windows-1252."""
        days = pd.Timestamp("2019-03-01") + pd.to_timedelta(np.arange(self.n_rows) % 1500, "D")
        table = pd.DataFrame({**self.columns, "Größe": self.target.round(2), "Tag": days})
        text = table.to_csv(sep=";", decimal=",", na_rep="n/a", date_format="%d.%m.%Y", index=False)
        path.write_text(f"Messwerte\n\n{text}", "cp1252")

    @file_named("table.dat")
    def dat(self, path):
        np.savetxt(path, self.X, "%.4f", header=str(self.n_columns), comments="")

    @file_named("mixed.som")
    def model(self, path):
        save(SOMClassifier(self.new()).fit(self.mixed, self.labels), path)

    @file_named("clusters.som")
    def clusters_file(self, path):
        save(SOMClustering(6, som=self.new()).fit(self.mixed), path)

    @file_named("map.pickle")
    def pickled(self, path):
        path.write_bytes(pickle.dumps(self.som))

    @cached_property
    def adata(self):
        return anndata.AnnData(self.X)

    @cached_property
    def errors(self):
        return self.X.std(axis=0) * np.random.default_rng(38).uniform(0.05, 0.5, self.X.shape)

    @cached_property
    def layered_som(self):
        return self.new(layers={"a": "gauge 1*", "b": "gauge 2"}).fit(self.frame)

    @cached_property
    def series_som(self):
        return self.new(metric="dtw").fit(self.X)

    @cached_property
    def field(self):
        """A day for each row, whose columns mix smooth patterns."""
        patterns = ndimage.gaussian_filter(
            np.random.default_rng(39).normal(size=(self.n_columns, 20, 30)), (0, 3, 3)
        )
        days = pd.date_range("1950-01-01", periods=self.n_rows)
        coordinates = {"time": days, "lat": np.linspace(30, 68, 20), "lon": np.linspace(-20, 38, 30)}
        return xarray.DataArray(np.tensordot(self.X, patterns, 1), coordinates, name="pressure")

    @cached_property
    def field_som(self):
        return SOM((3, 4)).fit(self.field)

    @file_named("map.som")
    def som_file(self, path):
        save(self.som, path)

    @file_named("map.cod")
    def cod(self, path):
        save(self.som, path)

    @file_named("map.wts")
    def wts(self, path):
        save(self.som, path)

    @cached_property
    def sheet(self):
        return cortex.Sheet(self.shape)

    @cached_property
    def recording(self):
        return self.sheet.run(self.sheet.bump(), 3, n_frames=12)

    @cached_property
    def bubble_map(self):
        return cortex.BubbleMap(self.shape, 0).fit(self.X)

    @cached_property
    def photo(self):
        """Patches of colour with sharp edges, under texture at three scales."""
        rng, shape = np.random.default_rng(35), shape_of(self.n_pixels)

        def noise(grain):
            coarse = rng.normal(size=(shape[0] // grain + 2, shape[1] // grain + 2))
            return ndimage.zoom(coarse, grain, order=1)[: shape[0], : shape[1]]

        patches = rng.uniform(40, 215, (12, 3))[(2 * noise(60) + 6).clip(0, 11).astype(int)]
        texture = 14 * noise(17) + 7 * noise(4) + 2 * rng.normal(size=shape)
        tints = 6 * np.dstack([noise(9) for _ in range(3)])
        return (patches + tints + texture[..., None] * [1, 0.9, 0.7]).clip(0, 255).astype(np.uint8)

    @file_named("photo.png")
    def png(self, path):
        Image.fromarray(self.photo).save(path, compress_level=1)

    @cached_property
    def packed(self):
        return image.compress(self.photo)

    @cached_property
    def packed_blocks(self):
        return image.compress(self.photo, method="blocks")

    @file_named("photo.somz")
    def somz(self, path):
        path.write_bytes(self.packed)

    @cached_property
    def phones(self):
        """Five vowels a second."""
        vowels = np.random.default_rng(36).choice(list(VOWELS), 5 * self.seconds).tolist()
        return [(number / 5, (number + 1) / 5, vowel) for number, vowel in enumerate(vowels)]

    @cached_property
    def sound(self):
        time, tones = np.arange(RATE // 5) / RATE, np.arange(125, 3800, 125)
        waves = np.sin(2 * np.pi * time[:, None] * tones) / 12
        said = {v: waves @ sum(1 / (1 + ((tones - f) / 90) ** 2) for f in VOWELS[v]) for v in VOWELS}
        samples = np.concatenate([said[vowel] for _, _, vowel in self.phones])
        return samples + np.random.default_rng(37).normal(0, 0.02, len(samples)), RATE

    @cached_property
    def stereo(self):
        return np.float32(self.sound[0].repeat(2)[:, None] * [0.9, 0.6]), 2 * RATE

    @cached_property
    def utterances(self):
        return [(part, RATE) for part in np.split(self.sound[0], self.seconds)]

    @cached_property
    def words(self):
        return [vowel for _, _, vowel in self.phones[::5]]

    @file_named("talk.wav")
    def wav(self, path):
        soundfile.write(path, *self.sound)

    @file_named("word.wav")
    def word_wav(self, path):
        soundfile.write(path, *self.utterances[0])

    @file_named("phones.csv")
    def phones_csv(self, path):
        pd.DataFrame(self.phones, columns=["start", "end", "phone"]).to_csv(path, index=False)

    @cached_property
    def phone_map(self):
        return speech.PhoneticMap(self.new()).fit([self.sound], phones=[self.phones])

    @cached_property
    def word_map(self):
        return speech.PhoneticMap(self.new()).fit(self.utterances, self.words)

    @file_named("phones.som")
    def phone_model(self, path):
        speech.save(self.phone_map, path)

    @file_named("words.som")
    def word_model(self, path):
        speech.save(self.word_map, path)
