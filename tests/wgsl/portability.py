"""Read a shader, and say where it leaves the WGSL that Metal and Direct3D's FXC run faithfully.

It knows only as much of the language as our shaders use, and errs on the side of complaining.
"""

import math
import re
from typing import NamedTuple

# What WebGPU guarantees. They are stated apart from `Target`, so that they check it too.
DEFAULT_LIMITS = {
    "max-storage-buffers-per-shader-stage": 8,
    "max-uniform-buffer-binding-size": 2**16,
    "max-compute-invocations-per-workgroup": 256,
    "max-compute-workgroup-size-x": 256,
    "max-compute-workgroup-storage-size": 2**14,
    "max-compute-workgroups-per-dimension": 65_535,
    "min-storage-buffer-offset-alignment": 256,
    "min-uniform-buffer-offset-alignment": 256,
}

_FORBIDDEN = {
    "needs a feature": r"(?<![\w.])(?:enable|[fiu]64|f16|subgroup\w*|quad[A-Z]\w*|vec\dh)\b(?!:)"
    r"|\b(?:0x[\da-f]+|\d[\d.e+-]*)(?:h|l[iuf])\b",
    "calls an unreliable built-in": r"\b(?:a?(?:sin|cos|tan)h?|atan2|pow|log|pack2x16float|fma"
    r"|firstLeadingBit)\(",
    # Unless the bits are tested too. With fast-math, the answer never depends on the value.
    "compares a value with itself": r"(?<![\w.])(?<![-+*/%] )([a-z][\w.]*) [=!<>]=? \1(?![\w.(\[])"
    r"(?! [-+*/%]|\) & both_numbers)",
    "has a shift that FXC miscompiles": r"[%&] \d+u\)? \* (?:8|16)u",
    # FXC unrolls each loop that indexes one, or refuses to compile it.
    "has a private array": r"var<private>|\b(?:var|let|const) [^;]*\barray\b",
}
# naga renames the keywords of both languages. These are what a C preprocessor may also claim.
_RESERVED = r"_\w*|\w*__\w*|(?:M|FLT|DBL|HALF|U?INT|FP|SV|METAL)_\w+|NAN|INFINITY|MAXFLOAT|NULL"
_LARGEST_FLOAT = 3.4028235e38


def faults(source):
    code = re.sub(r"/\*.*?\*/|//[^\n]*", "", source, flags=re.DOTALL)
    for fault, pattern in _FORBIDDEN.items():
        yield from (f"{fault}: {match[0]}" for match in re.finditer(pattern, code))
    for name in set(re.findall(r"\b[^\W\d]\w*", code)):
        if not name.isascii() or re.fullmatch(_RESERVED, name):
            yield f"has a reserved name: {name}"
    for find in (_excesses, _non_finite_constants, _indexed_values, _control_faults):
        yield from find(code)


def _excesses(code):
    uniforms = re.findall(r"var<uniform> \w+: ([^;]+);", code)
    sizes = re.findall(r"@workgroup_size\((.*?)\)", code)
    used = {
        "max-storage-buffers-per-shader-stage": code.count("var<storage"),
        "max-uniform-buffer-binding-size": sum(_layout(name, code)[0] for name in uniforms),
        "max-compute-invocations-per-workgroup": math.prod(
            _number(side, code) for size in sizes for side in size.split(",")
        ),
        "max-compute-workgroup-storage-size": workgroup_bytes(code),
    }
    for limit, amount in used.items():
        if amount > DEFAULT_LIMITS[limit]:
            yield f"exceeds {limit}: {amount}"


def workgroup_bytes(code):
    types = re.findall(r"var<workgroup> \w+: ([^;]+);", code)
    return sum(_round_up(_layout(name, code)[0], 16) for name in types)


def _number(text, code):
    constant = re.search(rf"const {text.strip()} = (\w+);", code)
    return int((constant[1] if constant else text).rstrip("u"))


