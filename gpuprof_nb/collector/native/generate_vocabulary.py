"""Writes the part of model/vocabulary.toml that the collector needs as a C++ header: `SOURCE HEADER`."""

import json
import sys
import tomllib
from pathlib import Path


def header(source: Path) -> str:
    vocabulary = tomllib.loads(source.read_text(encoding="utf-8"))
    lists = {f"k{kind.title()}Calls": prefixes for kind, prefixes in vocabulary["calls"].items()}
    lists["kKnownCalls"] = [prefix for prefixes in vocabulary["calls"].values() for prefix in prefixes]
    lists["kCollectiveKernels"] = vocabulary["collectives"]["kernels"]
    lists["kAutogradThreads"] = [vocabulary["autograd"]["thread"]]
    return "\n".join(
        f"inline constexpr std::string_view {name}[] = {{{', '.join(map(json.dumps, items))}}};"
        for name, items in lists.items()
    )


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(header(Path(sys.argv[1])) + "\n")
