// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    //% for name in sizes
    {{ name }}: u32,
    //% endfor
}

@group(0) @binding(0) var<uniform> size: Sizes;
//% for b in bindings
@group(0) @binding({{ loop.index }}) var<storage, {{ "read_write" if b.is_written else "read" }}> {{ b.name }}: array<{{ b.element_type }}>;
//% endfor
//% if sizes.is_counted
@group(0) @binding({{ bindings | length + 1 }}) var<uniform> counts: array<vec4<u32>, 16>;
//% endif
//% for b in bindings if b.is_atomic

// Other threads own the rest of the word, so only this element's bits may change.
fn store_{{ b.name }}(at: u32, bits: u32) {
    let shift = {{ b.shift("at") }};
    atomicAnd(&{{ b.name }}[at / {{ b.per_unit }}u], ~({{ 2 ** b.bits - 1 }}u << shift));
    atomicOr(&{{ b.name }}[at / {{ b.per_unit }}u], bits << shift);
}
//% endfor
