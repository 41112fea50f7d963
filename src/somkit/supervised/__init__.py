"""Classes and numbers predicted from the units of a map."""
