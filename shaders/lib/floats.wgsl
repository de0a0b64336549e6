//# Drivers assume that floats are finite: `x != x` is false even for NaN. Bits tell the truth.
//% from "lib/formats.wgsl" import formats
//% for f in formats
//% set t = f.type
fn magnitude_bits_{{ t }}(x: {{ t }}) -> {{ f.bits }} {
    return bitcast<{{ f.bits }}>(x) & (~{{ f.bits }}(0) >> 1u);
}

fn is_nan_{{ t }}(x: {{ t }}) -> bool {
    return magnitude_bits_{{ t }}(x) > {{ f.infinity }};
}

fn is_finite_{{ t }}(x: {{ t }}) -> bool {
    return magnitude_bits_{{ t }}(x) < {{ f.infinity }};
}

fn both_numbers_{{ t }}(a: {{ t }}, b: {{ t }}) -> bool {
    return !(is_nan_{{ t }}(a) | is_nan_{{ t }}(b));
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_{{ t }}(bits: {{ f.bits }}) -> {{ t }} {
    return bitcast<{{ t }}>(bits ^ {{ f.bits }}(size.zero));
}

fn fence_{{ t }}(x: {{ t }}) -> {{ t }} {
    return from_bits_{{ t }}(bitcast<{{ f.bits }}>(x));
}

fn abs_{{ t }}(x: {{ t }}) -> {{ t }} {
    return bitcast<{{ t }}>(magnitude_bits_{{ t }}(x));
}

// Ties to even, which the built-in gets wrong for f64: the sum has no bits left for a fraction.
fn round_{{ t }}(x: {{ t }}) -> {{ t }} {
    let whole = {{ t }}({{ 2.0 ** f.mantissa }});
    let sign_bit = bitcast<{{ f.bits }}>(x) ^ magnitude_bits_{{ t }}(x);
    let rounded = bitcast<{{ f.bits }}>(fence_{{ t }}(abs_{{ t }}(x) + whole) - whole) | sign_bit;
    return select(x, bitcast<{{ t }}>(rounded), magnitude_bits_{{ t }}(x) < bitcast<{{ f.bits }}>(whole));
}

//% for name in ["max", "min"]
fn {{ name }}_{{ t }}(a: {{ t }}, b: {{ t }}) -> {{ t }} {
    return select(from_bits_{{ t }}({{ f.nan }}), {{ name }}(a, b), both_numbers_{{ t }}(a, b));
}

//% endfor
//% endfor
// GPUs divide by multiplying with a reciprocal. That makes the mean of equal numbers miss them
// by an ulp, and underflows for the largest divisors. Scaling and one correction mend both.
fn divide_f32(a: f32, b: f32) -> f32 {
    let scale = select(1.0, 0.25, magnitude_bits_f32(b) > 0x7e000000u);
    let top = fence_f32(a * scale); // Or `x / x` would be folded to 1, even for 0 and NaN.
    let bottom = b * scale;
    let rough = top / bottom;
    let better = fma(fma(-rough, bottom, top), 1.0 / bottom, rough);
    return select(rough, better, is_finite_f32(better) & (magnitude_bits_f32(rough) != 0u));
}

fn divide_f64(a: f64, b: f64) -> f64 {
    return fence_f64(a) / b;
}
