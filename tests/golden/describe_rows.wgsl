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
  v3 = float32(3.5527137e-15)
  v4 = mul(v0, v3): float32
  v5 = fence(v4): float32
  v6 = reduce scaled_sum(v5)
  v7 = v6.0
  v8 = bitcast(v0): int32
  v9 = int32(31)
  v10 = shift_right(v8, v9): int32
  v11 = int32(2147483647)
  v12 = and(v10, v11): int32
  v13 = xor(v8, v12): int32
  v14 = int32(8388607)
  v15 = add(v13, v14): int32
  v16 = reduce min(v15)
  v17 = v16.0
  v18 = int32(-8388607)
  v19 = add(v13, v18): int32
  v20 = reduce max(v19)
  v21 = v20.0
  v22 = float32(1.0)
  v23 = float32(0.25)
  v24 = mul(v0, v23): float32
  v25 = fence(v24): float32
  v26 = float32(0.0)
  v27 = reduce wide_squared_deviations(v22, v25, v26, v26, v26)
  v28 = v27.1
  v29 = v27.2
  v30 = v27.3
  v31 = v27.4
  v32 = opaque float32(0.0)
  v33 = add(v2, v32): float32
  v34 = opaque float32(4096.0)
  v35 = div(v7, v34): float32
  v36 = is_finite(v35): bool
  v37 = div(v33, v34): float32
  v38 = is_finite(v37): bool
  v39 = opaque float32(2.8147498e+14)
  v40 = mul(v35, v39): float32
  v41 = select(v38, v37, v40): float32
  v42 = sub(v17, v14): int32
  v43 = shift_right(v42, v9): int32
  v44 = and(v43, v11): int32
  v45 = xor(v42, v44): int32
  v46 = bitcast(v45): float32
  v47 = lt(v41, v46): bool
  v48 = sub(v21, v18): int32
  v49 = shift_right(v48, v9): int32
  v50 = and(v49, v11): int32
  v51 = xor(v48, v50): int32
  v52 = bitcast(v51): float32
  v53 = lt(v52, v41): bool
  v54 = select(v53, v52, v41): float32
  v55 = select(v47, v46, v54): float32
  v56 = select(v36, v55, v41): float32
  v57 = opaque float32(2.7105053e-20)
  v58 = fence(v34): float32
  v59 = other_fence(v32): float32
  v60 = sub(v58, v59): float32
  v61 = fence(v60): float32
  v62 = abs(v61): float32
  v63 = opaque float32(1.0)
  v64 = min(v62, v63): float32
  v65 = mul(v57, v64): float32
  v66 = add(v28, v29): float32
  v67 = is_finite(v66): bool
  v68 = float32(16.0)
  v69 = mul(v31, v68): float32
  v70 = float32(nan)
  v71 = select(v67, v69, v70): float32
  v72 = lt(v65, v71): bool
  v73 = mul(v30, v68): float32
  v74 = select(v67, v73, v70): float32
  v75 = select(v72, v71, v74): float32
  v76 = div(v75, v61): float32
  v77 = convert(v72): float32
  v78 = fence(v77): float32
  v79 = opaque float32(7.9228163e+28)
  v80 = mul(v78, v79): float32
  v81 = add(v80, v63): float32
  v82 = mul(v76, v81): float32
  v83 = fence(v82): float32
  v84 = mul(v83, v81): float32
  v85 = sqrt(v76): float32
  v86 = mul(v85, v81): float32
  b1[r0] = v33
  b2[r0] = v56
  b3[r0] = v46
  b4[r0] = v52
  b5[r0] = v84
  b6[r0] = v86
  tiling rows: 4 threads x 1 loads x 1 wide; columns: 64 threads x 4 loads x 4 wide; columns fastest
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
    v32: u32,
    v34: u32,
    v39: u32,
    v57: u32,
    v63: u32,
    v70: u32,
    v79: u32,
    store0_offset: u32,
    store1_offset: u32,
    store2_offset: u32,
    store3_offset: u32,
    store4_offset: u32,
    store5_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<f32>;
