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

// A fence that the driver cannot tell from the other, even around the same value.
fn other_fence_{{ t }}(x: {{ t }}) -> {{ t }} {
    return bitcast<{{ t }}>(bitcast<{{ f.bits }}>(x) | {{ f.bits }}(size.zero));
}

fn abs_{{ t }}(x: {{ t }}) -> {{ t }} {
    return bitcast<{{ t }}>(magnitude_bits_{{ t }}(x));
}

fn sign_bit_{{ t }}(x: {{ t }}) -> {{ f.bits }} {
    return bitcast<{{ f.bits }}>(x) & ~(~{{ f.bits }}(0) >> 1u);
}

// Negates `x` if `by` is negative, or is -0.0.
fn flip_{{ t }}(x: {{ t }}, by: {{ t }}) -> {{ t }} {
    return bitcast<{{ t }}>(bitcast<{{ f.bits }}>(x) ^ sign_bit_{{ t }}(by));
}

// The biased exponent, which is 0 for zeros and subnormal numbers.
fn exponent_field_{{ t }}(x: {{ t }}) -> i32 {
    return i32(magnitude_bits_{{ t }}(x) >> {{ f.mantissa }}u);
}

fn power_of_two_{{ t }}(exponent: i32) -> {{ t }} {
    return bitcast<{{ t }}>({{ f.bits }}(u32(exponent + {{ f.bias }})) << {{ f.mantissa }}u);
}

// x * 2^k. The power comes in two halves, so that each is a normal number.
fn scale_{{ t }}(x: {{ t }}, k: i32) -> {{ t }} {
    return fence_{{ t }}(x * power_of_two_{{ t }}(k >> 1u)) * power_of_two_{{ t }}(k - (k >> 1u));
}

// The leading half of the bits. A product of two of these is exact, with or without a true `fma`.
fn head_{{ t }}(x: {{ t }}) -> {{ t }} {
    return bitcast<{{ t }}>(bitcast<{{ f.bits }}>(x) & ~{{ f.bits }}({{ 2 ** (f.mantissa + 1 - f.half) - 1 }}));
}

// The sign is set apart, since the built-in may take either of two zeros.
fn max_{{ t }}(a: {{ t }}, b: {{ t }}) -> {{ t }} {
    let bits = magnitude_bits_{{ t }}(max(a, b)) | (sign_bit_{{ t }}(a) & sign_bit_{{ t }}(b));
    return bitcast<{{ t }}>(select({{ f.nan }} ^ {{ f.bits }}(size.zero), bits, both_numbers_{{ t }}(a, b)));
}

// The sign is set apart, since the built-in may take either of two zeros.
fn min_{{ t }}(a: {{ t }}, b: {{ t }}) -> {{ t }} {
    let bits = bitcast<{{ f.bits }}>(min(a, b)) | sign_bit_{{ t }}(a) | sign_bit_{{ t }}(b);
    return bitcast<{{ t }}>(select({{ f.nan }} ^ {{ f.bits }}(size.zero), bits, both_numbers_{{ t }}(a, b)));
}

//% endfor
fn is_finite_f32(x: f32) -> bool {
    return magnitude_bits_f32(x) < 0x7f800000u;
}

// The upper word is fenced, so that no driver can merge two tests into a `max` that drops NaN.
fn is_finite_f64(x: f64) -> bool {
    return ((u32(bitcast<u64>(x) >> 32u) ^ size.zero) & 0x7fffffffu) < 0x7ff00000u;
}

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
