"""Tables as people save them: reading, choosing the features, and writing the rows back."""

import lazy_loader

# The command line needs TableOptions for --help, which must not wait for pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
