"""Jobs of many ranks: their collectives, their clocks, and who waits for whom."""
