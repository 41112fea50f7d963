"""The methods with which a trained map places rows on its units."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin, clone

from .. import checks
from ..columns.decoding import decode
from ..columns.frames import Frame
from ..columns.layers import features_by_layer, only_layers
from ..data import adapters
from ..data.dataset import Data, Errors, Labels, Weights
from ..engine.block_space import only_features
from ..engine.search import Search
from ..engine.tally import tally
from ..types import Floats, Indices
from .fitted import FittedMap
from .row_by_row import row_by_row


class PlacingMixin(TransformerMixin, FittedMap):
    """The part of `SOM` that finds winners, and answers with them."""

    @row_by_row("unit")
    def predict(self, X: Data, *, errors: Errors | None = None) -> Indices:
        """Each row's winner, ``row * n_columns + column``; -1 for a row with no usable value.

        `errors` are the rows' measurement errors, as in `fit`.
        """
        source = self.rows(
            X if errors is None else self.dataset(X, errors=errors)
        )  # checks that it is fitted
        return self.search_.predict(source)

    @row_by_row("position", lambda _: {"axis": ["x", "y"]})
    def transform(self, X: Data) -> Floats:
        """The (x, y) of each row's winner on the plane; NaN for a row with none."""
        units = self.predict(X)
        return np.vstack([self.grid_.positions, [np.nan, np.nan]]).take(units, axis=0)

    def winners(self, X: Data, k: int = 1, *, errors: Errors | None = None) -> tuple[Indices, Floats]:
        """Each row's `k` nearest units and their scaled distances, both (n, k), nearest first."""
        source = self.rows(X if errors is None else self.dataset(X, errors=errors))
        return self.search_.winners(source, k)

    def quantize(self, X: Data) -> Any:
        """Each row replaced by its winner, as the same kind of table; a category by the likeliest one."""
        return self._decoded(X, missing_only=False)

    def impute(self, X: Data) -> Any:
        """A copy of `X` with each missing cell taken from the row's winner. A row with none is unchanged."""
        self.require_fitted()
        self.features_.require_columns("impute")
        return self._decoded(X, missing_only=True)

    def score(self, X: Data, y: Labels | None = None, sample_weight: Weights | None = None) -> float:
        """Minus the quantization error, so that higher is better."""
        source = self.rows(X, sample_weight)
        return -tally(self.search_, source).quantization_error

    def layer(self, *names: str) -> Self:
        """The same units with only the columns of the layers in `names`, to draw or to place rows by."""
        self.require_fitted()
        schema = only_layers(self.features_, names)
        features = np.sort(
            np.concatenate([features_by_layer(self.features_)[name] for name in schema.layers])
        )
        search = Search(self.search_.codebook[:, features], only_features(self.space_, features), self.grid_)
        view = clone(self).set_params(layers=schema.layers, init="pca", transforms=None, feature_weights=None)
        return view.set_fitted(schema, self.grid_, search, self.history_)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> NDArray[np.object_]:
        """The names of the columns that `transform` gives."""
        self.require_fitted()
        checks.input_features(input_features, self.features_)
        return np.array(["x", "y"], object)

    def _decoded(self, X: Data, missing_only: bool) -> Any:
        data = self.dataset(X) if adapters.adapter_name(X) in ("arrays", "torch") else None
        if data is None or not isinstance(data.table, Frame):
            raise TypeError(
                "quantize and impute give a full table, so they take an array or a frame in memory. "
                "Pass a part at a time, or look up codebook_[predict(X)]."
            )
        absent = data.missing_cells() if missing_only else None
        return decode(self.features_, data.table, self.codebook_, self.predict(data), absent)