@group(0) @binding(3) var<storage, read_write> out2: array<f32>;
@group(0) @binding(4) var<storage, read_write> out3: array<f32>;
@group(0) @binding(5) var<storage, read_write> out4: array<f32>;
@group(0) @binding(6) var<storage, read_write> out5: array<f32>;
@group(0) @binding(7) var<storage, read_write> out6: array<f32>;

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

struct State0 { f0: f32, f1: f32, f2: i32, f3: i32, f4: f32, f5: f32, f6: f32, f7: f32, f8: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0), f32(0.0), i32(2147483647), i32(-2147483648), f32(0.0), f32(0.0), f32(0.0), f32(0.0), f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m1_2 = a.f0 + b.f0;
    let m6_2 = a.f1 + b.f1;
    let m16_2 = min(a.f2, b.f2);
    let m20_2 = max(a.f3, b.f3);
    let m27_2 = a.f4 + b.f4;
    let m27_3 = f32(0.0);
    let m27_4 = m27_3 < a.f4;
    let m27_7 = select(b.f5, a.f5, m27_4);
    let m27_9 = m27_3 < b.f4;
    let m27_10 = b.f5 - m27_7;
    let m27_11 = fence_f32(m27_10);
    let m27_13 = b.f6 - a.f6;
    let m27_14 = m27_11 + m27_13;
    let m27_15 = select(m27_3, m27_14, m27_9);
    let m27_16 = f32(1.0);
    let m27_17 = select(m27_16, m27_2, m27_9);
    let m27_18 = b.f4 / m27_17;
    let m27_19 = m27_15 * m27_18;
    let m27_20 = a.f6 + m27_19;
    let m27_23 = a.f7 + b.f7;
    let m27_24 = m27_15 * a.f4;
    let m27_25 = m27_19 * m27_24;
    let m27_26 = m27_23 + m27_25;
    let m27_29 = a.f8 + b.f8;
    let m27_30 = f32(1.262177448353619e-29);
    let m27_31 = m27_15 * m27_30;
    let m27_32 = fence_f32(m27_31);
    let m27_33 = m27_32 * m27_32;
    let m27_34 = m27_18 * a.f4;
    let m27_35 = m27_33 * m27_34;
    let m27_36 = m27_29 + m27_35;
    return State0(m1_2, m6_2, m16_2, m20_2, m27_2, m27_7, m27_20, m27_26, m27_36);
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
        select(none.f7, state.f7, inside),
        select(none.f8, state.f8, inside),
    );
}

var<workgroup> shelf0: array<State0, THREADS>;

