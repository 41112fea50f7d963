"""GeoTIFF and plain TIFF: each pixel is a row, line by line, and each band is a column."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ...extras import needing
from ..cells import COORDINATE, Cells, Raster
from ..limits import check_shape
from ..options import TableOptions
from .failures import reading_as
from .sections import Sections, slices

if TYPE_CHECKING:
    from rasterio.io import DatasetReader


@contextmanager
def open_geotiff(file: Path | io.BytesIO, mode: str = "r", **profile: object) -> Iterator[DatasetReader]:
    """The file as rasterio's dataset. No other driver is tried, since some follow links in a file."""
    with needing("rasters", "A GeoTIFF file"):
        import rasterio
    plain = rasterio.errors.NotGeoreferencedWarning
    with warnings.catch_warnings(action="ignore", category=plain), reading_as("a GeoTIFF file"):
        scene = rasterio.open(file, mode, driver="GTiff", **profile)
    with scene:
        yield scene


def read_geotiff(data: bytes, options: TableOptions) -> Cells:
    """Read a whole scene from its bytes."""
    with open_geotiff(io.BytesIO(data)) as scene:
        check_shape(scene.height * scene.width, scene.count)
        return _pixel_cells(scene, 0, scene.height)


class GeoTiffSections(Sections):
    """Reading begins at a line of the file's tiles, so that each tile is unpacked once."""

    def __init__(self, file: Path, options: TableOptions) -> None:
        super().__init__(file, options)
        with open_geotiff(file) as scene:
            self.n_records, self.rows_per_record = scene.height, scene.width
            self.width = scene.width * (scene.count + 2)  # with the coordinates
            self.starts = range(0, scene.height, scene.block_shapes[0][0])

    def read(self, records: range) -> Iterator[Cells]:
        with open_geotiff(self.file) as scene:
            for lines in slices(records):
                yield _pixel_cells(scene, lines.start, lines.stop)


def _pixel_cells(scene: DatasetReader, top: int, bottom: int) -> Cells:
    """These lines of a scene, with each pixel's coordinates. A cell with no data is missing."""
    bands = [band for band, kind in enumerate(scene.colorinterp) if kind.name != "alpha"]
    if "complex" in scene.dtypes[0]:
        raise ValueError("Its bands hold complex numbers. Save their amplitudes instead.")
    with reading_as("a GeoTIFF file"):
        values = scene.read(
            [band + 1 for band in bands], window=((top, bottom), (0, scene.width)), masked=True
        )
    columns = []
    for band, cells in zip(bands, values.reshape(len(bands), -1), strict=True):
        numbers, factor, offset = cells.data, scene.scales[band], scene.offsets[band]
        numbers = numbers if (factor, offset) == (1, 0) else numbers * factor + offset
        columns.append(pa.array(numbers, mask=cells.mask if cells.mask.any() else None))
    names = [scene.descriptions[band] for band in bands]
    if not all(names) or len(set(names)) < len(names):
        names = [f"band {band + 1}" for band in bands]
    crs, (gcps, gcp_crs) = scene.crs, scene.gcps
    axes = (
        ["x", "y"] if not crs else ["longitude", "latitude"] if crs.is_geographic else ["easting", "northing"]
    )
    axes = [f"pixel {axis}" if axis in names else axis for axis in axes]
    x, y = np.arange(scene.width) + 0.5, np.arange(top, bottom)[:, None] + 0.5
    columns += [
        pa.array((a * x + (b * y + c)).ravel()) for a, b, c in np.reshape(scene.transform[:6], (2, 3))
    ]
    placing = {"gcps": gcps, "crs": gcp_crs} if gcps else {"transform": scene.transform, "crs": crs}
    return Cells(
        [*names, *axes],
        [pa.chunked_array([column]) for column in columns],
        np.arange(1, (bottom - top) * scene.width + 1),
        typed=True,
        not_features=dict.fromkeys(axes, COORDINATE),
        raster=Raster(scene.height, scene.width, scene.nodata, placing | {"rpcs": scene.rpcs}),
    )
