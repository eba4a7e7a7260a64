"""Cost-tuned classifier hierarchies and cascades for sorting lines."""
