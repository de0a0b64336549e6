/*
b0: input float32[30000]
b1: output int32[30000]
kernel rows(r0:100) columns(c0:300)
  v0 = b0[c0 + 300*r0]
  v1 = bitcast(v0): int32
  v2 = int32(31)
  v3 = shift_right(v1, v2): int32
  v4 = int32(2147483647)
  v5 = and(v3, v4): int32
  v6 = xor(v1, v5): int32
  v7 = sub(v6, v3): int32
  v8 = bitcast(v7): uint32
  v9 = uint32(2139095040)
  v10 = add(v8, v9): uint32
  v11 = uint32(4278190081)
  v12 = min(v10, v11): uint32
  v13 = c0
  v14 = sort(v12, v13)
  v15 = v14.1
  v16 = bitcast(v15): int32
  b1[c0 + 300*r0] = v16
  tiling rows: 4 threads x 1 loads x 1 wide; columns: 64 threads x 2 loads x 4 wide; columns fastest
*/

// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    zero: u32,
    grid_width: u32,
    first_group: u32,
    end_group: u32,
    rows: u32,
    columns: u32,
    v0_r0: u32,
    v0_offset: u32,
    v13_offset: u32,
    store0_r0: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<vec4<i32>>;

struct Row { r0: u32, inside: bool }

fn row_at(flat: u32, inside: bool) -> Row {
    var rest = flat;
    return Row(rest, inside);
}

fn locate_row(flat: u32) -> Row {
    return row_at(min(flat, (size.rows - 1u) & ~0u), flat < size.rows);
}

struct Column { c0: u32, inside: bool }

fn column_at(flat: u32, inside: bool) -> Column {
    var rest = flat;
    return Column(rest, inside);
}

fn locate_column(flat: u32, end: u32) -> Column {
    return column_at(min(flat, end - 4u), flat < end);
}

const THREADS = 256u;
const LANES = 64u;
const LANE_STRIDE = 1u;

struct State0 { f0: u32, f1: u32, }

