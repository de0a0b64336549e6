//# Whole numbers and remainders. The built-in roundings are right for finite f32 only.
//% for name in ["round", "floor", "ceil"]
fn {{ name }}_f32(x: f32) -> f32 {
    return select(x, {{ name }}(x), is_finite_f32(x));
}

//% endfor
// Ties to even: the sum has no bits left for a fraction.
fn round_f64(x: f64) -> f64 {
    let whole = f64({{ 2.0 ** 52 }});
    let rounded = flip_f64(abs_f64(fence_f64(abs_f64(x) + whole) - whole), x);
    return select(x, rounded, magnitude_bits_f64(x) < bitcast<u64>(whole));
}

fn floor_f64(x: f64) -> f64 {
    let nearest = round_f64(x);
    return select(nearest, nearest - 1.0, nearest > x);
}

fn ceil_f64(x: f64) -> f64 {
    let nearest = round_f64(x);
    return flip_f64(abs_f64(select(nearest, nearest + 1.0, nearest < x)), x);
}

// The 24 bits of a normal number, as an integer.
fn significand(x: f32) -> u32 {
    return (bitcast<u32>(x) & 0x7fffffu) | 0x800000u;
}

// a * b mod m, for m below 2^24 and a quotient below 2^25. Floats find the quotient to within
// 64, so what is left of the product fits a word, and the words that overflow do not matter.
fn multiply_modulo(a: u32, b: u32, m: u32) -> u32 {
    let quotient = u32(f32(a) * f32(b) / f32(m));
    return (a * b - (quotient - 64u) * m) % m;
}

// Exact, with the sign of x: the significand of x times 2^gap, modulo the significand of y.
fn remainder_f32(x: f32, y: f32) -> f32 {
    let modulus = significand(y);
    let gap = u32(max(exponent_field_f32(x) - exponent_field_f32(y), 0));
    var power = 1u << min(gap, 23u);
    if (gap > 23u) {
        power = (1u << (gap >> 3u)) % modulus;
        //% for bit in [2, 1, 0]
        power = multiply_modulo(power, power << ((gap >> {{ bit }}u) & 1u), modulus);
        //% endfor
    }
    let rest = f32(multiply_modulo(significand(x), power, modulus));
    let reduced = flip_f32(scale_f32(rest, exponent_field_f32(y) - 150), x);
    let result = select(reduced, x, magnitude_bits_f32(x) < magnitude_bits_f32(y));
    let is_defined = is_finite_f32(x) & !is_nan_f32(y) & (exponent_field_f32(y) != 0);
    return select(from_bits_f32(0x7fc00000u), result, is_defined);
}
