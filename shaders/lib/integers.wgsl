// Shuffles positions in workgroup memory, so that threads a power of two apart use different banks.
// It distributes over `^`.
fn unbanked(at: u32) -> u32 {
    return at ^ (((at >> 4u) ^ (at >> 9u)) & 31u);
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
