"""What a report may show of each table when it is made for sharing. A column that is not listed is private."""

from __future__ import annotations

from dataclasses import dataclass

from gpuprof_nb.model.tables import INSTRUCTION_COUNTS, STALL_COLUMNS


@dataclass(frozen=True)
class Sharing:
    """The columns of one table, as names separated by spaces."""

    public: str
    """Numbers, and words that come from a fixed list."""
    names: str = ""
    """Text that the program chose. It is shared unless it names a source file, a folder or a host."""
    code: str = ""
    """Source code, which `source=False` removes."""
    machine: str = ""
    """What identifies a machine, which `hosts=False` removes."""


_EVENT = "start_ns end_ns duration_ns rank pid"
_WORK = (
    f"{_EVENT} device stream queue correlation_id graph_id graph_node_id range_id attribution "
    "time_flag flagged_start_ns flagged_duration_ns"
)
_KERNEL = "name raw_name short_name"

SHARING = {
    "kernels": Sharing(
        f"{_WORK} kernel_id dispatch_id origin grid_x grid_y grid_z block_x block_y block_z blocks "
        "threads_per_block registers accum_registers scalar_registers shared_bytes scratch_bytes group_size "
        "collective_bytes",
        names=f"{_KERNEL} collective process_group",
    ),
    "copies": Sharing(f"{_WORK} copy_id kind bytes pageable peer_device", names="raw_name"),
    "api_calls": Sharing(f"{_EVENT} call_id tid correlation_id autograd", names="name"),
    "ranges": Sharing(
        f"{_EVENT} range_id parent_id kind tid line shapes strides dtypes forward_id external_id",
        names="name scalars",
        code="file",
    ),
    "counters": Sharing("kernel_id value unit instance pass source estimated", names="counter section"),
    "instructions": Sharing(
        " ".join(["offset line samples device rank pid", *STALL_COLUMNS, *INSTRUCTION_COUNTS]),
        names=f"{_KERNEL} file",
        code="instruction code",
    ),
    "samples": Sharing("device start_ns end_ns value unit rank pid", names="counter"),
    "totals": Sharing("calls total_ns min_ns max_ns origin kind device rank pid", names=f"{_KERNEL} scope"),
    "devices": Sharing(
        "device ordinal source_device name vendor arch compute_units dies warp_size max_threads_per_unit "
        "max_blocks_per_unit registers_per_unit shared_bytes_per_unit memory_bytes l2_bytes clock_hz "
        "memory_clock_hz memory_bus_bits",
        names="host",
        machine="uuid pci_id",
    ),
    "peaks": Sharing("device name value unit"),
    "waits": Sharing(f"{_EVENT} kind device stream other_stream correlation_id"),
    "graph_nodes": Sharing("graph_node_id correlation_id rank pid", names="raw_name"),
}

PUBLIC_RANGES = ("user", "op", "module", "host")
"""Ranges of any other kind are named after source code."""
PUBLIC_DETAILS = (
    "filter",
    "passes",
    "frameworks",
    "backend",
    "api",
    "rocm_version",
    "world_size",
    "merged_from",
)
"""The keys of `source.details` that are shared."""
