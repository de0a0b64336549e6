/*
b0: input float32[33554432]
b1: output float32[8192]
b2: output float32[8192]
b3: output float32[8192]
b4: output float32[8192]
b5: output float32[8192]
b6: output float32[8192]
kernel rows(r0:8192) columns(c0:4096)
  v0 = b0[c0 + 4096*r0]
  v1 = reduce sum(v0)
  v2 = v1.0
  v3 = bitcast(v0): int32
  v4 = int32(31)
  v5 = shift_right(v3, v4): int32
  v6 = int32(2147483647)
  v7 = and(v5, v6): int32
  v8 = xor(v3, v7): int32
  v9 = int32(8388607)
  v10 = add(v8, v9): int32
  v11 = reduce min(v10)
  v12 = v11.0
  v13 = int32(-8388607)
  v14 = add(v8, v13): int32
  v15 = reduce max(v14)
  v16 = v15.0
  v17 = float32(1.0)
  v18 = float32(0.25)
  v19 = mul(v0, v18): float32
  v20 = float32(0.0)
  v21 = reduce squared_deviations(v17, v19, v20, v20)
  v22 = v21.1
  v23 = v21.2
  v24 = v21.3
  v25 = opaque float32(4096.0)
  v26 = div(v2, v25): float32
  v27 = sub(v12, v9): int32
  v28 = shift_right(v27, v4): int32
  v29 = and(v28, v6): int32
  v30 = xor(v27, v29): int32
  v31 = bitcast(v30): float32
  v32 = sub(v16, v13): int32
  v33 = shift_right(v32, v4): int32
  v34 = and(v33, v6): int32
  v35 = xor(v32, v34): int32
  v36 = bitcast(v35): float32
  v37 = opaque float32(0.0)
  v38 = fence(v25): float32
  v39 = other_fence(v37): float32
  v40 = sub(v38, v39): float32
  v41 = fence(v40): float32
  v42 = lt(v37, v41): bool
  v43 = is_finite(v22): bool
  v44 = is_finite(v23): bool
  v45 = and(v43, v44): bool
  v46 = float32(16.0)
  v47 = mul(v24, v46): float32
  v48 = float32(nan)
  v49 = select(v45, v47, v48): float32
  v50 = div(v49, v41): float32
  v51 = opaque float32(nan)
  v52 = select(v42, v50, v51): float32
  v53 = sqrt(v52): float32
  b1[r0] = v2
  b2[r0] = v26
  b3[r0] = v31
  b4[r0] = v36
  b5[r0] = v52
  b6[r0] = v53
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
    v25: u32,
    v37: u32,
    v48: u32,
    v51: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> b0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> b1: array<f32>;
@group(0) @binding(3) var<storage, read_write> b2: array<f32>;
@group(0) @binding(4) var<storage, read_write> b3: array<f32>;
@group(0) @binding(5) var<storage, read_write> b4: array<f32>;
@group(0) @binding(6) var<storage, read_write> b5: array<f32>;
@group(0) @binding(7) var<storage, read_write> b6: array<f32>;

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

struct State0 { f0: f32, f1: i32, f2: i32, f3: f32, f4: f32, f5: f32, f6: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0), i32(2147483647), i32(-2147483648), f32(0.0), f32(0.0), f32(0.0), f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m1_2 = a.f0 + b.f0;
    let m11_2 = min(a.f1, b.f1);
    let m15_2 = max(a.f2, b.f2);
    let m21_2 = a.f3 + b.f3;
    let m21_3 = f32(0.0);
    let m21_4 = m21_3 < a.f3;
    let m21_7 = select(b.f4, a.f4, m21_4);
    let m21_9 = m21_3 < b.f3;
    let m21_10 = b.f4 - m21_7;
    let m21_11 = fence_f32(m21_10);
    let m21_13 = b.f5 - a.f5;
    let m21_14 = m21_11 + m21_13;
    let m21_15 = select(m21_3, m21_14, m21_9);
    let m21_16 = f32(1.0);
    let m21_17 = select(m21_16, m21_2, m21_9);
    let m21_18 = b.f3 / m21_17;
    let m21_19 = m21_15 * m21_18;
    let m21_20 = a.f5 + m21_19;
    let m21_23 = a.f6 + b.f6;
    let m21_24 = m21_15 * a.f3;
    let m21_25 = m21_19 * m21_24;
    let m21_26 = m21_23 + m21_25;
    return State0(m1_2, m11_2, m15_2, m21_2, m21_7, m21_20, m21_26);
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep0(inside: bool, state: State0) -> State0 {
    let none = identity0();
    return State0(
        select(none.f0, state.f0, inside),
        select(none.f1, state.f1, inside),
        select(none.f2, state.f2, inside),
        select(none.f3, state.f3, inside),
        select(none.f4, state.f4, inside),
        select(none.f5, state.f5, inside),
        select(none.f6, state.f6, inside),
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
    let v4 = i32(31);
    let v6 = i32(2147483647);
    let v9 = i32(8388607);
    let v13 = i32(-8388607);
    let v17 = f32(1.0);
    let v18 = f32(0.25);
    let v20 = f32(0.0);
    var total0_0 = identity0();
    let v0_0_0 = b0[(column0.c0 + row0.r0 * size.v0_r0) >> 2u];
    let v0_0_0_0 = v0_0_0.x;
    let v0_0_0_1 = v0_0_0.y;
    let v0_0_0_2 = v0_0_0.z;
    let v0_0_0_3 = v0_0_0.w;
    let v0_0_1 = b0[(column1.c0 + row0.r0 * size.v0_r0) >> 2u];
    let v0_0_1_0 = v0_0_1.x;
    let v0_0_1_1 = v0_0_1.y;
    let v0_0_1_2 = v0_0_1.z;
    let v0_0_1_3 = v0_0_1.w;
    let v0_0_2 = b0[(column2.c0 + row0.r0 * size.v0_r0) >> 2u];
    let v0_0_2_0 = v0_0_2.x;
    let v0_0_2_1 = v0_0_2.y;
    let v0_0_2_2 = v0_0_2.z;
    let v0_0_2_3 = v0_0_2.w;
    let v0_0_3 = b0[(column3.c0 + row0.r0 * size.v0_r0) >> 2u];
    let v0_0_3_0 = v0_0_3.x;
    let v0_0_3_1 = v0_0_3.y;
    let v0_0_3_2 = v0_0_3.z;
    let v0_0_3_3 = v0_0_3.w;
    let v3_0_0_0 = bitcast<i32>(v0_0_0_0);
    let v3_0_0_1 = bitcast<i32>(v0_0_0_1);
    let v3_0_0_2 = bitcast<i32>(v0_0_0_2);
    let v3_0_0_3 = bitcast<i32>(v0_0_0_3);
    let v3_0_1_0 = bitcast<i32>(v0_0_1_0);
    let v3_0_1_1 = bitcast<i32>(v0_0_1_1);
    let v3_0_1_2 = bitcast<i32>(v0_0_1_2);
    let v3_0_1_3 = bitcast<i32>(v0_0_1_3);
    let v3_0_2_0 = bitcast<i32>(v0_0_2_0);
    let v3_0_2_1 = bitcast<i32>(v0_0_2_1);
    let v3_0_2_2 = bitcast<i32>(v0_0_2_2);
    let v3_0_2_3 = bitcast<i32>(v0_0_2_3);
    let v3_0_3_0 = bitcast<i32>(v0_0_3_0);
    let v3_0_3_1 = bitcast<i32>(v0_0_3_1);
    let v3_0_3_2 = bitcast<i32>(v0_0_3_2);
    let v3_0_3_3 = bitcast<i32>(v0_0_3_3);
    let v5_0_0_0 = v3_0_0_0 >> u32(v4);
    let v5_0_0_1 = v3_0_0_1 >> u32(v4);
    let v5_0_0_2 = v3_0_0_2 >> u32(v4);
    let v5_0_0_3 = v3_0_0_3 >> u32(v4);
    let v5_0_1_0 = v3_0_1_0 >> u32(v4);
    let v5_0_1_1 = v3_0_1_1 >> u32(v4);
    let v5_0_1_2 = v3_0_1_2 >> u32(v4);
    let v5_0_1_3 = v3_0_1_3 >> u32(v4);
    let v5_0_2_0 = v3_0_2_0 >> u32(v4);
    let v5_0_2_1 = v3_0_2_1 >> u32(v4);
    let v5_0_2_2 = v3_0_2_2 >> u32(v4);
    let v5_0_2_3 = v3_0_2_3 >> u32(v4);
    let v5_0_3_0 = v3_0_3_0 >> u32(v4);
    let v5_0_3_1 = v3_0_3_1 >> u32(v4);
    let v5_0_3_2 = v3_0_3_2 >> u32(v4);
    let v5_0_3_3 = v3_0_3_3 >> u32(v4);
    let v7_0_0_0 = v5_0_0_0 & v6;
    let v7_0_0_1 = v5_0_0_1 & v6;
    let v7_0_0_2 = v5_0_0_2 & v6;
    let v7_0_0_3 = v5_0_0_3 & v6;
    let v7_0_1_0 = v5_0_1_0 & v6;
    let v7_0_1_1 = v5_0_1_1 & v6;
    let v7_0_1_2 = v5_0_1_2 & v6;
    let v7_0_1_3 = v5_0_1_3 & v6;
    let v7_0_2_0 = v5_0_2_0 & v6;
    let v7_0_2_1 = v5_0_2_1 & v6;
    let v7_0_2_2 = v5_0_2_2 & v6;
    let v7_0_2_3 = v5_0_2_3 & v6;
    let v7_0_3_0 = v5_0_3_0 & v6;
    let v7_0_3_1 = v5_0_3_1 & v6;
    let v7_0_3_2 = v5_0_3_2 & v6;
    let v7_0_3_3 = v5_0_3_3 & v6;
    let v8_0_0_0 = v3_0_0_0 ^ v7_0_0_0;
    let v8_0_0_1 = v3_0_0_1 ^ v7_0_0_1;
    let v8_0_0_2 = v3_0_0_2 ^ v7_0_0_2;
    let v8_0_0_3 = v3_0_0_3 ^ v7_0_0_3;
    let v8_0_1_0 = v3_0_1_0 ^ v7_0_1_0;
    let v8_0_1_1 = v3_0_1_1 ^ v7_0_1_1;
    let v8_0_1_2 = v3_0_1_2 ^ v7_0_1_2;
    let v8_0_1_3 = v3_0_1_3 ^ v7_0_1_3;
    let v8_0_2_0 = v3_0_2_0 ^ v7_0_2_0;
    let v8_0_2_1 = v3_0_2_1 ^ v7_0_2_1;
    let v8_0_2_2 = v3_0_2_2 ^ v7_0_2_2;
    let v8_0_2_3 = v3_0_2_3 ^ v7_0_2_3;
    let v8_0_3_0 = v3_0_3_0 ^ v7_0_3_0;
    let v8_0_3_1 = v3_0_3_1 ^ v7_0_3_1;
    let v8_0_3_2 = v3_0_3_2 ^ v7_0_3_2;
    let v8_0_3_3 = v3_0_3_3 ^ v7_0_3_3;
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
    let v14_0_0_0 = v8_0_0_0 + v13;
    let v14_0_0_1 = v8_0_0_1 + v13;
    let v14_0_0_2 = v8_0_0_2 + v13;
    let v14_0_0_3 = v8_0_0_3 + v13;
    let v14_0_1_0 = v8_0_1_0 + v13;
    let v14_0_1_1 = v8_0_1_1 + v13;
    let v14_0_1_2 = v8_0_1_2 + v13;
    let v14_0_1_3 = v8_0_1_3 + v13;
    let v14_0_2_0 = v8_0_2_0 + v13;
    let v14_0_2_1 = v8_0_2_1 + v13;
    let v14_0_2_2 = v8_0_2_2 + v13;
    let v14_0_2_3 = v8_0_2_3 + v13;
    let v14_0_3_0 = v8_0_3_0 + v13;
    let v14_0_3_1 = v8_0_3_1 + v13;
    let v14_0_3_2 = v8_0_3_2 + v13;
    let v14_0_3_3 = v8_0_3_3 + v13;
    let v19_0_0_0 = v0_0_0_0 * v18;
    let v19_0_0_1 = v0_0_0_1 * v18;
    let v19_0_0_2 = v0_0_0_2 * v18;
    let v19_0_0_3 = v0_0_0_3 * v18;
    let v19_0_1_0 = v0_0_1_0 * v18;
    let v19_0_1_1 = v0_0_1_1 * v18;
    let v19_0_1_2 = v0_0_1_2 * v18;
    let v19_0_1_3 = v0_0_1_3 * v18;
    let v19_0_2_0 = v0_0_2_0 * v18;
    let v19_0_2_1 = v0_0_2_1 * v18;
    let v19_0_2_2 = v0_0_2_2 * v18;
    let v19_0_2_3 = v0_0_2_3 * v18;
    let v19_0_3_0 = v0_0_3_0 * v18;
    let v19_0_3_1 = v0_0_3_1 * v18;
    let v19_0_3_2 = v0_0_3_2 * v18;
    let v19_0_3_3 = v0_0_3_3 * v18;
    let state0_0_0_0 = merge0(merge0(State0(v0_0_0_0, v10_0_0_0, v14_0_0_0, v17, v19_0_0_0, v20, v20), State0(v0_0_0_1, v10_0_0_1, v14_0_0_1, v17, v19_0_0_1, v20, v20)), merge0(State0(v0_0_0_2, v10_0_0_2, v14_0_0_2, v17, v19_0_0_2, v20, v20), State0(v0_0_0_3, v10_0_0_3, v14_0_0_3, v17, v19_0_0_3, v20, v20)));
    let state0_0_1_0 = merge0(merge0(State0(v0_0_1_0, v10_0_1_0, v14_0_1_0, v17, v19_0_1_0, v20, v20), State0(v0_0_1_1, v10_0_1_1, v14_0_1_1, v17, v19_0_1_1, v20, v20)), merge0(State0(v0_0_1_2, v10_0_1_2, v14_0_1_2, v17, v19_0_1_2, v20, v20), State0(v0_0_1_3, v10_0_1_3, v14_0_1_3, v17, v19_0_1_3, v20, v20)));
    let state0_0_2_0 = merge0(merge0(State0(v0_0_2_0, v10_0_2_0, v14_0_2_0, v17, v19_0_2_0, v20, v20), State0(v0_0_2_1, v10_0_2_1, v14_0_2_1, v17, v19_0_2_1, v20, v20)), merge0(State0(v0_0_2_2, v10_0_2_2, v14_0_2_2, v17, v19_0_2_2, v20, v20), State0(v0_0_2_3, v10_0_2_3, v14_0_2_3, v17, v19_0_2_3, v20, v20)));
    let state0_0_3_0 = merge0(merge0(State0(v0_0_3_0, v10_0_3_0, v14_0_3_0, v17, v19_0_3_0, v20, v20), State0(v0_0_3_1, v10_0_3_1, v14_0_3_1, v17, v19_0_3_1, v20, v20)), merge0(State0(v0_0_3_2, v10_0_3_2, v14_0_3_2, v17, v19_0_3_2, v20, v20), State0(v0_0_3_3, v10_0_3_3, v14_0_3_3, v17, v19_0_3_3, v20, v20)));
    total0_0 = merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0)));
    total0_0 = fold0(total0_0, thread, lane);
    let v25 = bitcast<f32>(size.v25);
    let v26_0 = divide_f32(total0_0.f0, v25);
    let v27_0 = total0_0.f1 - v9;
    let v28_0 = v27_0 >> u32(v4);
    let v29_0 = v28_0 & v6;
    let v30_0 = v27_0 ^ v29_0;
    let v31_0 = bitcast<f32>(v30_0);
    let v32_0 = total0_0.f2 - v13;
    let v33_0 = v32_0 >> u32(v4);
    let v34_0 = v33_0 & v6;
    let v35_0 = v32_0 ^ v34_0;
    let v36_0 = bitcast<f32>(v35_0);
    let v37 = bitcast<f32>(size.v37);
    let v38 = fence_f32(v25);
    let v39 = other_fence_f32(v37);
    let v40 = v38 - v39;
    let v41 = fence_f32(v40);
    let v42 = (v37 < v41) & both_numbers_f32(v37, v41);
    let v43_0 = is_finite_f32(total0_0.f4);
    let v44_0 = is_finite_f32(total0_0.f5);
    let v45_0 = v43_0 & v44_0;
    let v46 = f32(16.0);
    let v47_0 = total0_0.f6 * v46;
    let v48 = bitcast<f32>(size.v48);
    let v49_0 = select(v48, v47_0, v45_0);
    let v50_0 = divide_f32(v49_0, v41);
    let v51 = bitcast<f32>(size.v51);
    let v52_0 = select(v51, v50_0, v42);
    let v53_0 = sqrt_f32(v52_0);
    if (row0.inside && lane == 0u) { b1[row0.r0] = total0_0.f0; }
    if (row0.inside && lane == 0u) { b2[row0.r0] = v26_0; }
    if (row0.inside && lane == 0u) { b3[row0.r0] = v31_0; }
    if (row0.inside && lane == 0u) { b4[row0.r0] = v36_0; }
    if (row0.inside && lane == 0u) { b5[row0.r0] = v52_0; }
    if (row0.inside && lane == 0u) { b6[row0.r0] = v53_0; }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// GPUs divide by multiplying with a reciprocal. That makes the mean of equal numbers miss them
// by an ulp, and underflows for the largest divisors. Scaling and one correction mend both.
fn divide_f32(a: f32, b: f32) -> f32 {
    let scale = select(1.0, 0.25, magnitude_bits_f32(b) > 0x7e000000u);
    let top = fence_f32(a * scale); // Or `x / x` would be folded to 1, even for 0 and NaN.
    let bottom = b * scale;
    let rough = top / bottom;
    let better = fma(fma(-rough, bottom, top), 1.0 / bottom, rough);
    return select(rough, better, is_finite_f32(better) & (magnitude_bits_f32(rough) != 0u));
}

// A fence that the driver cannot tell from the other, even around the same value.
fn other_fence_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) | u32(size.zero));
}

fn both_numbers_f32(a: f32, b: f32) -> bool {
    return !(is_nan_f32(a) | is_nan_f32(b));
}

fn is_finite_f32(x: f32) -> bool {
    return magnitude_bits_f32(x) < 0x7f800000u;
}

// The hardware's root may miss by an ulp or two. Newton's step mends that, and needs only a rough
// 1 / (2 root), which negating the exponent gives to within 6%.
fn sqrt_f32(x: f32) -> f32 {
    let rough = fence_f32(sqrt(x));
    let slope = bitcast<f32>(0x7e730000u - bitcast<u32>(rough));
    let better = fma(fma(-rough, rough, x), slope, rough);
    return select(rough, better, bitcast<u32>(x) < 0x7f000000u);
}

fn magnitude_bits_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & (~u32(0) >> 1u);
}

fn is_nan_f32(x: f32) -> bool {
    return magnitude_bits_f32(x) > 0x7f800000u;
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}
