"""somkit beside R's kohonen and SOMbrero: python benchmarks/kohonen.py FOLDER [PART ...]

The parts are layers, distances, dissimilarities, series and errors. All but the last need Rscript with those
two packages. Both sides have the same grid, and otherwise their default settings.
"""

import argparse
import hashlib
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import median_abs_deviation, spearmanr

from somkit import SOM, Grid, SOMClassifier, SOMRegressor


def show(rows):
    print(pd.DataFrame.from_dict(rows, orient="index").to_string(float_format="{:.4g}".format), end="\n\n")


def timed(work, repeats=3):
    """The least seconds of a few runs, and the last result."""
    seconds = []
    for _ in range(repeats):
        start, result = time.perf_counter(), work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def in_r(cache, job, table, shape, *arguments):
    """The seconds and the answers of a job of kohonen.R."""
    text = pd.DataFrame(table).to_csv(index=False)
    folder = cache / hashlib.sha256(repr((job, text, shape, arguments)).encode()).hexdigest()[:16]
    if not (folder / "out.txt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "x.csv").write_text(text)
        script = Path(__file__).with_suffix(".R")
        subprocess.run(["Rscript", script, job, folder, *map(str, shape), *arguments], check=True)
    seconds, *answers = map(float, (folder / "out.txt").read_text().replace("NA", "nan").split())
    return seconds, np.array(answers)


def layers(folder, r):
    """Predict some layers from the others, over ten splits with a third of the rows held out."""
    yeast, nir = (pd.read_csv(folder / f"layers/{name}.csv") for name in ("yeast", "nir"))
    # kohonen cannot place a row that lacks a whole layer, and takes shares that sum to 1 for classes.
    yeast = yeast[yeast.notna().T.groupby(lambda name: name.partition(".")[0]).any().all()]
    nir = nir.drop(columns="training") * [100 if "composition" in name else 1 for name in nir.columns[:-1]]
    print(f"{len(yeast)} genes, {len(nir)} spectra")
    for table, wanted, shape in (yeast, ["class"], (8, 8)), (nir, ["composition", "temperature"], (4, 6)):
        targets, found = [name for name in table if name.partition(".")[0] in wanted], {}
        for seed in range(10):
            train = np.random.default_rng(seed).permutation(len(table)) >= len(table) // 3
            for name, (seconds, said) in _predictions(table, train, targets, wanted, shape, r).items():
                found.setdefault(name, []).append(
                    {"seconds": seconds} | _scores(said, table[targets][~train])
                )
        show({name: pd.DataFrame(splits).mean() for name, splits in found.items()})


def _predictions(table, train, targets, wanted, shape, r):
    X, y, is_class = table.drop(columns=targets), table[targets].squeeze(), len(targets) == 1
    layered = partial(SOM, shape, layers="prefix")
    seconds, som = timed(lambda: layered().fit(table[train]))
    found = {
        "layers, impute": (
            seconds,
            som.impute(table[~train].assign(**dict.fromkeys(targets, np.nan)))[targets],
        )
    }
    predictor = (SOMClassifier if is_class else SOMRegressor)(layered(), random_state=0)
    seconds, _ = timed(lambda: predictor.fit(X[train], y[train]), 1)
    found["predictor"] = seconds, predictor.predict(X[~train])
    standard = (X - X[train].mean()) / X[train].std()
    for name, given in ("supersom", X), ("supersom, standardised", standard):
        seconds, said = r(
            "layers",
            pd.concat([given, y, pd.Series(train * 1, X.index, name="train")], axis=1),
            shape,
            ",".join(wanted),
        )
        classes = dict(enumerate(sorted(set(y), key=str.lower))) if is_class else None
        found[name] = seconds, pd.Series(said).map(classes) if is_class else said.reshape(len(targets), -1).T
    return found


def _scores(said, truth):
    """Rows that get no answer, as R's do in an empty unit, are left out, which can only flatter."""
    said = pd.DataFrame(np.asarray(said), truth.index, truth.columns).dropna()
    truth, answered = truth.loc[said.index], {"answered": len(said) / len(truth)}
    if truth.shape[1] == 1:
        return answered | {"accuracy": (said == truth).to_numpy().mean()}
    return answered | (((said - truth) ** 2).mean() ** 0.5).to_dict()


def distances(folder, r):
    """The time to train, and the quantization and topographic errors by `cdist`."""
    digits = pd.read_csv(folder / "digits/pendigits.csv").select_dtypes("number").iloc[:, :16].to_numpy(float)
    faces = np.load(folder / "large/celeba.npz")["X"][:5000] * 1.0
    spectra = np.load(folder / "phonemes/timit_spectra.npz")["X"][:1000] * 1.0
    mites = pd.read_csv(folder / "environment/mite.csv").to_numpy(float)
    rows = {}
    for name, X, shape, metric, theirs in (
        ("mites", mites, (5, 6), "braycurtis", "braycurtis"),
        ("pen digits", digits, (10, 10), "braycurtis", "braycurtis"),
        ("phonemes", spectra, (10, 10), "correlation", "correlation"),
        ("faces", faces, (10, 10), "jaccard", "tanimoto"),
        ("faces", faces, (10, 10), "hamming", "tanimoto"),
    ):
        ours, som = timed(partial(SOM(shape, metric=metric).fit, X))
        runs = [r("distance", X, shape, theirs, mode) for mode in ("online", "pbatch")]
        codebooks = [som.codebook_, *(codes.reshape(-1, X.shape[1]) for _, codes in runs)]
        codebooks = [codes > 0.5 if theirs == "tanimoto" else codes for codes in codebooks]
        # R shifts the other rows of its hexagons, so its map is ours in a mirror.
        codebooks[1:] = [codes.reshape(*shape, -1)[:, ::-1].reshape(codes.shape) for codes in codebooks[1:]]
        own, *others = (_both_errors(cdist(X, codes, metric), shape) for codes in codebooks)
        fastest = min(seconds for seconds, _ in runs)
        rows[f"{name}, {metric}"] = {"seconds": ours, "R": fastest, "times": fastest / ours}
        rows[f"{name}, {metric}"] |= dict(
            zip(["QE", "TE", "R's QE", "R's TE"], own + min(others), strict=True)
        )
    show(rows)


def _both_errors(matrix, shape):
    first, second = matrix.argsort(kind="stable")[:, :2].T
    return np.nanmin(matrix, axis=1).mean(), 1 - Grid(shape).touching(first, second).mean()


def _judged(matrix, units, places):
    """The share of the dissimilarity left within units, and how far the grid follows the dissimilarity."""
    members = units[:, None] == np.unique(units)
    within = (np.einsum("iu,iu->u", members, matrix @ members) / members.sum(axis=0)).sum() / len(units)
    pairs = np.triu_indices(len(units), 1)
    order = spearmanr(matrix[pairs], cdist(places[units], places[units])[pairs]).statistic
    return {"within": within / matrix.mean(), "order": order}


def _beside_sombrero(name, matrix, shape, r, train, before=0):
    """SOMbrero takes a matrix for squared distances, so it gets the matrix and its square."""
    seconds, (units, places) = timed(train, 1 if before else 3)
    rows = {(name, "somkit"): {"seconds": seconds} | _judged(matrix, units, places)}
    for label, given in ("SOMbrero", matrix), ("SOMbrero, squared", matrix**2):
        seconds, said = r("relational", given.round(6), shape)
        units, places = said[: len(matrix)].astype(int), said[len(matrix) :].reshape(2, -1).T
        rows[name, label] = {"seconds": before + seconds} | _judged(matrix, units, places)
    return rows


def _placed(X, shape, metric):
    som = SOM(shape, topology="rectangular", metric=metric)
    return som.fit_predict(X), som.grid_.positions


def dissimilarities(folder, r):
    mites = pd.read_csv(folder / "environment/mite.csv")
    digits = pd.read_csv(folder / "digits/pendigits.csv").select_dtypes("number").iloc[:1000, :16]
    rows = {}
    for name, matrix, shape in (
        ("Les Miserables", pd.read_csv(folder / "layers/lesmis_dissim.csv", index_col=0).to_numpy(), (5, 5)),
        ("mites", cdist(mites, mites, "braycurtis"), (4, 4)),
        ("pen digits", cdist(digits, digits, "cityblock"), (10, 10)),
    ):
        rows |= _beside_sombrero(name, matrix, shape, r, partial(_placed, matrix, shape, "precomputed"))
    show(rows)


def series(folder, r):
    """The loudness of spoken digits. SOMbrero's time includes the full matrix, from dtaidistance."""
    from dtaidistance import dtw
    from scipy.io import wavfile

    curves = []
    for path in sorted((folder / "speech/wav").glob("*.wav")):
        sound = wavfile.read(path)[1] * 1.0
        loudness = np.log((sound[: len(sound) // 80 * 80].reshape(-1, 80) ** 2).mean(axis=1) + 1)
        curves.append((loudness - loudness.mean()) / loudness.std())
    seconds, matrix = timed(partial(dtw.distance_matrix_fast, curves), 1)
    train = partial(_placed, pd.DataFrame(map(pd.Series, curves)).to_numpy(), (8, 8), "dtw")
    show(_beside_sombrero("spoken digits", matrix, (8, 8), r, train, before=seconds))


def errors(folder, _):
    """Redshifts of the test galaxies as the median of their cell's training galaxies, from five colours."""
    table, bands = pd.read_parquet(folder / "astronomy/galaxies.parquet"), list("ugrizy")
    magnitudes, sizes = table[bands].where(table[bands] < 99).to_numpy(), table.filter(like="_err").to_numpy()
    colours, sizes = -np.diff(magnitudes), np.hypot(sizes[:, 1:], sizes[:, :-1])
    redshift, train, rng = table.redshift.to_numpy(), table.split == "train", np.random.default_rng(0)
    rows = {}
    for name, noise in (
        ("as published", 0),
        ("with noise", np.exp(rng.uniform(*np.log([0.02, 0.3]), sizes.shape))),
    ):
        X, E = colours + noise * rng.normal(size=sizes.shape), np.hypot(sizes, noise)
        shape = SOM().fit(X[train]).grid_.shape
        for label, own, others in ("plain", None, None), ("errors", E[train], E[~train]):
            fitting, som = timed(partial(SOM(shape).fit, X[train], errors=own), 7)
            placing, units = timed(partial(som.predict, X[~train], errors=others), 7)
            medians = pd.Series(redshift[train]).groupby(som.predict(X[train], errors=own)).median()
            misses = (medians.reindex(units) - redshift[~train]) / (1 + redshift[~train])
            scatter = median_abs_deviation(misses, scale="normal", nan_policy="omit")
            rows[name, label] = {"scatter": scatter, "fit, ms": 1000 * fitting, "predict, ms": 1000 * placing}
    show(rows)


def main():
    parts = {part.__name__: part for part in (layers, distances, dissimilarities, series, errors)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", choices=parts, metavar="PART")
    parser.add_argument("--cache", type=Path, help="a folder that keeps R's results from run to run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.parts or parts:
            parts[name](options.folder, partial(in_r, options.cache or Path(scratch)))


if __name__ == "__main__":
    main()
