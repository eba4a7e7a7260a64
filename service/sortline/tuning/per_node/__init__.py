"""The searches for a per-node point: the hierarchy paper's (`greedy`) and ours (`thresholds`)."""
