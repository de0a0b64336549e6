/*
b0: input float32[8388608]
b1: output float32[256]
b2: scratch float32[10240]
kernel rows(r0:256) columns(c0:32, c1:1024) in 8 parts, by runs of 4096
  v0 = float32(1.0)
  v1 = b0[262144*c0 + c1 + 1024*r0]
  v2 = float32(0.25)
  v3 = mul(v1, v2): float32
  v4 = fence(v3): float32
  v5 = float32(0.0)
  v6 = reduce wide_squared_deviations(v0, v4, v5, v5, v5)
  v7 = v6.0
  v8 = v6.1
  v9 = v6.2
  v10 = v6.3
  v11 = v6.4
  b2[part + 8*r0] = v7
  b2[part + 8*r0 + 2048] = v8
  b2[part + 8*r0 + 4096] = v9
  b2[part + 8*r0 + 6144] = v10
  b2[part + 8*r0 + 8192] = v11
  tiling rows: 1 threads x 1 loads x 1 wide; columns: 256 threads x 4 loads x 4 wide; columns fastest
kernel rows(r0:256) columns(c0:8)
  v0 = b2[c0 + 8*r0]
  v1 = b2[c0 + 8*r0 + 2048]
  v2 = b2[c0 + 8*r0 + 4096]
  v3 = b2[c0 + 8*r0 + 6144]
  v4 = b2[c0 + 8*r0 + 8192]
  v5 = reduce wide_squared_deviations(v0, v1, v2, v3, v4)
  v6 = v5.1
  v7 = v5.2
  v8 = v5.3
  v9 = v5.4
  v10 = opaque float32(2.7105053e-20)
  v11 = opaque float32(32768.0)
  v12 = fence(v11): float32
  v13 = opaque float32(1.0)
  v14 = other_fence(v13): float32
  v15 = sub(v12, v14): float32
  v16 = fence(v15): float32
  v17 = abs(v16): float32
  v18 = min(v17, v13): float32
  v19 = mul(v10, v18): float32
  v20 = add(v6, v7): float32
  v21 = is_finite(v20): bool
  v22 = float32(16.0)
  v23 = mul(v9, v22): float32
  v24 = float32(nan)
  v25 = select(v21, v23, v24): float32
  v26 = lt(v19, v25): bool
  v27 = mul(v8, v22): float32
  v28 = select(v21, v27, v24): float32
  v29 = select(v26, v25, v28): float32
  v30 = div(v29, v16): float32
  v31 = sqrt(v30): float32
  v32 = convert(v26): float32
  v33 = fence(v32): float32
  v34 = opaque float32(7.9228163e+28)
  v35 = mul(v33, v34): float32
  v36 = add(v35, v13): float32
  v37 = mul(v31, v36): float32
  b1[r0] = v37
  tiling rows: 256 threads x 2 loads x 1 wide; columns: 1 threads x 2 loads x 4 wide; columns fastest
*/

// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    zero: u32,
    grid_width: u32,
    first_group: u32,
    end_group: u32,
    rows: u32,
    columns: u32,
    tiles: u32,
    parts: u32,
    run: u32,
    c1: u32,
    v1_c0: u32,
    v1_r0: u32,
    v1_offset: u32,
    store0_r0: u32,
    store0_offset: u32,
    store1_r0: u32,
    store1_offset: u32,
    store2_r0: u32,
    store2_offset: u32,
    store3_r0: u32,
    store3_offset: u32,
    store4_r0: u32,
    store4_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<f32>;

struct Row { r0: u32, inside: bool }

fn row_at(flat: u32, inside: bool) -> Row {
    var rest = flat;
    return Row(rest, inside);
}

fn locate_row(flat: u32) -> Row {
    return row_at(min(flat, (size.rows - 1u) & ~0u), flat < size.rows);
}

struct Column { c0: u32, c1: u32, inside: bool }

fn column_at(flat: u32, inside: bool) -> Column {
    var rest = flat;
    let c1 = rest % size.c1;
    rest /= size.c1;
    return Column(rest, c1, inside);
}

fn locate_column(flat: u32, end: u32) -> Column {
    return column_at(min(flat, end - 4u), flat < end);
}

const THREADS = 256u;
const LANES = 256u;
const LANE_STRIDE = 1u;

