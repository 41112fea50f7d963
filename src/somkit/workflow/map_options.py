"""The options of `train` that are the parameters of a map."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

from .layer_options import as_options, layers_from
from .options import taken_from

if TYPE_CHECKING:
    from ..data.dataset import Dataset
    from ..estimators.som import SOM

Topology = Literal["hexagonal", "rectangular"]
Wrap = Literal["none", "torus", "cylinder"]

# The parameters of `SOM` that the options call otherwise.
_PARAMETERS = {
    "epochs": "n_epochs",
    "seed": "random_state",
    "jobs": "n_jobs",
    "weight": "feature_weights",
    "transform": "transforms",
}


@dataclass(frozen=True, kw_only=True)
class MapOptions:
    """The parameters of a map. What is not given is left to the library's defaults.

    Parameters
    ----------
    shape
        Rows x columns of units, such as 10x12. By default it follows from the data.
    topology
        The arrangement of the units; hexagonal by default.
    wrap
        Join opposite edges: all four (torus) or left and right (cylinder).
    algorithm
        Update from all rows at once (the default) or row by row.
    metric
        The distance that picks the winner: euclidean (the default), cosine, manhattan, chebyshev,
        correlation, braycurtis, jaccard, tanimoto, or another that SciPy's cdist knows; precomputed for a
        square table of dissimilarities; dtw for series, or dtw:10 to shift them by ten steps at most.
    neighborhood
        How an update falls off around the winner; gaussian by default.
    radius
        The neighbourhood radius at the start and the end, in grid steps, such as 5,1.
    learning_rate
        The learning rate at the start and the end, such as 0.5,0.01. Online training only.
    decay
        How radius and learning rate fall; geometric by default.
    epochs
        The number of passes over all rows.
    init
        The first codebook; pca by default.
    scale
        How columns are made comparable. auto, the default, is standard but for skewed columns, outliers and
        codes for a missing value.
    transform
        Change a column before it is scaled, such as As=log: log, sqrt, rank, arcsinh, arcsinh:150, tails,
        missing:-999 or none; or a set of columns, such as 'a,b,c=clr' or '*=hellinger'. Repeat it for more.
    weight
        Make a column count more or less, such as mass=2, which in a squared distance counts four times.
    layer
        Make a set of columns count as a whole, such as 'spectrum=nm*' or 'soil=pH,clay'. Repeat it for more;
        the remaining columns are the layer "other". With --layer prefix, a.1 and a.2 are the layer a.
    layer_weight
        A layer's part of the squared distance, such as soil=2. Each has 1 by default.
    layer_metric
        A layer's own distance, such as species=braycurtis.
    pooled
        A layer whose columns are in one unit of measure, and are to share one scale.
    unbalanced
        Let a layer count by how many columns it has and how they vary.
    conscience
        Even out how often the units win.
    window
        For rows in time order: score the novelty of each row together with this many recent ones, such as 10.
    preset
        One of Kohonen's textbook algorithms. The options above override its settings.
    presentations
        For a preset, the rows presented for each unit; 500 by default.
    constant
        For a preset, the share of the run before the gain and the radius fall.
    seed
        The same seed gives the same map; 0 by default.
    jobs
        The number of threads; all cores by default.
    """

    shape: str | None = None
    topology: Topology | None = None
    wrap: Wrap | None = None
    algorithm: Literal["batch", "online"] | None = None
    metric: str | None = None
    neighborhood: Literal["gaussian", "bubble", "cone", "epanechnikov", "mexican_hat"] | None = None
    radius: str | None = None
    learning_rate: str | None = None
    decay: Literal["geometric", "linear", "inverse"] | None = None
    epochs: int | None = None
    init: Literal["pca", "sample", "uniform"] | None = None
    scale: Literal["auto", "standard", "range", "none"] | None = None
    transform: tuple[str, ...] | None = None
    weight: tuple[str, ...] | None = None
    layer: tuple[str, ...] | None = None
    layer_weight: tuple[str, ...] | None = None
    layer_metric: tuple[str, ...] | None = None
    pooled: tuple[str, ...] | None = None
    unbalanced: bool | None = None
    conscience: bool | None = None
    window: int | None = None
    preset: Literal["epochwise", "stepwise"] | None = None
    presentations: int | None = None
    constant: float | None = None
    seed: int = 0
    jobs: int | None = None

    @classmethod
    def taken_from(cls, keywords: dict[str, object]) -> Self:
        """From the keywords of `somkit.train`, which may also be spelt as the parameters of `SOM` are."""
        keywords |= {option: keywords.pop(name) for option, name in _PARAMETERS.items() if name in keywords}
        if keywords.get("scale", "") is None:
            keywords["scale"] = "none"
        if "layers" in keywords:
            keywords |= as_options(keywords.pop("layers"))
        if "balance_layers" in keywords:
            keywords["unbalanced"] = not keywords.pop("balance_layers")
        return taken_from(keywords, cls)

    def parameters(self) -> dict[str, Any]:
        """The keywords for `SOM` or the preset, for the options that were given."""
        from ..grid import WRAPS

        given = {name: value for name, value in vars(self).items() if value is not None}
        if given.pop("preset", None) is None and {"presentations", "constant"} & given.keys():
            raise ValueError("--presentations and --constant are for --preset.")
        if layers := layers_from(given):
            given["layers"] = layers
        if given.pop("unbalanced", False):
            given["balance_layers"] = False
        if self.weight is not None:
            given["weight"] = _weights(self.weight)
        if self.transform is not None:
            given["transform"] = _transforms(self.transform)
        if self.learning_rate is not None and (self.algorithm or (self.preset and "online")) != "online":
            raise ValueError("--learning-rate is for --algorithm online; batch training has none.")
        if self.shape is not None:
            given["shape"] = parse_shape(self.shape)
        if self.wrap is not None:
            given["wrap"] = WRAPS[self.wrap]
        if self.scale == "none":
            given["scale"] = None
        for name in {"radius", "learning_rate"} & given.keys():
            given[name] = _start_and_end(given[name], name.replace("_", "-"))
        return {_PARAMETERS.get(name, name): value for name, value in given.items()}

    def unfitted_map(self, data: Dataset | None) -> SOM:
        """The `SOM` that these options describe. A preset with no shape needs the `data` to choose one."""
        from ..estimators.som import SOM

        parameters = self.parameters()
        if self.preset is None:
            return SOM(**parameters)
        from .. import classic

        if data is not None and parameters.get("shape", "auto") == "auto":
            sizing = SOM(
                topology=self.topology or "rectangular", wrap=parameters.get("wrap", False), n_epochs=0
            )
            parameters["shape"] = sizing.fit(data, sample_weight=data.weights).grid_.shape
        return getattr(classic, self.preset)(**parameters)


def _start_and_end(text: str, option: str) -> tuple[float, float] | str:
    if text == "auto":
        return text
    try:
        start, end = map(float, text.split(","))
    except ValueError:
        raise ValueError(f"--{option} needs a start and an end with a comma between, not {text!r}.") from None
    return start, end


def parse_shape(text: str) -> tuple[int, int] | str:
    """Turn "10x12" into (10, 12)."""
    if text == "auto":
        return text
    match = re.fullmatch(r"\s*([1-9]\d{0,8})\s*[xX,\N{MULTIPLICATION SIGN}]\s*([1-9]\d{0,8})\s*", text)
    if not match:
        raise ValueError(f"--shape needs rows x columns, such as 10x12, not {text!r}.")
    return int(match[1]), int(match[2])


def _weights(texts: tuple[str, ...]) -> dict[str, float]:
    try:
        return {name: float(weight) for text in texts for name, weight in [text.rsplit("=", 1)]}
    except ValueError:
        raise ValueError(
            "--weight needs a column and a number, such as mass=2. Repeat it for more. "
            "For a column that holds the weights of the rows, use --sample-weight."
        ) from None


def _transforms(texts: tuple[str, ...]) -> dict[str, str]:
    """A kind that names no column is for all."""
    return {columns or "*": kind for text in texts for columns, _, kind in [text.rpartition("=")]}
