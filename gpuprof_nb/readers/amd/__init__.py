"""Files of the ROCm profilers."""
