//# A complex number is a `vec2<f32>`: the real part, then the imaginary one.
fn multiply_complex(a: vec2<f32>, b: vec2<f32>) -> vec2<f32> {
    return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

fn is_nan_complex(z: vec2<f32>) -> bool {
    return !both_numbers_f32(z.x, z.y);
}

fn equal_complex(a: vec2<f32>, b: vec2<f32>) -> bool {
    return all(a == b) & !(is_nan_complex(a) | is_nan_complex(b));
}

fn reciprocal_complex(z: vec2<f32>) -> vec2<f32> {
    let size = max(abs(z.x), abs(z.y));
    let scaled = vec2(divide_f32(z.x, size), -divide_f32(z.y, size));
    return scaled * divide_f32(1.0, (scaled.x * scaled.x + scaled.y * scaled.y) * size);
}

// exp(-2 pi i k / n), where `step` is pi / 2 / n. Whole quarter turns are taken out in integers, so
// the angle that is left is exact but for two roundings.
fn root_of_unity(step: f32, k: u32, n: u32) -> vec2<f32> {
    let quarters = (4u * k + n / 2u) / n;
    let x = f32(bitcast<i32>(4u * k - quarters * n)) * step;
    let y = x * x;
    let sine = x + x * y * ({{ -1 / 6 }} + y * ({{ 1 / 120 }} + y * ({{ -1 / 5040 }} + y * {{ 1 / 362880 }})));
    let cosine = 1.0 + y * (-0.5 + y * ({{ 1 / 24 }} + y * ({{ -1 / 720 }} + y * ({{ 1 / 40320 }} - y * {{ 1 / 3628800 }}))));
    let turned = select(vec2(cosine, -sine), vec2(-sine, -cosine), (quarters & 1u) != 0u);
    return select(turned, -turned, (quarters & 2u) != 0u);
}
