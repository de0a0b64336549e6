//# Error and gamma functions, for f32.
//% from "lib/formats.wgsl" import polynomial
//% set pi = 3.141592653589793
// The polynomials are minimax fits of erf(a) / a on [0, 1] and of log2(erfc(a)) on [1, 4].
fn erf_f32(x: f32) -> f32 {
    let a = abs_f32(x);
    let z = a * a;
    let small = a * {{ polynomial("z", [1.12837917, -0.37612626, 0.11283579, -0.026853347, 0.005187162, -0.0007997853, 7.806903e-05]) }};
    let b = fence_f32(bounded_f32(a, 4.0) - 1.0);
    let large = 1.0 - exp2{{ polynomial("b", [-2.6684167, -3.807215, -1.2165029, -0.059226573, 0.013058365, -0.0016714007]) }};
    return flip_f32(select(small, large, reaches_one(x)), x);
}

// With q = a / (a + 2), the polynomial is a minimax fit of ((1 + 2a) exp(a^2) erfc(a) - 1) / q
// for a in [0, 10.1]. The square is taken in two parts, since `exp` would magnify its rounding.
fn erfc_f32(x: f32) -> f32 {
    let a = bounded_f32(abs_f32(x), 10.1);
    let q = a / (a + 2.0);
    let p = fence_f32(q - 0.5);
    let scaled = 1.0 + q * {{ polynomial("p", [0.5539568, -1.478969, 1.6296868, -0.63451445, -0.46555412, 0.41561642, 0.2744407, -0.21365604, -0.2064641]) }};
    let head = head_f32(a);
    let bell = scaled_exp_f32(fence_f32(-head * head), fence_f32(head - a) * (head + a), 0);
    let tail = bell * fence_f32(scaled / (1.0 + 2.0 * a));
    return select(select(tail, 2.0 - tail, sign_bit_f32(x) != 0u), x, is_nan_f32(x));
}

// With w = -log(1 - x^2), the polynomials are minimax fits of erf_inv(x) / x for w in [0, 4],
// and for sqrt(w) in [2, 4], which reaches the last float below 1.
fn erf_inv_f32(x: f32) -> f32 {
    let w = -log_f32(fence_f32(1.0 - x) * fence_f32(1.0 + x));
    let p = fence_f32(w - 2.0);
    let middle = {{ polynomial("p", [1.3772153, 0.24976808, -0.001968511, -0.0016922688, 0.00021633347, 7.7677705e-06, -5.012324e-06, 2.3103003e-07, 8.308019e-08]) }};
    let q = fence_f32(sqrt_f32(w) - 3.0);
    let tail = {{ polynomial("q", [2.8329768, 1.0016749, 0.009445456, -0.0076361443, 0.0056827525, -0.0036008095, 0.001499724, -5.7478857e-05, -0.00032335095, 0.00012186534]) }};
    return x * select(w, select(tail, middle, w < 4.0), is_finite_f32(w));
}

// pi x as `quarter_turns` gives an angle, but for whole half turns. The differences are exact.
fn turns_of_pi_times(x: f32) -> vec2<u32> {
    let near = fence_f32(x - round(x));
    let count = round(2.0 * near);
    return vec2(bitcast<u32>(fence_f32(near - 0.5 * count) * {{ pi }}), u32(i32(count)));
}

// Of 1 + u, by Stirling's series from u = 3, and below that by a minimax fit of
// lgamma(1 + u) / (u (u - 1)). Below x = 1, a recurrence or the reflection leads there.
fn lgamma_f32(x: f32) -> f32 {
    let is_low = bitcast<i32>(x) < 0x3f800000;
    let u = fence_f32(select(x - 1.0, abs_f32(x), is_low));
    let t = select(x, u + 1.0, is_low);
    let p = fence_f32(1.0 / (u + 2.0) - 0.375);
    let zeros = from_bits_f32(select(bitcast<u32>(u * fence_f32(u - 1.0)), 0u, u == 0.0)); // Not -0.0.
    let near = zeros * {{ polynomial("p", [0.46041673, 0.90538675, 0.097648405, 1.0595167, -0.17057538, 2.443924, -1.1893156, 7.832792, -28.380846]) }};
    let r = 1.0 / t;
    let series = 0.4189385332046727 + r * {{ polynomial("r * r", [1 / 12, -1 / 360, 1 / 1260, -1 / 1680]) }};
    let far = fence_f32(t - 0.5) * fence_f32(log_f32(t) - 1.0) + series;
    let shifted = fence_f32(select(far, near, u < 3.0));

    let is_negative = sign_bit_f32(x) != 0u;
    let divisor = log_f32(select(x, abs_f32(sine_of_turns(turns_of_pi_times(u))), is_negative));
    let low = select(shifted, 1.1447298858494002 - shifted, is_negative) - divisor;
    let is_pole = !is_finite_f32(x) | (is_low & !is_finite_f32(divisor));
    let result = select(select(shifted, low, is_low), from_bits_f32(0x7f800000u), is_pole);
    return select(result, x, is_nan_f32(x));
}

