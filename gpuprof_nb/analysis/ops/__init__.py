"""GPU time by op and range, and the arithmetic that ops with known shapes do."""
