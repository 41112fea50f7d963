"""Adapters from each kind of input to a `Dataset`: arrays, frames, files, sparse matrices, Dask and Torch."""
