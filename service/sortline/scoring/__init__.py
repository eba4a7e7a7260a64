"""Arrays in, soft outputs out. Nothing here fits a model or makes a decision."""
