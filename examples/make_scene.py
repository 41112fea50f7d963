"""Write scene.tif: a made-up satellite scene with six bands, four kinds of land cover and an empty corner.

It needs somkit[rasters].
"""

import numpy as np
import rasterio
from scipy.ndimage import gaussian_filter

rng = np.random.default_rng(0)
cover = gaussian_filter(rng.normal(size=(80, 120, 4)), (6, 6, 0)).argmax(axis=2)
cube = rng.uniform(500, 3000, (4, 6))[cover] + rng.normal(0, 120, (80, 120, 6))
cube[np.tri(80, 120, -50, bool)] = -9999
place = {"crs": "EPSG:32616", "transform": rasterio.Affine(30, 0, 500_000, 0, -30, 4_500_000)}
with rasterio.open(
    "scene.tif", "w", height=80, width=120, count=6, dtype="int16", nodata=-9999, **place
) as file:
    file.write(cube.transpose(2, 0, 1))
