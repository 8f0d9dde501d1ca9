"""Synthetic traces with counters."""

from tests.traces import kernel, row, trace_of

H100 = {
    "name": "NVIDIA H100 80GB HBM3", "arch": "sm_90", "compute_units": 132, "clock_hz": 1_980_000_000,
    "memory_clock_hz": 2_619_000_000, "memory_bus_bits": 5120,
}  # fmt: skip
MI210 = {"name": "AMD Instinct MI210", "arch": "gfx90a"}


def counted_trace(device, *dispatches, extra=(), **source):
    """Each dispatch is (name, duration in ns or None, {counter: value})."""
    rows, start = [row("devices", device=0, **device), *extra], 1000
    for index, (name, duration, counters) in enumerate(dispatches):
        rows.append(kernel(name, start, start + duration) if duration else kernel(name, None, None))
        rows += [row("counters", kernel_id=index, counter=c, value=float(v)) for c, v in counters.items()]
        start += (duration or 0) + 1000
    return trace_of(*rows, **source)


def values(trace, metric, **options):
    return trace.metrics(metric, **options)["value"].to_list()
