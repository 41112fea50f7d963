"""How a notebook draws a model. The plots lie above the models, so `somkit/__init__.py` links the two."""

from collections.abc import Callable

draw_png: Callable[[object], bytes]
