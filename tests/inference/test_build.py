"""The edit of stanc's C++ output that shortens compilation."""

import subprocess

import pytest

from zoo.inference.stan import toolchain
from zoo.inference.stan.build import prune_instantiations


@pytest.mark.stan
@pytest.mark.parametrize("flags", [[], ["--O1"]], ids=["default", "optimised"])
def test_pruning_leaves_one_guarded_density_call_in_stanc_output(tmp_path, flags):
    tools = toolchain.find_user_toolchain() or toolchain.install_private_toolchain()
    program = tmp_path / "toy.stan"
    program.write_text("parameters { real x; } model { x ~ std_normal(); }")
    subprocess.run([tools.cmdstan / "bin" / "stanc", *flags, program], check=True)
    generated = program.with_suffix(".hpp").read_text("utf-8")
    pruned = prune_instantiations(generated)
    assert generated.count("return log_prob_impl<") == 2
    assert pruned.count("return log_prob_impl<") == 1
    # The guard is in the Eigen overload, and the std::vector overload forwards to that one.
    _, eigen_overload, vector_overload = pruned.split(" log_prob(")
    assert eigen_overload.startswith("Eigen::Matrix") and vector_overload.startswith("std::vector")
    assert "if constexpr (jacobian__ &&" in eigen_overload
    assert "return log_prob<propto__, jacobian__>(column, pstream);" in vector_overload


@pytest.mark.parametrize("call_count", [0, 1, 3])
def test_pruning_returns_an_unexpected_layout_unchanged(call_count):
    call = "return log_prob_impl<propto__, jacobian__>(params_r, params_i, pstream);\n"
    generated = "// header\n" + call * call_count
    assert prune_instantiations(generated) == generated
