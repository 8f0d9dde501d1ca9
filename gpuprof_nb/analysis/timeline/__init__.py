"""When the GPUs worked and when they did not: breakdown, idle gaps and steps."""
