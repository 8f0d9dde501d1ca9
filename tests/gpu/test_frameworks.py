"""Each framework through the real magic, beside torch.profiler on the same work."""

import pytest

from tests.gpu.conftest import need
from tests.kernels import kernel_on

pytestmark = pytest.mark.gpu

STEP = """
model, optimizer, batch = training_step()
def work():
    optimizer.zero_grad(); model(batch).float().pow(2).mean().backward(); optimizer.step()
"""
WORK = {
    "eager": ("torch", STEP),
    "compiled": (
        "triton",
        """
big = torch.randn(8192, 8192, device="cuda")
fused = torch.compile(lambda a: (a.sin() * 2 + a).relu().softmax(1))
work = lambda: fused(big)
""",
    ),
    "graph": (
        "torch",
        """
big = torch.randn(2**26, device="cuda")
work = graph_of(lambda: [big.mul_(1.0) for _ in range(7)]).replay
""",
    ),
    "triton": (
        "triton",
        """
import triton, triton.language as tl
@triton.jit
def double(pointer, BLOCK: tl.constexpr):
    at = pointer + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(at, tl.load(at) * 2)
big = torch.zeros(2**26, device="cuda")
work = lambda: double[(2**16,)](big, 1024)
""",
    ),
    "cupy": ("cupy", "import cupy\nbig = cupy.ones(2**26, 'f')\nwork = lambda: (big * 2 + big).sum()"),
    "jax": (
        "jax",
        """
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import jax, jax.numpy as jnp
big, function = jnp.ones((8192, 8192)), jax.jit(lambda a: jnp.tanh(a * 2).sum(0) + a)
work = lambda: function(big).block_until_ready()
""",
    ),
}


@pytest.mark.parametrize("name", WORK)
def test_counts_equal_torch_profiler_s_and_time_is_within_three_percent(notebook, name, record_property):
    module, setup = WORK[name]
    notebook.need(module)
    notebook.run(setup + "\nfive = lambda: [work() is None for _ in range(5)]")
    notebook.run(
        "five(); by_torch_profiler(five); alone(); five(); torch.cuda.synchronize(); ours, theirs = [], []"
    )
    for _ in range(3):
        reply = notebook.run("%%gpuprofile -o t\npass\nfive();")
        notebook.run(
            "ours.append(t.kernels['duration_ns'].to_list()); theirs.append(by_torch_profiler(five))"
        )
    ours, theirs = notebook.value("(ours, theirs)")
    assert {len(run) for run in ours} == {len(run) for run in theirs} != {0}
    ratio = sorted(map(sum, ours))[1] / sorted(map(sum, theirs))[1]
    record_property("kernels and time ratio", (len(ours[0]), round(ratio, 4)))
    assert ratio == pytest.approx(1, abs=0.03)
    assert (notebook.calls("line"), notebook.value("t.health.ok")) == ({2: len(ours[0])}, True)
    assert "NVIDIA" in reply.displays[0]["text/html"]


def test_lines_ops_modules_stacks_and_memory_of_a_training_step(notebook):
    notebook.run(STEP + "work()\ndef loss_of(output):\n    return output.float().pow(2).mean()")
    notebook.run("""
        %%gpuprofile -o t --ops --stacks --memory
        loss = loss_of(model(batch))
        loss.backward()
        kept = torch.empty(2**28, device="cuda"); torch.empty(2**29, device="cuda");
    """)
    assert notebook.value("t.health.messages") == []
    lines = notebook.calls("line")
    assert set(lines) == {1, 2}
    assert lines[2] > lines[1]
    assert notebook.value("t.api_calls['tid'].n_unique()") == 2  # the cell's thread, and autograd's
    assert {"aten::addmm", "aten::mm", "aten::native_layer_norm"} <= set(notebook.calls("op"))
    assert None not in notebook.calls("op")
    assert notebook.calls("module")["TransformerEncoder.layers.1.linear1 (Linear)"] == 1
    assert any(
        site and site.startswith("In[") and count == 3 for site, count in notebook.calls("stack").items()
    )
    assert notebook.value("t.ranges['forward_id'].count()") > 10
    before, peak, growth = notebook.value(
        "(torch.cuda.memory_allocated() - 2**30, *t.memory().filter(line=3).select('peak_bytes', 'growth_bytes').row(0))"
    )
    assert (growth, peak) == (2**30, pytest.approx(before + 3 * 2**30, rel=0.01))


def test_ops_leave_compiled_modules_working(notebook):
    notebook.run("model = torch.compile(torch.nn.Sequential(torch.nn.ReLU(), torch.nn.Tanh())); model(x);")
    notebook.run("%%gpuprofile -o t --ops --stacks\nmodel(x);")
    (name,) = notebook.calls()
    assert name.startswith("triton")


def test_a_llama_step_has_lines_ranges_ops_and_modules_when_the_extension_loads_last(gpu):
    need("transformers")
    with kernel_on(gpu) as notebook:
        notebook.run("from benchmarks.llama import training_step\nstep = training_step(); step(); step()")
        notebook.run("%load_ext gpuprof_nb")
        notebook.run("%%gpuprofile -o t\npass\nstep()")
        ranges = notebook.calls("range")
        assert None not in ranges
        assert ranges["backward"] > ranges["forward"] > 500
        assert notebook.value("t.api_calls['autograd'].sum()") > 1000
        notebook.run("%%gpuprofile -o t --ops\npass\nstep()")
        assert (set(notebook.calls("line")), notebook.value("t.health.messages")) == ({2}, [])
        assert None not in notebook.calls("op")
        assert notebook.calls("op")["aten::mm"] >= 3 * (7 * 16 + 1)
        assert "LlamaForCausalLM.model.layers.15.mlp.down_proj (Linear)" in notebook.calls("module")
        assert "[[4096, 2048], [2048, 32000]]" in notebook.calls("shapes")


def test_jax_s_ops_come_from_xla_s_ranges(notebook):
    notebook.need("jax")
    notebook.run(WORK["jax"][1] + "work();")
    notebook.run("%%gpuprofile -o t --ops\nwork();")
    assert None not in notebook.calls("op")
    assert notebook.value("t.health.messages") == []


def test_a_graph_built_in_the_cell_names_the_launch_behind_each_kernel(gpu):
    trace = gpu.trace("with gp.profile(ops=True) as p:\n    graph_of(lambda: x.neg_().abs_()).replay()")
    replayed = trace.kernels.drop_nulls("graph_id").join(trace.graph_nodes, on="graph_node_id")
    assert replayed.height == 2
    assert replayed["raw_name"].to_list() == replayed["raw_name_right"].to_list()