// Merges the lanes of a row in a fixed order, so every run gives the same bits.
// All lanes get the total. Every thread must call this: it holds barriers.
fn fold0(own: State0, thread: u32, lane: u32) -> State0 {
    var state = own;
    shelf0[thread] = state;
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
    let first_row = select(size.rows, tile * 4u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let v3 = f32(3.552713678800501e-15);
    let v9 = i32(31);
    let v11 = i32(2147483647);
    let v14 = i32(8388607);
    let v18 = i32(-8388607);
    let v22 = f32(1.0);
    let v23 = f32(0.25);
    let v26 = f32(0.0);
    var total0_0 = identity0();
    for (var start = begin; start < end; start += 1024u) {
        let column0 = locate_column(start + lane * 4u + 0u, end);
        let column1 = locate_column(start + lane * 4u + 256u, end);
        let column2 = locate_column(start + lane * 4u + 512u, end);
        let column3 = locate_column(start + lane * 4u + 768u, end);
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
        let v4_0_0_0 = v0_0_0_0 * v3;
        let v4_0_0_1 = v0_0_0_1 * v3;
        let v4_0_0_2 = v0_0_0_2 * v3;
        let v4_0_0_3 = v0_0_0_3 * v3;
        let v4_0_1_0 = v0_0_1_0 * v3;
        let v4_0_1_1 = v0_0_1_1 * v3;
        let v4_0_1_2 = v0_0_1_2 * v3;
        let v4_0_1_3 = v0_0_1_3 * v3;
        let v4_0_2_0 = v0_0_2_0 * v3;
        let v4_0_2_1 = v0_0_2_1 * v3;
        let v4_0_2_2 = v0_0_2_2 * v3;
        let v4_0_2_3 = v0_0_2_3 * v3;
        let v4_0_3_0 = v0_0_3_0 * v3;
        let v4_0_3_1 = v0_0_3_1 * v3;
        let v4_0_3_2 = v0_0_3_2 * v3;
        let v4_0_3_3 = v0_0_3_3 * v3;
        let v5_0_0_0 = fence_f32(v4_0_0_0);
        let v5_0_0_1 = fence_f32(v4_0_0_1);
        let v5_0_0_2 = fence_f32(v4_0_0_2);
        let v5_0_0_3 = fence_f32(v4_0_0_3);
        let v5_0_1_0 = fence_f32(v4_0_1_0);
        let v5_0_1_1 = fence_f32(v4_0_1_1);
        let v5_0_1_2 = fence_f32(v4_0_1_2);
        let v5_0_1_3 = fence_f32(v4_0_1_3);
        let v5_0_2_0 = fence_f32(v4_0_2_0);
        let v5_0_2_1 = fence_f32(v4_0_2_1);
        let v5_0_2_2 = fence_f32(v4_0_2_2);
        let v5_0_2_3 = fence_f32(v4_0_2_3);
        let v5_0_3_0 = fence_f32(v4_0_3_0);
        let v5_0_3_1 = fence_f32(v4_0_3_1);
        let v5_0_3_2 = fence_f32(v4_0_3_2);
        let v5_0_3_3 = fence_f32(v4_0_3_3);
        let v8_0_0_0 = bitcast<i32>(v0_0_0_0);
        let v8_0_0_1 = bitcast<i32>(v0_0_0_1);
        let v8_0_0_2 = bitcast<i32>(v0_0_0_2);
        let v8_0_0_3 = bitcast<i32>(v0_0_0_3);
        let v8_0_1_0 = bitcast<i32>(v0_0_1_0);
        let v8_0_1_1 = bitcast<i32>(v0_0_1_1);
        let v8_0_1_2 = bitcast<i32>(v0_0_1_2);
        let v8_0_1_3 = bitcast<i32>(v0_0_1_3);
        let v8_0_2_0 = bitcast<i32>(v0_0_2_0);
        let v8_0_2_1 = bitcast<i32>(v0_0_2_1);
        let v8_0_2_2 = bitcast<i32>(v0_0_2_2);
        let v8_0_2_3 = bitcast<i32>(v0_0_2_3);
        let v8_0_3_0 = bitcast<i32>(v0_0_3_0);
        let v8_0_3_1 = bitcast<i32>(v0_0_3_1);
        let v8_0_3_2 = bitcast<i32>(v0_0_3_2);
        let v8_0_3_3 = bitcast<i32>(v0_0_3_3);
        let v10_0_0_0 = v8_0_0_0 >> u32(v9);
        let v10_0_0_1 = v8_0_0_1 >> u32(v9);
        let v10_0_0_2 = v8_0_0_2 >> u32(v9);
        let v10_0_0_3 = v8_0_0_3 >> u32(v9);
        let v10_0_1_0 = v8_0_1_0 >> u32(v9);
        let v10_0_1_1 = v8_0_1_1 >> u32(v9);
        let v10_0_1_2 = v8_0_1_2 >> u32(v9);
        let v10_0_1_3 = v8_0_1_3 >> u32(v9);
        let v10_0_2_0 = v8_0_2_0 >> u32(v9);
        let v10_0_2_1 = v8_0_2_1 >> u32(v9);
        let v10_0_2_2 = v8_0_2_2 >> u32(v9);
        let v10_0_2_3 = v8_0_2_3 >> u32(v9);
        let v10_0_3_0 = v8_0_3_0 >> u32(v9);
        let v10_0_3_1 = v8_0_3_1 >> u32(v9);
        let v10_0_3_2 = v8_0_3_2 >> u32(v9);
        let v10_0_3_3 = v8_0_3_3 >> u32(v9);
        let v12_0_0_0 = v10_0_0_0 & v11;
        let v12_0_0_1 = v10_0_0_1 & v11;
        let v12_0_0_2 = v10_0_0_2 & v11;
        let v12_0_0_3 = v10_0_0_3 & v11;
        let v12_0_1_0 = v10_0_1_0 & v11;
        let v12_0_1_1 = v10_0_1_1 & v11;
        let v12_0_1_2 = v10_0_1_2 & v11;
        let v12_0_1_3 = v10_0_1_3 & v11;
        let v12_0_2_0 = v10_0_2_0 & v11;
        let v12_0_2_1 = v10_0_2_1 & v11;
        let v12_0_2_2 = v10_0_2_2 & v11;
        let v12_0_2_3 = v10_0_2_3 & v11;
        let v12_0_3_0 = v10_0_3_0 & v11;
        let v12_0_3_1 = v10_0_3_1 & v11;
        let v12_0_3_2 = v10_0_3_2 & v11;
        let v12_0_3_3 = v10_0_3_3 & v11;
        let v13_0_0_0 = v8_0_0_0 ^ v12_0_0_0;
        let v13_0_0_1 = v8_0_0_1 ^ v12_0_0_1;
        let v13_0_0_2 = v8_0_0_2 ^ v12_0_0_2;
        let v13_0_0_3 = v8_0_0_3 ^ v12_0_0_3;
        let v13_0_1_0 = v8_0_1_0 ^ v12_0_1_0;
        let v13_0_1_1 = v8_0_1_1 ^ v12_0_1_1;
        let v13_0_1_2 = v8_0_1_2 ^ v12_0_1_2;
        let v13_0_1_3 = v8_0_1_3 ^ v12_0_1_3;
        let v13_0_2_0 = v8_0_2_0 ^ v12_0_2_0;
        let v13_0_2_1 = v8_0_2_1 ^ v12_0_2_1;
        let v13_0_2_2 = v8_0_2_2 ^ v12_0_2_2;
        let v13_0_2_3 = v8_0_2_3 ^ v12_0_2_3;
        let v13_0_3_0 = v8_0_3_0 ^ v12_0_3_0;
        let v13_0_3_1 = v8_0_3_1 ^ v12_0_3_1;
        let v13_0_3_2 = v8_0_3_2 ^ v12_0_3_2;
        let v13_0_3_3 = v8_0_3_3 ^ v12_0_3_3;
        let v15_0_0_0 = v13_0_0_0 + v14;
        let v15_0_0_1 = v13_0_0_1 + v14;
        let v15_0_0_2 = v13_0_0_2 + v14;
        let v15_0_0_3 = v13_0_0_3 + v14;
        let v15_0_1_0 = v13_0_1_0 + v14;
        let v15_0_1_1 = v13_0_1_1 + v14;
        let v15_0_1_2 = v13_0_1_2 + v14;
        let v15_0_1_3 = v13_0_1_3 + v14;
        let v15_0_2_0 = v13_0_2_0 + v14;
        let v15_0_2_1 = v13_0_2_1 + v14;
        let v15_0_2_2 = v13_0_2_2 + v14;
        let v15_0_2_3 = v13_0_2_3 + v14;
        let v15_0_3_0 = v13_0_3_0 + v14;
        let v15_0_3_1 = v13_0_3_1 + v14;
        let v15_0_3_2 = v13_0_3_2 + v14;
        let v15_0_3_3 = v13_0_3_3 + v14;
        let v19_0_0_0 = v13_0_0_0 + v18;
        let v19_0_0_1 = v13_0_0_1 + v18;
        let v19_0_0_2 = v13_0_0_2 + v18;
        let v19_0_0_3 = v13_0_0_3 + v18;
        let v19_0_1_0 = v13_0_1_0 + v18;
        let v19_0_1_1 = v13_0_1_1 + v18;
        let v19_0_1_2 = v13_0_1_2 + v18;
        let v19_0_1_3 = v13_0_1_3 + v18;
        let v19_0_2_0 = v13_0_2_0 + v18;
        let v19_0_2_1 = v13_0_2_1 + v18;
        let v19_0_2_2 = v13_0_2_2 + v18;
        let v19_0_2_3 = v13_0_2_3 + v18;
        let v19_0_3_0 = v13_0_3_0 + v18;
        let v19_0_3_1 = v13_0_3_1 + v18;
        let v19_0_3_2 = v13_0_3_2 + v18;
        let v19_0_3_3 = v13_0_3_3 + v18;
        let v24_0_0_0 = v0_0_0_0 * v23;
        let v24_0_0_1 = v0_0_0_1 * v23;
        let v24_0_0_2 = v0_0_0_2 * v23;
        let v24_0_0_3 = v0_0_0_3 * v23;
        let v24_0_1_0 = v0_0_1_0 * v23;
        let v24_0_1_1 = v0_0_1_1 * v23;
        let v24_0_1_2 = v0_0_1_2 * v23;
        let v24_0_1_3 = v0_0_1_3 * v23;
        let v24_0_2_0 = v0_0_2_0 * v23;
        let v24_0_2_1 = v0_0_2_1 * v23;
        let v24_0_2_2 = v0_0_2_2 * v23;
        let v24_0_2_3 = v0_0_2_3 * v23;
        let v24_0_3_0 = v0_0_3_0 * v23;
        let v24_0_3_1 = v0_0_3_1 * v23;
        let v24_0_3_2 = v0_0_3_2 * v23;
        let v24_0_3_3 = v0_0_3_3 * v23;
        let v25_0_0_0 = fence_f32(v24_0_0_0);
        let v25_0_0_1 = fence_f32(v24_0_0_1);
        let v25_0_0_2 = fence_f32(v24_0_0_2);
        let v25_0_0_3 = fence_f32(v24_0_0_3);
        let v25_0_1_0 = fence_f32(v24_0_1_0);
        let v25_0_1_1 = fence_f32(v24_0_1_1);
        let v25_0_1_2 = fence_f32(v24_0_1_2);
        let v25_0_1_3 = fence_f32(v24_0_1_3);
        let v25_0_2_0 = fence_f32(v24_0_2_0);
        let v25_0_2_1 = fence_f32(v24_0_2_1);
        let v25_0_2_2 = fence_f32(v24_0_2_2);
        let v25_0_2_3 = fence_f32(v24_0_2_3);
        let v25_0_3_0 = fence_f32(v24_0_3_0);
        let v25_0_3_1 = fence_f32(v24_0_3_1);
        let v25_0_3_2 = fence_f32(v24_0_3_2);
        let v25_0_3_3 = fence_f32(v24_0_3_3);
        let state0_0_0_0 = merge0(merge0(State0(v0_0_0_0, v5_0_0_0, v15_0_0_0, v19_0_0_0, v22, v25_0_0_0, v26, v26, v26), State0(v0_0_0_1, v5_0_0_1, v15_0_0_1, v19_0_0_1, v22, v25_0_0_1, v26, v26, v26)), merge0(State0(v0_0_0_2, v5_0_0_2, v15_0_0_2, v19_0_0_2, v22, v25_0_0_2, v26, v26, v26), State0(v0_0_0_3, v5_0_0_3, v15_0_0_3, v19_0_0_3, v22, v25_0_0_3, v26, v26, v26)));
        let state0_0_1_0 = merge0(merge0(State0(v0_0_1_0, v5_0_1_0, v15_0_1_0, v19_0_1_0, v22, v25_0_1_0, v26, v26, v26), State0(v0_0_1_1, v5_0_1_1, v15_0_1_1, v19_0_1_1, v22, v25_0_1_1, v26, v26, v26)), merge0(State0(v0_0_1_2, v5_0_1_2, v15_0_1_2, v19_0_1_2, v22, v25_0_1_2, v26, v26, v26), State0(v0_0_1_3, v5_0_1_3, v15_0_1_3, v19_0_1_3, v22, v25_0_1_3, v26, v26, v26)));
        let state0_0_2_0 = merge0(merge0(State0(v0_0_2_0, v5_0_2_0, v15_0_2_0, v19_0_2_0, v22, v25_0_2_0, v26, v26, v26), State0(v0_0_2_1, v5_0_2_1, v15_0_2_1, v19_0_2_1, v22, v25_0_2_1, v26, v26, v26)), merge0(State0(v0_0_2_2, v5_0_2_2, v15_0_2_2, v19_0_2_2, v22, v25_0_2_2, v26, v26, v26), State0(v0_0_2_3, v5_0_2_3, v15_0_2_3, v19_0_2_3, v22, v25_0_2_3, v26, v26, v26)));
        let state0_0_3_0 = merge0(merge0(State0(v0_0_3_0, v5_0_3_0, v15_0_3_0, v19_0_3_0, v22, v25_0_3_0, v26, v26, v26), State0(v0_0_3_1, v5_0_3_1, v15_0_3_1, v19_0_3_1, v22, v25_0_3_1, v26, v26, v26)), merge0(State0(v0_0_3_2, v5_0_3_2, v15_0_3_2, v19_0_3_2, v22, v25_0_3_2, v26, v26, v26), State0(v0_0_3_3, v5_0_3_3, v15_0_3_3, v19_0_3_3, v22, v25_0_3_3, v26, v26, v26)));
        total0_0 = merge0(total0_0, merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0))));
    }
    total0_0 = fold0(total0_0, thread, lane);
    if (lane == 0u) {
        let v32 = bitcast<f32>(size.v32);
        let v33_0 = total0_0.f0 + v32;
        let v34 = bitcast<f32>(size.v34);
        let v35_0 = divide_f32(total0_0.f1, v34);
        let v36_0 = is_finite_f32(v35_0);
        let v37_0 = divide_f32(v33_0, v34);
        let v38_0 = is_finite_f32(v37_0);
        let v39 = bitcast<f32>(size.v39);
        let v40_0 = v35_0 * v39;
        let v41_0 = select(v40_0, v37_0, v38_0);
        let v42_0 = total0_0.f2 - v14;
        let v43_0 = v42_0 >> u32(v9);
        let v44_0 = v43_0 & v11;
        let v45_0 = v42_0 ^ v44_0;
        let v46_0 = bitcast<f32>(v45_0);
        let v47_0 = (v41_0 < v46_0) & both_numbers_f32(v41_0, v46_0);
        let v48_0 = total0_0.f3 - v18;
        let v49_0 = v48_0 >> u32(v9);
        let v50_0 = v49_0 & v11;
        let v51_0 = v48_0 ^ v50_0;
        let v52_0 = bitcast<f32>(v51_0);
        let v53_0 = (v52_0 < v41_0) & both_numbers_f32(v52_0, v41_0);
        let v54_0 = select(v41_0, v52_0, v53_0);
        let v55_0 = select(v54_0, v46_0, v47_0);
        let v56_0 = select(v41_0, v55_0, v36_0);
        let v57 = bitcast<f32>(size.v57);
        let v58 = fence_f32(v34);
        let v59 = other_fence_f32(v32);
        let v60 = v58 - v59;
        let v61 = fence_f32(v60);
        let v62 = abs_f32(v61);
        let v63 = bitcast<f32>(size.v63);
        let v64 = min_f32(v62, v63);
        let v65 = v57 * v64;
        let v66_0 = total0_0.f5 + total0_0.f6;
        let v67_0 = is_finite_f32(v66_0);
        let v68 = f32(16.0);
        let v69_0 = total0_0.f8 * v68;
        let v70 = bitcast<f32>(size.v70);
        let v71_0 = select(v70, v69_0, v67_0);
        let v72_0 = (v65 < v71_0) & both_numbers_f32(v65, v71_0);
        let v73_0 = total0_0.f7 * v68;
        let v74_0 = select(v70, v73_0, v67_0);
        let v75_0 = select(v74_0, v71_0, v72_0);
        let v76_0 = divide_f32(v75_0, v61);
        let v77_0 = f32(v72_0);
        let v78_0 = fence_f32(v77_0);
        let v79 = bitcast<f32>(size.v79);
        let v80_0 = v78_0 * v79;
        let v81_0 = v80_0 + v63;
        let v82_0 = v76_0 * v81_0;
        let v83_0 = fence_f32(v82_0);
        let v84_0 = v83_0 * v81_0;
        let v85_0 = sqrt_f32(v76_0);
        let v86_0 = v85_0 * v81_0;
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store0_offset] = v33_0; }
        if (row0.inside && lane == 0u) { out2[row0.r0 + size.store1_offset] = v56_0; }
        if (row0.inside && lane == 0u) { out3[row0.r0 + size.store2_offset] = v46_0; }
        if (row0.inside && lane == 0u) { out4[row0.r0 + size.store3_offset] = v52_0; }
        if (row0.inside && lane == 0u) { out5[row0.r0 + size.store4_offset] = v84_0; }
        if (row0.inside && lane == 0u) { out6[row0.r0 + size.store5_offset] = v86_0; }
    }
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

