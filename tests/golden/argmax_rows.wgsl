/*
b0: input float32[33554432]
b1: output int32[8192]
kernel rows(r0:8192) columns(c0:4096)
  v0 = b0[c0 + 4096*r0]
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
  v11 = c0
  v12 = bitcast(v11): int32
  v13 = reduce argmax(v10, v12)
  v14 = v13.1
  b1[r0] = v14
  tiling rows: 1 threads x 1 loads x 1 wide; columns: 256 threads x 4 loads x 4 wide; columns fastest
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
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<i32>;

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
const LANES = 256u;
const LANE_STRIDE = 1u;

struct State0 { f0: u32, f1: i32, }

fn identity0() -> State0 {
    return State0(u32(0), i32(2147483647));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m13_2 = max(a.f0, b.f0);
    let m13_3 = u32(4278190081);
    let m13_4 = min(m13_2, m13_3);
    let m13_5 = a.f0 < m13_4;
    let m13_6 = i32(2147483647);
    let m13_8 = select(a.f1, m13_6, m13_5);
    let m13_9 = b.f0 < m13_4;
    let m13_11 = select(b.f1, m13_6, m13_9);
    let m13_12 = min(m13_8, m13_11);
    return State0(m13_4, m13_12);
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep0(inside: bool, state: State0) -> State0 {
    let none = identity0();
    return State0(
        select(none.f0, state.f0, inside),
        select(none.f1, state.f1, inside),
    );
}

var<workgroup> shelf0: array<State0, THREADS>;

// Merges the lanes of a row in a fixed order, so every run gives the same bits.
// All lanes get the total. Every thread must call this: it holds barriers.
fn fold0(own: State0, thread: u32, lane: u32) -> State0 {
    var state = own;
    shelf0[thread] = state;
    workgroupBarrier();
    if (lane < 128u) {
        state = merge0(state, shelf0[thread + 128u * LANE_STRIDE]);
        shelf0[thread] = state;
    }
    workgroupBarrier();
    if (lane < 64u) {
        state = merge0(state, shelf0[thread + 64u * LANE_STRIDE]);
        shelf0[thread] = state;
    }
    workgroupBarrier();
    if (lane < 32u) {
        state = merge0(state, shelf0[thread + 32u * LANE_STRIDE]);
        shelf0[thread] = state;
    }
    workgroupBarrier();
    if (lane < 16u) {
        state = merge0(state, shelf0[thread + 16u * LANE_STRIDE]);
        shelf0[thread] = state;
    }
    workgroupBarrier();
    if (lane < 8u) {
        state = merge0(state, shelf0[thread + 8u * LANE_STRIDE]);
        shelf0[thread] = state;
    }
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
    let first_row = select(size.rows, tile * 1u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let column0 = column_at(begin + lane * 4u + 0u, true);
    let column1 = column_at(begin + lane * 4u + 1024u, true);
    let column2 = column_at(begin + lane * 4u + 2048u, true);
    let column3 = column_at(begin + lane * 4u + 3072u, true);
    let v2 = i32(31);
    let v4 = i32(2147483647);
    let v9 = u32(2139095040);
    var total0_0 = identity0();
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
    let v7_0_0_0 = v6_0_0_0 - v3_0_0_0;
    let v7_0_0_1 = v6_0_0_1 - v3_0_0_1;
    let v7_0_0_2 = v6_0_0_2 - v3_0_0_2;
    let v7_0_0_3 = v6_0_0_3 - v3_0_0_3;
    let v7_0_1_0 = v6_0_1_0 - v3_0_1_0;
    let v7_0_1_1 = v6_0_1_1 - v3_0_1_1;
    let v7_0_1_2 = v6_0_1_2 - v3_0_1_2;
    let v7_0_1_3 = v6_0_1_3 - v3_0_1_3;
    let v7_0_2_0 = v6_0_2_0 - v3_0_2_0;
    let v7_0_2_1 = v6_0_2_1 - v3_0_2_1;
    let v7_0_2_2 = v6_0_2_2 - v3_0_2_2;
    let v7_0_2_3 = v6_0_2_3 - v3_0_2_3;
    let v7_0_3_0 = v6_0_3_0 - v3_0_3_0;
    let v7_0_3_1 = v6_0_3_1 - v3_0_3_1;
    let v7_0_3_2 = v6_0_3_2 - v3_0_3_2;
    let v7_0_3_3 = v6_0_3_3 - v3_0_3_3;
    let v8_0_0_0 = bitcast<u32>(v7_0_0_0);
    let v8_0_0_1 = bitcast<u32>(v7_0_0_1);
    let v8_0_0_2 = bitcast<u32>(v7_0_0_2);
    let v8_0_0_3 = bitcast<u32>(v7_0_0_3);
    let v8_0_1_0 = bitcast<u32>(v7_0_1_0);
    let v8_0_1_1 = bitcast<u32>(v7_0_1_1);
    let v8_0_1_2 = bitcast<u32>(v7_0_1_2);
    let v8_0_1_3 = bitcast<u32>(v7_0_1_3);
    let v8_0_2_0 = bitcast<u32>(v7_0_2_0);
    let v8_0_2_1 = bitcast<u32>(v7_0_2_1);
    let v8_0_2_2 = bitcast<u32>(v7_0_2_2);
    let v8_0_2_3 = bitcast<u32>(v7_0_2_3);
    let v8_0_3_0 = bitcast<u32>(v7_0_3_0);
    let v8_0_3_1 = bitcast<u32>(v7_0_3_1);
    let v8_0_3_2 = bitcast<u32>(v7_0_3_2);
    let v8_0_3_3 = bitcast<u32>(v7_0_3_3);
    let v10_0_0_0 = v8_0_0_0 + v9;
    let v10_0_0_1 = v8_0_0_1 + v9;
    let v10_0_0_2 = v8_0_0_2 + v9;
    let v10_0_0_3 = v8_0_0_3 + v9;
    let v10_0_1_0 = v8_0_1_0 + v9;
    let v10_0_1_1 = v8_0_1_1 + v9;
    let v10_0_1_2 = v8_0_1_2 + v9;
    let v10_0_1_3 = v8_0_1_3 + v9;
    let v10_0_2_0 = v8_0_2_0 + v9;
    let v10_0_2_1 = v8_0_2_1 + v9;
    let v10_0_2_2 = v8_0_2_2 + v9;
    let v10_0_2_3 = v8_0_2_3 + v9;
    let v10_0_3_0 = v8_0_3_0 + v9;
    let v10_0_3_1 = v8_0_3_1 + v9;
    let v10_0_3_2 = v8_0_3_2 + v9;
    let v10_0_3_3 = v8_0_3_3 + v9;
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
    let v12_0_0 = bitcast<i32>(v11_0_0);
    let v12_0_1 = bitcast<i32>(v11_0_1);
    let v12_0_2 = bitcast<i32>(v11_0_2);
    let v12_0_3 = bitcast<i32>(v11_0_3);
    let v12_1_0 = bitcast<i32>(v11_1_0);
    let v12_1_1 = bitcast<i32>(v11_1_1);
    let v12_1_2 = bitcast<i32>(v11_1_2);
    let v12_1_3 = bitcast<i32>(v11_1_3);
    let v12_2_0 = bitcast<i32>(v11_2_0);
    let v12_2_1 = bitcast<i32>(v11_2_1);
    let v12_2_2 = bitcast<i32>(v11_2_2);
    let v12_2_3 = bitcast<i32>(v11_2_3);
    let v12_3_0 = bitcast<i32>(v11_3_0);
    let v12_3_1 = bitcast<i32>(v11_3_1);
    let v12_3_2 = bitcast<i32>(v11_3_2);
    let v12_3_3 = bitcast<i32>(v11_3_3);
    let state0_0_0_0 = merge0(merge0(State0(v10_0_0_0, v12_0_0), State0(v10_0_0_1, v12_0_1)), merge0(State0(v10_0_0_2, v12_0_2), State0(v10_0_0_3, v12_0_3)));
    let state0_0_1_0 = merge0(merge0(State0(v10_0_1_0, v12_1_0), State0(v10_0_1_1, v12_1_1)), merge0(State0(v10_0_1_2, v12_1_2), State0(v10_0_1_3, v12_1_3)));
    let state0_0_2_0 = merge0(merge0(State0(v10_0_2_0, v12_2_0), State0(v10_0_2_1, v12_2_1)), merge0(State0(v10_0_2_2, v12_2_2), State0(v10_0_2_3, v12_2_3)));
    let state0_0_3_0 = merge0(merge0(State0(v10_0_3_0, v12_3_0), State0(v10_0_3_1, v12_3_1)), merge0(State0(v10_0_3_2, v12_3_2), State0(v10_0_3_3, v12_3_3)));
    total0_0 = merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0)));
    total0_0 = fold0(total0_0, thread, lane);
    if (lane == 0u) {
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store0_offset] = total0_0.f1; }
    }
}
