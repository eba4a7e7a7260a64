"""Which cascade suits a data set. `ranking` is the way in."""
