/*
b0: input float32[33554432]
b1: output float32[16384]
b2: output int32[16384]
b3: scratch uint32[32768]
kernel rows(r0:8192) columns(c0:4096)
  v0 = b0[c0 + 4096*r0]
  v1 = bitcast(v0): int32
  v2 = int32(31)
  v3 = shift_right(v1, v2): int32
  v4 = int32(2147483647)
  v5 = and(v3, v4): int32
  v6 = xor(v1, v5): int32
  v7 = bitcast(v6): uint32
  v8 = uint32(2147483648)
  v9 = xor(v7, v8): uint32
  v10 = not(v9): uint32
  v11 = c0
  v12 = uint32(4294967295)
  v13 = reduce least 2(v10, v11, v12, v12)
  v14 = v13.0
  v15 = v13.1
  v16 = v13.2
  v17 = v13.3
  b3[r0] = v14
  b3[r0 + 8192] = v15
  b3[r0 + 16384] = v16
  b3[r0 + 24576] = v17
  tiling rows: 16 threads x 1 loads x 1 wide; columns: 8 threads x 4 loads x 4 wide; columns fastest
kernel rows(r0:8192, r1:2) columns()
  v0 = r1
  v1 = uint32(1)
  v2 = lt(v0, v1): bool
  v3 = b3[r0]
  v4 = b3[r0 + 16384]
  v5 = select(v2, v3, v4): uint32
  v6 = not(v5): uint32
  v7 = uint32(2147483648)
  v8 = xor(v6, v7): uint32
  v9 = bitcast(v8): int32
  v10 = int32(31)
  v11 = shift_right(v9, v10): int32
  v12 = int32(2147483647)
  v13 = and(v11, v12): int32
  v14 = xor(v9, v13): int32
  v15 = bitcast(v14): float32
  v16 = b3[r0 + 8192]
  v17 = b3[r0 + 24576]
  v18 = select(v2, v16, v17): uint32
  v19 = bitcast(v18): int32
  b1[2*r0 + r1] = v15
  b2[2*r0 + r1] = v19
  tiling flat rows: 256 threads x 4 loads x 4 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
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
    v11_offset: u32,
    store0_offset: u32,
    store1_offset: u32,
    store2_offset: u32,
    store3_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<u32>;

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

const THREADS = 128u;
const LANES = 8u;
const LANE_STRIDE = 1u;

struct State0 { f0: u32, f1: u32, f2: u32, f3: u32, }

fn identity0() -> State0 {
    return State0(u32(4294967295), u32(4294967295), u32(4294967295), u32(4294967295));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m13_2 = b.f0 < a.f2;
    let m13_3 = b.f0 == a.f2;
    let m13_6 = b.f1 < a.f3;
    let m13_7 = m13_3 & m13_6;
    let m13_8 = m13_2 | m13_7;
    let m13_9 = select(a.f2, b.f0, m13_8);
    let m13_12 = b.f2 < a.f0;
    let m13_13 = b.f2 == a.f0;
    let m13_16 = b.f3 < a.f1;
    let m13_17 = m13_13 & m13_16;
    let m13_18 = m13_12 | m13_17;
    let m13_19 = select(a.f0, b.f2, m13_18);
    let m13_20 = m13_9 < m13_19;
    let m13_21 = m13_9 == m13_19;
    let m13_22 = select(a.f3, b.f1, m13_8);
    let m13_23 = select(a.f1, b.f3, m13_18);
    let m13_24 = m13_22 < m13_23;
    let m13_25 = m13_21 & m13_24;
    let m13_26 = m13_20 | m13_25;
    let m13_27 = select(m13_19, m13_9, m13_26);
    let m13_28 = select(m13_23, m13_22, m13_26);
    let m13_29 = select(m13_9, m13_19, m13_26);
    let m13_30 = select(m13_22, m13_23, m13_26);
    return State0(m13_27, m13_28, m13_29, m13_30);
}

fn insert0(total: State0, one: State0) -> State0 {
    let g13_2 = one.f0 < total.f0;
    let g13_3 = one.f0 == total.f0;
    let g13_6 = one.f1 < total.f1;
    let g13_7 = g13_3 & g13_6;
    let g13_8 = g13_2 | g13_7;
    let g13_9 = select(total.f0, one.f0, g13_8);
    let g13_10 = select(total.f1, one.f1, g13_8);
    let g13_12 = one.f0 < total.f2;
    let g13_13 = one.f0 == total.f2;
    let g13_15 = one.f1 < total.f3;
    let g13_16 = g13_13 & g13_15;
    let g13_17 = g13_12 | g13_16;
    let g13_18 = select(one.f0, total.f0, g13_8);
    let g13_19 = select(total.f2, g13_18, g13_17);
    let g13_20 = select(one.f1, total.f1, g13_8);
    let g13_21 = select(total.f3, g13_20, g13_17);
    return State0(g13_9, g13_10, g13_19, g13_21);
}

// Threads that run in step each take their own next contender, so few turns serve them all.
fn gather0(start: State0, s0: State0, s1: State0, s2: State0, s3: State0, s4: State0, s5: State0, s6: State0, s7: State0, s8: State0, s9: State0, s10: State0, s11: State0, s12: State0, s13: State0, s14: State0, s15: State0) -> State0 {
    var total = start;
    var pending = 0u;
    pending |= select(0u, 1u, s0.f0 <= total.f2);
    pending |= select(0u, 2u, s1.f0 <= total.f2);
    pending |= select(0u, 4u, s2.f0 <= total.f2);
    pending |= select(0u, 8u, s3.f0 <= total.f2);
    pending |= select(0u, 16u, s4.f0 <= total.f2);
    pending |= select(0u, 32u, s5.f0 <= total.f2);
    pending |= select(0u, 64u, s6.f0 <= total.f2);
    pending |= select(0u, 128u, s7.f0 <= total.f2);
    pending |= select(0u, 256u, s8.f0 <= total.f2);
    pending |= select(0u, 512u, s9.f0 <= total.f2);
    pending |= select(0u, 1024u, s10.f0 <= total.f2);
    pending |= select(0u, 2048u, s11.f0 <= total.f2);
    pending |= select(0u, 4096u, s12.f0 <= total.f2);
    pending |= select(0u, 8192u, s13.f0 <= total.f2);
    pending |= select(0u, 16384u, s14.f0 <= total.f2);
    pending |= select(0u, 32768u, s15.f0 <= total.f2);
    while (pending != 0u) {
        let lowest = pending & (0u - pending);
        var next = s0;
        if (lowest == 2u) { next = s1; }
        if (lowest == 4u) { next = s2; }
        if (lowest == 8u) { next = s3; }
        if (lowest == 16u) { next = s4; }
        if (lowest == 32u) { next = s5; }
        if (lowest == 64u) { next = s6; }
        if (lowest == 128u) { next = s7; }
        if (lowest == 256u) { next = s8; }
        if (lowest == 512u) { next = s9; }
        if (lowest == 1024u) { next = s10; }
        if (lowest == 2048u) { next = s11; }
        if (lowest == 4096u) { next = s12; }
        if (lowest == 8192u) { next = s13; }
        if (lowest == 16384u) { next = s14; }
        if (lowest == 32768u) { next = s15; }
        total = insert0(total, next);
        pending ^= lowest;
    }
    return total;
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep0(inside: bool, state: State0) -> State0 {
    let none = identity0();
    return State0(
        select(none.f0, state.f0, inside),
        select(none.f1, state.f1, inside),
        select(none.f2, state.f2, inside),
        select(none.f3, state.f3, inside),
    );
}

var<workgroup> shelf0: array<State0, THREADS>;

// Merges the lanes of a row in a fixed order, so every run gives the same bits.
// All lanes get the total. Every thread must call this: it holds barriers.
fn fold0(own: State0, thread: u32, lane: u32) -> State0 {
    var state = own;
    shelf0[thread] = state;
    workgroupBarrier();
    if (lane < 4u) {
        state = merge0(state, shelf0[thread + 4u * LANE_STRIDE]);
        shelf0[thread] = state;
    }
    workgroupBarrier();
    if (lane < 2u) {
        state = merge0(state, shelf0[thread + 2u * LANE_STRIDE]);
        shelf0[thread] = state;
    }
    workgroupBarrier();
    if (lane < 1u) {
        state = merge0(state, shelf0[thread + 1u * LANE_STRIDE]);
        shelf0[thread] = state;
    }
    workgroupBarrier();
    state = shelf0[thread - lane * LANE_STRIDE];
    return state;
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
    let first_row = select(size.rows, tile * 16u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let v2 = i32(31);
    let v4 = i32(2147483647);
    let v8 = u32(2147483648);
    let v12 = u32(4294967295);
    var total0_0 = identity0();
    for (var start = begin; start < end; start += 128u) {
        let column0 = locate_column(start + lane * 4u + 0u, end);
        let column1 = locate_column(start + lane * 4u + 32u, end);
        let column2 = locate_column(start + lane * 4u + 64u, end);
        let column3 = locate_column(start + lane * 4u + 96u, end);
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
        let v0_0_2 = in0[(column2.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 2u];
        let v0_0_2_0 = v0_0_2.x;
        let v0_0_2_1 = v0_0_2.y;
        let v0_0_2_2 = v0_0_2.z;
        let v0_0_2_3 = v0_0_2.w;
        let v0_0_3 = in0[(column3.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 2u];
        let v0_0_3_0 = v0_0_3.x;
        let v0_0_3_1 = v0_0_3.y;
        let v0_0_3_2 = v0_0_3.z;
        let v0_0_3_3 = v0_0_3.w;
        let v1_0_0_0 = bitcast<i32>(v0_0_0_0);
        let v1_0_0_1 = bitcast<i32>(v0_0_0_1);
        let v1_0_0_2 = bitcast<i32>(v0_0_0_2);
        let v1_0_0_3 = bitcast<i32>(v0_0_0_3);
        let v1_0_1_0 = bitcast<i32>(v0_0_1_0);
        let v1_0_1_1 = bitcast<i32>(v0_0_1_1);
        let v1_0_1_2 = bitcast<i32>(v0_0_1_2);
        let v1_0_1_3 = bitcast<i32>(v0_0_1_3);
        let v1_0_2_0 = bitcast<i32>(v0_0_2_0);
        let v1_0_2_1 = bitcast<i32>(v0_0_2_1);
        let v1_0_2_2 = bitcast<i32>(v0_0_2_2);
        let v1_0_2_3 = bitcast<i32>(v0_0_2_3);
        let v1_0_3_0 = bitcast<i32>(v0_0_3_0);
        let v1_0_3_1 = bitcast<i32>(v0_0_3_1);
        let v1_0_3_2 = bitcast<i32>(v0_0_3_2);
        let v1_0_3_3 = bitcast<i32>(v0_0_3_3);
        let v3_0_0_0 = v1_0_0_0 >> u32(v2);
        let v3_0_0_1 = v1_0_0_1 >> u32(v2);
        let v3_0_0_2 = v1_0_0_2 >> u32(v2);
        let v3_0_0_3 = v1_0_0_3 >> u32(v2);
        let v3_0_1_0 = v1_0_1_0 >> u32(v2);
        let v3_0_1_1 = v1_0_1_1 >> u32(v2);
        let v3_0_1_2 = v1_0_1_2 >> u32(v2);
        let v3_0_1_3 = v1_0_1_3 >> u32(v2);
        let v3_0_2_0 = v1_0_2_0 >> u32(v2);
        let v3_0_2_1 = v1_0_2_1 >> u32(v2);
        let v3_0_2_2 = v1_0_2_2 >> u32(v2);
        let v3_0_2_3 = v1_0_2_3 >> u32(v2);
        let v3_0_3_0 = v1_0_3_0 >> u32(v2);
        let v3_0_3_1 = v1_0_3_1 >> u32(v2);
        let v3_0_3_2 = v1_0_3_2 >> u32(v2);
        let v3_0_3_3 = v1_0_3_3 >> u32(v2);
        let v5_0_0_0 = v3_0_0_0 & v4;
        let v5_0_0_1 = v3_0_0_1 & v4;
        let v5_0_0_2 = v3_0_0_2 & v4;
        let v5_0_0_3 = v3_0_0_3 & v4;
        let v5_0_1_0 = v3_0_1_0 & v4;
        let v5_0_1_1 = v3_0_1_1 & v4;
        let v5_0_1_2 = v3_0_1_2 & v4;
        let v5_0_1_3 = v3_0_1_3 & v4;
        let v5_0_2_0 = v3_0_2_0 & v4;
        let v5_0_2_1 = v3_0_2_1 & v4;
        let v5_0_2_2 = v3_0_2_2 & v4;
        let v5_0_2_3 = v3_0_2_3 & v4;
        let v5_0_3_0 = v3_0_3_0 & v4;
        let v5_0_3_1 = v3_0_3_1 & v4;
        let v5_0_3_2 = v3_0_3_2 & v4;
        let v5_0_3_3 = v3_0_3_3 & v4;
        let v6_0_0_0 = v1_0_0_0 ^ v5_0_0_0;
        let v6_0_0_1 = v1_0_0_1 ^ v5_0_0_1;
        let v6_0_0_2 = v1_0_0_2 ^ v5_0_0_2;
        let v6_0_0_3 = v1_0_0_3 ^ v5_0_0_3;
        let v6_0_1_0 = v1_0_1_0 ^ v5_0_1_0;
        let v6_0_1_1 = v1_0_1_1 ^ v5_0_1_1;
        let v6_0_1_2 = v1_0_1_2 ^ v5_0_1_2;
        let v6_0_1_3 = v1_0_1_3 ^ v5_0_1_3;
        let v6_0_2_0 = v1_0_2_0 ^ v5_0_2_0;
        let v6_0_2_1 = v1_0_2_1 ^ v5_0_2_1;
        let v6_0_2_2 = v1_0_2_2 ^ v5_0_2_2;
        let v6_0_2_3 = v1_0_2_3 ^ v5_0_2_3;
        let v6_0_3_0 = v1_0_3_0 ^ v5_0_3_0;
        let v6_0_3_1 = v1_0_3_1 ^ v5_0_3_1;
        let v6_0_3_2 = v1_0_3_2 ^ v5_0_3_2;
        let v6_0_3_3 = v1_0_3_3 ^ v5_0_3_3;
        let v7_0_0_0 = bitcast<u32>(v6_0_0_0);
        let v7_0_0_1 = bitcast<u32>(v6_0_0_1);
        let v7_0_0_2 = bitcast<u32>(v6_0_0_2);
        let v7_0_0_3 = bitcast<u32>(v6_0_0_3);
        let v7_0_1_0 = bitcast<u32>(v6_0_1_0);
        let v7_0_1_1 = bitcast<u32>(v6_0_1_1);
        let v7_0_1_2 = bitcast<u32>(v6_0_1_2);
        let v7_0_1_3 = bitcast<u32>(v6_0_1_3);
        let v7_0_2_0 = bitcast<u32>(v6_0_2_0);
        let v7_0_2_1 = bitcast<u32>(v6_0_2_1);
        let v7_0_2_2 = bitcast<u32>(v6_0_2_2);
        let v7_0_2_3 = bitcast<u32>(v6_0_2_3);
        let v7_0_3_0 = bitcast<u32>(v6_0_3_0);
        let v7_0_3_1 = bitcast<u32>(v6_0_3_1);
        let v7_0_3_2 = bitcast<u32>(v6_0_3_2);
        let v7_0_3_3 = bitcast<u32>(v6_0_3_3);
        let v9_0_0_0 = v7_0_0_0 ^ v8;
        let v9_0_0_1 = v7_0_0_1 ^ v8;
        let v9_0_0_2 = v7_0_0_2 ^ v8;
        let v9_0_0_3 = v7_0_0_3 ^ v8;
        let v9_0_1_0 = v7_0_1_0 ^ v8;
        let v9_0_1_1 = v7_0_1_1 ^ v8;
        let v9_0_1_2 = v7_0_1_2 ^ v8;
        let v9_0_1_3 = v7_0_1_3 ^ v8;
        let v9_0_2_0 = v7_0_2_0 ^ v8;
        let v9_0_2_1 = v7_0_2_1 ^ v8;
        let v9_0_2_2 = v7_0_2_2 ^ v8;
        let v9_0_2_3 = v7_0_2_3 ^ v8;
        let v9_0_3_0 = v7_0_3_0 ^ v8;
        let v9_0_3_1 = v7_0_3_1 ^ v8;
        let v9_0_3_2 = v7_0_3_2 ^ v8;
        let v9_0_3_3 = v7_0_3_3 ^ v8;
        let v10_0_0_0 = ~v9_0_0_0;
        let v10_0_0_1 = ~v9_0_0_1;
        let v10_0_0_2 = ~v9_0_0_2;
        let v10_0_0_3 = ~v9_0_0_3;
        let v10_0_1_0 = ~v9_0_1_0;
        let v10_0_1_1 = ~v9_0_1_1;
        let v10_0_1_2 = ~v9_0_1_2;
        let v10_0_1_3 = ~v9_0_1_3;
        let v10_0_2_0 = ~v9_0_2_0;
        let v10_0_2_1 = ~v9_0_2_1;
        let v10_0_2_2 = ~v9_0_2_2;
        let v10_0_2_3 = ~v9_0_2_3;
        let v10_0_3_0 = ~v9_0_3_0;
        let v10_0_3_1 = ~v9_0_3_1;
        let v10_0_3_2 = ~v9_0_3_2;
        let v10_0_3_3 = ~v9_0_3_3;
        let v11_0_0 = column0.c0 + size.v11_offset;
        let v11_0_1 = (column0.c0 + 1u) + size.v11_offset;
        let v11_0_2 = (column0.c0 + 2u) + size.v11_offset;
        let v11_0_3 = (column0.c0 + 3u) + size.v11_offset;
        let v11_1_0 = column1.c0 + size.v11_offset;
        let v11_1_1 = (column1.c0 + 1u) + size.v11_offset;
        let v11_1_2 = (column1.c0 + 2u) + size.v11_offset;
        let v11_1_3 = (column1.c0 + 3u) + size.v11_offset;
        let v11_2_0 = column2.c0 + size.v11_offset;
        let v11_2_1 = (column2.c0 + 1u) + size.v11_offset;
        let v11_2_2 = (column2.c0 + 2u) + size.v11_offset;
        let v11_2_3 = (column2.c0 + 3u) + size.v11_offset;
        let v11_3_0 = column3.c0 + size.v11_offset;
        let v11_3_1 = (column3.c0 + 1u) + size.v11_offset;
        let v11_3_2 = (column3.c0 + 2u) + size.v11_offset;
        let v11_3_3 = (column3.c0 + 3u) + size.v11_offset;
        let state0_0_0_0 = State0(v10_0_0_0, v11_0_0, v12, v12);
        let state0_0_0_1 = State0(v10_0_0_1, v11_0_1, v12, v12);
        let state0_0_0_2 = State0(v10_0_0_2, v11_0_2, v12, v12);
        let state0_0_0_3 = State0(v10_0_0_3, v11_0_3, v12, v12);
        let state0_0_1_0 = State0(v10_0_1_0, v11_1_0, v12, v12);
        let state0_0_1_1 = State0(v10_0_1_1, v11_1_1, v12, v12);
        let state0_0_1_2 = State0(v10_0_1_2, v11_1_2, v12, v12);
        let state0_0_1_3 = State0(v10_0_1_3, v11_1_3, v12, v12);
        let state0_0_2_0 = State0(v10_0_2_0, v11_2_0, v12, v12);
        let state0_0_2_1 = State0(v10_0_2_1, v11_2_1, v12, v12);
        let state0_0_2_2 = State0(v10_0_2_2, v11_2_2, v12, v12);
        let state0_0_2_3 = State0(v10_0_2_3, v11_2_3, v12, v12);
        let state0_0_3_0 = State0(v10_0_3_0, v11_3_0, v12, v12);
        let state0_0_3_1 = State0(v10_0_3_1, v11_3_1, v12, v12);
        let state0_0_3_2 = State0(v10_0_3_2, v11_3_2, v12, v12);
        let state0_0_3_3 = State0(v10_0_3_3, v11_3_3, v12, v12);
        total0_0 = gather0(total0_0, keep0(column0.inside, state0_0_0_0), keep0(column0.inside, state0_0_0_1), keep0(column0.inside, state0_0_0_2), keep0(column0.inside, state0_0_0_3), keep0(column1.inside, state0_0_1_0), keep0(column1.inside, state0_0_1_1), keep0(column1.inside, state0_0_1_2), keep0(column1.inside, state0_0_1_3), keep0(column2.inside, state0_0_2_0), keep0(column2.inside, state0_0_2_1), keep0(column2.inside, state0_0_2_2), keep0(column2.inside, state0_0_2_3), keep0(column3.inside, state0_0_3_0), keep0(column3.inside, state0_0_3_1), keep0(column3.inside, state0_0_3_2), keep0(column3.inside, state0_0_3_3));
    }
    total0_0 = fold0(total0_0, thread, lane);
    if (lane == 0u) {
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store0_offset] = total0_0.f0; }
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store1_offset] = total0_0.f1; }
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store2_offset] = total0_0.f2; }
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store3_offset] = total0_0.f3; }
    }
}

// ---- next kernel ----

// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    zero: u32,
    grid_width: u32,
    first_group: u32,
    end_group: u32,
    rows: u32,
    r1: u32,
    v0_offset: u32,
    v3_offset: u32,
    v4_offset: u32,
    v16_offset: u32,
    v17_offset: u32,
    store0_r0: u32,
    store0_offset: u32,
    store1_r0: u32,
    store1_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<u32>;
@group(0) @binding(2) var<storage, read_write> out1: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> out2: array<vec4<i32>>;

struct Row { r0: u32, r1: u32, inside: bool }

fn row_at(flat: u32, inside: bool) -> Row {
    var rest = flat;
    let r1 = rest % size.r1;
    rest /= size.r1;
    return Row(rest, r1, inside);
}

fn locate_row(flat: u32) -> Row {
    return row_at(min(flat, (size.rows - 1u) & ~3u), flat < size.rows);
}

// Counting on is far cheaper than dividing again.
fn next_row(row: Row, flat: u32) -> Row {
    var carry = u32(flat < size.rows);
    let r1 = row.r1 + carry;
    carry = u32(r1 == size.r1);
    return Row(
        row.r0 + carry,
        select(r1, 0u, r1 == size.r1),
        flat < size.rows,
    );
}

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let first_row = group * 4096u + thread * 4u;

    let row0 = locate_row(first_row + 0u);
    let row0_1 = next_row(row0, first_row + 1u);
    let row0_2 = next_row(row0_1, first_row + 2u);
    let row0_3 = next_row(row0_2, first_row + 3u);
    let row1 = locate_row(first_row + 1024u);
    let row1_1 = next_row(row1, first_row + 1025u);
    let row1_2 = next_row(row1_1, first_row + 1026u);
    let row1_3 = next_row(row1_2, first_row + 1027u);
    let row2 = locate_row(first_row + 2048u);
    let row2_1 = next_row(row2, first_row + 2049u);
    let row2_2 = next_row(row2_1, first_row + 2050u);
    let row2_3 = next_row(row2_2, first_row + 2051u);
    let row3 = locate_row(first_row + 3072u);
    let row3_1 = next_row(row3, first_row + 3073u);
    let row3_2 = next_row(row3_1, first_row + 3074u);
    let row3_3 = next_row(row3_2, first_row + 3075u);
    let v0_0_0 = row0.r1 + size.v0_offset;
    let v0_0_1 = row0_1.r1 + size.v0_offset;
    let v0_0_2 = row0_2.r1 + size.v0_offset;
    let v0_0_3 = row0_3.r1 + size.v0_offset;
    let v0_1_0 = row1.r1 + size.v0_offset;
    let v0_1_1 = row1_1.r1 + size.v0_offset;
    let v0_1_2 = row1_2.r1 + size.v0_offset;
    let v0_1_3 = row1_3.r1 + size.v0_offset;
    let v0_2_0 = row2.r1 + size.v0_offset;
    let v0_2_1 = row2_1.r1 + size.v0_offset;
    let v0_2_2 = row2_2.r1 + size.v0_offset;
    let v0_2_3 = row2_3.r1 + size.v0_offset;
    let v0_3_0 = row3.r1 + size.v0_offset;
    let v0_3_1 = row3_1.r1 + size.v0_offset;
    let v0_3_2 = row3_2.r1 + size.v0_offset;
    let v0_3_3 = row3_3.r1 + size.v0_offset;
    let v1 = u32(1);
    let v2_0_0 = v0_0_0 < v1;
    let v2_0_1 = v0_0_1 < v1;
    let v2_0_2 = v0_0_2 < v1;
    let v2_0_3 = v0_0_3 < v1;
    let v2_1_0 = v0_1_0 < v1;
    let v2_1_1 = v0_1_1 < v1;
    let v2_1_2 = v0_1_2 < v1;
    let v2_1_3 = v0_1_3 < v1;
    let v2_2_0 = v0_2_0 < v1;
    let v2_2_1 = v0_2_1 < v1;
    let v2_2_2 = v0_2_2 < v1;
    let v2_2_3 = v0_2_3 < v1;
    let v2_3_0 = v0_3_0 < v1;
    let v2_3_1 = v0_3_1 < v1;
    let v2_3_2 = v0_3_2 < v1;
    let v2_3_3 = v0_3_3 < v1;
    let v3_0_0 = in0[row0.r0 + size.v3_offset];
    let v3_0_1 = in0[row0_1.r0 + size.v3_offset];
    let v3_0_2 = in0[row0_2.r0 + size.v3_offset];
    let v3_0_3 = in0[row0_3.r0 + size.v3_offset];
    let v3_1_0 = in0[row1.r0 + size.v3_offset];
    let v3_1_1 = in0[row1_1.r0 + size.v3_offset];
    let v3_1_2 = in0[row1_2.r0 + size.v3_offset];
    let v3_1_3 = in0[row1_3.r0 + size.v3_offset];
    let v3_2_0 = in0[row2.r0 + size.v3_offset];
    let v3_2_1 = in0[row2_1.r0 + size.v3_offset];
    let v3_2_2 = in0[row2_2.r0 + size.v3_offset];
    let v3_2_3 = in0[row2_3.r0 + size.v3_offset];
    let v3_3_0 = in0[row3.r0 + size.v3_offset];
    let v3_3_1 = in0[row3_1.r0 + size.v3_offset];
    let v3_3_2 = in0[row3_2.r0 + size.v3_offset];
    let v3_3_3 = in0[row3_3.r0 + size.v3_offset];
    let v4_0_0 = in0[row0.r0 + size.v4_offset];
    let v4_0_1 = in0[row0_1.r0 + size.v4_offset];
    let v4_0_2 = in0[row0_2.r0 + size.v4_offset];
    let v4_0_3 = in0[row0_3.r0 + size.v4_offset];
    let v4_1_0 = in0[row1.r0 + size.v4_offset];
    let v4_1_1 = in0[row1_1.r0 + size.v4_offset];
    let v4_1_2 = in0[row1_2.r0 + size.v4_offset];
    let v4_1_3 = in0[row1_3.r0 + size.v4_offset];
    let v4_2_0 = in0[row2.r0 + size.v4_offset];
    let v4_2_1 = in0[row2_1.r0 + size.v4_offset];
    let v4_2_2 = in0[row2_2.r0 + size.v4_offset];
    let v4_2_3 = in0[row2_3.r0 + size.v4_offset];
    let v4_3_0 = in0[row3.r0 + size.v4_offset];
    let v4_3_1 = in0[row3_1.r0 + size.v4_offset];
    let v4_3_2 = in0[row3_2.r0 + size.v4_offset];
    let v4_3_3 = in0[row3_3.r0 + size.v4_offset];
    let v5_0_0 = select(v4_0_0, v3_0_0, v2_0_0);
    let v5_0_1 = select(v4_0_1, v3_0_1, v2_0_1);
    let v5_0_2 = select(v4_0_2, v3_0_2, v2_0_2);
    let v5_0_3 = select(v4_0_3, v3_0_3, v2_0_3);
    let v5_1_0 = select(v4_1_0, v3_1_0, v2_1_0);
    let v5_1_1 = select(v4_1_1, v3_1_1, v2_1_1);
    let v5_1_2 = select(v4_1_2, v3_1_2, v2_1_2);
    let v5_1_3 = select(v4_1_3, v3_1_3, v2_1_3);
    let v5_2_0 = select(v4_2_0, v3_2_0, v2_2_0);
    let v5_2_1 = select(v4_2_1, v3_2_1, v2_2_1);
    let v5_2_2 = select(v4_2_2, v3_2_2, v2_2_2);
    let v5_2_3 = select(v4_2_3, v3_2_3, v2_2_3);
    let v5_3_0 = select(v4_3_0, v3_3_0, v2_3_0);
    let v5_3_1 = select(v4_3_1, v3_3_1, v2_3_1);
    let v5_3_2 = select(v4_3_2, v3_3_2, v2_3_2);
    let v5_3_3 = select(v4_3_3, v3_3_3, v2_3_3);
    let v6_0_0 = ~v5_0_0;
    let v6_0_1 = ~v5_0_1;
    let v6_0_2 = ~v5_0_2;
    let v6_0_3 = ~v5_0_3;
    let v6_1_0 = ~v5_1_0;
    let v6_1_1 = ~v5_1_1;
    let v6_1_2 = ~v5_1_2;
    let v6_1_3 = ~v5_1_3;
    let v6_2_0 = ~v5_2_0;
    let v6_2_1 = ~v5_2_1;
    let v6_2_2 = ~v5_2_2;
    let v6_2_3 = ~v5_2_3;
    let v6_3_0 = ~v5_3_0;
    let v6_3_1 = ~v5_3_1;
    let v6_3_2 = ~v5_3_2;
    let v6_3_3 = ~v5_3_3;
    let v7 = u32(2147483648);
    let v8_0_0 = v6_0_0 ^ v7;
    let v8_0_1 = v6_0_1 ^ v7;
    let v8_0_2 = v6_0_2 ^ v7;
    let v8_0_3 = v6_0_3 ^ v7;
    let v8_1_0 = v6_1_0 ^ v7;
    let v8_1_1 = v6_1_1 ^ v7;
    let v8_1_2 = v6_1_2 ^ v7;
    let v8_1_3 = v6_1_3 ^ v7;
    let v8_2_0 = v6_2_0 ^ v7;
    let v8_2_1 = v6_2_1 ^ v7;
    let v8_2_2 = v6_2_2 ^ v7;
    let v8_2_3 = v6_2_3 ^ v7;
    let v8_3_0 = v6_3_0 ^ v7;
    let v8_3_1 = v6_3_1 ^ v7;
    let v8_3_2 = v6_3_2 ^ v7;
    let v8_3_3 = v6_3_3 ^ v7;
    let v9_0_0 = bitcast<i32>(v8_0_0);
    let v9_0_1 = bitcast<i32>(v8_0_1);
    let v9_0_2 = bitcast<i32>(v8_0_2);
    let v9_0_3 = bitcast<i32>(v8_0_3);
    let v9_1_0 = bitcast<i32>(v8_1_0);
    let v9_1_1 = bitcast<i32>(v8_1_1);
    let v9_1_2 = bitcast<i32>(v8_1_2);
    let v9_1_3 = bitcast<i32>(v8_1_3);
    let v9_2_0 = bitcast<i32>(v8_2_0);
    let v9_2_1 = bitcast<i32>(v8_2_1);
    let v9_2_2 = bitcast<i32>(v8_2_2);
    let v9_2_3 = bitcast<i32>(v8_2_3);
    let v9_3_0 = bitcast<i32>(v8_3_0);
    let v9_3_1 = bitcast<i32>(v8_3_1);
    let v9_3_2 = bitcast<i32>(v8_3_2);
    let v9_3_3 = bitcast<i32>(v8_3_3);
    let v10 = i32(31);
    let v11_0_0 = v9_0_0 >> u32(v10);
    let v11_0_1 = v9_0_1 >> u32(v10);
    let v11_0_2 = v9_0_2 >> u32(v10);
    let v11_0_3 = v9_0_3 >> u32(v10);
    let v11_1_0 = v9_1_0 >> u32(v10);
    let v11_1_1 = v9_1_1 >> u32(v10);
    let v11_1_2 = v9_1_2 >> u32(v10);
    let v11_1_3 = v9_1_3 >> u32(v10);
    let v11_2_0 = v9_2_0 >> u32(v10);
    let v11_2_1 = v9_2_1 >> u32(v10);
    let v11_2_2 = v9_2_2 >> u32(v10);
    let v11_2_3 = v9_2_3 >> u32(v10);
    let v11_3_0 = v9_3_0 >> u32(v10);
    let v11_3_1 = v9_3_1 >> u32(v10);
    let v11_3_2 = v9_3_2 >> u32(v10);
    let v11_3_3 = v9_3_3 >> u32(v10);
    let v12 = i32(2147483647);
    let v13_0_0 = v11_0_0 & v12;
    let v13_0_1 = v11_0_1 & v12;
    let v13_0_2 = v11_0_2 & v12;
    let v13_0_3 = v11_0_3 & v12;
    let v13_1_0 = v11_1_0 & v12;
    let v13_1_1 = v11_1_1 & v12;
    let v13_1_2 = v11_1_2 & v12;
    let v13_1_3 = v11_1_3 & v12;
    let v13_2_0 = v11_2_0 & v12;
    let v13_2_1 = v11_2_1 & v12;
    let v13_2_2 = v11_2_2 & v12;
    let v13_2_3 = v11_2_3 & v12;
    let v13_3_0 = v11_3_0 & v12;
    let v13_3_1 = v11_3_1 & v12;
    let v13_3_2 = v11_3_2 & v12;
    let v13_3_3 = v11_3_3 & v12;
    let v14_0_0 = v9_0_0 ^ v13_0_0;
    let v14_0_1 = v9_0_1 ^ v13_0_1;
    let v14_0_2 = v9_0_2 ^ v13_0_2;
    let v14_0_3 = v9_0_3 ^ v13_0_3;
    let v14_1_0 = v9_1_0 ^ v13_1_0;
    let v14_1_1 = v9_1_1 ^ v13_1_1;
    let v14_1_2 = v9_1_2 ^ v13_1_2;
    let v14_1_3 = v9_1_3 ^ v13_1_3;
    let v14_2_0 = v9_2_0 ^ v13_2_0;
    let v14_2_1 = v9_2_1 ^ v13_2_1;
    let v14_2_2 = v9_2_2 ^ v13_2_2;
    let v14_2_3 = v9_2_3 ^ v13_2_3;
    let v14_3_0 = v9_3_0 ^ v13_3_0;
    let v14_3_1 = v9_3_1 ^ v13_3_1;
    let v14_3_2 = v9_3_2 ^ v13_3_2;
    let v14_3_3 = v9_3_3 ^ v13_3_3;
    let v15_0_0 = bitcast<f32>(v14_0_0);
    let v15_0_1 = bitcast<f32>(v14_0_1);
    let v15_0_2 = bitcast<f32>(v14_0_2);
    let v15_0_3 = bitcast<f32>(v14_0_3);
    let v15_1_0 = bitcast<f32>(v14_1_0);
    let v15_1_1 = bitcast<f32>(v14_1_1);
    let v15_1_2 = bitcast<f32>(v14_1_2);
    let v15_1_3 = bitcast<f32>(v14_1_3);
    let v15_2_0 = bitcast<f32>(v14_2_0);
    let v15_2_1 = bitcast<f32>(v14_2_1);
    let v15_2_2 = bitcast<f32>(v14_2_2);
    let v15_2_3 = bitcast<f32>(v14_2_3);
    let v15_3_0 = bitcast<f32>(v14_3_0);
    let v15_3_1 = bitcast<f32>(v14_3_1);
    let v15_3_2 = bitcast<f32>(v14_3_2);
    let v15_3_3 = bitcast<f32>(v14_3_3);
    let v16_0_0 = in0[row0.r0 + size.v16_offset];
    let v16_0_1 = in0[row0_1.r0 + size.v16_offset];
    let v16_0_2 = in0[row0_2.r0 + size.v16_offset];
    let v16_0_3 = in0[row0_3.r0 + size.v16_offset];
    let v16_1_0 = in0[row1.r0 + size.v16_offset];
    let v16_1_1 = in0[row1_1.r0 + size.v16_offset];
    let v16_1_2 = in0[row1_2.r0 + size.v16_offset];
    let v16_1_3 = in0[row1_3.r0 + size.v16_offset];
    let v16_2_0 = in0[row2.r0 + size.v16_offset];
    let v16_2_1 = in0[row2_1.r0 + size.v16_offset];
    let v16_2_2 = in0[row2_2.r0 + size.v16_offset];
    let v16_2_3 = in0[row2_3.r0 + size.v16_offset];
    let v16_3_0 = in0[row3.r0 + size.v16_offset];
    let v16_3_1 = in0[row3_1.r0 + size.v16_offset];
    let v16_3_2 = in0[row3_2.r0 + size.v16_offset];
    let v16_3_3 = in0[row3_3.r0 + size.v16_offset];
    let v17_0_0 = in0[row0.r0 + size.v17_offset];
    let v17_0_1 = in0[row0_1.r0 + size.v17_offset];
    let v17_0_2 = in0[row0_2.r0 + size.v17_offset];
    let v17_0_3 = in0[row0_3.r0 + size.v17_offset];
    let v17_1_0 = in0[row1.r0 + size.v17_offset];
    let v17_1_1 = in0[row1_1.r0 + size.v17_offset];
    let v17_1_2 = in0[row1_2.r0 + size.v17_offset];
    let v17_1_3 = in0[row1_3.r0 + size.v17_offset];
    let v17_2_0 = in0[row2.r0 + size.v17_offset];
    let v17_2_1 = in0[row2_1.r0 + size.v17_offset];
    let v17_2_2 = in0[row2_2.r0 + size.v17_offset];
    let v17_2_3 = in0[row2_3.r0 + size.v17_offset];
    let v17_3_0 = in0[row3.r0 + size.v17_offset];
    let v17_3_1 = in0[row3_1.r0 + size.v17_offset];
    let v17_3_2 = in0[row3_2.r0 + size.v17_offset];
    let v17_3_3 = in0[row3_3.r0 + size.v17_offset];
    let v18_0_0 = select(v17_0_0, v16_0_0, v2_0_0);
    let v18_0_1 = select(v17_0_1, v16_0_1, v2_0_1);
    let v18_0_2 = select(v17_0_2, v16_0_2, v2_0_2);
    let v18_0_3 = select(v17_0_3, v16_0_3, v2_0_3);
    let v18_1_0 = select(v17_1_0, v16_1_0, v2_1_0);
    let v18_1_1 = select(v17_1_1, v16_1_1, v2_1_1);
    let v18_1_2 = select(v17_1_2, v16_1_2, v2_1_2);
    let v18_1_3 = select(v17_1_3, v16_1_3, v2_1_3);
    let v18_2_0 = select(v17_2_0, v16_2_0, v2_2_0);
    let v18_2_1 = select(v17_2_1, v16_2_1, v2_2_1);
    let v18_2_2 = select(v17_2_2, v16_2_2, v2_2_2);
    let v18_2_3 = select(v17_2_3, v16_2_3, v2_2_3);
    let v18_3_0 = select(v17_3_0, v16_3_0, v2_3_0);
    let v18_3_1 = select(v17_3_1, v16_3_1, v2_3_1);
    let v18_3_2 = select(v17_3_2, v16_3_2, v2_3_2);
    let v18_3_3 = select(v17_3_3, v16_3_3, v2_3_3);
    let v19_0_0 = bitcast<i32>(v18_0_0);
    let v19_0_1 = bitcast<i32>(v18_0_1);
    let v19_0_2 = bitcast<i32>(v18_0_2);
    let v19_0_3 = bitcast<i32>(v18_0_3);
    let v19_1_0 = bitcast<i32>(v18_1_0);
    let v19_1_1 = bitcast<i32>(v18_1_1);
    let v19_1_2 = bitcast<i32>(v18_1_2);
    let v19_1_3 = bitcast<i32>(v18_1_3);
    let v19_2_0 = bitcast<i32>(v18_2_0);
    let v19_2_1 = bitcast<i32>(v18_2_1);
    let v19_2_2 = bitcast<i32>(v18_2_2);
    let v19_2_3 = bitcast<i32>(v18_2_3);
    let v19_3_0 = bitcast<i32>(v18_3_0);
    let v19_3_1 = bitcast<i32>(v18_3_1);
    let v19_3_2 = bitcast<i32>(v18_3_2);
    let v19_3_3 = bitcast<i32>(v18_3_3);
    if (row0.inside) { out1[(row0.r0 * size.store0_r0 + row0.r1 + size.store0_offset) >> 2u] = vec4<f32>(v15_0_0, v15_0_1, v15_0_2, v15_0_3); }
    if (row1.inside) { out1[(row1.r0 * size.store0_r0 + row1.r1 + size.store0_offset) >> 2u] = vec4<f32>(v15_1_0, v15_1_1, v15_1_2, v15_1_3); }
    if (row2.inside) { out1[(row2.r0 * size.store0_r0 + row2.r1 + size.store0_offset) >> 2u] = vec4<f32>(v15_2_0, v15_2_1, v15_2_2, v15_2_3); }
    if (row3.inside) { out1[(row3.r0 * size.store0_r0 + row3.r1 + size.store0_offset) >> 2u] = vec4<f32>(v15_3_0, v15_3_1, v15_3_2, v15_3_3); }
    if (row0.inside) { out2[(row0.r0 * size.store1_r0 + row0.r1 + size.store1_offset) >> 2u] = vec4<i32>(v19_0_0, v19_0_1, v19_0_2, v19_0_3); }
    if (row1.inside) { out2[(row1.r0 * size.store1_r0 + row1.r1 + size.store1_offset) >> 2u] = vec4<i32>(v19_1_0, v19_1_1, v19_1_2, v19_1_3); }
    if (row2.inside) { out2[(row2.r0 * size.store1_r0 + row2.r1 + size.store1_offset) >> 2u] = vec4<i32>(v19_2_0, v19_2_1, v19_2_2, v19_2_3); }
    if (row3.inside) { out2[(row3.r0 * size.store1_r0 + row3.r1 + size.store1_offset) >> 2u] = vec4<i32>(v19_3_0, v19_3_1, v19_3_2, v19_3_3); }
}
