"""Clusters on a trained map: the methods that find them, limits on their size, their stability and names."""
