"""How unusual a row is to a map."""
