//# The built-ins promise only an absolute error, and only between -pi and pi. These are for f32.
//% from "lib/formats.wgsl" import polynomial
//% set quarter = 1.5707963267948966
//# The bits of 2 / pi, after a word of zeros.
//% set words = ["0u", "0xa2f9836eu", "0x4e441529u", "0xfc2757d1u", "0xf534ddc0u", "0xdb629599u", "0x3c439041u", "0xfe5163abu"]
// The upper word of a * b, for an `a` of 24 bits.
fn upper_product(a: u32, b: u32) -> u32 {
    let middle = (a & 0xffffu) * (b >> 16u) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let carried = (a >> 16u) * (b & 0xffffu) + (middle & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (carried >> 16u);
}

// As `quarter_turns`, for 4096 and above, by Payne and Hanek's method. Only 96 bits of 2 / pi
// matter: earlier ones add whole turns, and later ones too little.
fn many_quarter_turns(a: f32) -> vec2<u32> {
    let start = u32(exponent_field_f32(a) - 120);
    var words = vec4({{ words[:4] | join(", ") }});
    //% for k in range(1, 5)
    words = select(words, vec4({{ words[k:k + 4] | join(", ") }}), start >= {{ 32 * k }}u);
    //% endfor
    let shift = vec3(start & 31u);
    let window = (words.xyz << shift) | ((words.yzw >> vec3(1u)) >> (vec3(31u) - shift));
    let m = significand(a);
    let low = m * window.y + upper_product(m, window.z);
    let high = m * window.x + upper_product(m, window.y) + u32(low < m * window.y);

    // Two bits count quarter turns. From a half up, the fraction counts back from the next one.
    let back = bitcast<u32>(bitcast<i32>(high << 2u) >> 31u);
    let upper = ((high << 2u) | (low >> 30u)) ^ back;
    let fraction = f32(upper) + f32((low << 2u) ^ back) * {{ 2.0 ** -32 }};
    let angle = bitcast<u32>(fence_f32(fraction) * {{ quarter * 2.0 ** -32 }}) | (back << 31u);
    return vec2(select(0x7fc00000u ^ size.zero, angle, is_finite_f32(a)), (high >> 30u) - back);
}

// |x| as the bits of an angle within pi / 4 of zero, and a count of quarter turns modulo 4.
// pi / 2 comes in four parts, of which the first three multiply exactly.
fn quarter_turns(x: f32) -> vec2<u32> {
    let a = abs_f32(x);
    var turns = vec2(0u); // No early return: FXC may refuse a barrier after one.
    if (hidden_magnitude_f32(x) >= 0x45800000u) {
        turns = many_quarter_turns(a);
    } else {
        let shifted = fence_f32(a * {{ 1 / quarter }} + 8388608.0); // The count is in its last bits.
        let count = fence_f32(shifted - 8388608.0);
        var angle = a;
        //% for part in [1.57080078125, -4.470348358154297e-06, 1.5890691429376602e-08, 2.563344151594519e-12]
        angle = fence_f32(angle - count * {{ part }});
        //% endfor
        turns = vec2(bitcast<u32>(angle), bitcast<u32>(shifted));
    }
    return turns;
}

// The polynomials are minimax fits of (sin(r) - r) / r^3 and (cos(r) - 1) / r^2 on [0, 0.7865].
fn sine_and_cosine(r: f32) -> vec2<f32> {
    let z = r * r;
    return vec2(
        r + r * z * {{ polynomial("z", [-0.16666655, 0.008332187, -0.00019517887]) }},
        1.0 + z * {{ polynomial("z", [-0.5, 0.041666646, -0.001388731, 2.4432327e-05]) }},
    );
}

fn sine_of_turns(turns: vec2<u32>) -> f32 {
    let both = sine_and_cosine(bitcast<f32>(turns.x));
    return flip_f32(select(both.x, both.y, (turns.y & 1u) != 0u), bitcast<f32>(turns.y << 30u));
}

fn sin_f32(x: f32) -> f32 {
    return flip_f32(sine_of_turns(quarter_turns(x)), x);
}

fn cos_f32(x: f32) -> f32 {
    return sine_of_turns(quarter_turns(x) + vec2(0u, 1u));
}

fn tan_f32(x: f32) -> f32 {
    let turns = quarter_turns(x);
    let both = sine_and_cosine(bitcast<f32>(turns.x));
    let ratio = select(both, vec2(-both.y, both.x), (turns.y & 1u) != 0u);
    return flip_f32(divide_f32(ratio.x, ratio.y), x);
}

// The polynomial is a minimax fit of (atan(r) - r) / r^3 on [0, 1].
fn small_atan(r: f32) -> f32 {
    let z = r * r;
    return fence_f32(r + r * z * {{ polynomial("z", [-0.33333153, 0.19993769, -0.14211024, 0.10665893, -0.075519934, 0.043209426, -0.01636652, 0.0029203598]) }});
}

fn atan_f32(x: f32) -> f32 {
    let a = abs_f32(x);
    let angle = small_atan(select(a, 1.0 / a, reaches_one(x)));
    return flip_f32(select(angle, {{ quarter }} - angle, reaches_one(x)), x);
}

// Magnitudes are ordered by their bits, so a NaN is the larger one, and reaches the ratio.
fn atan2_f32(y: f32, x: f32) -> f32 {
    let low = min(hidden_magnitude_f32(y), hidden_magnitude_f32(x));
    let high = max(hidden_magnitude_f32(y), hidden_magnitude_f32(x));
    let ratio = select(divide_f32(bitcast<f32>(low), bitcast<f32>(high)), 1.0, low == high);
    let eighth = small_atan(select(ratio, 0.0, high < 0x800000u));
    let is_steep = magnitude_bits_f32(y) > magnitude_bits_f32(x);
    let right = select(eighth, {{ quarter }} - eighth, is_steep);
    let angle = select(right, {{ 2 * quarter }} - right, sign_bit_f32(x) != 0u);
    return select(flip_f32(angle, y), bitcast<f32>(high), high > 0x7f800000u);
}

// asin|x| up to a half, and above that acos|x| / 2, which is asin(sqrt((1 - |x|) / 2)).
// The polynomial is a minimax fit of (asin(r) - r) / r^3 on [0, 0.5].
fn small_asin(x: f32) -> f32 {
    let a = abs_f32(x);
    let z = select(a * a, fence_f32(0.5 - 0.5 * a), a > 0.5);
    let r = select(a, sqrt_f32(z), a > 0.5);
    return fence_f32(r + r * z * {{ polynomial("z", [0.16666752, 0.0749531, 0.04546902, 0.024185503, 0.042157013]) }});
}

fn asin_f32(x: f32) -> f32 {
    let angle = small_asin(x);
    return flip_f32(select(angle, {{ quarter }} - 2.0 * angle, abs_f32(x) > 0.5), x);
}

fn acos_f32(x: f32) -> f32 {
    let angle = flip_f32(small_asin(x), x);
    let near_end = select(0.0, {{ 2 * quarter }}, x < 0.0) + 2.0 * angle;
    return select({{ quarter }} - angle, near_end, abs_f32(x) > 0.5);
}
