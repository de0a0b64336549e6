//# Built-in `log` loses all relative accuracy near 1, and is garbage for f64.
//% from "lib/formats.wgsl" import formats
//% for f in formats
//% set t = f.type
// The e for which |x| / 2^e is within a factor of sqrt(2) of 1.
fn octave_{{ t }}(x: {{ t }}) -> i32 {
    let one = {{ f.bits }}({{ f.bias }}) << {{ f.mantissa }}u;
    return i32((magnitude_bits_{{ t }}(x) + (one - {{ f.root_half }})) >> {{ f.mantissa }}u) - {{ f.bias }};
}

// |x| / 2^e
fn within_octave_{{ t }}(x: {{ t }}, e: i32) -> {{ t }} {
    return bitcast<{{ t }}>(magnitude_bits_{{ t }}(x) - ({{ f.bits }}(u32(e)) << {{ f.mantissa }}u));
}

// With x = m * 2^e and s = (m - 1) / (m + 1), log(m) = 2 atanh(s). The first term, 2 s, is taken
// as (m - 1) (1 - s), which hides the error of the division. The base is that in which 2 and
// Euler's number have the logarithms given.
fn logarithm_{{ t }}(x: {{ t }}, of_two: {{ t }}, of_euler: {{ t }}) -> {{ t }} {
    let e = octave_{{ t }}(x);
    let m = within_octave_{{ t }}(x, e);
    let excess = fence_{{ t }}(m - 1.0);
    let s = excess / (m + 1.0);
    var series = {{ t }}(0.0);
    //% for k in range(1, f.log_terms) | reverse
    series = (series + {{ 2 / (2 * k + 1) }}) * (s * s);
    //% endfor
    let ordinary = {{ t }}(e) * of_two + (excess - s * (excess - series)) * of_euler;

    let is_zero = exponent_field_{{ t }}(x) == 0; // Subnormals count as zero.
    let is_negative = sign_bit_{{ t }}(x) != {{ f.bits }}(0);
    let positive = select(x, ordinary, is_finite_{{ t }}(x));
    let either = select(positive, from_bits_{{ t }}({{ f.nan }}), is_negative);
    return select(either, -from_bits_{{ t }}({{ f.infinity }}), is_zero);
}

fn log_{{ t }}(x: {{ t }}) -> {{ t }} {
    return logarithm_{{ t }}(x, 0.6931471805599453, 1.0);
}

fn log2_{{ t }}(x: {{ t }}) -> {{ t }} {
    return logarithm_{{ t }}(x, 1.0, 1.4426950408889634);
}

// The ratio undoes the rounding of 1 + x.
fn log1p_{{ t }}(x: {{ t }}) -> {{ t }} {
    let sum = fence_{{ t }}(1.0 + x);
    let kept = fence_{{ t }}(sum - 1.0);
    let ratio = select({{ t }}(1.0), divide_{{ t }}(x, kept), is_finite_{{ t }}(x));
    return select(log_{{ t }}(sum) * ratio, x, magnitude_bits_{{ t }}(kept) == {{ f.bits }}(0));
}

//% endfor
