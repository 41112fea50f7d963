"""scikit-learn estimators: validation, defaults and fitted attributes."""
