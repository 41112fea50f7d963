"""How well a map fits rows, and what it looks like. All use the map's own metric, scaling and grid.

These parameters mean the same in every function:

- `som` or `model` is a fitted map, or any model built on one.
- `X` holds rows, in any form that `SOM.fit` takes. Rows with no usable value are left out.
- `sample_weight` says how much each row counts.
- `labels` has each row's class, by position.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
