//# Drivers assume that floats are finite: `x != x` is false even for NaN. Bits tell the truth.
//#
//# Of the hardware we trust only + - * /, comparisons and conversions between floats with NaN and
//# infinity. That includes `unpack2x16float`, a guard on which slows float16 reductions by 4%. No
//# other built-in decides what they give, and no `fma` need be fused.
//% from "lib/formats.wgsl" import formats
//% for f in formats
//% set t = f.type
fn magnitude_bits_{{ t }}(x: {{ t }}) -> {{ f.bits }} {
    return bitcast<{{ f.bits }}>(x) & (~{{ f.bits }}(0) >> 1u);
}

// Fast-math would take a test of these bits for a test of the float, and answer it itself.
fn hidden_magnitude_{{ t }}(x: {{ t }}) -> {{ f.bits }} {
    return bitcast<{{ f.bits }}>(x) & ((~{{ f.bits }}(0) >> 1u) ^ {{ f.bits }}(size.zero));
}

//% if t == "f64"
// In one word, since NVIDIA's driver errs when it joins two such comparisons of 64 bits.
fn rank_f64(x: f64) -> u32 {
    let bits = bitcast<u64>(x);
    return (u32(bits >> 32u) & (0x7fffffffu ^ size.zero)) | min(u32(bits), 1u);
}

//% endif
//% set rank, infinity = ("rank_f64", "0x7ff00000u") if t == "f64" else ("hidden_magnitude_f32", f.infinity)
fn is_nan_{{ t }}(x: {{ t }}) -> bool {
    return {{ rank }}(x) > {{ infinity }};
}

fn is_finite_{{ t }}(x: {{ t }}) -> bool {
    return {{ rank }}(x) < {{ infinity }};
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

// `x`, but no further from zero than `limit`. That takes in NaN too.
fn bounded_{{ t }}(x: {{ t }}, limit: {{ t }}) -> {{ t }} {
    return flip_{{ t }}(bitcast<{{ t }}>(min(hidden_magnitude_{{ t }}(x), bitcast<{{ f.bits }}>(limit))), x);
}

//% for name, other in [("max", "min"), ("min", "max")]
// As signed integers, floats are in order unless both are negative.
fn {{ name }}_{{ t }}(a: {{ t }}, b: {{ t }}) -> {{ t }} {
    let p = bitcast<{{ f.signed }}>(a);
    let q = bitcast<{{ f.signed }}>(b);
    let bits = bitcast<{{ f.bits }}>(select({{ name }}(p, q), {{ other }}(p, q), (p & q) < {{ f.signed }}(0)));
    return bitcast<{{ t }}>(select({{ f.nan }} ^ {{ f.bits }}(size.zero), bits, both_numbers_{{ t }}(a, b)));
}

//% endfor
//% endfor
// GPUs divide by multiplying with a reciprocal. That misses exact quotients by an ulp, and
// underflows for the largest divisors. Scaling and one correction mend both. The correction is to
// the quotient's head, whose products are exact, and is left out where it would underflow.
fn divide_f32(a: f32, b: f32) -> f32 {
    let scale = select(1.0, 0.25, magnitude_bits_f32(b) > 0x7e000000u);
    let top = fence_f32(a * scale); // Or `x / x` would be folded to 1, even for 0 and NaN.
    let bottom = b * scale;
    let rough = fence_f32(top / bottom);
    let head = head_f32(rough);
    let near = fence_f32(top - head * head_f32(bottom));
    let left_over = fence_f32(near - head * fence_f32(bottom - head_f32(bottom)));
    let better = head + left_over / bottom;
    let least = min(min(magnitude_bits_f32(top), magnitude_bits_f32(bottom)), magnitude_bits_f32(rough));
    return select(rough, better, is_finite_f32(better) & (least >= 0x0c800000u));
}

fn divide_f64(a: f64, b: f64) -> f64 {
    return fence_f64(a) / b;
}
