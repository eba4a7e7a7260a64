"""A specification and rows in, a model out. The one place that fits scikit-learn."""
