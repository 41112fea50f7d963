"""Serial Numba kernels. They check no bounds and allocate nothing: their callers do both."""