fn identity0() -> State0 {
    return State0(u32(4294967295), u32(4294967295));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m14_2 = b.f0 < a.f0;
    let m14_3 = b.f0 == a.f0;
    let m14_6 = b.f1 < a.f1;
    let m14_7 = m14_3 & m14_6;
    let m14_8 = m14_2 | m14_7;
    let m14_9 = select(a.f0, b.f0, m14_8);
    let m14_10 = select(a.f1, b.f1, m14_8);
    return State0(m14_9, m14_10);
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep0(inside: bool, state: State0) -> State0 {
    let none = identity0();
    return State0(
        select(none.f0, state.f0, inside),
        select(none.f1, state.f1, inside),
    );
}

var<workgroup> row0_0: array<u32, 2048>;
var<workgroup> row0_1: array<u32, 2048>;
fn place0(seat: u32, column: u32) -> u32 {
    return unbanked(seat * 512u + (column));
}

fn read0(at: u32) -> State0 {
    return State0(u32(row0_0[at]), u32(row0_1[at]), );
}

fn write0(at: u32, state: State0) {
    row0_0[at] = u32(state.f0);
    row0_1[at] = u32(state.f1);
}

// Whichever of `a` and `b` is not `one`.
fn other0(a: State0, b: State0, one: State0) -> State0 {
    return State0(a.f0 ^ b.f0 ^ one.f0, a.f1 ^ b.f1 ^ one.f1, );
}

// Inverting the bits of its elements turns a run that must fall into one that must rise.
fn turned0(a: State0, start: u32, level: u32) -> State0 {
    let falls = ((start % 512u) >> level) & 1u;
    return State0(a.f0 ^ (u32(0) - u32(falls)), a.f1 ^ (u32(0) - u32(falls)), );
}

// Batcher's bitonic sort. A level makes runs of 2^level, by comparing elements whose positions
// differ in one bit, from the highest down. A thread takes those that differ in 3 bits.
fn rearrange0(thread: u32) {
    workgroupBarrier();
    {
        let start = thread * 8u;
        var e0 = turned0(read0(unbanked(start) ^ unbanked(0u)), start, 3u);
        var e1 = turned0(read0(unbanked(start) ^ unbanked(1u)), start, 3u);
        var e2 = turned0(read0(unbanked(start) ^ unbanked(2u)), start, 3u);
        var e3 = turned0(read0(unbanked(start) ^ unbanked(3u)), start, 3u);
        var e4 = turned0(read0(unbanked(start) ^ unbanked(4u)), start, 3u);
        var e5 = turned0(read0(unbanked(start) ^ unbanked(5u)), start, 3u);
        var e6 = turned0(read0(unbanked(start) ^ unbanked(6u)), start, 3u);
        var e7 = turned0(read0(unbanked(start) ^ unbanked(7u)), start, 3u);
        { let both = e0; e0 = merge0(both, e1); e1 = other0(both, e1, e0); }
        { let both = e2; e2 = merge0(both, e3); e3 = other0(both, e3, e2); }
        { let both = e4; e4 = merge0(both, e5); e5 = other0(both, e5, e4); }
        { let both = e6; e6 = merge0(both, e7); e7 = other0(both, e7, e6); }
        { let both = e0; e0 = merge0(both, e3); e3 = other0(both, e3, e0); }
        { let both = e1; e1 = merge0(both, e2); e2 = other0(both, e2, e1); }
        { let both = e4; e4 = merge0(both, e7); e7 = other0(both, e7, e4); }
        { let both = e5; e5 = merge0(both, e6); e6 = other0(both, e6, e5); }
        { let both = e0; e0 = merge0(both, e1); e1 = other0(both, e1, e0); }
        { let both = e2; e2 = merge0(both, e3); e3 = other0(both, e3, e2); }
        { let both = e4; e4 = merge0(both, e5); e5 = other0(both, e5, e4); }
        { let both = e6; e6 = merge0(both, e7); e7 = other0(both, e7, e6); }
        { let both = e0; e0 = merge0(both, e7); e7 = other0(both, e7, e0); }
        { let both = e1; e1 = merge0(both, e6); e6 = other0(both, e6, e1); }
        { let both = e2; e2 = merge0(both, e5); e5 = other0(both, e5, e2); }
        { let both = e3; e3 = merge0(both, e4); e4 = other0(both, e4, e3); }
        { let both = e0; e0 = merge0(both, e2); e2 = other0(both, e2, e0); }
        { let both = e1; e1 = merge0(both, e3); e3 = other0(both, e3, e1); }
        { let both = e4; e4 = merge0(both, e6); e6 = other0(both, e6, e4); }
        { let both = e5; e5 = merge0(both, e7); e7 = other0(both, e7, e5); }
        { let both = e0; e0 = merge0(both, e1); e1 = other0(both, e1, e0); }
        { let both = e2; e2 = merge0(both, e3); e3 = other0(both, e3, e2); }
        { let both = e4; e4 = merge0(both, e5); e5 = other0(both, e5, e4); }
        { let both = e6; e6 = merge0(both, e7); e7 = other0(both, e7, e6); }
        write0(unbanked(start) ^ unbanked(0u), turned0(e0, start, 3u));
        write0(unbanked(start) ^ unbanked(1u), turned0(e1, start, 3u));
        write0(unbanked(start) ^ unbanked(2u), turned0(e2, start, 3u));
        write0(unbanked(start) ^ unbanked(3u), turned0(e3, start, 3u));
        write0(unbanked(start) ^ unbanked(4u), turned0(e4, start, 3u));
        write0(unbanked(start) ^ unbanked(5u), turned0(e5, start, 3u));
        write0(unbanked(start) ^ unbanked(6u), turned0(e6, start, 3u));
        write0(unbanked(start) ^ unbanked(7u), turned0(e7, start, 3u));
        workgroupBarrier();
    }
    for (var level = 4u; level <= 9u; level++) {
        for (var bits = level; bits > 0u; bits -= min(bits, 3u)) {
            let low = bits - min(bits, 3u);
            let start = ((thread >> low) << (low + 3u)) | (thread & ((1u << low) - 1u));
            let at0 = unbanked(start);
            let apart1 = unbanked(1u << low);
            let at1 = at0 ^ apart1;
            let apart2 = unbanked(2u << low);
            let at2 = at0 ^ apart2;
            let at3 = at1 ^ apart2;
            let apart4 = unbanked(4u << low);
            let at4 = at0 ^ apart4;
            let at5 = at1 ^ apart4;
            let at6 = at2 ^ apart4;
            let at7 = at3 ^ apart4;
            var e0 = turned0(read0(at0), start, level);
            var e1 = turned0(read0(at1), start, level);
            var e2 = turned0(read0(at2), start, level);
            var e3 = turned0(read0(at3), start, level);
            var e4 = turned0(read0(at4), start, level);
            var e5 = turned0(read0(at5), start, level);
            var e6 = turned0(read0(at6), start, level);
            var e7 = turned0(read0(at7), start, level);
            if (bits >= 3u) {
                { let both = e0; e0 = merge0(both, e4); e4 = other0(both, e4, e0); }
                { let both = e1; e1 = merge0(both, e5); e5 = other0(both, e5, e1); }
                { let both = e2; e2 = merge0(both, e6); e6 = other0(both, e6, e2); }
                { let both = e3; e3 = merge0(both, e7); e7 = other0(both, e7, e3); }
            }
            if (bits >= 2u) {
                { let both = e0; e0 = merge0(both, e2); e2 = other0(both, e2, e0); }
                { let both = e1; e1 = merge0(both, e3); e3 = other0(both, e3, e1); }
                { let both = e4; e4 = merge0(both, e6); e6 = other0(both, e6, e4); }
                { let both = e5; e5 = merge0(both, e7); e7 = other0(both, e7, e5); }
            }
            if (bits >= 1u) {
                { let both = e0; e0 = merge0(both, e1); e1 = other0(both, e1, e0); }
                { let both = e2; e2 = merge0(both, e3); e3 = other0(both, e3, e2); }
                { let both = e4; e4 = merge0(both, e5); e5 = other0(both, e5, e4); }
                { let both = e6; e6 = merge0(both, e7); e7 = other0(both, e7, e6); }
            }
            write0(at0, turned0(e0, start, level));
            write0(at1, turned0(e1, start, level));
            write0(at2, turned0(e2, start, level));
            write0(at3, turned0(e3, start, level));
            write0(at4, turned0(e4, start, level));
            write0(at5, turned0(e5, start, level));
            write0(at6, turned0(e6, start, level));
            write0(at7, turned0(e7, start, level));
            workgroupBarrier();
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let lane = thread / LANE_STRIDE % LANES;
    let seat = thread / LANES;
    let tile = group;
    let begin = 0u;
    let end = size.columns;
    // The grid is a rectangle, so its last workgroups may have no rows.
    let first_row = select(size.rows, tile * 4u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let column0 = locate_column(begin + lane * 4u + 0u, end);
    let column1 = locate_column(begin + lane * 4u + 256u, end);
    let v2 = i32(31);
    let v4 = i32(2147483647);
    let v9 = u32(2139095040);
    let v11 = u32(4278190081);
    let v0_0_0 = in0[(column0.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 2u];
    let v0_0_0_0 = v0_0_0.x;
    let v0_0_0_1 = v0_0_0.y;
    let v0_0_0_2 = v0_0_0.z;
    let v0_0_0_3 = v0_0_0.w;
    let v0_0_1 = in0[(column1.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 2u];
    let v0_0_1_0 = v0_0_1.x;
    let v0_0_1_1 = v0_0_1.y;
    let v0_0_1_2 = v0_0_1.z;
    let v0_0_1_3 = v0_0_1.w;
    let v1_0_0_0 = bitcast<i32>(v0_0_0_0);
    let v1_0_0_1 = bitcast<i32>(v0_0_0_1);
    let v1_0_0_2 = bitcast<i32>(v0_0_0_2);
    let v1_0_0_3 = bitcast<i32>(v0_0_0_3);
    let v1_0_1_0 = bitcast<i32>(v0_0_1_0);
    let v1_0_1_1 = bitcast<i32>(v0_0_1_1);
    let v1_0_1_2 = bitcast<i32>(v0_0_1_2);
    let v1_0_1_3 = bitcast<i32>(v0_0_1_3);
    let v3_0_0_0 = v1_0_0_0 >> u32(v2);
    let v3_0_0_1 = v1_0_0_1 >> u32(v2);
    let v3_0_0_2 = v1_0_0_2 >> u32(v2);
    let v3_0_0_3 = v1_0_0_3 >> u32(v2);
    let v3_0_1_0 = v1_0_1_0 >> u32(v2);
    let v3_0_1_1 = v1_0_1_1 >> u32(v2);
    let v3_0_1_2 = v1_0_1_2 >> u32(v2);
    let v3_0_1_3 = v1_0_1_3 >> u32(v2);
    let v5_0_0_0 = v3_0_0_0 & v4;
    let v5_0_0_1 = v3_0_0_1 & v4;
    let v5_0_0_2 = v3_0_0_2 & v4;
    let v5_0_0_3 = v3_0_0_3 & v4;
    let v5_0_1_0 = v3_0_1_0 & v4;
    let v5_0_1_1 = v3_0_1_1 & v4;
    let v5_0_1_2 = v3_0_1_2 & v4;
    let v5_0_1_3 = v3_0_1_3 & v4;
    let v6_0_0_0 = v1_0_0_0 ^ v5_0_0_0;
    let v6_0_0_1 = v1_0_0_1 ^ v5_0_0_1;
    let v6_0_0_2 = v1_0_0_2 ^ v5_0_0_2;
    let v6_0_0_3 = v1_0_0_3 ^ v5_0_0_3;
    let v6_0_1_0 = v1_0_1_0 ^ v5_0_1_0;
    let v6_0_1_1 = v1_0_1_1 ^ v5_0_1_1;
    let v6_0_1_2 = v1_0_1_2 ^ v5_0_1_2;
    let v6_0_1_3 = v1_0_1_3 ^ v5_0_1_3;
    let v7_0_0_0 = v6_0_0_0 - v3_0_0_0;
    let v7_0_0_1 = v6_0_0_1 - v3_0_0_1;
    let v7_0_0_2 = v6_0_0_2 - v3_0_0_2;
    let v7_0_0_3 = v6_0_0_3 - v3_0_0_3;
    let v7_0_1_0 = v6_0_1_0 - v3_0_1_0;
    let v7_0_1_1 = v6_0_1_1 - v3_0_1_1;
    let v7_0_1_2 = v6_0_1_2 - v3_0_1_2;
    let v7_0_1_3 = v6_0_1_3 - v3_0_1_3;
    let v8_0_0_0 = bitcast<u32>(v7_0_0_0);
    let v8_0_0_1 = bitcast<u32>(v7_0_0_1);
    let v8_0_0_2 = bitcast<u32>(v7_0_0_2);
    let v8_0_0_3 = bitcast<u32>(v7_0_0_3);
    let v8_0_1_0 = bitcast<u32>(v7_0_1_0);
    let v8_0_1_1 = bitcast<u32>(v7_0_1_1);
    let v8_0_1_2 = bitcast<u32>(v7_0_1_2);
    let v8_0_1_3 = bitcast<u32>(v7_0_1_3);
    let v10_0_0_0 = v8_0_0_0 + v9;
    let v10_0_0_1 = v8_0_0_1 + v9;
    let v10_0_0_2 = v8_0_0_2 + v9;
    let v10_0_0_3 = v8_0_0_3 + v9;
    let v10_0_1_0 = v8_0_1_0 + v9;
    let v10_0_1_1 = v8_0_1_1 + v9;
    let v10_0_1_2 = v8_0_1_2 + v9;
    let v10_0_1_3 = v8_0_1_3 + v9;
    let v12_0_0_0 = min(v10_0_0_0, v11);
    let v12_0_0_1 = min(v10_0_0_1, v11);
    let v12_0_0_2 = min(v10_0_0_2, v11);
    let v12_0_0_3 = min(v10_0_0_3, v11);
    let v12_0_1_0 = min(v10_0_1_0, v11);
    let v12_0_1_1 = min(v10_0_1_1, v11);
    let v12_0_1_2 = min(v10_0_1_2, v11);
    let v12_0_1_3 = min(v10_0_1_3, v11);
    let v13_0_0 = column0.c0 + size.v13_offset;
    let v13_0_1 = (column0.c0 + 1u) + size.v13_offset;
    let v13_0_2 = (column0.c0 + 2u) + size.v13_offset;
    let v13_0_3 = (column0.c0 + 3u) + size.v13_offset;
    let v13_1_0 = column1.c0 + size.v13_offset;
    let v13_1_1 = (column1.c0 + 1u) + size.v13_offset;
    let v13_1_2 = (column1.c0 + 2u) + size.v13_offset;
    let v13_1_3 = (column1.c0 + 3u) + size.v13_offset;
    let state0_0_0_0 = State0(v12_0_0_0, v13_0_0);
    let state0_0_0_1 = State0(v12_0_0_1, v13_0_1);
    let state0_0_0_2 = State0(v12_0_0_2, v13_0_2);
    let state0_0_0_3 = State0(v12_0_0_3, v13_0_3);
    let state0_0_1_0 = State0(v12_0_1_0, v13_1_0);
    let state0_0_1_1 = State0(v12_0_1_1, v13_1_1);
    let state0_0_1_2 = State0(v12_0_1_2, v13_1_2);
    let state0_0_1_3 = State0(v12_0_1_3, v13_1_3);
    write0(place0(seat, lane * 4u + 0u), keep0(column0.inside, state0_0_0_0));
    write0(place0(seat, lane * 4u + 1u), keep0(column0.inside, state0_0_0_1));
    write0(place0(seat, lane * 4u + 2u), keep0(column0.inside, state0_0_0_2));
    write0(place0(seat, lane * 4u + 3u), keep0(column0.inside, state0_0_0_3));
    write0(place0(seat, lane * 4u + 256u), keep0(column1.inside, state0_0_1_0));
    write0(place0(seat, lane * 4u + 257u), keep0(column1.inside, state0_0_1_1));
    write0(place0(seat, lane * 4u + 258u), keep0(column1.inside, state0_0_1_2));
    write0(place0(seat, lane * 4u + 259u), keep0(column1.inside, state0_0_1_3));
    rearrange0(thread);
    let total0_0_0_0 = read0(place0(seat, lane * 4u + 0u));
    let total0_0_0_1 = read0(place0(seat, lane * 4u + 1u));
    let total0_0_0_2 = read0(place0(seat, lane * 4u + 2u));
    let total0_0_0_3 = read0(place0(seat, lane * 4u + 3u));
    let total0_0_1_0 = read0(place0(seat, lane * 4u + 256u));
    let total0_0_1_1 = read0(place0(seat, lane * 4u + 257u));
    let total0_0_1_2 = read0(place0(seat, lane * 4u + 258u));
    let total0_0_1_3 = read0(place0(seat, lane * 4u + 259u));

    let v16_0_0_0 = bitcast<i32>(total0_0_0_0.f1);
    let v16_0_0_1 = bitcast<i32>(total0_0_0_1.f1);
    let v16_0_0_2 = bitcast<i32>(total0_0_0_2.f1);
    let v16_0_0_3 = bitcast<i32>(total0_0_0_3.f1);
    let v16_0_1_0 = bitcast<i32>(total0_0_1_0.f1);
    let v16_0_1_1 = bitcast<i32>(total0_0_1_1.f1);
    let v16_0_1_2 = bitcast<i32>(total0_0_1_2.f1);
    let v16_0_1_3 = bitcast<i32>(total0_0_1_3.f1);
    if (row0.inside && column0.inside) { out1[(column0.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 2u] = vec4<i32>(v16_0_0_0, v16_0_0_1, v16_0_0_2, v16_0_0_3); }
    if (row0.inside && column1.inside) { out1[(column1.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 2u] = vec4<i32>(v16_0_1_0, v16_0_1_1, v16_0_1_2, v16_0_1_3); }
}

// Shuffles positions in workgroup memory, so that threads a power of two apart use different banks.
// It distributes over `^`.
fn unbanked(at: u32) -> u32 {
    return at ^ (((at >> 4u) ^ (at >> 9u)) & 31u);
}
