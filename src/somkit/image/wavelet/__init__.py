"""The default codec: a wavelet transform whose coefficients are quantised by maps."""