def _round_up(size, step):
    return -(-size // step) * step


def _layout(name, code):
    """The size of a type, and its alignment."""
    if array := re.fullmatch(r"array<(.+), (\w+)>", name):
        size, alignment = _layout(array[1], code)
        return _round_up(size, alignment) * _number(array[2], code), alignment
    if name == "mat4x2<f32>":
        return 32, 8
    if vector := re.fullmatch(r"vec(\d)<(\w+)>", name):
        (size, _), count = _layout(vector[2], code), int(vector[1])
        return size * count, size * _round_up(count, 2)
    if struct := re.search(rf"struct {name} {{(.*?)}}", code, re.DOTALL):
        end, widest = 0, 1
        for member in re.findall(r": (array<.*?, \w+>|[\w<>]+)", struct[1]):
            size, alignment = _layout(member, code)
            end, widest = _round_up(end, alignment) + size, max(widest, alignment)
        return _round_up(end, widest), widest
    return (8, 8) if name.endswith("64") else (4, 4)


def _non_finite_constants(code):
    """Fast-math may drop a NaN or infinity that it can see. Its bits may only be compared."""
    for statement in code.split(";"):
        is_hidden = "size.zero" in statement or "from_bits_" in statement
        if not is_hidden and re.search(r"(?<![<>=]= )(?<![<>&] )0x[7f]f[8c]00000", statement):
            yield f"has a constant that is not finite: {statement.strip()}"
    for literal in re.findall(r"\b(?:inf|nan|\d[\d.]*e\+?\d+)\b", code):
        if not float(literal) <= _LARGEST_FLOAT:
            yield f"has a constant that is not finite: {literal}"


def _memory(code):
    return set(re.findall(r"var<(?:storage|workgroup)[^>]*> (\w+)", code))


def _indexed_values(code):
    """FXC cannot write to a vector at an index. We index nothing but arrays in memory."""
    memory, nested = _memory(code), re.findall(r"var<workgroup> (\w+): array<array<", code)
    code = re.sub(r"\b(\w+)\[[^\[\]]*\](?=\[)", lambda m: m[1] if m[1] in nested else m[0], code)
    for indexed in re.findall(r"([\w.]+|[\])])\[(?!\d+u?\])", code):
        if indexed not in memory:
            yield f"indexes a value: {indexed}"


class _Statement(NamedTuple):
    text: str
    conditions: tuple[str, ...]
    """The headers of the branches and loops around it."""


def _statements(body):
    headers, closed = [], ""
    for text, end in re.findall(r"\s*(for \([^{]*|[^;{}]*)([;{}])", body):
        if end == "{":
            headers.append(closed + text if text.startswith("else") else text)
        elif end == "}":
            closed = headers.pop()
        for part in text.split(";"):
            yield _Statement(part, tuple(headers))


def _names(*texts):
    return set(re.findall(r"(?<![\w.])[A-Za-z]\w*", " ".join(texts)))


def _callers(functions, names):
    """`names`, and the functions that use one of them, however indirectly."""
    uses = {name: _names(body) for name, (_, body) in functions.items()}
    while more := {name for name in uses if uses[name] & names} - names:
        names = names | more
    return names


def _varying(statements, names):
    """`names`, and all that is assigned from them or under their control."""
    assignments = [
        (match[1], _names(match[2], *statement.conditions))
        for statement in statements
        if (
            match := re.search(
                r"(\w+)(?:\.\w+|: \S+)?(?: [-+*/%|&^]?= |\+\+)(.*)", statement.text, re.S
            )
        )
    ]
    while more := {name for name, sources in assignments if sources & names} - names:
        names = names | more
    return names


def _control_faults(code):
    """Every thread must reach every barrier, and FXC must be able to tell."""
    found = re.findall(r"^fn (\w+)\((.*?)\{(.*?)^}", code, re.DOTALL | re.MULTILINE)
    functions = {name: (parameters, body) for name, parameters, body in found}
    if len(found) != len(re.findall(r"\bfn ", code)):
        yield "has a function that cannot be read"
    barriers = _callers(functions, {"workgroupBarrier", "storageBarrier"})
    readers = _callers(functions, _memory(code))
    for name, (parameters, body) in functions.items():
        statements = list(_statements(body))
        # FXC inlines every call, so a jump anywhere may come before a barrier.
        for text, conditions in statements:
            if conditions and _names(text) & {"return", "break", "continue"}:
                yield f"jumps out of a branch: {text} in {name}"
        if name in barriers:
            own = re.findall(r"(\w+):", re.sub(r"@builtin\(workgroup_id\) \w+:", "", parameters))
            varying = _varying(statements, readers | set(own))
            for text, conditions in statements:
                if _names(text) & barriers and _names(*conditions) & varying:
                    yield f"has a barrier that threads may skip: {text} in {name}"
