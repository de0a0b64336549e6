//# Roots and powers. People floor and compare these, so a result that a float holds is exact.
//% from "lib/formats.wgsl" import formats
//% for f in formats
//% set t = f.type
// Whether `x` is positive, finite and not subnormal.
fn is_ordinary_{{ t }}(x: {{ t }}) -> bool {
    let least = {{ f.bits }}(1) << {{ f.mantissa }}u;
    return bitcast<{{ f.bits }}>(fence_{{ t }}(x)) - least < {{ f.infinity }} - least;
}

// The square root of any other number.
fn odd_root_{{ t }}(x: {{ t }}) -> {{ t }} {
    let sign = sign_bit_{{ t }}(x);
    let whole = select({{ f.nan }} ^ {{ f.bits }}(size.zero), bitcast<{{ f.bits }}>(x), sign == {{ f.bits }}(0));
    return bitcast<{{ t }}>(select(whole, sign, exponent_field_{{ t }}(x) == 0));
}

//% endfor
// The hardware's root may miss by an ulp or two. Newton's step mends that, unless it would
// underflow. It needs only a rough 1 / (2 root), which negating the exponent gives to within 6%.
fn sqrt_f32(x: f32) -> f32 {
    let rough = fence_f32(sqrt(x));
    let slope = bitcast<f32>(0x7e730000u - bitcast<u32>(rough));
    let head = head_f32(rough);
    let left_over = fence_f32(x - head * head) - fence_f32(rough - head) * (rough + head);
    let root = select(rough, rough + fence_f32(left_over) * slope, bitcast<u32>(x) - 0x0c800000u < 0x72800000u);
    return select(odd_root_f32(x), root, is_ordinary_f32(x));
}

fn sqrt_f64(x: f64) -> f64 {
    return select(odd_root_f64(x), fence_f64(sqrt(x)), is_ordinary_f64(x));
}

// Flipping all of the exponent's bits swaps zero and infinity.
fn rsqrt_f32(x: f32) -> f32 {
    let root = odd_root_f32(x);
    let odd = select(from_bits_f32(bitcast<u32>(root) ^ 0x7f800000u), root, is_nan_f32(root));
    return select(odd, inverseSqrt(x), is_ordinary_f32(x));
}

fn rsqrt_f64(x: f64) -> f64 {
    return 1.0 / sqrt_f64(x);
}

//% for f in formats
//% set t = f.type
//% set spare = f.mantissa + 1 - (f.mantissa + 1) // 3
// A guess is rounded to a third of the bits, so that its cube is exact. The binomial series of
// (1 + d)^(1/3) does the rest.
fn cbrt_{{ t }}(x: {{ t }}) -> {{ t }} {
    let field = exponent_field_{{ t }}(x);
    let third = i32(u32(field + {{ 2 * f.bias }}) / 3u) - {{ f.bias }};
    let m = within_octave_{{ t }}(x, 3 * third);
    let guess = bitcast<{{ f.bits }}>({{ t }}(exp2(log2(f32(m)) * {{ 1 / 3 }})));
    let root = bitcast<{{ t }}>(((guess + ({{ f.bits }}(1) << {{ spare - 1 }}u)) >> {{ spare }}u) << {{ spare }}u);
    let cube = root * root * root;
    let d = fence_{{ t }}(m - cube) / cube;
    let better = root + fence_{{ t }}(root * d * ({{ 1 / 3 }} + d * ({{ -1 / 9 }} + d * {{ 5 / 81 }})));
    let result = flip_{{ t }}(better * power_of_two_{{ t }}(third), x);
    return select(x, result, is_finite_{{ t }}(x) & (field != 0));
}

