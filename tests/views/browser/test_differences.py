import pytest
from playwright.sync_api import expect

import gpuprof_nb as gp
from tests.corpus import SAMPLES
from tests.traces import kernel, row, trace_of
from tests.views.browser.driving import expect_column, grid, point, rows_of

pytestmark = pytest.mark.browser
FILL = "__amd_rocclr_fillBufferAligned"
CUT_CELLS = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth).map(cell => cell.textContent)"


def test_a_reconciliation_shows_its_bridge_and_marks_what_is_missing(report):
    def recording(*names):
        return trace_of(*(kernel(name, 1 + 2000 * n, 1001 + 2000 * n) for n, name in enumerate(names)))

    page = report(gp.reconcile(recording(*"abcdefghi"), recording(*"abcd", FILL, *"efghi")))
    expect_column(page, "From A to B", "Dispatches", ["9", "+1", "10"])
    expect_column(page, "Differences", "Cause", ["runtime_kernel"])
    page.mouse.move(*point(page, 0.45, 62))
    expect(page.get_by_role("tooltip")).to_contain_text(f"{FILL}A: missing, runtime_kernelB: 1.00 µs")


def test_a_dispatch_shows_in_each_tool_with_all_its_causes(report):
    names = ("v1_hip_trace", "v2_kernel_trace", "v3_kernel_trace")
    result = gp.reconcile([SAMPLES / "synthetic_rocprof" / name for name in names], labels=["v1", "v2", "v3"])
    page = report(result)
    rows_of(page, "Differences").filter(has_text="copyBuffer").filter(has_text="dropped").click()
    shown = page.get_by_role("region", name="Dispatch")
    recorded = shown.get_by_role("row", name="Recorded").get_by_role("cell")
    expect(recorded).to_contain_text(
        ["v1 lists as CopyDeviceToDevice", "dropped: v2's dispatch ids", "kernel_id"]
    )
    lost = result.unmatched.filter(trace=2, cause="dropped", name="__amd_rocclr_copyBuffer")[
        "kernel_id"
    ].item()
    own = result.traces[2].kernels.filter(kernel_id=lost).row(0, named=True)
    for title, value in (("Dispatch id", f"{own['dispatch_id']}"), ("Block", f"{own['block_x']} × 1 × 1")):
        expect(shown.get_by_role("row").filter(has_text=title).last.get_by_role("cell").last).to_have_text(
            value
        )
    page.keyboard.press("Escape")
    expect(shown).to_have_count(0)
    page.get_by_role("button", name="Next difference").click()
    expect(shown).to_contain_text(f"1 of {result.matches.height - result.matched} that differ")


def test_a_trace_with_only_totals_is_not_drawn_as_missing(report):
    totals = trace_of(row("totals", raw_name="k", calls=1, total_ns=10))
    page = report(gp.reconcile(trace_of(kernel()), totals))
    expect(page.get_by_text("B has only totals")).to_be_visible()
    expect(page.get_by_role("application")).to_have_count(0)


def test_a_comparison_leads_with_step_time_and_hides_no_change(report):
    def run(ns, more):
        calls = [("a", ns), ("b", 9000), *[("c", 9000)] * more] * 20
        return trace_of(
            *(kernel(name, 1 + 10**6 * n, 1 + 10**6 * n + own) for n, (name, own) in enumerate(calls))
        )

    page = report(
        gp.compare([run(100_000 + n, 2) for n in range(4)], [run(250_000 + n, 1) for n in range(4)])
    )
    expect(page.get_by_role("region", name="Parts of a step")).to_contain_text("GPU work 127 µs → 268 µs")
    expect_column(page, "Ratios", "Change", ["+150.0%", "+0.0%", "+0.0%"])
    assert grid(page, "Ratios").get_by_role("gridcell").evaluate_all(CUT_CELLS) == []
    page.get_by_label("Only what changed").check()
    expect_column(page, "Ratios", "Kernel", ["a", "c"])


def test_both_counts_of_calls_are_shown_whole(report):
    runs = (trace_of(*(kernel("a", 1 + 20 * n, 11 + 20 * n) for n in range(calls))) for calls in (832, 928))
    page = report(gp.compare(*runs))
    expect_column(page, "Ratios", "Calls", ["832 → 928"])
    assert grid(page, "Ratios").get_by_role("gridcell").evaluate_all(CUT_CELLS) == []


def test_the_chart_of_a_trend_marks_each_change(new_page, tmp_path):
    path = gp.trend([SAMPLES / "findings" / name for name in ("fused", "pinned")]).to_html(
        tmp_path / "t.html"
    )
    page = new_page(path.as_uri())
    page.goto(path.as_uri())
    expect(page.locator(".chart").get_by_text("+47.7%")).to_be_visible()
