"""Files of the Nsight tools and nvprof."""
