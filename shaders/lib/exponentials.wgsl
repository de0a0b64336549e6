//# Built-in f32 `exp` errs in proportion to its argument, and f64 `exp` is garbage.
//% from "lib/formats.wgsl" import formats, polynomial, taylor
//% for f in formats
//% set t = f.type
// exp(r) - 1 - r, for r within log(2) / 2 of zero.
fn exp_curve_{{ t }}(r: {{ t }}) -> {{ t }} {
    return fence_{{ t }}(r * r * {{ taylor("r", range(2, f.exp_terms + 1)) }});
}

// x - k log(2), for a whole k that brings it near zero.
fn less_octaves_{{ t }}(x: {{ t }}, k: {{ t }}) -> {{ t }} {
    return fence_{{ t }}(fence_{{ t }}(x - k * {{ f.log_two[0] }}) - k * {{ f.log_two[1] }});
}

// exp(x + extra) * 2^shift, where `extra` is small and holds bits that x has no room for.
fn scaled_exp_{{ t }}(x: {{ t }}, extra: {{ t }}, shift: i32) -> {{ t }} {
    let bounded = bounded_{{ t }}(x, {{ f.exp_range }});
    let k = round_{{ t }}((bounded + extra) * 1.4426950408889634);
    let r = less_octaves_{{ t }}(bounded, k) + extra;
    let result = scale_{{ t }}(1.0 + fence_{{ t }}(r + exp_curve_{{ t }}(r)), i32(k) + shift);
    return select(result, x, is_nan_{{ t }}(x));
}

fn precise_exp_{{ t }}(x: {{ t }}) -> {{ t }} {
    return scaled_exp_{{ t }}(x, 0.0, 0);
}

fn exp2_{{ t }}(x: {{ t }}) -> {{ t }} {
    let bounded = bounded_{{ t }}(x, {{ 1.5 * f.exp_range }});
    let k = round_{{ t }}(bounded);
    let r = fence_{{ t }}(bounded - k) * 0.6931471805599453;
    let result = scale_{{ t }}(1.0 + fence_{{ t }}(r + exp_curve_{{ t }}(r)), i32(k));
    return select(result, x, is_nan_{{ t }}(x));
}

// 2^k (exp(r) - 1) + (2^k - 1), taken at half its size since 2^k alone may overflow.
fn expm1_{{ t }}(x: {{ t }}) -> {{ t }} {
    let bounded = max(bounded_{{ t }}(x, {{ (f.bias + 1.4) * 0.6931 }}), {{ t }}(-50.0));
    let k = round_{{ t }}(bounded * 1.4426950408889634);
    let r = less_octaves_{{ t }}(bounded, k);
    let power = power_of_two_{{ t }}(i32(k) - 1);
    let halved = power * fence_{{ t }}(r + exp_curve_{{ t }}(r)) + fence_{{ t }}(power - 0.5);
    let is_tiny = exponent_field_{{ t }}(x) < {{ f.bias - 60 }};
    return select(2.0 * fence_{{ t }}(halved), x, is_tiny | is_nan_{{ t }}(x));
}

fn cosh_{{ t }}(x: {{ t }}) -> {{ t }} {
    let grown = scaled_exp_{{ t }}(abs_{{ t }}(x), 0.0, -1);
    return grown + 0.25 / grown;
}

// The difference cancels below 1, so the Taylor series serves there.
fn sinh_{{ t }}(x: {{ t }}) -> {{ t }} {
    let a = abs_{{ t }}(x);
    let z = a * a;
    let small = a + a * z * {{ taylor("z", range(3, 2 * f.sinh_terms + 2, 2)) }};
    let grown = scaled_exp_{{ t }}(a, 0.0, -1);
    return flip_{{ t }}(select(grown - 0.25 / grown, small, exponent_field_{{ t }}(x) < {{ f.bias }}), x);
}

//% endfor
// `exp` of what is neither NaN nor +inf. As unsigned integers, all below -256 have higher bits.
// The product comes first, so that the driver can fold an earlier factor into it.
fn decay_f32(x: f32) -> f32 {
    return exp2(bitcast<f32>(min(bitcast<u32>(x * 1.4426950408889634), 0xc3800000u)));
}

fn decay_f64(x: f64) -> f64 {
    return precise_exp_f64(x);
}

// Infinity and NaN of either sign give themselves.
fn exp_f32(x: f32) -> f32 {
    let power = x * 1.4426950408889634;
    let is_high = bitcast<i32>(power) >= i32(0x7f800000u ^ size.zero);
    return select(decay_f32(x), power, is_high | (bitcast<u32>(power) > (0xff800000u ^ size.zero)));
}

fn exp_f64(x: f64) -> f64 {
    return precise_exp_f64(x);
}

// Whether |x| is at least 1, which NaN is not.
fn reaches_one(x: f32) -> bool {
    return hidden_magnitude_f32(x) - 0x3f800000u <= 0x40000000u;
}

// The polynomial is a minimax fit of (tanh(a) - a) / a^3 on [0, 1].
fn tanh_f32(x: f32) -> f32 {
    let a = abs_f32(x);
    let z = a * a;
    let small = a + a * z * {{ polynomial("z", [-0.33333296, 0.13332348, -0.05387999, 0.021487199, -0.007946894, 0.0023019298, -0.00035861123]) }};
    let large = 1.0 - 2.0 / (exp2(bounded_f32(a, 20.0) * 2.8853900817779268) + 1.0);
    return flip_f32(select(small, large, reaches_one(x)), x);
}

fn tanh_f64(x: f64) -> f64 {
    let loss = expm1_f64(abs_f64(x) * -2.0);
    return flip_f64(abs_f64(loss / (loss + 2.0)), x);
}
