/*
b0: input float32[33554432]
b1: input float32[8192]
b2: output float32[33554432]
kernel rows(r0:8192) columns(c0:4096)
  v0 = b0[c0 + 4096*r0]
  v1 = bitcast(v0): int32
  v2 = int32(31)
  v3 = shift_right(v1, v2): int32
  v4 = int32(2147483647)
  v5 = and(v3, v4): int32
  v6 = xor(v1, v5): int32
  v7 = int32(-8388607)
  v8 = add(v6, v7): int32
  v9 = reduce max(v8)
  v10 = v9.0
  v11 = sub(v10, v7): int32
  v12 = shift_right(v11, v2): int32
  v13 = and(v12, v4): int32
  v14 = xor(v11, v13): int32
  v15 = bitcast(v14): float32
  v16 = eq(v0, v15): bool
  v17 = convert(v16): float32
  v18 = fence(v17): float32
  v19 = reduce sum(v18)
  v20 = v19.0
  v21 = b1[r0]
  v22 = opaque float32(0.0)
  v23 = add(v20, v22): float32
  v24 = div(v21, v23): float32
  v25 = mul(v24, v18): float32
  b2[c0 + 4096*r0] = v25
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
    v21_offset: u32,
    v22: u32,
    store0_r0: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> in1: array<f32>;
@group(0) @binding(3) var<storage, read_write> out2: array<vec4<f32>>;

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

struct State0 { f0: i32, }

fn identity0() -> State0 {
    return State0(i32(-2147483648));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m9_2 = max(a.f0, b.f0);
    return State0(m9_2);
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep0(inside: bool, state: State0) -> State0 {
    let none = identity0();
    return State0(
        select(none.f0, state.f0, inside),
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

struct State1 { f0: f32, }

fn identity1() -> State1 {
    return State1(f32(0.0));
}

fn merge1(a: State1, b: State1) -> State1 {
    let m19_2 = a.f0 + b.f0;
    return State1(m19_2);
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep1(inside: bool, state: State1) -> State1 {
    let none = identity1();
    return State1(
        select(none.f0, state.f0, inside),
    );
}

var<workgroup> shelf1: array<State1, THREADS>;

// Merges the lanes of a row in a fixed order, so every run gives the same bits.
// All lanes get the total. Every thread must call this: it holds barriers.
fn fold1(own: State1, thread: u32, lane: u32) -> State1 {
    var state = own;
    shelf1[thread] = state;
    workgroupBarrier();
    if (lane < 128u) {
        state = merge1(state, shelf1[thread + 128u * LANE_STRIDE]);
        shelf1[thread] = state;
    }
    workgroupBarrier();
    if (lane < 64u) {
        state = merge1(state, shelf1[thread + 64u * LANE_STRIDE]);
        shelf1[thread] = state;
    }
    workgroupBarrier();
    if (lane < 32u) {
        state = merge1(state, shelf1[thread + 32u * LANE_STRIDE]);
        shelf1[thread] = state;
    }
    workgroupBarrier();
    if (lane < 16u) {
        state = merge1(state, shelf1[thread + 16u * LANE_STRIDE]);
        shelf1[thread] = state;
    }
    workgroupBarrier();
    if (lane < 8u) {
        state = merge1(state, shelf1[thread + 8u * LANE_STRIDE]);
        shelf1[thread] = state;
    }
    workgroupBarrier();
    if (lane < 4u) {
        state = merge1(state, shelf1[thread + 4u * LANE_STRIDE]);
        shelf1[thread] = state;
    }
    workgroupBarrier();
    if (lane < 2u) {
        state = merge1(state, shelf1[thread + 2u * LANE_STRIDE]);
        shelf1[thread] = state;
    }
    workgroupBarrier();
    if (lane < 1u) {
        state = merge1(state, shelf1[thread + 1u * LANE_STRIDE]);
        shelf1[thread] = state;
    }
    workgroupBarrier();
    state = shelf1[thread - lane * LANE_STRIDE];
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
    let v7 = i32(-8388607);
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
    let v8_0_0_0 = v6_0_0_0 + v7;
    let v8_0_0_1 = v6_0_0_1 + v7;
    let v8_0_0_2 = v6_0_0_2 + v7;
    let v8_0_0_3 = v6_0_0_3 + v7;
    let v8_0_1_0 = v6_0_1_0 + v7;
    let v8_0_1_1 = v6_0_1_1 + v7;
    let v8_0_1_2 = v6_0_1_2 + v7;
    let v8_0_1_3 = v6_0_1_3 + v7;
    let v8_0_2_0 = v6_0_2_0 + v7;
    let v8_0_2_1 = v6_0_2_1 + v7;
    let v8_0_2_2 = v6_0_2_2 + v7;
    let v8_0_2_3 = v6_0_2_3 + v7;
    let v8_0_3_0 = v6_0_3_0 + v7;
    let v8_0_3_1 = v6_0_3_1 + v7;
    let v8_0_3_2 = v6_0_3_2 + v7;
    let v8_0_3_3 = v6_0_3_3 + v7;
    let state0_0_0_0 = merge0(merge0(State0(v8_0_0_0), State0(v8_0_0_1)), merge0(State0(v8_0_0_2), State0(v8_0_0_3)));
    let state0_0_1_0 = merge0(merge0(State0(v8_0_1_0), State0(v8_0_1_1)), merge0(State0(v8_0_1_2), State0(v8_0_1_3)));
    let state0_0_2_0 = merge0(merge0(State0(v8_0_2_0), State0(v8_0_2_1)), merge0(State0(v8_0_2_2), State0(v8_0_2_3)));
    let state0_0_3_0 = merge0(merge0(State0(v8_0_3_0), State0(v8_0_3_1)), merge0(State0(v8_0_3_2), State0(v8_0_3_3)));
    total0_0 = merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0)));
    total0_0 = fold0(total0_0, thread, lane);
    let v11_0 = total0_0.f0 - v7;
    let v12_0 = v11_0 >> u32(v2);
    let v13_0 = v12_0 & v4;
    let v14_0 = v11_0 ^ v13_0;
    let v15_0 = bitcast<f32>(v14_0);
    var total1_0 = identity1();
    let v16_0_0_0 = (v0_0_0_0 == v15_0) & both_numbers_f32(v0_0_0_0, v15_0);
    let v16_0_0_1 = (v0_0_0_1 == v15_0) & both_numbers_f32(v0_0_0_1, v15_0);
    let v16_0_0_2 = (v0_0_0_2 == v15_0) & both_numbers_f32(v0_0_0_2, v15_0);
    let v16_0_0_3 = (v0_0_0_3 == v15_0) & both_numbers_f32(v0_0_0_3, v15_0);
    let v16_0_1_0 = (v0_0_1_0 == v15_0) & both_numbers_f32(v0_0_1_0, v15_0);
    let v16_0_1_1 = (v0_0_1_1 == v15_0) & both_numbers_f32(v0_0_1_1, v15_0);
    let v16_0_1_2 = (v0_0_1_2 == v15_0) & both_numbers_f32(v0_0_1_2, v15_0);
    let v16_0_1_3 = (v0_0_1_3 == v15_0) & both_numbers_f32(v0_0_1_3, v15_0);
    let v16_0_2_0 = (v0_0_2_0 == v15_0) & both_numbers_f32(v0_0_2_0, v15_0);
    let v16_0_2_1 = (v0_0_2_1 == v15_0) & both_numbers_f32(v0_0_2_1, v15_0);
    let v16_0_2_2 = (v0_0_2_2 == v15_0) & both_numbers_f32(v0_0_2_2, v15_0);
    let v16_0_2_3 = (v0_0_2_3 == v15_0) & both_numbers_f32(v0_0_2_3, v15_0);
    let v16_0_3_0 = (v0_0_3_0 == v15_0) & both_numbers_f32(v0_0_3_0, v15_0);
    let v16_0_3_1 = (v0_0_3_1 == v15_0) & both_numbers_f32(v0_0_3_1, v15_0);
    let v16_0_3_2 = (v0_0_3_2 == v15_0) & both_numbers_f32(v0_0_3_2, v15_0);
    let v16_0_3_3 = (v0_0_3_3 == v15_0) & both_numbers_f32(v0_0_3_3, v15_0);
    let v17_0_0_0 = f32(v16_0_0_0);
    let v17_0_0_1 = f32(v16_0_0_1);
    let v17_0_0_2 = f32(v16_0_0_2);
    let v17_0_0_3 = f32(v16_0_0_3);
    let v17_0_1_0 = f32(v16_0_1_0);
    let v17_0_1_1 = f32(v16_0_1_1);
    let v17_0_1_2 = f32(v16_0_1_2);
    let v17_0_1_3 = f32(v16_0_1_3);
    let v17_0_2_0 = f32(v16_0_2_0);
    let v17_0_2_1 = f32(v16_0_2_1);
    let v17_0_2_2 = f32(v16_0_2_2);
    let v17_0_2_3 = f32(v16_0_2_3);
    let v17_0_3_0 = f32(v16_0_3_0);
    let v17_0_3_1 = f32(v16_0_3_1);
    let v17_0_3_2 = f32(v16_0_3_2);
    let v17_0_3_3 = f32(v16_0_3_3);
    let v18_0_0_0 = fence_f32(v17_0_0_0);
    let v18_0_0_1 = fence_f32(v17_0_0_1);
    let v18_0_0_2 = fence_f32(v17_0_0_2);
    let v18_0_0_3 = fence_f32(v17_0_0_3);
    let v18_0_1_0 = fence_f32(v17_0_1_0);
    let v18_0_1_1 = fence_f32(v17_0_1_1);
    let v18_0_1_2 = fence_f32(v17_0_1_2);
    let v18_0_1_3 = fence_f32(v17_0_1_3);
    let v18_0_2_0 = fence_f32(v17_0_2_0);
    let v18_0_2_1 = fence_f32(v17_0_2_1);
    let v18_0_2_2 = fence_f32(v17_0_2_2);
    let v18_0_2_3 = fence_f32(v17_0_2_3);
    let v18_0_3_0 = fence_f32(v17_0_3_0);
    let v18_0_3_1 = fence_f32(v17_0_3_1);
    let v18_0_3_2 = fence_f32(v17_0_3_2);
    let v18_0_3_3 = fence_f32(v17_0_3_3);
    let state1_0_0_0 = merge1(merge1(State1(v18_0_0_0), State1(v18_0_0_1)), merge1(State1(v18_0_0_2), State1(v18_0_0_3)));
    let state1_0_1_0 = merge1(merge1(State1(v18_0_1_0), State1(v18_0_1_1)), merge1(State1(v18_0_1_2), State1(v18_0_1_3)));
    let state1_0_2_0 = merge1(merge1(State1(v18_0_2_0), State1(v18_0_2_1)), merge1(State1(v18_0_2_2), State1(v18_0_2_3)));
    let state1_0_3_0 = merge1(merge1(State1(v18_0_3_0), State1(v18_0_3_1)), merge1(State1(v18_0_3_2), State1(v18_0_3_3)));
    total1_0 = merge1(merge1(keep1(column0.inside, state1_0_0_0), keep1(column1.inside, state1_0_1_0)), merge1(keep1(column2.inside, state1_0_2_0), keep1(column3.inside, state1_0_3_0)));
    total1_0 = fold1(total1_0, thread, lane);
    let v21_0 = in1[row0.r0 + size.v21_offset];
    let v22 = bitcast<f32>(size.v22);
    let v23_0 = total1_0.f0 + v22;
    let v24_0 = divide_f32(v21_0, v23_0);
    let v25_0_0_0 = v24_0 * v18_0_0_0;
    let v25_0_0_1 = v24_0 * v18_0_0_1;
    let v25_0_0_2 = v24_0 * v18_0_0_2;
    let v25_0_0_3 = v24_0 * v18_0_0_3;
    let v25_0_1_0 = v24_0 * v18_0_1_0;
    let v25_0_1_1 = v24_0 * v18_0_1_1;
    let v25_0_1_2 = v24_0 * v18_0_1_2;
    let v25_0_1_3 = v24_0 * v18_0_1_3;
    let v25_0_2_0 = v24_0 * v18_0_2_0;
    let v25_0_2_1 = v24_0 * v18_0_2_1;
    let v25_0_2_2 = v24_0 * v18_0_2_2;
    let v25_0_2_3 = v24_0 * v18_0_2_3;
    let v25_0_3_0 = v24_0 * v18_0_3_0;
    let v25_0_3_1 = v24_0 * v18_0_3_1;
    let v25_0_3_2 = v24_0 * v18_0_3_2;
    let v25_0_3_3 = v24_0 * v18_0_3_3;
    if (row0.inside && column0.inside) { out2[(column0.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 2u] = vec4<f32>(v25_0_0_0, v25_0_0_1, v25_0_0_2, v25_0_0_3); }
    if (row0.inside && column1.inside) { out2[(column1.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 2u] = vec4<f32>(v25_0_1_0, v25_0_1_1, v25_0_1_2, v25_0_1_3); }
    if (row0.inside && column2.inside) { out2[(column2.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 2u] = vec4<f32>(v25_0_2_0, v25_0_2_1, v25_0_2_2, v25_0_2_3); }
    if (row0.inside && column3.inside) { out2[(column3.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 2u] = vec4<f32>(v25_0_3_0, v25_0_3_1, v25_0_3_2, v25_0_3_3); }
}

fn both_numbers_f32(a: f32, b: f32) -> bool {
    return !(is_nan_f32(a) | is_nan_f32(b));
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// GPUs divide by multiplying with a reciprocal. That misses exact quotients by an ulp, and
// underflows for the largest divisors. Scaling and one correction mend both. The correction is to
// the quotient's head, whose products are exact, and is left out where it would underflow.
fn divide_f32(a: f32, b: f32) -> f32 {
    let scale = select(1.0, 0.25, magnitude_bits_f32(b) > 0x7e000000u);
    let top = fence_f32(a * scale); // Or `x / x` would be folded to 1, even for 0 and NaN.
    let bottom = b * scale;
    let rough = fence_f32(top / bottom);
    let head = head_f32(rough);
    let near = fence_f32(top - head * head_f32(bottom));
    let left_over = fence_f32(near - head * fence_f32(bottom - head_f32(bottom)));
    let better = head + left_over / bottom;
    let least = min(min(magnitude_bits_f32(top), magnitude_bits_f32(bottom)), magnitude_bits_f32(rough));
    return select(rough, better, is_finite_f32(better) & (least >= 0x0c800000u));
}

fn magnitude_bits_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & (~u32(0) >> 1u);
}

// The leading half of the bits. A product of two of these is exact, with or without a true `fma`.
fn head_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) & ~u32(4095));
}

fn is_finite_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) < 0x7f800000u;
}

// Fast-math would take a test of these bits for a test of the float, and answer it itself.
fn hidden_magnitude_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & ((~u32(0) >> 1u) ^ u32(size.zero));
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}

fn is_nan_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) > 0x7f800000u;
}
