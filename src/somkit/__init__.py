"""Fast, exact self-organizing maps."""

import lazy_loader

from . import notebook

# Names are listed in __init__.pyi and imported on first use, so `somkit --help` starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

notebook.draw_png = lambda model: __getattr__("plot").overview(model)._repr_png_()