struct State0 { f0: f32, f1: f32, f2: f32, f3: f32, f4: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0), f32(0.0), f32(0.0), f32(0.0), f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m6_2 = a.f0 + b.f0;
    let m6_3 = f32(0.0);
    let m6_4 = m6_3 < a.f0;
    let m6_7 = select(b.f1, a.f1, m6_4);
    let m6_9 = m6_3 < b.f0;
    let m6_10 = b.f1 - m6_7;
    let m6_11 = fence_f32(m6_10);
    let m6_13 = b.f2 - a.f2;
    let m6_14 = m6_11 + m6_13;
    let m6_15 = select(m6_3, m6_14, m6_9);
    let m6_16 = f32(1.0);
    let m6_17 = select(m6_16, m6_2, m6_9);
    let m6_18 = b.f0 / m6_17;
    let m6_19 = m6_15 * m6_18;
    let m6_20 = a.f2 + m6_19;
    let m6_23 = a.f3 + b.f3;
    let m6_24 = m6_15 * a.f0;
    let m6_25 = m6_19 * m6_24;
    let m6_26 = m6_23 + m6_25;
    let m6_29 = a.f4 + b.f4;
    let m6_30 = f32(1.262177448353619e-29);
    let m6_31 = m6_15 * m6_30;
    let m6_32 = fence_f32(m6_31);
    let m6_33 = m6_32 * m6_32;
    let m6_34 = m6_18 * a.f0;
    let m6_35 = m6_33 * m6_34;
    let m6_36 = m6_29 + m6_35;
    return State0(m6_2, m6_7, m6_20, m6_26, m6_36);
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

    let tile = group / size.parts;
    let part = group % size.parts;
    let begin = part * size.run;
    let end = min(begin + size.run, size.columns);
    // The grid is a rectangle, so its last workgroups may have no rows.
    let first_row = select(size.rows, tile * 1u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let column0 = locate_column(begin + lane * 4u + 0u, end);
    let column1 = locate_column(begin + lane * 4u + 1024u, end);
    let column2 = locate_column(begin + lane * 4u + 2048u, end);
    let column3 = locate_column(begin + lane * 4u + 3072u, end);
    let v0 = f32(1.0);
    let v2 = f32(0.25);
    let v5 = f32(0.0);
    var total0_0 = identity0();
    let v1_0_0 = in0[(column0.c0 * size.v1_c0 + column0.c1 + row0.r0 * size.v1_r0 + size.v1_offset) >> 2u];
    let v1_0_0_0 = v1_0_0.x;
    let v1_0_0_1 = v1_0_0.y;
    let v1_0_0_2 = v1_0_0.z;
    let v1_0_0_3 = v1_0_0.w;
    let v1_0_1 = in0[(column1.c0 * size.v1_c0 + column1.c1 + row0.r0 * size.v1_r0 + size.v1_offset) >> 2u];
    let v1_0_1_0 = v1_0_1.x;
    let v1_0_1_1 = v1_0_1.y;
    let v1_0_1_2 = v1_0_1.z;
    let v1_0_1_3 = v1_0_1.w;
    let v1_0_2 = in0[(column2.c0 * size.v1_c0 + column2.c1 + row0.r0 * size.v1_r0 + size.v1_offset) >> 2u];
    let v1_0_2_0 = v1_0_2.x;
    let v1_0_2_1 = v1_0_2.y;
    let v1_0_2_2 = v1_0_2.z;
    let v1_0_2_3 = v1_0_2.w;
    let v1_0_3 = in0[(column3.c0 * size.v1_c0 + column3.c1 + row0.r0 * size.v1_r0 + size.v1_offset) >> 2u];
    let v1_0_3_0 = v1_0_3.x;
    let v1_0_3_1 = v1_0_3.y;
    let v1_0_3_2 = v1_0_3.z;
    let v1_0_3_3 = v1_0_3.w;
    let v3_0_0_0 = v1_0_0_0 * v2;
    let v3_0_0_1 = v1_0_0_1 * v2;
    let v3_0_0_2 = v1_0_0_2 * v2;
    let v3_0_0_3 = v1_0_0_3 * v2;
    let v3_0_1_0 = v1_0_1_0 * v2;
    let v3_0_1_1 = v1_0_1_1 * v2;
    let v3_0_1_2 = v1_0_1_2 * v2;
    let v3_0_1_3 = v1_0_1_3 * v2;
    let v3_0_2_0 = v1_0_2_0 * v2;
    let v3_0_2_1 = v1_0_2_1 * v2;
    let v3_0_2_2 = v1_0_2_2 * v2;
    let v3_0_2_3 = v1_0_2_3 * v2;
    let v3_0_3_0 = v1_0_3_0 * v2;
    let v3_0_3_1 = v1_0_3_1 * v2;
    let v3_0_3_2 = v1_0_3_2 * v2;
    let v3_0_3_3 = v1_0_3_3 * v2;
    let v4_0_0_0 = fence_f32(v3_0_0_0);
    let v4_0_0_1 = fence_f32(v3_0_0_1);
    let v4_0_0_2 = fence_f32(v3_0_0_2);
    let v4_0_0_3 = fence_f32(v3_0_0_3);
    let v4_0_1_0 = fence_f32(v3_0_1_0);
    let v4_0_1_1 = fence_f32(v3_0_1_1);
    let v4_0_1_2 = fence_f32(v3_0_1_2);
    let v4_0_1_3 = fence_f32(v3_0_1_3);
    let v4_0_2_0 = fence_f32(v3_0_2_0);
    let v4_0_2_1 = fence_f32(v3_0_2_1);
    let v4_0_2_2 = fence_f32(v3_0_2_2);
    let v4_0_2_3 = fence_f32(v3_0_2_3);
    let v4_0_3_0 = fence_f32(v3_0_3_0);
    let v4_0_3_1 = fence_f32(v3_0_3_1);
    let v4_0_3_2 = fence_f32(v3_0_3_2);
    let v4_0_3_3 = fence_f32(v3_0_3_3);
    let state0_0_0_0 = merge0(merge0(State0(v0, v4_0_0_0, v5, v5, v5), State0(v0, v4_0_0_1, v5, v5, v5)), merge0(State0(v0, v4_0_0_2, v5, v5, v5), State0(v0, v4_0_0_3, v5, v5, v5)));
    let state0_0_1_0 = merge0(merge0(State0(v0, v4_0_1_0, v5, v5, v5), State0(v0, v4_0_1_1, v5, v5, v5)), merge0(State0(v0, v4_0_1_2, v5, v5, v5), State0(v0, v4_0_1_3, v5, v5, v5)));
    let state0_0_2_0 = merge0(merge0(State0(v0, v4_0_2_0, v5, v5, v5), State0(v0, v4_0_2_1, v5, v5, v5)), merge0(State0(v0, v4_0_2_2, v5, v5, v5), State0(v0, v4_0_2_3, v5, v5, v5)));
    let state0_0_3_0 = merge0(merge0(State0(v0, v4_0_3_0, v5, v5, v5), State0(v0, v4_0_3_1, v5, v5, v5)), merge0(State0(v0, v4_0_3_2, v5, v5, v5), State0(v0, v4_0_3_3, v5, v5, v5)));
    total0_0 = merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0)));
    total0_0 = fold0(total0_0, thread, lane);
    if (lane == 0u) {
        if (row0.inside && lane == 0u) { out1[part + row0.r0 * size.store0_r0 + size.store0_offset] = total0_0.f0; }
        if (row0.inside && lane == 0u) { out1[part + row0.r0 * size.store1_r0 + size.store1_offset] = total0_0.f1; }
        if (row0.inside && lane == 0u) { out1[part + row0.r0 * size.store2_r0 + size.store2_offset] = total0_0.f2; }
        if (row0.inside && lane == 0u) { out1[part + row0.r0 * size.store3_r0 + size.store3_offset] = total0_0.f3; }
        if (row0.inside && lane == 0u) { out1[part + row0.r0 * size.store4_r0 + size.store4_offset] = total0_0.f4; }
    }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}

