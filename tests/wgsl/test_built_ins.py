"""WGSL lets a built-in give anything for NaN or infinity. Ours must be right if it does."""

import re

import pytest

from jaxwgpu.tools.selftest import checks_for
from jaxwgpu.tools.selftest.compare import faults
from jaxwgpu.wgsl import templates
from tests.support import device

IS_FINITE = "((bitcast<u32>({0}) ^ size.zero) & 0x7fffffffu) < 0x7f800000u"
IS_POSITIVE = "(bitcast<u32>({0}) ^ size.zero) - 1u < 0x7f7fffffu"
DOMAINS = {
    **dict.fromkeys(["exp", "exp2", "floor", "ceil", "round"], IS_FINITE),
    **dict.fromkeys(["sqrt", "inverseSqrt", "log2"], IS_POSITIVE),
}
CARELESS = {
    f"careless_{name}": f"fn careless_{name}(x: f32) -> f32 {{\n"
    f"    return select(7.0, {name}(x), {domain.format('x')});\n}}\n"
    for name, domain in DOMAINS.items()
}


@pytest.mark.once
@pytest.mark.parametrize(
    "check",
    [
        "NaN and infinity",
        "float arithmetic",
        "exponentials, roots and rounding",
        "trigonometry",
        "error and gamma functions",
        "conversions",
    ],
)
def test_no_built_in_decides_what_nan_or_infinity_gives(monkeypatch, check):
    calls = rf"\b({'|'.join(DOMAINS)})\("
    spoilt = {
        name: text if name.endswith("f64") else re.sub(calls, r"careless_\1(", text)
        for name, text in templates.library().items()
    }
    monkeypatch.setattr(templates, "library", lambda: spoilt | CARELESS)
    assert faults(checks_for(device().features)[check]) == []
