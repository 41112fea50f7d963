"""From cells to numbers, dates and categories."""
