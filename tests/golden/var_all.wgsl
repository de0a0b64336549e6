/*
b0: input float32[33554432]
b1: output float32[1]
b2: scratch float32[16384]
kernel rows() columns(c0:33554432) in 4096 parts, by runs of 8192
  v0 = float32(1.0)
  v1 = b0[c0]
  v2 = float32(0.25)
  v3 = mul(v1, v2): float32
  v4 = float32(0.0)
  v5 = reduce squared_deviations(v0, v3, v4, v4)
  v6 = v5.0
  v7 = v5.1
  v8 = v5.2
  v9 = v5.3
  b2[part] = v6
  b2[part + 4096] = v7
  b2[part + 8192] = v8
  b2[part + 12288] = v9
  tiling rows: 1 threads x 1 loads x 1 wide; columns: 256 threads x 4 loads x 4 wide; columns fastest
kernel rows() columns(c0:4096)
  v0 = b2[c0]
  v1 = b2[c0 + 4096]
  v2 = b2[c0 + 8192]
  v3 = b2[c0 + 12288]
  v4 = reduce squared_deviations(v0, v1, v2, v3)
  v5 = v4.1
  v6 = v4.2
  v7 = v4.3
  v8 = opaque float32(0.0)
  v9 = opaque float32(3.3554432e+07)
  v10 = fence(v9): float32
  v11 = other_fence(v8): float32
  v12 = sub(v10, v11): float32
  v13 = fence(v12): float32
  v14 = lt(v8, v13): bool
  v15 = is_finite(v5): bool
  v16 = is_finite(v6): bool
  v17 = and(v15, v16): bool
  v18 = float32(16.0)
  v19 = mul(v7, v18): float32
  v20 = float32(nan)
  v21 = select(v17, v19, v20): float32
  v22 = div(v21, v13): float32
  v23 = opaque float32(nan)
  v24 = select(v14, v22, v23): float32
  b1[0] = v24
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
    tiles: u32,
    parts: u32,
    run: u32,
    store1_offset: u32,
    store2_offset: u32,
    store3_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> b0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> b2: array<f32>;

struct Row { inside: bool }

fn row_at(flat: u32, inside: bool) -> Row {
    var rest = flat;
    return Row(inside);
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

struct State0 { f0: f32, f1: f32, f2: f32, f3: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0), f32(0.0), f32(0.0), f32(0.0));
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
    return State0(m5_2, m5_7, m5_20, m5_26);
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
    let v0 = f32(1.0);
    let v2 = f32(0.25);
    let v4 = f32(0.0);
    var total0 = identity0();
    for (var start = begin; start < end; start += 4096u) {
        let column0 = locate_column(start + lane * 4u + 0u, end);
        let column1 = locate_column(start + lane * 4u + 1024u, end);
        let column2 = locate_column(start + lane * 4u + 2048u, end);
        let column3 = locate_column(start + lane * 4u + 3072u, end);
        let v1_0 = b0[(column0.c0) >> 2u];
        let v1_0_0 = v1_0.x;
        let v1_0_1 = v1_0.y;
        let v1_0_2 = v1_0.z;
        let v1_0_3 = v1_0.w;
        let v1_1 = b0[(column1.c0) >> 2u];
        let v1_1_0 = v1_1.x;
        let v1_1_1 = v1_1.y;
        let v1_1_2 = v1_1.z;
        let v1_1_3 = v1_1.w;
        let v1_2 = b0[(column2.c0) >> 2u];
        let v1_2_0 = v1_2.x;
        let v1_2_1 = v1_2.y;
        let v1_2_2 = v1_2.z;
        let v1_2_3 = v1_2.w;
        let v1_3 = b0[(column3.c0) >> 2u];
        let v1_3_0 = v1_3.x;
        let v1_3_1 = v1_3.y;
        let v1_3_2 = v1_3.z;
        let v1_3_3 = v1_3.w;
        let v3_0_0 = v1_0_0 * v2;
        let v3_0_1 = v1_0_1 * v2;
        let v3_0_2 = v1_0_2 * v2;
        let v3_0_3 = v1_0_3 * v2;
        let v3_1_0 = v1_1_0 * v2;
        let v3_1_1 = v1_1_1 * v2;
        let v3_1_2 = v1_1_2 * v2;
        let v3_1_3 = v1_1_3 * v2;
        let v3_2_0 = v1_2_0 * v2;
        let v3_2_1 = v1_2_1 * v2;
        let v3_2_2 = v1_2_2 * v2;
        let v3_2_3 = v1_2_3 * v2;
        let v3_3_0 = v1_3_0 * v2;
        let v3_3_1 = v1_3_1 * v2;
        let v3_3_2 = v1_3_2 * v2;
        let v3_3_3 = v1_3_3 * v2;
        let state0_0_0 = merge0(merge0(State0(v0, v3_0_0, v4, v4), State0(v0, v3_0_1, v4, v4)), merge0(State0(v0, v3_0_2, v4, v4), State0(v0, v3_0_3, v4, v4)));
        let state0_1_0 = merge0(merge0(State0(v0, v3_1_0, v4, v4), State0(v0, v3_1_1, v4, v4)), merge0(State0(v0, v3_1_2, v4, v4), State0(v0, v3_1_3, v4, v4)));
        let state0_2_0 = merge0(merge0(State0(v0, v3_2_0, v4, v4), State0(v0, v3_2_1, v4, v4)), merge0(State0(v0, v3_2_2, v4, v4), State0(v0, v3_2_3, v4, v4)));
        let state0_3_0 = merge0(merge0(State0(v0, v3_3_0, v4, v4), State0(v0, v3_3_1, v4, v4)), merge0(State0(v0, v3_3_2, v4, v4), State0(v0, v3_3_3, v4, v4)));
        total0 = merge0(total0, merge0(merge0(keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_1_0)), merge0(keep0(column2.inside, state0_2_0), keep0(column3.inside, state0_3_0))));
    }
    total0 = fold0(total0, thread, lane);
    if (row0.inside && lane == 0u) { b2[part] = total0.f0; }
    if (row0.inside && lane == 0u) { b2[part + size.store1_offset] = total0.f1; }
    if (row0.inside && lane == 0u) { b2[part + size.store2_offset] = total0.f2; }
    if (row0.inside && lane == 0u) { b2[part + size.store3_offset] = total0.f3; }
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
    v1_offset: u32,
    v2_offset: u32,
    v3_offset: u32,
    v8: u32,
    v9: u32,
    v20: u32,
    v23: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read_write> b1: array<f32>;
@group(0) @binding(2) var<storage, read> b2: array<vec4<f32>>;

struct Row { inside: bool }

fn row_at(flat: u32, inside: bool) -> Row {
    var rest = flat;
    return Row(inside);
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

struct State0 { f0: f32, f1: f32, f2: f32, f3: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0), f32(0.0), f32(0.0), f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m4_2 = a.f0 + b.f0;
    let m4_3 = f32(0.0);
    let m4_4 = m4_3 < a.f0;
    let m4_7 = select(b.f1, a.f1, m4_4);
    let m4_9 = m4_3 < b.f0;
    let m4_10 = b.f1 - m4_7;
    let m4_11 = fence_f32(m4_10);
    let m4_13 = b.f2 - a.f2;
    let m4_14 = m4_11 + m4_13;
    let m4_15 = select(m4_3, m4_14, m4_9);
    let m4_16 = f32(1.0);
    let m4_17 = select(m4_16, m4_2, m4_9);
    let m4_18 = b.f0 / m4_17;
    let m4_19 = m4_15 * m4_18;
    let m4_20 = a.f2 + m4_19;
    let m4_23 = a.f3 + b.f3;
    let m4_24 = m4_15 * a.f0;
    let m4_25 = m4_19 * m4_24;
    let m4_26 = m4_23 + m4_25;
    return State0(m4_2, m4_7, m4_20, m4_26);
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
    let column0 = locate_column(begin + lane * 4u + 0u, end);
    let column1 = locate_column(begin + lane * 4u + 1024u, end);
    let column2 = locate_column(begin + lane * 4u + 2048u, end);
    let column3 = locate_column(begin + lane * 4u + 3072u, end);

    var total0 = identity0();
    let v0_0 = b2[(column0.c0) >> 2u];
    let v0_0_0 = v0_0.x;
    let v0_0_1 = v0_0.y;
    let v0_0_2 = v0_0.z;
    let v0_0_3 = v0_0.w;
    let v0_1 = b2[(column1.c0) >> 2u];
    let v0_1_0 = v0_1.x;
    let v0_1_1 = v0_1.y;
    let v0_1_2 = v0_1.z;
    let v0_1_3 = v0_1.w;
    let v0_2 = b2[(column2.c0) >> 2u];
    let v0_2_0 = v0_2.x;
    let v0_2_1 = v0_2.y;
    let v0_2_2 = v0_2.z;
    let v0_2_3 = v0_2.w;
    let v0_3 = b2[(column3.c0) >> 2u];
    let v0_3_0 = v0_3.x;
    let v0_3_1 = v0_3.y;
    let v0_3_2 = v0_3.z;
    let v0_3_3 = v0_3.w;
    let v1_0 = b2[(column0.c0 + size.v1_offset) >> 2u];
    let v1_0_0 = v1_0.x;
    let v1_0_1 = v1_0.y;
    let v1_0_2 = v1_0.z;
    let v1_0_3 = v1_0.w;
    let v1_1 = b2[(column1.c0 + size.v1_offset) >> 2u];
    let v1_1_0 = v1_1.x;
    let v1_1_1 = v1_1.y;
    let v1_1_2 = v1_1.z;
    let v1_1_3 = v1_1.w;
    let v1_2 = b2[(column2.c0 + size.v1_offset) >> 2u];
    let v1_2_0 = v1_2.x;
    let v1_2_1 = v1_2.y;
    let v1_2_2 = v1_2.z;
    let v1_2_3 = v1_2.w;
    let v1_3 = b2[(column3.c0 + size.v1_offset) >> 2u];
    let v1_3_0 = v1_3.x;
    let v1_3_1 = v1_3.y;
    let v1_3_2 = v1_3.z;
    let v1_3_3 = v1_3.w;
    let v2_0 = b2[(column0.c0 + size.v2_offset) >> 2u];
    let v2_0_0 = v2_0.x;
    let v2_0_1 = v2_0.y;
    let v2_0_2 = v2_0.z;
    let v2_0_3 = v2_0.w;
    let v2_1 = b2[(column1.c0 + size.v2_offset) >> 2u];
    let v2_1_0 = v2_1.x;
    let v2_1_1 = v2_1.y;
    let v2_1_2 = v2_1.z;
    let v2_1_3 = v2_1.w;
    let v2_2 = b2[(column2.c0 + size.v2_offset) >> 2u];
    let v2_2_0 = v2_2.x;
    let v2_2_1 = v2_2.y;
    let v2_2_2 = v2_2.z;
    let v2_2_3 = v2_2.w;
    let v2_3 = b2[(column3.c0 + size.v2_offset) >> 2u];
    let v2_3_0 = v2_3.x;
    let v2_3_1 = v2_3.y;
    let v2_3_2 = v2_3.z;
    let v2_3_3 = v2_3.w;
    let v3_0 = b2[(column0.c0 + size.v3_offset) >> 2u];
    let v3_0_0 = v3_0.x;
    let v3_0_1 = v3_0.y;
    let v3_0_2 = v3_0.z;
    let v3_0_3 = v3_0.w;
    let v3_1 = b2[(column1.c0 + size.v3_offset) >> 2u];
    let v3_1_0 = v3_1.x;
    let v3_1_1 = v3_1.y;
    let v3_1_2 = v3_1.z;
    let v3_1_3 = v3_1.w;
    let v3_2 = b2[(column2.c0 + size.v3_offset) >> 2u];
    let v3_2_0 = v3_2.x;
    let v3_2_1 = v3_2.y;
    let v3_2_2 = v3_2.z;
    let v3_2_3 = v3_2.w;
    let v3_3 = b2[(column3.c0 + size.v3_offset) >> 2u];
    let v3_3_0 = v3_3.x;
    let v3_3_1 = v3_3.y;
    let v3_3_2 = v3_3.z;
    let v3_3_3 = v3_3.w;
    let state0_0_0 = merge0(merge0(State0(v0_0_0, v1_0_0, v2_0_0, v3_0_0), State0(v0_0_1, v1_0_1, v2_0_1, v3_0_1)), merge0(State0(v0_0_2, v1_0_2, v2_0_2, v3_0_2), State0(v0_0_3, v1_0_3, v2_0_3, v3_0_3)));
    let state0_1_0 = merge0(merge0(State0(v0_1_0, v1_1_0, v2_1_0, v3_1_0), State0(v0_1_1, v1_1_1, v2_1_1, v3_1_1)), merge0(State0(v0_1_2, v1_1_2, v2_1_2, v3_1_2), State0(v0_1_3, v1_1_3, v2_1_3, v3_1_3)));
    let state0_2_0 = merge0(merge0(State0(v0_2_0, v1_2_0, v2_2_0, v3_2_0), State0(v0_2_1, v1_2_1, v2_2_1, v3_2_1)), merge0(State0(v0_2_2, v1_2_2, v2_2_2, v3_2_2), State0(v0_2_3, v1_2_3, v2_2_3, v3_2_3)));
    let state0_3_0 = merge0(merge0(State0(v0_3_0, v1_3_0, v2_3_0, v3_3_0), State0(v0_3_1, v1_3_1, v2_3_1, v3_3_1)), merge0(State0(v0_3_2, v1_3_2, v2_3_2, v3_3_2), State0(v0_3_3, v1_3_3, v2_3_3, v3_3_3)));
    total0 = merge0(merge0(keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_1_0)), merge0(keep0(column2.inside, state0_2_0), keep0(column3.inside, state0_3_0)));
    total0 = fold0(total0, thread, lane);
    let v8 = bitcast<f32>(size.v8);
    let v9 = bitcast<f32>(size.v9);
    let v10 = fence_f32(v9);
    let v11 = other_fence_f32(v8);
    let v12 = v10 - v11;
    let v13 = fence_f32(v12);
    let v14 = (v8 < v13) & both_numbers_f32(v8, v13);
    let v15 = is_finite_f32(total0.f1);
    let v16 = is_finite_f32(total0.f2);
    let v17 = v15 & v16;
    let v18 = f32(16.0);
    let v19 = total0.f3 * v18;
    let v20 = bitcast<f32>(size.v20);
    let v21 = select(v20, v19, v17);
    let v22 = divide_f32(v21, v13);
    let v23 = bitcast<f32>(size.v23);
    let v24 = select(v23, v22, v14);
    if (row0.inside && lane == 0u) { b1[0u] = v24; }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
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
