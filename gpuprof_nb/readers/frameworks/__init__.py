"""Files of the profilers built into frameworks."""
