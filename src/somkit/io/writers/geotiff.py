"""GeoTIFF output: what a model says of each pixel, with the georeference of the scene."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from ...atomic import replacing
from ...columns.names import listed
from ...tables.cells import FILE_NAME
from ...tables.readers.geotiff import open_geotiff
from ...tables.table import Table
from ...types import FilePath


def write_geotiff(
    chunks: Iterable[tuple[Table, Mapping[str, np.ndarray]]],
    path: FilePath,
    bands: Sequence[str],
    numbers: range,
    tags: Mapping[str, str],
) -> None:
    """Write these of the added columns as bands. All that are whole lie among `numbers`."""
    others = iter(chunks)
    table, added = first = next(others)
    if (raster := table.cells.raster) is None or FILE_NAME in table.cells.not_features.values():
        raise table.error(f"Only one raster can be mapped to {path}. For a table, write .csv or .parquet.")
    known = [name for name, values in added.items() if values.dtype.kind in "fiub"]
    if unknown := [band for band in bands if band not in known]:
        raise ValueError(f"This model gives no {listed(unknown)}. The bands can be {listed(known, 20)}.")
    dtype, nodata = "float32", np.nan
    if all(added[band].dtype.kind == "i" for band in bands):
        # The scene's own mark stays unless it could be an answer, as 0 is.
        own = raster.nodata
        is_free = own is not None and abs(own) < 2**31 and own % 1 == 0 and int(own) not in numbers
        nodata = int(own or 0) if is_free else min(numbers.start, 0) - 1
        is_short = min(nodata, numbers.start) >= -(2**15) and max(nodata, numbers.stop) < 2**15
        dtype = "int16" if is_short else "int32"
    size = {"height": raster.height, "width": raster.width, "count": len(bands), "dtype": dtype}
    storage = {"nodata": nodata, "compress": "deflate", "zlevel": 1, "bigtiff": "if_safer"}
    with (
        replacing(path) as draft,
        open_geotiff(draft, "w", **size, **storage, **raster.georeference) as scene,
    ):
        scene.descriptions, top = tuple(bands), 0
        scene.update_tags(**tags)
        for _, added in chain([first], others):
            values = np.array([np.ma.getdata(added[band]) for band in bands], dtype)
            values[:, added["unit"] < 0] = nodata
            lines = values.reshape(len(bands), -1, raster.width)
            scene.write(lines, window=((top, top := top + lines.shape[1]), (0, raster.width)))
