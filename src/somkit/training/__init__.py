"""Initialisation and the training loops, on plain arrays."""
