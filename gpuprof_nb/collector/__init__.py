"""Starts and stops a capture. Only the standard library is used here, so profiled programs stay light."""