fn is_finite_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) < 0x7f800000u;
}

fn both_numbers_f32(a: f32, b: f32) -> bool {
    return !(is_nan_f32(a) | is_nan_f32(b));
}

// A fence that the driver cannot tell from the other, even around the same value.
fn other_fence_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) | u32(size.zero));
}

fn abs_f32(x: f32) -> f32 {
    return bitcast<f32>(magnitude_bits_f32(x));
}

// As signed integers, floats are in order unless both are negative.
fn min_f32(a: f32, b: f32) -> f32 {
    let p = bitcast<i32>(a);
    let q = bitcast<i32>(b);
    let bits = bitcast<u32>(select(min(p, q), max(p, q), (p & q) < i32(0)));
    return bitcast<f32>(select(0x7fc00000u ^ u32(size.zero), bits, both_numbers_f32(a, b)));
}

// The hardware's root may miss by an ulp or two. Newton's step mends that, unless it would
// underflow. It needs only a rough 1 / (2 root), which negating the exponent gives to within 6%.
fn sqrt_f32(x: f32) -> f32 {
    let rough = fence_f32(sqrt(x));
    let slope = bitcast<f32>(0x7e730000u - bitcast<u32>(rough));
    let head = head_f32(rough);
    let left_over = fence_f32(x - head * head) - fence_f32(rough - head) * (rough + head);
    let root = select(rough, rough + fence_f32(left_over) * slope, bitcast<u32>(x) - 0x0c800000u < 0x72800000u);
    return select(odd_root_f32(x), root, is_ordinary_f32(x));
}

// The leading half of the bits. A product of two of these is exact, with or without a true `fma`.
fn head_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) & ~u32(4095));
}

// The square root of any other number.
fn odd_root_f32(x: f32) -> f32 {
    let sign = sign_bit_f32(x);
    let whole = select(0x7fc00000u ^ u32(size.zero), bitcast<u32>(x), sign == u32(0));
    return bitcast<f32>(select(whole, sign, exponent_field_f32(x) == 0));
}

// Whether `x` is positive, finite and not subnormal.
fn is_ordinary_f32(x: f32) -> bool {
    let least = u32(1) << 23u;
    return bitcast<u32>(fence_f32(x)) - least < 0x7f800000u - least;
}

fn sign_bit_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & ~(~u32(0) >> 1u);
}

// The biased exponent, which is 0 for zeros and subnormal numbers.
fn exponent_field_f32(x: f32) -> i32 {
    return i32(magnitude_bits_f32(x) >> 23u);
}

fn magnitude_bits_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & (~u32(0) >> 1u);
}

fn is_nan_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) > 0x7f800000u;
}

// Fast-math would take a test of these bits for a test of the float, and answer it itself.
fn hidden_magnitude_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & ((~u32(0) >> 1u) ^ u32(size.zero));
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}
