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
