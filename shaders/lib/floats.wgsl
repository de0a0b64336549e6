//# Drivers assume that floats are finite: `x != x` is false even for NaN. Bits tell the truth.
fn magnitude_bits_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & 0x7fffffffu;
}

fn is_nan_f32(x: f32) -> bool {
    return magnitude_bits_f32(x) > 0x7f800000u;
}

fn is_finite_f32(x: f32) -> bool {
    return magnitude_bits_f32(x) < 0x7f800000u;
}

fn both_numbers_f32(a: f32, b: f32) -> bool {
    return !(is_nan_f32(a) | is_nan_f32(b));
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn fence_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) ^ size.zero);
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
