"""The options of `train` that are the parameters of a map."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from .options import Topology, Wrap, flattened, parse_shape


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
        The distance that picks the winner; euclidean by default.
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
        How columns are made comparable; standard by default.
    weight
        Make a column count more or less, such as mass=2.
    conscience
        Even out how often the units win.
    preset
        One of Kohonen's textbook algorithms. The options above override its settings.
    presentations
        For a preset, the rows presented for each unit; 500 by default.
    constant
        For a preset, the share of the run before the gain and the radius fall.
    seed
        The same seed gives the same map.
    jobs
        The number of threads; all cores by default.
    """

    shape: str | None = None
    topology: Topology | None = None
    wrap: Wrap | None = None
    algorithm: Literal["batch", "online"] | None = None
    metric: Literal["euclidean", "cosine", "manhattan", "chebyshev"] | None = None
    neighborhood: Literal["gaussian", "bubble", "cone", "epanechnikov", "mexican_hat"] | None = None
    radius: str | None = None
    learning_rate: str | None = None
    decay: Literal["geometric", "linear", "inverse"] | None = None
    epochs: int | None = None
    init: Literal["pca", "sample", "uniform"] | None = None
    scale: Literal["standard", "range", "none"] | None = None
    weight: tuple[str, ...] | None = None
    conscience: bool | None = None
    preset: Literal["epochwise", "stepwise"] | None = None
    presentations: int | None = None
    constant: float | None = None
    seed: Annotated[int, Parameter(show_default=True)] = 0
    jobs: int | None = None

    def parameters(self) -> dict[str, Any]:
        """The keywords for `SOM` or the preset, for the options that were given."""
        from ..grid import WRAPS

        given = {name: value for name, value in vars(self).items() if value is not None}
        if given.pop("preset", None) is None and {"presentations", "constant"} & given.keys():
            raise ValueError("--presentations and --constant are for --preset.")
        if self.weight is not None:
            given["feature_weights"] = _weights(given.pop("weight"))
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
        renamed = {"epochs": "n_epochs", "seed": "random_state", "jobs": "n_jobs"}
        return {renamed.get(name, name): value for name, value in given.items()}

    def unfitted_map(self, X: Any, weights: Any = None) -> Any:
        """The `SOM` that these options describe. A preset with no shape takes the automatic one for `X`."""
        from ..estimators.som import SOM

        parameters = self.parameters()
        if self.preset is None:
            return SOM(**parameters)
        from .. import classic

        if parameters.get("shape", "auto") == "auto":
            sizing = SOM(
                topology=self.topology or "rectangular", wrap=parameters.get("wrap", False), n_epochs=0
            )
            parameters["shape"] = sizing.fit(X, sample_weight=weights).grid_.shape
        return getattr(classic, self.preset)(**parameters)


def _start_and_end(text: str, option: str) -> tuple[float, float]:
    try:
        start, end = map(float, text.split(","))
    except ValueError:
        raise ValueError(f"--{option} needs a start and an end with a comma between, not {text!r}.") from None
    return start, end


def _weights(texts: tuple[str, ...]) -> dict[str, float]:
    try:
        return {name: float(weight) for text in texts for name, weight in [text.rsplit("=", 1)]}
    except ValueError:
        raise ValueError(
            "--weight needs a column and a number, such as mass=2. Repeat it for more. "
            "For a column that holds the weights of the rows, use --sample-weight."
        ) from None


MapSettings = Annotated[MapOptions, flattened("The map", 2)]
DEFAULT_MAP = MapOptions()
