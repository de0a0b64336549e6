"""Each fault in a process of its own, which must then give a right answer and exit quietly."""

import sys

import pytest

from tests.support import python

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals or fork")


@pytest.mark.parametrize(
    "scenarios",
    [
        "out_of_memory exit_with_results_kept exit_with_work_from_an_exit_handler",
        "device_loss device_loss_at_each_step exit_with_results_dropped",
        pytest.param(
            "handlers_of_the_programs_own ctrl_c_while_xla_runs_the_callback_elsewhere ctrl_c "
            "a_short_call_elsewhere_outlives_ctrl_c",
            marks=posix_only,
        ),
        "a_submit_that_never_runs",
        "results_that_fill_the_card results_on_a_lost_device exit_with_direct_calls_under_way",
        "a_gpu_that_never_answers",
        "an_exception_while_jax_takes_a_result",
        "an_exception_at_any_moment an_exception_in_a_step",
        pytest.param("fork exit_with_work_from_a_thread", marks=posix_only),
        "bad_options inputs_that_cannot_be_written exit_under_a_daemon_thread",
    ],
)
def test_the_process_survives(scenarios):
    result = python("-m", "tests.faults.scenarios", *scenarios.split(), seconds=120)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr


def test_a_short_soak():
    result = python("-m", "tests.faults.soak", "2", "1000", "6", seconds=240)
    assert (result.returncode, result.stderr) == (0, "")
