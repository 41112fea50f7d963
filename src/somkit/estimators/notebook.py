"""What a notebook shows: a picture of a fitted map, in place of scikit-learn's diagram."""

from typing import Any

from .base import Estimator


class ShownAsPicture(Estimator):
    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        from ..plot import overview

        picture: Any = overview(self)
        return {"text/plain": repr(self), "image/png": picture._repr_png_()}

    @property
    def _repr_html_(self) -> Any:
        """Absent once fitted, or a notebook would prefer the diagram to the picture."""
        if self.__sklearn_is_fitted__():
            raise AttributeError("_repr_html_")
        return super()._repr_html_