// As `lgamma`. The minimax fit is of digamma(1 + u) over the distance from its zero.
fn digamma_f32(x: f32) -> f32 {
    let is_low = bitcast<i32>(x) < 0x3f800000;
    let u = fence_f32(select(x - 1.0, abs_f32(x), is_low));
    let t = select(x, u + 1.0, is_low);
    let p = fence_f32(1.0 / (u + 1.5) - 0.4375);
    let gap = fence_f32(fence_f32(u - 0.4616321325302124) - 1.2438149843418955e-08);
    let near = gap * {{ polynomial("p", [0.84672797, 1.6474812, 0.29140466, 0.92653245, -0.3365731, 1.0860521, -1.2656579, 3.9602602, -7.4724073]) }};
    let r = 1.0 / t;
    let far = log_f32(t) - r * (0.5 + r * {{ polynomial("r * r", [1 / 12, -1 / 120, 1 / 252, -1 / 240]) }});
    let shifted = fence_f32(select(far, near, u < 3.0));

    let turns = turns_of_pi_times(x);
    let sine = sine_of_turns(turns);
    let is_negative = (sign_bit_f32(x) != 0u) & (exponent_field_f32(x) != 0);
    let cosine = sine_of_turns(turns + vec2(0u, 1u));
    let pole = select(1.0, {{ pi }} * cosine, is_negative) / select(x, sine, is_negative);
    let is_undefined = is_nan_f32(x) | (is_negative & (round_f32(x) == x));
    return select(select(shifted, shifted - pole, is_low), from_bits_f32(0x7fc00000u), is_undefined);
}

// `x` less its whole turns, which is exact. NaN for an infinity.
fn turns_of_half_turns(x: f32) -> vec2<u32> {
    let near = fence_f32(x - 2.0 * round(0.5 * x));
    let count = round(2.0 * near);
    let angle = bitcast<u32>(fence_f32(near - 0.5 * count) * {{ pi }});
    return vec2(select(0x7fc00000u ^ size.zero, angle, is_finite_f32(x)), u32(i32(count)));
}

// A zero has the sign of `x`.
fn sinpi_f32(x: f32) -> f32 {
    let sine = sine_of_turns(turns_of_half_turns(abs_f32(x)));
    return flip_f32(select(sine, abs_f32(sine), hidden_magnitude_f32(sine) == 0u), x);
}

fn cospi_f32(x: f32) -> f32 {
    let cosine = sine_of_turns(turns_of_half_turns(x) + vec2(0u, 1u));
    return select(cosine, abs_f32(cosine), hidden_magnitude_f32(cosine) == 0u);
}

// With p = a / (a + 4) - 1 / 2, the polynomials are minimax fits of i0e(a) sqrt(a + 1) and of
// i1e(a) (a + 1)^1.5 / a, for every a from 0 up.
fn bessel_i0e_f32(x: f32) -> f32 {
    let p = fence_f32(0.5 - 4.0 / (abs_f32(x) + 4.0));
    return rsqrt_f32(abs_f32(x) + 1.0) * {{ polynomial("p", [0.4628703, -0.27014852, 0.631581, -1.4841015, 2.6671817, -1.3966234, -7.200122, 14.184263, 10.325088, -41.42088, -25.371763, 102.929855, 47.955807, -167.42268, -45.132736, 129.98529]) }};
}

fn bessel_i1e_f32(x: f32) -> f32 {
    let p = fence_f32(0.5 - 4.0 / (abs_f32(x) + 4.0));
    let a = bounded_f32(abs_f32(x), 1e30);
    let scale = fence_f32(a / (a + 1.0)) * rsqrt_f32(abs_f32(x) + 1.0);
    return flip_f32(scale * {{ polynomial("p", [0.49962386, -0.3353705, 0.30118433, 0.46201453, -2.644067, 4.1183467, 2.7674205, -15.449212, -1.276591, 44.79028, 4.0137653, -110.38675, -13.922217, 180.22714, 16.883514, -136.91782]) }}, x);
}
