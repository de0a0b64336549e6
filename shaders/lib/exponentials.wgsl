//# Built-in `log` loses all relative accuracy near 1, and f64 `exp` and `log` are garbage.
//% from "lib/formats.wgsl" import formats
//% for f in formats
//% set t = f.type
// With x = m * 2^e and m within a factor of sqrt(2) of 1, log(m) = 2 atanh((m - 1) / (m + 1)).
fn log_{{ t }}(x: {{ t }}) -> {{ t }} {
    let bits = magnitude_bits_{{ t }}(x);
    let one = {{ f.bits }}({{ f.bias }}) << {{ f.mantissa }}u;
    let field = (bits + (one - {{ f.root_half }})) >> {{ f.mantissa }}u;
    let m = bitcast<{{ t }}>(bits + one - (field << {{ f.mantissa }}u));
    let s = fence_{{ t }}(m - 1.0) / (m + 1.0);
    var series = {{ t }}(0.0);
    //% for k in range(f.log_terms) | reverse
    series = series * (s * s) + {{ 2 / (2 * k + 1) }};
    //% endfor
    let ordinary = {{ t }}(i32(field) - {{ f.bias }}) * 0.6931471805599453 + s * series;

    let is_zero = (bits >> {{ f.mantissa }}u) == {{ f.bits }}(0); // Subnormals count as zero.
    let is_negative = bits != bitcast<{{ f.bits }}>(x);
    let positive = select(x, ordinary, is_finite_{{ t }}(x));
    let either = select(positive, from_bits_{{ t }}({{ f.nan }}), is_negative);
    return select(either, -from_bits_{{ t }}({{ f.infinity }}), is_zero);
}

// The ratio undoes the rounding of 1 + x.
fn log1p_{{ t }}(x: {{ t }}) -> {{ t }} {
    let sum = fence_{{ t }}(1.0 + x);
    let kept = fence_{{ t }}(sum - 1.0);
    let ratio = select({{ t }}(1.0), divide_{{ t }}(x, kept), is_finite_{{ t }}(x));
    return select(log_{{ t }}(sum) * ratio, x, magnitude_bits_{{ t }}(kept) == {{ f.bits }}(0));
}

//% endfor
fn exp_f32(x: f32) -> f32 {
    return exp(x);
}

fn power_of_two_f64(exponent: i32) -> f64 {
    return bitcast<f64>(u64(u32(exponent + 1023)) << 52u);
}

// With x = k log(2) + r, exp(r) is a short Taylor series. log(2) comes in two parts, the first
// of which multiplies exactly, and 2^k comes in two halves, so that each is a normal number.
fn exp_f64(x: f64) -> f64 {
    let bounded = clamp(select(x, f64(0.0), is_nan_f64(x)), f64(-750.0), f64(710.0));
    let k = i32(bounded * 1.4426950408889634 + 2048.5) - 2048;
    let r = fence_f64(bounded - f64(k) * 0.6931471803691238) - f64(k) * 1.9082149292705877e-10;
    var series = f64(1.0);
    //% for n in range(13, 0, -1)
    series = series * (r * {{ 1 / n }}) + 1.0;
    //% endfor
    let result = fence_f64(series * power_of_two_f64(k >> 1u)) * power_of_two_f64(k - (k >> 1u));
    return select(result, x, is_nan_f64(x));
}
