//# 16-bit floats as halves of a word, so that no adapter feature is needed. Packing is done on
//# the bits, since WGSL leaves the rounding and the overflow of `pack2x16float` to the driver.
fn unpack_float16(word: u32, shift: u32) -> f32 {
    return unpack2x16float(word >> shift).x;
}

// Rounds to nearest, ties to even.
fn pack_float16(x: f32) -> u32 {
    let bits = magnitude_bits_f32(x);
    let normal = min((bits - 0x38000000u + 0xfffu + ((bits >> 13u) & 1u)) >> 13u, 0x7c00u);
    let subnormal = u32(round(bitcast<f32>(min(bits, 0x38800000u)) * 16777216.0));
    let magnitude = select(select(normal, subnormal, bits < 0x38800000u), 0x7e00u, is_nan_f32(x));
    return magnitude | ((bitcast<u32>(x) >> 16u) & 0x8000u);
}

fn unpack_bfloat16(word: u32, shift: u32) -> f32 {
    return bitcast<f32>((word >> shift) << 16u);
}

// Rounds to nearest, ties to even.
fn pack_bfloat16(x: f32) -> u32 {
    let bits = bitcast<u32>(x);
    return select((bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u, 0x7fc0u, is_nan_f32(x));
}
