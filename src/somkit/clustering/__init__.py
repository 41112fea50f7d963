"""Clusters on a trained map: where to cut it, keeping each in one piece, and limits on their size."""
