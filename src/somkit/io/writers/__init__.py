"""Tables written as CSV, Parquet or xlsx."""

import lazy_loader

# The commands name these at their top, and --help must not wait for Arrow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
