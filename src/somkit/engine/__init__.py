"""The one winner search and the per-unit sums, on rows from any source."""
