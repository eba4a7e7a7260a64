"""The cascade paper's training: a first step, and a pool. `train` is the way in."""
