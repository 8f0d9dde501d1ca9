import pytest

from tests.gpu import faults

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("kind", faults.FAULTS)
def test_a_planted_fault_is_found_at_its_line_and_its_advice_removes_it(notebook, kind):
    fault = faults.FAULTS[kind]
    notebook.run(faults.SETUP + "alone()")
    for cell in faults.cells(fault):
        notebook.run(cell)
    notes = notebook.value("faulty.health.messages")
    if "--counters" in fault.flags and not notebook.value("faulty.height('counters')"):
        pytest.skip(f"this machine gives no counters: {notes}")
    if kind == "throttled" and not notebook.value(
        "faulty.samples.filter(counter='throttled_by_power', value=1).height"
    ):
        pytest.skip("this GPU did not reach its power limit")
    found = notebook.value("faulty.findings().select('kind', 'line').to_dicts()")
    lines = [row["line"] for row in found if row["kind"] == kind]
    assert lines, (found, notes)
    assert fault.line in (None, lines[0])
    assert kind not in notebook.value("mended.findings()['kind'].to_list()")


@pytest.mark.parametrize("name", faults.HEALTHY)
def test_a_healthy_workload_has_no_findings(notebook, name):
    notebook.run(faults.SETUP + "alone()")
    for cell in faults.healthy_cells(name):
        notebook.run(cell)
    assert notebook.value("healthy.height('kernels')") > 0
    assert notebook.value("healthy.findings()['message'].to_list()") == []
