/*
b0: input float32[6220800]
b1: output float32[3]
b2: scratch float32[24320]
kernel rows(r0:3) columns(c0:2073600) in 2025 parts, by runs of 1024
  v0 = b0[3*c0 + r0]
  v1 = float32(3.5527137e-15)
  v2 = mul(v0, v1): float32
  v3 = fence(v2): float32
  v4 = reduce scaled_sum(v3)
  v5 = reduce sum(v0)
  v6 = reduce bounds(v0, v0)
  v7 = v4.0
  v8 = v5.0
  v9 = v6.0
  v10 = v6.1
  b2[3*part + r0] = v7
  b2[3*part + r0 + 6080] = v8
  b2[3*part + r0 + 12160] = v9
  b2[3*part + r0 + 18240] = v10
  tiling rows: 3 threads x 1 loads x 1 wide; columns: 64 threads x 16 loads x 1 wide; rows fastest
kernel rows(r0:3) columns(c0:2025)
  v0 = b2[3*c0 + r0]
  v1 = reduce scaled_sum(v0)
  v2 = v1.0
  v3 = b2[3*c0 + r0 + 6080]
  v4 = reduce sum(v3)
  v5 = v4.0
  v6 = b2[3*c0 + r0 + 12160]
  v7 = b2[3*c0 + r0 + 18240]
  v8 = reduce bounds(v6, v7)
  v9 = v8.0
  v10 = v8.1
  v11 = opaque float32(2.0736e+06)
  v12 = div(v2, v11): float32
  v13 = is_finite(v12): bool
  v14 = opaque float32(0.0)
  v15 = add(v5, v14): float32
  v16 = div(v15, v11): float32
  v17 = is_finite(v16): bool
  v18 = opaque float32(2.8147498e+14)
  v19 = mul(v12, v18): float32
  v20 = select(v17, v16, v19): float32
  v21 = lt(v20, v9): bool
  v22 = lt(v10, v20): bool
  v23 = select(v22, v10, v20): float32
  v24 = select(v21, v9, v23): float32
  v25 = select(v13, v24, v20): float32
  b1[r0] = v25
  tiling rows: 6 threads x 1 loads x 1 wide; columns: 32 threads x 16 loads x 1 wide; rows fastest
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
    m6_none0: u32,
    m6_none1: u32,
    v0_c0: u32,
    v0_offset: u32,
    store0_part: u32,
    store0_offset: u32,
    store1_part: u32,
    store1_offset: u32,
    store2_part: u32,
    store2_offset: u32,
    store3_part: u32,
    store3_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<f32>;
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
    return column_at(min(flat, end - 1u), flat < end);
}

const THREADS = 192u;
const LANES = 64u;
const LANE_STRIDE = 3u;

struct State0 { f0: f32, f1: f32, f2: f32, f3: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0), f32(0.0), bitcast<f32>(size.m6_none0), bitcast<f32>(size.m6_none1));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m4_2 = a.f0 + b.f0;
    let m5_2 = a.f1 + b.f1;
    let m6_2 = min(a.f2, b.f2);
    let m6_5 = max(a.f3, b.f3);
    return State0(m4_2, m5_2, m6_2, m6_5);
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
    let seat = thread % LANE_STRIDE;

    let tile = group % size.tiles;
    let part = group / size.tiles;
    let begin = part * size.run;
    let end = min(begin + size.run, size.columns);
    // The grid is a rectangle, so its last workgroups may have no rows.
    let first_row = select(size.rows, tile * 3u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let column0 = locate_column(begin + lane * 1u + 0u, end);
    let column1 = locate_column(begin + lane * 1u + 64u, end);
    let column2 = locate_column(begin + lane * 1u + 128u, end);
    let column3 = locate_column(begin + lane * 1u + 192u, end);
    let column4 = locate_column(begin + lane * 1u + 256u, end);
    let column5 = locate_column(begin + lane * 1u + 320u, end);
    let column6 = locate_column(begin + lane * 1u + 384u, end);
    let column7 = locate_column(begin + lane * 1u + 448u, end);
    let column8 = locate_column(begin + lane * 1u + 512u, end);
    let column9 = locate_column(begin + lane * 1u + 576u, end);
    let column10 = locate_column(begin + lane * 1u + 640u, end);
    let column11 = locate_column(begin + lane * 1u + 704u, end);
    let column12 = locate_column(begin + lane * 1u + 768u, end);
    let column13 = locate_column(begin + lane * 1u + 832u, end);
    let column14 = locate_column(begin + lane * 1u + 896u, end);
    let column15 = locate_column(begin + lane * 1u + 960u, end);
    let v1 = f32(3.552713678800501e-15);
    var total0_0 = identity0();
    let v0_0_0 = in0[column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_1 = in0[column1.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_2 = in0[column2.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_3 = in0[column3.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_4 = in0[column4.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_5 = in0[column5.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_6 = in0[column6.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_7 = in0[column7.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_8 = in0[column8.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_9 = in0[column9.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_10 = in0[column10.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_11 = in0[column11.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_12 = in0[column12.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_13 = in0[column13.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_14 = in0[column14.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v0_0_15 = in0[column15.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
    let v2_0_0 = v0_0_0 * v1;
    let v2_0_1 = v0_0_1 * v1;
    let v2_0_2 = v0_0_2 * v1;
    let v2_0_3 = v0_0_3 * v1;
    let v2_0_4 = v0_0_4 * v1;
    let v2_0_5 = v0_0_5 * v1;
    let v2_0_6 = v0_0_6 * v1;
    let v2_0_7 = v0_0_7 * v1;
    let v2_0_8 = v0_0_8 * v1;
    let v2_0_9 = v0_0_9 * v1;
    let v2_0_10 = v0_0_10 * v1;
    let v2_0_11 = v0_0_11 * v1;
    let v2_0_12 = v0_0_12 * v1;
    let v2_0_13 = v0_0_13 * v1;
    let v2_0_14 = v0_0_14 * v1;
    let v2_0_15 = v0_0_15 * v1;
    let v3_0_0 = fence_f32(v2_0_0);
    let v3_0_1 = fence_f32(v2_0_1);
    let v3_0_2 = fence_f32(v2_0_2);
    let v3_0_3 = fence_f32(v2_0_3);
    let v3_0_4 = fence_f32(v2_0_4);
    let v3_0_5 = fence_f32(v2_0_5);
    let v3_0_6 = fence_f32(v2_0_6);
    let v3_0_7 = fence_f32(v2_0_7);
    let v3_0_8 = fence_f32(v2_0_8);
    let v3_0_9 = fence_f32(v2_0_9);
    let v3_0_10 = fence_f32(v2_0_10);
    let v3_0_11 = fence_f32(v2_0_11);
    let v3_0_12 = fence_f32(v2_0_12);
    let v3_0_13 = fence_f32(v2_0_13);
    let v3_0_14 = fence_f32(v2_0_14);
    let v3_0_15 = fence_f32(v2_0_15);
    let state0_0_0 = State0(v3_0_0, v0_0_0, v0_0_0, v0_0_0);
    let state0_0_1 = State0(v3_0_1, v0_0_1, v0_0_1, v0_0_1);
    let state0_0_2 = State0(v3_0_2, v0_0_2, v0_0_2, v0_0_2);
    let state0_0_3 = State0(v3_0_3, v0_0_3, v0_0_3, v0_0_3);
    let state0_0_4 = State0(v3_0_4, v0_0_4, v0_0_4, v0_0_4);
    let state0_0_5 = State0(v3_0_5, v0_0_5, v0_0_5, v0_0_5);
    let state0_0_6 = State0(v3_0_6, v0_0_6, v0_0_6, v0_0_6);
    let state0_0_7 = State0(v3_0_7, v0_0_7, v0_0_7, v0_0_7);
    let state0_0_8 = State0(v3_0_8, v0_0_8, v0_0_8, v0_0_8);
    let state0_0_9 = State0(v3_0_9, v0_0_9, v0_0_9, v0_0_9);
    let state0_0_10 = State0(v3_0_10, v0_0_10, v0_0_10, v0_0_10);
    let state0_0_11 = State0(v3_0_11, v0_0_11, v0_0_11, v0_0_11);
    let state0_0_12 = State0(v3_0_12, v0_0_12, v0_0_12, v0_0_12);
    let state0_0_13 = State0(v3_0_13, v0_0_13, v0_0_13, v0_0_13);
    let state0_0_14 = State0(v3_0_14, v0_0_14, v0_0_14, v0_0_14);
    let state0_0_15 = State0(v3_0_15, v0_0_15, v0_0_15, v0_0_15);
    total0_0 = merge0(merge0(merge0(merge0(keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_0_1)), merge0(keep0(column2.inside, state0_0_2), keep0(column3.inside, state0_0_3))), merge0(merge0(keep0(column4.inside, state0_0_4), keep0(column5.inside, state0_0_5)), merge0(keep0(column6.inside, state0_0_6), keep0(column7.inside, state0_0_7)))), merge0(merge0(merge0(keep0(column8.inside, state0_0_8), keep0(column9.inside, state0_0_9)), merge0(keep0(column10.inside, state0_0_10), keep0(column11.inside, state0_0_11))), merge0(merge0(keep0(column12.inside, state0_0_12), keep0(column13.inside, state0_0_13)), merge0(keep0(column14.inside, state0_0_14), keep0(column15.inside, state0_0_15)))));
    total0_0 = fold0(total0_0, thread, lane);
    if (lane == 0u) {
        if (row0.inside && lane == 0u) { out1[part * size.store0_part + row0.r0 + size.store0_offset] = total0_0.f0; }
        if (row0.inside && lane == 0u) { out1[part * size.store1_part + row0.r0 + size.store1_offset] = total0_0.f1; }
        if (row0.inside && lane == 0u) { out1[part * size.store2_part + row0.r0 + size.store2_offset] = total0_0.f2; }
        if (row0.inside && lane == 0u) { out1[part * size.store3_part + row0.r0 + size.store3_offset] = total0_0.f3; }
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
    m8_none0: u32,
    m8_none1: u32,
    v0_c0: u32,
    v0_offset: u32,
    v3_c0: u32,
    v3_offset: u32,
    v6_c0: u32,
    v6_offset: u32,
    v7_c0: u32,
    v7_offset: u32,
    v11: u32,
    v14: u32,
    v18: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<f32>;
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
    return column_at(min(flat, end - 1u), flat < end);
}

const THREADS = 192u;
const LANES = 32u;
const LANE_STRIDE = 6u;

struct State0 { f0: f32, f1: f32, f2: f32, f3: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0), f32(0.0), bitcast<f32>(size.m8_none0), bitcast<f32>(size.m8_none1));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m1_2 = a.f0 + b.f0;
    let m4_2 = a.f1 + b.f1;
    let m8_2 = min(a.f2, b.f2);
    let m8_5 = max(a.f3, b.f3);
    return State0(m1_2, m4_2, m8_2, m8_5);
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
    let seat = thread % LANE_STRIDE;
    let tile = group;
    let begin = 0u;
    let end = size.columns;
    // The grid is a rectangle, so its last workgroups may have no rows.
    let first_row = select(size.rows, tile * 6u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);

    var total0_0 = identity0();
    {
        // Masking each single element is dear, and hides its state's constants, so whole steps don't.
        var start = begin;
        for (; start + 512u <= end; start += 512u) {
            let column0 = column_at(start + lane * 1u + 0u, true);
            let column1 = column_at(start + lane * 1u + 32u, true);
            let column2 = column_at(start + lane * 1u + 64u, true);
            let column3 = column_at(start + lane * 1u + 96u, true);
            let column4 = column_at(start + lane * 1u + 128u, true);
            let column5 = column_at(start + lane * 1u + 160u, true);
            let column6 = column_at(start + lane * 1u + 192u, true);
            let column7 = column_at(start + lane * 1u + 224u, true);
            let column8 = column_at(start + lane * 1u + 256u, true);
            let column9 = column_at(start + lane * 1u + 288u, true);
            let column10 = column_at(start + lane * 1u + 320u, true);
            let column11 = column_at(start + lane * 1u + 352u, true);
            let column12 = column_at(start + lane * 1u + 384u, true);
            let column13 = column_at(start + lane * 1u + 416u, true);
            let column14 = column_at(start + lane * 1u + 448u, true);
            let column15 = column_at(start + lane * 1u + 480u, true);
            let v0_0_0 = in0[column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_1 = in0[column1.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_2 = in0[column2.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_3 = in0[column3.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_4 = in0[column4.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_5 = in0[column5.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_6 = in0[column6.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_7 = in0[column7.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_8 = in0[column8.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_9 = in0[column9.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_10 = in0[column10.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_11 = in0[column11.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_12 = in0[column12.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_13 = in0[column13.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_14 = in0[column14.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_15 = in0[column15.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v3_0_0 = in0[column0.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_1 = in0[column1.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_2 = in0[column2.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_3 = in0[column3.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_4 = in0[column4.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_5 = in0[column5.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_6 = in0[column6.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_7 = in0[column7.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_8 = in0[column8.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_9 = in0[column9.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_10 = in0[column10.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_11 = in0[column11.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_12 = in0[column12.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_13 = in0[column13.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_14 = in0[column14.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_15 = in0[column15.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v6_0_0 = in0[column0.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_1 = in0[column1.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_2 = in0[column2.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_3 = in0[column3.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_4 = in0[column4.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_5 = in0[column5.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_6 = in0[column6.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_7 = in0[column7.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_8 = in0[column8.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_9 = in0[column9.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_10 = in0[column10.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_11 = in0[column11.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_12 = in0[column12.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_13 = in0[column13.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_14 = in0[column14.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_15 = in0[column15.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v7_0_0 = in0[column0.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_1 = in0[column1.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_2 = in0[column2.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_3 = in0[column3.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_4 = in0[column4.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_5 = in0[column5.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_6 = in0[column6.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_7 = in0[column7.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_8 = in0[column8.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_9 = in0[column9.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_10 = in0[column10.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_11 = in0[column11.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_12 = in0[column12.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_13 = in0[column13.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_14 = in0[column14.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_15 = in0[column15.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let state0_0_0 = State0(v0_0_0, v3_0_0, v6_0_0, v7_0_0);
            let state0_0_1 = State0(v0_0_1, v3_0_1, v6_0_1, v7_0_1);
            let state0_0_2 = State0(v0_0_2, v3_0_2, v6_0_2, v7_0_2);
            let state0_0_3 = State0(v0_0_3, v3_0_3, v6_0_3, v7_0_3);
            let state0_0_4 = State0(v0_0_4, v3_0_4, v6_0_4, v7_0_4);
            let state0_0_5 = State0(v0_0_5, v3_0_5, v6_0_5, v7_0_5);
            let state0_0_6 = State0(v0_0_6, v3_0_6, v6_0_6, v7_0_6);
            let state0_0_7 = State0(v0_0_7, v3_0_7, v6_0_7, v7_0_7);
            let state0_0_8 = State0(v0_0_8, v3_0_8, v6_0_8, v7_0_8);
            let state0_0_9 = State0(v0_0_9, v3_0_9, v6_0_9, v7_0_9);
            let state0_0_10 = State0(v0_0_10, v3_0_10, v6_0_10, v7_0_10);
            let state0_0_11 = State0(v0_0_11, v3_0_11, v6_0_11, v7_0_11);
            let state0_0_12 = State0(v0_0_12, v3_0_12, v6_0_12, v7_0_12);
            let state0_0_13 = State0(v0_0_13, v3_0_13, v6_0_13, v7_0_13);
            let state0_0_14 = State0(v0_0_14, v3_0_14, v6_0_14, v7_0_14);
            let state0_0_15 = State0(v0_0_15, v3_0_15, v6_0_15, v7_0_15);
            total0_0 = merge0(total0_0, merge0(merge0(merge0(merge0(state0_0_0, state0_0_1), merge0(state0_0_2, state0_0_3)), merge0(merge0(state0_0_4, state0_0_5), merge0(state0_0_6, state0_0_7))), merge0(merge0(merge0(state0_0_8, state0_0_9), merge0(state0_0_10, state0_0_11)), merge0(merge0(state0_0_12, state0_0_13), merge0(state0_0_14, state0_0_15)))));
        }
        if (start < end) {
            let column0 = locate_column(start + lane * 1u + 0u, end);
            let column1 = locate_column(start + lane * 1u + 32u, end);
            let column2 = locate_column(start + lane * 1u + 64u, end);
            let column3 = locate_column(start + lane * 1u + 96u, end);
            let column4 = locate_column(start + lane * 1u + 128u, end);
            let column5 = locate_column(start + lane * 1u + 160u, end);
            let column6 = locate_column(start + lane * 1u + 192u, end);
            let column7 = locate_column(start + lane * 1u + 224u, end);
            let column8 = locate_column(start + lane * 1u + 256u, end);
            let column9 = locate_column(start + lane * 1u + 288u, end);
            let column10 = locate_column(start + lane * 1u + 320u, end);
            let column11 = locate_column(start + lane * 1u + 352u, end);
            let column12 = locate_column(start + lane * 1u + 384u, end);
            let column13 = locate_column(start + lane * 1u + 416u, end);
            let column14 = locate_column(start + lane * 1u + 448u, end);
            let column15 = locate_column(start + lane * 1u + 480u, end);
            let v0_0_0 = in0[column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_1 = in0[column1.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_2 = in0[column2.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_3 = in0[column3.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_4 = in0[column4.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_5 = in0[column5.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_6 = in0[column6.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_7 = in0[column7.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_8 = in0[column8.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_9 = in0[column9.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_10 = in0[column10.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_11 = in0[column11.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_12 = in0[column12.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_13 = in0[column13.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_14 = in0[column14.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v0_0_15 = in0[column15.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v3_0_0 = in0[column0.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_1 = in0[column1.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_2 = in0[column2.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_3 = in0[column3.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_4 = in0[column4.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_5 = in0[column5.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_6 = in0[column6.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_7 = in0[column7.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_8 = in0[column8.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_9 = in0[column9.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_10 = in0[column10.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_11 = in0[column11.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_12 = in0[column12.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_13 = in0[column13.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_14 = in0[column14.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v3_0_15 = in0[column15.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let v6_0_0 = in0[column0.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_1 = in0[column1.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_2 = in0[column2.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_3 = in0[column3.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_4 = in0[column4.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_5 = in0[column5.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_6 = in0[column6.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_7 = in0[column7.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_8 = in0[column8.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_9 = in0[column9.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_10 = in0[column10.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_11 = in0[column11.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_12 = in0[column12.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_13 = in0[column13.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_14 = in0[column14.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v6_0_15 = in0[column15.c0 * size.v6_c0 + row0.r0 + size.v6_offset];
            let v7_0_0 = in0[column0.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_1 = in0[column1.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_2 = in0[column2.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_3 = in0[column3.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_4 = in0[column4.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_5 = in0[column5.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_6 = in0[column6.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_7 = in0[column7.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_8 = in0[column8.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_9 = in0[column9.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_10 = in0[column10.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_11 = in0[column11.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_12 = in0[column12.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_13 = in0[column13.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_14 = in0[column14.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let v7_0_15 = in0[column15.c0 * size.v7_c0 + row0.r0 + size.v7_offset];
            let state0_0_0 = State0(v0_0_0, v3_0_0, v6_0_0, v7_0_0);
            let state0_0_1 = State0(v0_0_1, v3_0_1, v6_0_1, v7_0_1);
            let state0_0_2 = State0(v0_0_2, v3_0_2, v6_0_2, v7_0_2);
            let state0_0_3 = State0(v0_0_3, v3_0_3, v6_0_3, v7_0_3);
            let state0_0_4 = State0(v0_0_4, v3_0_4, v6_0_4, v7_0_4);
            let state0_0_5 = State0(v0_0_5, v3_0_5, v6_0_5, v7_0_5);
            let state0_0_6 = State0(v0_0_6, v3_0_6, v6_0_6, v7_0_6);
            let state0_0_7 = State0(v0_0_7, v3_0_7, v6_0_7, v7_0_7);
            let state0_0_8 = State0(v0_0_8, v3_0_8, v6_0_8, v7_0_8);
            let state0_0_9 = State0(v0_0_9, v3_0_9, v6_0_9, v7_0_9);
            let state0_0_10 = State0(v0_0_10, v3_0_10, v6_0_10, v7_0_10);
            let state0_0_11 = State0(v0_0_11, v3_0_11, v6_0_11, v7_0_11);
            let state0_0_12 = State0(v0_0_12, v3_0_12, v6_0_12, v7_0_12);
            let state0_0_13 = State0(v0_0_13, v3_0_13, v6_0_13, v7_0_13);
            let state0_0_14 = State0(v0_0_14, v3_0_14, v6_0_14, v7_0_14);
            let state0_0_15 = State0(v0_0_15, v3_0_15, v6_0_15, v7_0_15);
            total0_0 = merge0(total0_0, merge0(merge0(merge0(merge0(keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_0_1)), merge0(keep0(column2.inside, state0_0_2), keep0(column3.inside, state0_0_3))), merge0(merge0(keep0(column4.inside, state0_0_4), keep0(column5.inside, state0_0_5)), merge0(keep0(column6.inside, state0_0_6), keep0(column7.inside, state0_0_7)))), merge0(merge0(merge0(keep0(column8.inside, state0_0_8), keep0(column9.inside, state0_0_9)), merge0(keep0(column10.inside, state0_0_10), keep0(column11.inside, state0_0_11))), merge0(merge0(keep0(column12.inside, state0_0_12), keep0(column13.inside, state0_0_13)), merge0(keep0(column14.inside, state0_0_14), keep0(column15.inside, state0_0_15))))));
        }
    }
    total0_0 = fold0(total0_0, thread, lane);
    if (lane == 0u) {
        let v11 = bitcast<f32>(size.v11);
        let v12_0 = divide_f32(total0_0.f0, v11);
        let v13_0 = is_finite_f32(v12_0);
        let v14 = bitcast<f32>(size.v14);
        let v15_0 = total0_0.f1 + v14;
        let v16_0 = divide_f32(v15_0, v11);
        let v17_0 = is_finite_f32(v16_0);
        let v18 = bitcast<f32>(size.v18);
        let v19_0 = v12_0 * v18;
        let v20_0 = select(v19_0, v16_0, v17_0);
        let v21_0 = (v20_0 < total0_0.f2) & both_numbers_f32(v20_0, total0_0.f2);
        let v22_0 = (total0_0.f3 < v20_0) & both_numbers_f32(total0_0.f3, v20_0);
        let v23_0 = select(v20_0, total0_0.f3, v22_0);
        let v24_0 = select(v23_0, total0_0.f2, v21_0);
        let v25_0 = select(v20_0, v24_0, v13_0);
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store0_offset] = v25_0; }
    }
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

fn is_nan_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) > 0x7f800000u;
}

// Fast-math would take a test of these bits for a test of the float, and answer it itself.
fn hidden_magnitude_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & ((~u32(0) >> 1u) ^ u32(size.zero));
}

fn magnitude_bits_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & (~u32(0) >> 1u);
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// The leading half of the bits. A product of two of these is exact, with or without a true `fma`.
fn head_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) & ~u32(4095));
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}
