"""From a table to an answer: what the commands do, as functions."""
