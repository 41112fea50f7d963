"""What `map` writes for a field as NetCDF, and for a raster as GeoTIFF."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .. import metrics
from ..columns.names import free_names
from ..data.dataset import Data, Dataset
from ..data.fields import NETCDF
from ..estimators.model import Model
from ..io.netcdf import write_netcdf
from ..io.writers.geotiff import write_geotiff
from ..metrics.cells import count_hits
from ..metrics.fields import by_unit
from ..tables import Table
from .fields import is_field
from .options import split_names

if TYPE_CHECKING:
    import xarray as xr

_GEOTIFF = (".tif", ".tiff")

MappedChunks = Iterable[tuple[Table, Mapping[str, np.ndarray]]]
Writer = Callable[[MappedChunks, Path], list[str]]  # returns the names of what it added


def check_gridded_output(path: Path | None, table: object, composite: object, bands: object) -> bool:
    """Whether the output is NetCDF or GeoTIFF. What cannot work is refused before the work starts."""
    suffix = path.suffix.lower() if path else ""
    if composite is not None and suffix not in NETCDF:
        raise ValueError("--composite is for NetCDF output: end the output's name in .nc.")
    if bands and suffix not in _GEOTIFF:
        raise ValueError("--bands is for GeoTIFF output: end the output's name in .tif.")
    if suffix in NETCDF and not is_field(table):
        raise ValueError("Only gridded data can be mapped to NetCDF. For a table, write .csv or .parquet.")
    if suffix in _GEOTIFF and is_field(table):
        raise ValueError("Only a raster can be mapped to GeoTIFF. For gridded data, write .nc.")
    return suffix in (*NETCDF, *_GEOTIFF)


def gridded_writer(
    model: Model, field: Dataset | None, composite: Data | None, bands: Sequence[str]
) -> Writer:
    if field is None:
        return partial(_to_geotiff, model, _raster_bands(model, bands))
    return partial(_to_netcdf, model, field, composite)


def _to_netcdf(
    model: Model, data: Dataset, composite: Data | None, placed: MappedChunks, path: Path
) -> list[str]:
    """Each sample's answers, and each unit's pattern, frequency and composites. Returns their names."""
    [(_, added)], grid, samples = placed, model.som_.grid_, data.samples
    assert samples is not None
    hits = count_hits(grid, added["unit"]).ravel()
    result = by_unit(grid, {"frequency": ((), hits / (hits.sum() or 1), {"units": "1"})}, {})
    for name, values in added.items():
        if (values := np.ma.asarray(values)).dtype.kind == "O" and name != "prediction":
            continue  # the names of single cells say little
        blank = {"i": -1, "f": np.nan}.get(values.dtype.kind, "")
        name = f"unit_{name}" if name in ("row", "column") else name
        result[free_names([name], samples.beside.coords)[0]] = samples.shaped(values.filled(blank), name)
    if model.schema.gridded:
        result = _beside(result, metrics.patterns(model), "")
    if composite is not None:
        result = _beside(result, metrics.composites(model, data, composite), "_composite")
    write_netcdf(result, path)
    return list(map(str, result.data_vars))


def _beside(result: xr.Dataset, more: xr.Dataset | xr.DataArray, suffix: str) -> xr.Dataset:
    """Both, where a variable or another grid does not take a name that is in use."""
    import xarray as xr

    more = more if isinstance(more, xr.Dataset) else more.to_dataset()
    more = more.drop_vars([name for name, one in more.coords.items() if not one.dims])
    shared = {*more.dims, *more.coords} & {*result.dims, *result.coords}
    clashes = [
        name for name in sorted(shared, key=str) if not more[name].variable.equals(result[name].variable)
    ]
    old = [*more.data_vars, *clashes]
    new = free_names((f"{name}{suffix}" for name in old), map(str, result.variables))
    return result.merge(more.rename(dict(zip(old, new, strict=True))), join="exact", compat="override")


def _raster_bands(model: Model, given: Sequence[str]) -> list[str]:
    """By default one band, with what `Model.predict` gives."""
    if given:
        return list(dict.fromkeys(split_names(given)))
    if model.regressor and len(targets := model.regressor.targets_) > 1:
        return [f"prediction_{target}" for target in targets]
    return ["prediction" if model.predictor_ else "cluster" if model.clustering_ else "unit"]


def _to_geotiff(model: Model, bands: list[str], placed: MappedChunks, path: Path) -> list[str]:
    """A class that is no whole number is written as its place among the classes, which the tags name."""
    classes = list(map(str, model.classifier.classes_)) if model.classifier and "prediction" in bands else []
    are_numbers = all(re.fullmatch(r"0|-?[1-9]\d{0,6}", name) for name in classes)
    codes = np.array(list(map(int, classes)) if are_numbers else range(len(classes)), np.intp)

    def numbered() -> Iterator[tuple[Table, Mapping[str, np.ndarray]]]:
        for chunk, added in placed:
            if classes and model.classifier:
                places = model.classifier.classes_.searchsorted(np.ma.getdata(added["prediction"]))
                added = {**added, "prediction": codes[places]}
            yield chunk, added

    counts = {"prediction": 0, "cluster": model.clustering_.n_clusters_ if model.clustering_ else 0}
    most = max(counts.get(band, model.som_.grid_.n_units) for band in bands)
    numbers = range(codes.min(initial=0), max(int(codes.max(initial=0)) + 1, most))
    tags = {} if are_numbers else {f"class_{code}": name for code, name in enumerate(classes)}
    write_geotiff(numbered(), path, bands, numbers, tags)
    return bands