// log2|x| as a head and a rest, to about 5 more bits than one float has. The series is that of
// `logarithm`, with its first term in two parts.
fn long_log2_{{ t }}(x: {{ t }}) -> vec2<{{ t }}> {
    let e = octave_{{ t }}(x);
    let m = within_octave_{{ t }}(x, e);
    let top = fence_{{ t }}(m - 1.0);
    let bottom_head = head_{{ t }}(m + 1.0);
    let bottom_rest = fence_{{ t }}(m - fence_{{ t }}(bottom_head - 1.0));
    let reciprocal = 1.0 / (m + 1.0);
    let s_head = head_{{ t }}(top * reciprocal);
    let left_over = fence_{{ t }}(fence_{{ t }}(top - s_head * bottom_head) - s_head * bottom_rest);
    let s_rest = fence_{{ t }}(left_over * reciprocal);
    let s = fence_{{ t }}(s_head + s_rest);
    var series = {{ t }}(0.0);
    //% for k in range(1, f.log_terms + 1) | reverse
    series = (series + {{ 1 / (2 * k + 1) }}) * (s * s);
    //% endfor
    let large = fence_{{ t }}(s_head * {{ f.two_over_log_two[0] }});
    let small = fence_{{ t }}(s_head * {{ f.two_over_log_two[1] }} + (s_rest + s * series) * 2.8853900817779268);
    let head = head_{{ t }}({{ t }}(e) + large + small);
    return vec2(head, fence_{{ t }}(fence_{{ t }}(fence_{{ t }}({{ t }}(e) - head) + large) + small));
}

// 2^(high + low), where low is below 1. Only the last sum rounds by much.
fn long_exp2_{{ t }}(high: {{ t }}, low: {{ t }}) -> {{ t }} {
    let k = round_{{ t }}(high + low);
    let near = fence_{{ t }}(high - k);
    let head = head_{{ t }}(near + low);
    let rest = fence_{{ t }}(fence_{{ t }}(near - head) + low);
    let large = fence_{{ t }}(head * {{ f.log_two[0] }});
    let small = fence_{{ t }}(head * {{ f.log_two[1] }} + rest * 0.6931471805599453);
    let sum = fence_{{ t }}(1.0 + large);
    let lost = fence_{{ t }}(fence_{{ t }}(1.0 - sum) + large);
    let others = fence_{{ t }}(lost + small + exp_curve_{{ t }}(fence_{{ t }}(large + small)));
    return scale_{{ t }}(fence_{{ t }}(sum + others), i32(k));
}

// The built-in is wrong for negative bases and for 0 to the 0, and loses a bit for each doubling
// of the result's exponent. The special cases are those of C's `pow`.
fn pow_{{ t }}(x: {{ t }}, y: {{ t }}) -> {{ t }} {
    let logarithm = long_log2_{{ t }}(x);
    let bounded = bounded_{{ t }}(y, 1e30);
    let head = head_{{ t }}(bounded);
    let high = fence_{{ t }}(head * logarithm.x);
    let low = fence_{{ t }}(fence_{{ t }}(bounded - head) * logarithm.x + bounded * logarithm.y);
    let is_inside = (abs(high) < {{ 1.5 * f.exp_range }}) & is_finite_{{ t }}(x) & (exponent_field_{{ t }}(x) != 0);
    let grows = (exponent_field_{{ t }}(x) >= {{ f.bias }}) == (sign_bit_{{ t }}(y) == {{ f.bits }}(0));
    let limit = from_bits_{{ t }}(select({{ f.bits }}(0), {{ f.infinity }}, grows));
    let unsigned_power = select(limit, long_exp2_{{ t }}(high, low), is_inside);

    let is_whole = round_{{ t }}(bounded) == bounded;
    let is_odd = is_whole & (round_{{ t }}(bounded * 0.5) != bounded * 0.5);
    let is_negative = (x < 0.0) & is_finite_{{ t }}(x);
    let is_undefined = (is_negative & !is_whole) | !both_numbers_{{ t }}(x, y);
    let is_one = (exponent_field_{{ t }}(y) == 0) | (bitcast<{{ f.bits }}>(x) == bitcast<{{ f.bits }}>({{ t }}(1.0)));
    let power = select(unsigned_power, flip_{{ t }}(unsigned_power, x), is_odd);
    return select(select(power, from_bits_{{ t }}({{ f.nan }}), is_undefined), {{ t }}(1.0), is_one);
}

//% endfor
