"""Seeded damage to whole files gives a Trace or a TraceError, and a cut never invents time."""

import gzip
import os
import random
import re

import pytest

import gpuprof_nb as gp
from tests.corpus import CORPUS, SAMPLES
from tests.readers.files import kineto, v3_counters, v3_kernels

ROUNDS = int(os.environ.get("GPUPROF_DAMAGE_ROUNDS", "6"))
FILES = {
    "kineto": kineto().encode(),
    "v3 kernels": v3_kernels().encode(),
    "v3 counters": v3_counters({"A": 1}).encode(),
}
PATHS = [
    SAMPLES / "transformer" / name
    for name in ("proton.hatchet.gz", "proton.chrome_trace.gz", "ncu-details.csv.gz")
]
if CORPUS.is_dir():
    PATHS += [
        next(CORPUS.glob(pattern))
        for pattern in (
            "amd/rocprof-v1/ck*/results.db",
            "amd/rocprof-v1/ck*/results.json",
            "amd/rocprof-v1/barrier*/*",
            "amd/rocprof-v1/raw-text/hcc*",
            "amd/rocprof-v2/vcopy*/*",
            "amd/rpd/torch*/*",
            "amd/rocpd/*/*",
            "amd/perfetto/*-sys/*",
            "other/nsys/*graph_trace/*",
            "other/nsys/*vgg11/*",
            "other/nvprof/summary*/*",
            "other/kineto/rocm62*/*",
            "other/onnxruntime/*/*",
            "other/ncu/raw*/*",
        )
    ]
FILES |= {f"{path.parent.name}/{path.name}": path for path in PATHS}
ODD_VALUES = [
    b"",
    b"-1",
    b"0",
    b"1e400",
    b"9" * 30,
    b"9223372036854775807",
    b"null",
    b'"x"',
    b"[]",
    b"{}",
    b"NaN",
    b"true",
]


def content(name):
    data = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].read_bytes()
    return gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data


def corrupted(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice((1, 3, 20))):
        at, way = rng.randrange(len(data) + 1), rng.random()
        if way < 0.4:
            data[at : at + 1] = rng.randbytes(1)
        elif way < 0.5:
            del data[at : at + rng.randrange(40)]
        elif number := re.compile(rb"\d+").search(data, at):
            start, end = number.span()
            data[start:end] = rng.choice(ODD_VALUES)
    return bytes(data)


def attempt(path, data):
    path.write_bytes(data)
    try:
        trace = gp.load(path)
    except gp.TraceError as error:
        assert path.name in str(error)  # noqa: PT017
        return None
    for table in ("copies", "api_calls", "ranges", "counters", "samples", "devices"):
        getattr(trace, table)
    return trace.summary()


@pytest.mark.parametrize("name", FILES)
def test_damage(tmp_path, name):
    data, rng, path = content(name), random.Random(name), tmp_path / "damaged"
    whole = attempt(path, data)
    for _ in range(ROUNDS):
        if (cut := attempt(path, data[: rng.randrange(len(data))])) is not None:
            assert cut["calls"].sum() <= whole["calls"].sum()
            assert cut["total_ns"].sum() <= whole["total_ns"].sum()
        if (changed := attempt(path, corrupted(data, rng))) is not None:
            assert (changed["total_ns"].drop_nulls() >= 0).all()
