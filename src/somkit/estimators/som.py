"""The self-organizing map as a scikit-learn estimator."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.utils import Tags

from .. import checks
from ..columns import Schema
from ..columns.embedding import PRECOMPUTED, embeds
from ..columns.layers import RequestedLayers
from ..columns.requests import Requested
from ..data import adapters
from ..data.dataset import Data, Errors, Labels, Weights
from ..data.errors import read_with_errors
from ..engine.chi_square import ErrorSource
from ..engine.search import Search
from ..engine.threads import serial_blas
from ..grid import Grid
from ..novelty.calibration import Calibration
from ..novelty.history import checked_window
from ..novelty.sample import NoveltySample
from ..schedules import Schedule
from ..training import defaults, fitting, spaces
from ..training.online import continue_online
from ..training.parameters import Distance, Ends
from ..training.plan import History, Snapshot, empty_history
from ..training.relational import with_medoids
from ..types import FilePath, Indices, Seed
from .novelty import NoveltyMixin
from .placing import PlacingMixin
from .row_by_row import shaped
from .training_rows import TrainingRows


class SOM(PlacingMixin, NoveltyMixin):
    """The self-organizing map (Kohonen 1982, 2001): a grid of units on which similar rows lie close together.

    `X` is an array, or a pandas or Polars frame with numeric, text, categorical and boolean columns.
    NaN is a missing value. After a fit on a frame, columns are matched by name. `X` may also be
    the path or glob of table files, a SciPy sparse matrix, a Dask array or frame, or a Torch tensor.
    Gridded data (xarray, NetCDF, Zarr; see `scan_field`) and a raster of height x width x bands get
    answers in the shape of their samples.

    Parameters
    ----------
    shape : (rows, columns) or "auto"
        "auto" gives about 5 sqrt(n) units, with sides in the ratio of the first two principal axes.
    topology : "hexagonal" or "rectangular"
    wrap : False, True or "columns"
        A flat sheet, a torus or a cylinder; "none", "torus" and "cylinder" say the same.
    algorithm : "batch" or "online"
    metric : a name, or a function of two vectors
        "euclidean", "cosine", "manhattan" and "chebyshev" are the fastest. "correlation", "braycurtis",
        "jaccard", "tanimoto" and the other names that SciPy's `cdist` knows need batch training.
        With "precomputed", `X` holds each row's dissimilarities from all the training rows. With "dtw", rows
        are series, compared by dynamic time warping; "dtw:10" shifts them by ten steps at most.
    neighborhood : "gaussian", "bubble", "cone", "epanechnikov" or "mexican_hat"
    radius : (start, end) or "auto"
        In grid steps; for the Gaussian, its standard deviation.
    learning_rate : (start, end) or "auto"
        For online training and `partial_fit`.
    decay : "geometric", "linear", "inverse" or a Schedule
    n_epochs : int or "auto"
        A number means every row in every epoch. "auto" samples a large table while the radius is wide.
    init : "pca", "sample", "uniform" or an array in the columns' own units
    scale : "auto", "standard", "range" or None
        "standard" divides each column by its standard deviation, "range" by its range, and None by nothing.
        "auto" is "standard" on an ordinary column. It also compresses a strongly skewed one, limits
        outliers and rare flags, and takes a code such as -999 for missing; see ``features_.decisions``.
    transforms : mapping by column, one kind for all numeric columns, or None
        What is done to a column before it is scaled, such as ``{"As": "log"}``: "log", "sqrt", "rank",
        "arcsinh", "arcsinh:150" with a cofactor, "tails", "missing:-999" or "none".
        A key may be a pattern such as "CD*" or a tuple
        of columns, which "hellinger" and "clr" (centred log-ratio) take as one set.
    feature_weights : mapping by column name, sequence or None
        Multiplies each scaled column, so in a squared distance a weight of 2 counts four times. To weigh by
        area, pass the square root of cos(latitude); gridded data is weighted so already, and takes a weight
        for each variable. A column of weight 0 does not affect the winners.
    layers : mapping by name, "prefix" or None
        Sets of columns that each count as a whole, such as ``{"spectrum": "nm*", "heat": Layer("T", 2)}``.
        Any other columns make the layer "other". "prefix" makes one of "a.1", "a.2", and one of "b.1", ...
    balance_layers : bool
        Give each layer the same variance before it is weighted, however many columns it has.
    conscience : bool or float
        End `fit` with DeSieno's rule, which evens out how often the units win. True is a strength of 1.
    window : int
        For rows that follow each other in time: `novelty` also weighs the mean of this many recent rows,
        in which a small but lasting change stands out. The map and its winners do not depend on it.
    device : "cpu", "cuda", "cuda:1", "mps" or "torch:cpu"
        Where batch epochs and searches run. All but "cpu" need PyTorch. It is not saved with the map.
    n_jobs : int or None
        Threads; None uses all the cores that the process may. The result does not depend on it.
    random_state : int, Generator, RandomState or None
    verbose : bool
        Print a line for each epoch.

    Attributes
    ----------
    codebook_ : (n_units, n_features) array
        The units in the columns' own units. A categorical column has one feature for each category,
        holding its share; ``features_.feature_names`` names them.
    medoids_, medoid_names_ : for "precomputed" and "dtw", the training row that stands for each unit
    grid_ : Grid
    history_ : dict of lists
        "radius", "learning_rate" and "quantization_error" for each epoch or call of `partial_fit`.
    features_ : Schema
        The columns: their names, categories, missing marks and transforms.
    summary_ : Summary or None
        What `somkit.train` measured.
    space_ : the metric, and in ``space_.scale`` what each feature is multiplied by
    detector_ : what `novelty` knows of normal rows; None for a map that has seen none
    training_rows_ : their number, and each feature's mean, deviation and missing share; None if unknown
    metadata_ : dict
        Anything that JSON can hold, saved with the map.
    n_steps_ : int or None
        How far `partial_fit` has come in its schedule; None where a whole fit has ended it.
    """

    def __init__(
        self,
        shape: tuple[int, int] | str = "auto",
        *,
        topology: str = "hexagonal",
        wrap: bool | str = False,
        algorithm: str = "batch",
        metric: Distance = "euclidean",
        neighborhood: str = "gaussian",
        radius: Ends = "auto",
        learning_rate: Ends = "auto",
        decay: str | Schedule = "geometric",
        n_epochs: int | str = "auto",
        init: ArrayLike = "pca",
        scale: str | None = "auto",
        transforms: Requested = None,
        feature_weights: Any = None,
        layers: RequestedLayers = None,
        balance_layers: bool = True,
        conscience: bool | float = False,
        window: int = 1,
        device: str = "cpu",
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.shape = shape
        self.topology = topology
        self.wrap = wrap
        self.algorithm = algorithm
        self.metric = metric
        self.neighborhood = neighborhood
        self.radius = radius
        self.learning_rate = learning_rate
        self.decay = decay
        self.n_epochs = n_epochs
        self.init = init
        self.scale = scale
        self.transforms = transforms
        self.feature_weights = feature_weights
        self.layers = layers
        self.balance_layers = balance_layers
        self.conscience = conscience
        self.window = window
        self.device = device
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @classmethod
    def from_codebook(
        cls,
        codebook: ArrayLike,
        shape: tuple[int, int],
        *,
        feature_names: Sequence[str] | None = None,
        **parameters: Any,
    ) -> Self:
        """A fitted, unscaled map with these weights, (n_units, n_features) or (rows, columns, n_features).

        `parameters` are those of `SOM`, such as `topology`, `wrap` and `metric`.
        """
        parameters.setdefault("scale", None)
        som = cls(shape, **parameters)
        if som.scale is not None or som.feature_weights is not None or som.transforms or som.layers:
            raise ValueError(
                "from_codebook has no rows to scale by, so it takes no scale, transforms, layers or "
                "feature_weights."
            )
        grid = Grid(shape, som.topology, som.wrap)
        weights = checks.given_codebook(codebook, grid.shape, "The codebook")
        features = Schema(weights.shape[1], None if feature_names is None else list(map(str, feature_names)))
        space = spaces.unscaled(features, som.metric)
        schema = spaces.as_metrics_read(features, som.metric)
        return som.set_fitted(schema, grid, Search(weights, space, grid))

    def fit(
        self,
        X: Data,
        y: Labels | None = None,
        sample_weight: Weights | None = None,
        *,
        errors: Errors | None = None,
        checkpoint: FilePath | None = None,
    ) -> Self:
        """Train a new map.

        Parameters
        ----------
        X : the rows; `y` is ignored
        sample_weight : how much each row counts, 2 as two rows, or the name of the column that says so
        errors : the cells' standard deviations
            In the shape of `X`, or the names of its columns that hold them: ``"*_err"``, a list, or
            ``{"u": "u_err"}``. The distance is then the root of chi-square, and a cell pulls on its unit by
            its inverse variance. Named columns are read from every later table too. Other methods take
            `errors` in the same way.
        checkpoint : a file to save each epoch to, from which the same call goes on after a break
        """
        if errors is not None:
            X = read_with_errors(X, None, None, sample_weight, errors)
            sample_weight = X.weights
        for _ in self._train(X, sample_weight, 1, checkpoint):
            pass
        return self

    def iter_fit(
        self,
        X: Data,
        sample_weight: Weights | None = None,
        *,
        n_snapshots: int = 60,
        checkpoint: FilePath | None = None,
    ) -> Iterator[Snapshot]:
        """Train as `fit` does, yielding the start, each batch epoch, or about `n_snapshots` online moments.

        Each snapshot has `codebook`, `radius`, `learning_rate` and `progress`. The map is fitted once
        the last has been taken.
        """
        n_snapshots = checks.whole_number("n_snapshots", n_snapshots, 1)
        for schema, snapshot in self._train(X, sample_weight, n_snapshots, checkpoint):
            yield snapshot._replace(codebook=schema.to_own_units(snapshot.codebook))

    def _train(
        self, X: Data, sample_weight: Weights | None, n_snapshots: int, checkpoint: FilePath | None
    ) -> Iterator[tuple[Schema, Snapshot]]:
        parameters, rng = self.training_parameters, checks.generator(self.random_state)
        history, n_printed, window = empty_history(), 0, checked_window(self.window)
        with serial_blas():
            state = fitting.set_out(parameters, adapters.read(X, weights=sample_weight), rng)
            plan = state.plan
            for last in fitting.train(parameters, state, rng, history, n_snapshots, checkpoint):
                n_printed = self._print_epochs(history, n_printed)
                yield state.schema, last
        search, sample = state.finished(last.codebook), NoveltySample.of(state.source, window)
        schema = with_medoids(state.data, state.source, search) if state.schema.embedding else state.schema
        is_scaled = self.scale and not schema.embedding and state.data.errors is None
        novelty = Calibration(sample, search, plan.grid, window, schema if is_scaled else None)
        self.set_fitted(schema, plan.grid, search, history)
        self.training_rows_, self._novelty = TrainingRows.of(state.source, state.moments), novelty

    def partial_fit(self, X: Data, y: Labels | None = None, sample_weight: Weights | None = None) -> Self:
        """Take one online step for each row, in their order, whatever `algorithm` is.

        The first chunk fixes the columns, their scaling and the grid. The radius and the learning rate
        fall over 100 rows a unit (see `Schedule`) and then stay; after `fit` they are at their ends.
        """
        parameters, rng = self.training_parameters, checks.generator(self.random_state)
        if embeds(self.metric):
            raise ValueError(f"The {self.metric} metric needs all the rows at once. Call fit.")
        if self.__sklearn_is_fitted__():
            source = self.rows(X, sample_weight, device="cpu")
            if isinstance(source, ErrorSource):
                raise ValueError("Measurement errors need batch training. Call fit.")
            plan = fitting.plan_to_continue(parameters, self.grid_, self.search_, source)
        else:
            with serial_blas():
                state = fitting.set_out(parameters, adapters.read(X, weights=sample_weight), rng)
            source, plan = state.source, state.plan
            plan.space.require_kernel("Online training")
            self.set_fitted(state.schema, plan.grid, Search(state.codebook, plan.space, plan.grid), n_steps=0)
        length = (plan.schedule.steps_per_unit or defaults.STREAM_STEPS_PER_UNIT) * plan.grid.n_units
        first_step = length if self.n_steps_ is None else self.n_steps_
        steps = range(first_step, length)
        codebook, errors = continue_online(source, self.search_.codebook, plan, steps, rng, self.history_)
        self._print_epochs(self.history_, len(self.history_["radius"]) - 1)
        self.move_units(codebook)
        self._follow_stream(errors)
        self.n_steps_ = None if self.n_steps_ is None else first_step + source.n_rows
        return self

    def fit_predict(
        self,
        X: Data,
        y: Labels | None = None,
        sample_weight: Weights | None = None,
        *,
        errors: Errors | None = None,
    ) -> Indices:
        """Train, and return the winners of the same rows."""
        data = read_with_errors(X, None, None, sample_weight, errors)
        return shaped(self.fit(data, sample_weight=data.weights).predict(data), data, "unit")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == PRECOMPUTED  # so that a split cuts rows and columns
        return tags

    def _print_epochs(self, history: History, first: int) -> int:
        """Print the epochs from `first` on if the map is verbose, and return how many there are."""
        radii, errors = history["radius"], history["quantization_error"]
        for epoch in range(first, len(radii) if self.verbose else 0):
            print(f"Epoch {epoch + 1}: radius {radii[epoch]:.3g}, quantization error {errors[epoch]:.4g}")
        return len(radii)