// ---- next kernel ----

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
    v1_r0: u32,
    v1_offset: u32,
    v2_r0: u32,
    v2_offset: u32,
    v3_r0: u32,
    v3_offset: u32,
    v4_r0: u32,
    v4_offset: u32,
    v10: u32,
    v11: u32,
    v13: u32,
    v24: u32,
    v34: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<f32>;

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
const LANES = 1u;
const LANE_STRIDE = 1u;

struct State0 { f0: f32, f1: f32, f2: f32, f3: f32, f4: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0), f32(0.0), f32(0.0), f32(0.0), f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m5_2 = a.f0 + b.f0;
    let m5_3 = f32(0.0);
    let m5_4 = m5_3 < a.f0;
    let m5_7 = select(b.f1, a.f1, m5_4);
    let m5_9 = m5_3 < b.f0;
    let m5_10 = b.f1 - m5_7;
    let m5_11 = fence_f32(m5_10);
    let m5_13 = b.f2 - a.f2;
    let m5_14 = m5_11 + m5_13;
    let m5_15 = select(m5_3, m5_14, m5_9);
    let m5_16 = f32(1.0);
    let m5_17 = select(m5_16, m5_2, m5_9);
    let m5_18 = b.f0 / m5_17;
    let m5_19 = m5_15 * m5_18;
    let m5_20 = a.f2 + m5_19;
    let m5_23 = a.f3 + b.f3;
    let m5_24 = m5_15 * a.f0;
    let m5_25 = m5_19 * m5_24;
    let m5_26 = m5_23 + m5_25;
    let m5_29 = a.f4 + b.f4;
    let m5_30 = f32(1.262177448353619e-29);
    let m5_31 = m5_15 * m5_30;
    let m5_32 = fence_f32(m5_31);
    let m5_33 = m5_32 * m5_32;
    let m5_34 = m5_18 * a.f0;
    let m5_35 = m5_33 * m5_34;
    let m5_36 = m5_29 + m5_35;
    return State0(m5_2, m5_7, m5_20, m5_26, m5_36);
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
    );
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
    let first_row = select(size.rows, tile * 512u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let row1 = locate_row(first_row + 256u);
    let column0 = locate_column(begin + lane * 4u + 0u, end);
    let column1 = locate_column(begin + lane * 4u + 4u, end);

    var total0_0 = identity0();
    var total0_1 = identity0();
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
    let v0_1_0 = in0[(column0.c0 + row1.r0 * size.v0_r0 + size.v0_offset) >> 2u];
    let v0_1_0_0 = v0_1_0.x;
    let v0_1_0_1 = v0_1_0.y;
    let v0_1_0_2 = v0_1_0.z;
    let v0_1_0_3 = v0_1_0.w;
    let v0_1_1 = in0[(column1.c0 + row1.r0 * size.v0_r0 + size.v0_offset) >> 2u];
    let v0_1_1_0 = v0_1_1.x;
    let v0_1_1_1 = v0_1_1.y;
    let v0_1_1_2 = v0_1_1.z;
    let v0_1_1_3 = v0_1_1.w;
    let v1_0_0 = in0[(column0.c0 + row0.r0 * size.v1_r0 + size.v1_offset) >> 2u];
    let v1_0_0_0 = v1_0_0.x;
    let v1_0_0_1 = v1_0_0.y;
    let v1_0_0_2 = v1_0_0.z;
    let v1_0_0_3 = v1_0_0.w;
    let v1_0_1 = in0[(column1.c0 + row0.r0 * size.v1_r0 + size.v1_offset) >> 2u];
    let v1_0_1_0 = v1_0_1.x;
    let v1_0_1_1 = v1_0_1.y;
    let v1_0_1_2 = v1_0_1.z;
    let v1_0_1_3 = v1_0_1.w;
    let v1_1_0 = in0[(column0.c0 + row1.r0 * size.v1_r0 + size.v1_offset) >> 2u];
    let v1_1_0_0 = v1_1_0.x;
    let v1_1_0_1 = v1_1_0.y;
    let v1_1_0_2 = v1_1_0.z;
    let v1_1_0_3 = v1_1_0.w;
    let v1_1_1 = in0[(column1.c0 + row1.r0 * size.v1_r0 + size.v1_offset) >> 2u];
    let v1_1_1_0 = v1_1_1.x;
    let v1_1_1_1 = v1_1_1.y;
    let v1_1_1_2 = v1_1_1.z;
    let v1_1_1_3 = v1_1_1.w;
    let v2_0_0 = in0[(column0.c0 + row0.r0 * size.v2_r0 + size.v2_offset) >> 2u];
    let v2_0_0_0 = v2_0_0.x;
    let v2_0_0_1 = v2_0_0.y;
    let v2_0_0_2 = v2_0_0.z;
    let v2_0_0_3 = v2_0_0.w;
    let v2_0_1 = in0[(column1.c0 + row0.r0 * size.v2_r0 + size.v2_offset) >> 2u];
    let v2_0_1_0 = v2_0_1.x;
    let v2_0_1_1 = v2_0_1.y;
    let v2_0_1_2 = v2_0_1.z;
    let v2_0_1_3 = v2_0_1.w;
    let v2_1_0 = in0[(column0.c0 + row1.r0 * size.v2_r0 + size.v2_offset) >> 2u];
    let v2_1_0_0 = v2_1_0.x;
    let v2_1_0_1 = v2_1_0.y;
    let v2_1_0_2 = v2_1_0.z;
    let v2_1_0_3 = v2_1_0.w;
    let v2_1_1 = in0[(column1.c0 + row1.r0 * size.v2_r0 + size.v2_offset) >> 2u];
    let v2_1_1_0 = v2_1_1.x;
    let v2_1_1_1 = v2_1_1.y;
    let v2_1_1_2 = v2_1_1.z;
    let v2_1_1_3 = v2_1_1.w;
    let v3_0_0 = in0[(column0.c0 + row0.r0 * size.v3_r0 + size.v3_offset) >> 2u];
    let v3_0_0_0 = v3_0_0.x;
    let v3_0_0_1 = v3_0_0.y;
    let v3_0_0_2 = v3_0_0.z;
    let v3_0_0_3 = v3_0_0.w;
    let v3_0_1 = in0[(column1.c0 + row0.r0 * size.v3_r0 + size.v3_offset) >> 2u];
    let v3_0_1_0 = v3_0_1.x;
    let v3_0_1_1 = v3_0_1.y;
    let v3_0_1_2 = v3_0_1.z;
    let v3_0_1_3 = v3_0_1.w;
    let v3_1_0 = in0[(column0.c0 + row1.r0 * size.v3_r0 + size.v3_offset) >> 2u];
    let v3_1_0_0 = v3_1_0.x;
    let v3_1_0_1 = v3_1_0.y;
    let v3_1_0_2 = v3_1_0.z;
    let v3_1_0_3 = v3_1_0.w;
    let v3_1_1 = in0[(column1.c0 + row1.r0 * size.v3_r0 + size.v3_offset) >> 2u];
    let v3_1_1_0 = v3_1_1.x;
    let v3_1_1_1 = v3_1_1.y;
    let v3_1_1_2 = v3_1_1.z;
    let v3_1_1_3 = v3_1_1.w;
    let v4_0_0 = in0[(column0.c0 + row0.r0 * size.v4_r0 + size.v4_offset) >> 2u];
    let v4_0_0_0 = v4_0_0.x;
    let v4_0_0_1 = v4_0_0.y;
    let v4_0_0_2 = v4_0_0.z;
    let v4_0_0_3 = v4_0_0.w;
    let v4_0_1 = in0[(column1.c0 + row0.r0 * size.v4_r0 + size.v4_offset) >> 2u];
    let v4_0_1_0 = v4_0_1.x;
    let v4_0_1_1 = v4_0_1.y;
    let v4_0_1_2 = v4_0_1.z;
    let v4_0_1_3 = v4_0_1.w;
    let v4_1_0 = in0[(column0.c0 + row1.r0 * size.v4_r0 + size.v4_offset) >> 2u];
    let v4_1_0_0 = v4_1_0.x;
    let v4_1_0_1 = v4_1_0.y;
    let v4_1_0_2 = v4_1_0.z;
    let v4_1_0_3 = v4_1_0.w;
    let v4_1_1 = in0[(column1.c0 + row1.r0 * size.v4_r0 + size.v4_offset) >> 2u];
    let v4_1_1_0 = v4_1_1.x;
    let v4_1_1_1 = v4_1_1.y;
    let v4_1_1_2 = v4_1_1.z;
    let v4_1_1_3 = v4_1_1.w;
    let state0_0_0_0 = merge0(merge0(State0(v0_0_0_0, v1_0_0_0, v2_0_0_0, v3_0_0_0, v4_0_0_0), State0(v0_0_0_1, v1_0_0_1, v2_0_0_1, v3_0_0_1, v4_0_0_1)), merge0(State0(v0_0_0_2, v1_0_0_2, v2_0_0_2, v3_0_0_2, v4_0_0_2), State0(v0_0_0_3, v1_0_0_3, v2_0_0_3, v3_0_0_3, v4_0_0_3)));
    let state0_0_1_0 = merge0(merge0(State0(v0_0_1_0, v1_0_1_0, v2_0_1_0, v3_0_1_0, v4_0_1_0), State0(v0_0_1_1, v1_0_1_1, v2_0_1_1, v3_0_1_1, v4_0_1_1)), merge0(State0(v0_0_1_2, v1_0_1_2, v2_0_1_2, v3_0_1_2, v4_0_1_2), State0(v0_0_1_3, v1_0_1_3, v2_0_1_3, v3_0_1_3, v4_0_1_3)));
    let state0_1_0_0 = merge0(merge0(State0(v0_1_0_0, v1_1_0_0, v2_1_0_0, v3_1_0_0, v4_1_0_0), State0(v0_1_0_1, v1_1_0_1, v2_1_0_1, v3_1_0_1, v4_1_0_1)), merge0(State0(v0_1_0_2, v1_1_0_2, v2_1_0_2, v3_1_0_2, v4_1_0_2), State0(v0_1_0_3, v1_1_0_3, v2_1_0_3, v3_1_0_3, v4_1_0_3)));
    let state0_1_1_0 = merge0(merge0(State0(v0_1_1_0, v1_1_1_0, v2_1_1_0, v3_1_1_0, v4_1_1_0), State0(v0_1_1_1, v1_1_1_1, v2_1_1_1, v3_1_1_1, v4_1_1_1)), merge0(State0(v0_1_1_2, v1_1_1_2, v2_1_1_2, v3_1_1_2, v4_1_1_2), State0(v0_1_1_3, v1_1_1_3, v2_1_1_3, v3_1_1_3, v4_1_1_3)));
    total0_0 = merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0));
    total0_1 = merge0(keep0(column0.inside, state0_1_0_0), keep0(column1.inside, state0_1_1_0));
    if (lane == 0u) {
        let v10 = bitcast<f32>(size.v10);
        let v11 = bitcast<f32>(size.v11);
        let v12 = fence_f32(v11);
        let v13 = bitcast<f32>(size.v13);
        let v14 = other_fence_f32(v13);
        let v15 = v12 - v14;
        let v16 = fence_f32(v15);
        let v17 = abs_f32(v16);
        let v18 = min_f32(v17, v13);
        let v19 = v10 * v18;
        let v20_0 = total0_0.f1 + total0_0.f2;
        let v20_1 = total0_1.f1 + total0_1.f2;
        let v21_0 = is_finite_f32(v20_0);
        let v21_1 = is_finite_f32(v20_1);
        let v22 = f32(16.0);
        let v23_0 = total0_0.f4 * v22;
        let v23_1 = total0_1.f4 * v22;
        let v24 = bitcast<f32>(size.v24);
        let v25_0 = select(v24, v23_0, v21_0);
        let v25_1 = select(v24, v23_1, v21_1);
        let v26_0 = (v19 < v25_0) & both_numbers_f32(v19, v25_0);
        let v26_1 = (v19 < v25_1) & both_numbers_f32(v19, v25_1);
        let v27_0 = total0_0.f3 * v22;
        let v27_1 = total0_1.f3 * v22;
        let v28_0 = select(v24, v27_0, v21_0);
        let v28_1 = select(v24, v27_1, v21_1);
        let v29_0 = select(v28_0, v25_0, v26_0);
        let v29_1 = select(v28_1, v25_1, v26_1);
        let v30_0 = divide_f32(v29_0, v16);
        let v30_1 = divide_f32(v29_1, v16);
        let v31_0 = sqrt_f32(v30_0);
        let v31_1 = sqrt_f32(v30_1);
        let v32_0 = f32(v26_0);
        let v32_1 = f32(v26_1);
        let v33_0 = fence_f32(v32_0);
        let v33_1 = fence_f32(v32_1);
        let v34 = bitcast<f32>(size.v34);
        let v35_0 = v33_0 * v34;
        let v35_1 = v33_1 * v34;
        let v36_0 = v35_0 + v13;
        let v36_1 = v35_1 + v13;
        let v37_0 = v31_0 * v36_0;
        let v37_1 = v31_1 * v36_1;
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store0_offset] = v37_0; }
        if (row1.inside && lane == 0u) { out1[row1.r0 + size.store0_offset] = v37_1; }
    }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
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

fn is_finite_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) < 0x7f800000u;
}

fn both_numbers_f32(a: f32, b: f32) -> bool {
    return !(is_nan_f32(a) | is_nan_f32(b));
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
