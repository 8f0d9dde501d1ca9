"""Hardware counters: the metric catalogue, device limits and peaks, and the pass planner."""
