// Shuffles positions in workgroup memory, so that threads a power of two apart use different banks.
// It distributes over `^`.
fn unbanked(at: u32) -> u32 {
    return at ^ (((at >> 4u) ^ (at >> 9u)) & 31u);
}

fn divide_u32(a: u32, b: u32) -> u32 {
    return a / b;
}

fn remainder_u32(a: u32, b: u32) -> u32 {
    return a % b;
}

// What naga writes for a 64-bit `/` or `%` does not compile on Metal. Each step here estimates what
// is left of the quotient to 19 bits, always from below, so four leave at most one more `b`.
fn divide_u64(a: u64, b: u64) -> u64 {
    let inverse = {{ 1 - 2 ** -20 }} / f32(max(b, u64(1)));
    var quotient = u64(0);
    //% for _ in range(4)
    quotient += u64(f32(a - quotient * b) * inverse);
    //% endfor
    return quotient + u64(a - quotient * b >= b);
}

fn remainder_u64(a: u64, b: u64) -> u64 {
    return a - divide_u64(a, b) * b;
}

// Threefry-2x32 with 20 rounds, by Salmon, Moraes, Dror and Shaw.
fn threefry(key: vec2<u32>, count: vec2<u32>) -> vec2<u32> {
    let keys = vec3(key, key.x ^ key.y ^ 0x1bd11bdau);
    var x = count.x + keys.x;
    var y = count.y + keys.y;
    //% for block in range(1, 6)
    //% for bits in ([13, 15, 26, 6] if block is odd else [17, 29, 16, 24])
    x += y;
    y = x ^ ((y << {{ bits }}u) | (y >> {{ 32 - bits }}u));
    //% endfor
    x += keys.{{ "xyz"[block % 3] }};
    y += keys.{{ "xyz"[(block + 1) % 3] }} + {{ block }}u;
    //% endfor
    return vec2(x, y);
}
