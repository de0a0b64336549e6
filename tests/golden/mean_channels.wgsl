/*
b0: input float32[6220800]
b1: output float32[3]
b2: scratch float32[6080]
kernel rows(r0:3) columns(c0:2073600) in 2025 parts, by runs of 1024
  v0 = b0[3*c0 + r0]
  v1 = reduce sum(v0)
  v2 = v1.0
  b2[3*part + r0] = v2
  tiling rows: 3 threads x 1 loads x 1 wide; columns: 64 threads x 16 loads x 1 wide; rows fastest
kernel rows(r0:3) columns(c0:2025)
  v0 = b2[3*c0 + r0]
  v1 = reduce sum(v0)
  v2 = v1.0
  v3 = opaque float32(2.0736e+06)
  v4 = div(v2, v3): float32
  b1[r0] = v4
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
    v0_c0: u32,
    store0_part: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> b0: array<f32>;
@group(0) @binding(2) var<storage, read_write> b2: array<f32>;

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

struct State0 { f0: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m1_2 = a.f0 + b.f0;
    return State0(m1_2);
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

    var total0_0 = identity0();
    let v0_0_0 = b0[column0.c0 * size.v0_c0 + row0.r0];
    let v0_0_1 = b0[column1.c0 * size.v0_c0 + row0.r0];
    let v0_0_2 = b0[column2.c0 * size.v0_c0 + row0.r0];
    let v0_0_3 = b0[column3.c0 * size.v0_c0 + row0.r0];
    let v0_0_4 = b0[column4.c0 * size.v0_c0 + row0.r0];
    let v0_0_5 = b0[column5.c0 * size.v0_c0 + row0.r0];
    let v0_0_6 = b0[column6.c0 * size.v0_c0 + row0.r0];
    let v0_0_7 = b0[column7.c0 * size.v0_c0 + row0.r0];
    let v0_0_8 = b0[column8.c0 * size.v0_c0 + row0.r0];
    let v0_0_9 = b0[column9.c0 * size.v0_c0 + row0.r0];
    let v0_0_10 = b0[column10.c0 * size.v0_c0 + row0.r0];
    let v0_0_11 = b0[column11.c0 * size.v0_c0 + row0.r0];
    let v0_0_12 = b0[column12.c0 * size.v0_c0 + row0.r0];
    let v0_0_13 = b0[column13.c0 * size.v0_c0 + row0.r0];
    let v0_0_14 = b0[column14.c0 * size.v0_c0 + row0.r0];
    let v0_0_15 = b0[column15.c0 * size.v0_c0 + row0.r0];
    let state0_0_0 = State0(v0_0_0);
    let state0_0_1 = State0(v0_0_1);
    let state0_0_2 = State0(v0_0_2);
    let state0_0_3 = State0(v0_0_3);
    let state0_0_4 = State0(v0_0_4);
    let state0_0_5 = State0(v0_0_5);
    let state0_0_6 = State0(v0_0_6);
    let state0_0_7 = State0(v0_0_7);
    let state0_0_8 = State0(v0_0_8);
    let state0_0_9 = State0(v0_0_9);
    let state0_0_10 = State0(v0_0_10);
    let state0_0_11 = State0(v0_0_11);
    let state0_0_12 = State0(v0_0_12);
    let state0_0_13 = State0(v0_0_13);
    let state0_0_14 = State0(v0_0_14);
    let state0_0_15 = State0(v0_0_15);
    total0_0 = merge0(merge0(merge0(merge0(keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_0_1)), merge0(keep0(column2.inside, state0_0_2), keep0(column3.inside, state0_0_3))), merge0(merge0(keep0(column4.inside, state0_0_4), keep0(column5.inside, state0_0_5)), merge0(keep0(column6.inside, state0_0_6), keep0(column7.inside, state0_0_7)))), merge0(merge0(merge0(keep0(column8.inside, state0_0_8), keep0(column9.inside, state0_0_9)), merge0(keep0(column10.inside, state0_0_10), keep0(column11.inside, state0_0_11))), merge0(merge0(keep0(column12.inside, state0_0_12), keep0(column13.inside, state0_0_13)), merge0(keep0(column14.inside, state0_0_14), keep0(column15.inside, state0_0_15)))));
    total0_0 = fold0(total0_0, thread, lane);
    if (row0.inside && lane == 0u) { b2[part * size.store0_part + row0.r0] = total0_0.f0; }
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
    v0_c0: u32,
    v3: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read_write> b1: array<f32>;
@group(0) @binding(2) var<storage, read> b2: array<f32>;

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

struct State0 { f0: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m1_2 = a.f0 + b.f0;
    return State0(m1_2);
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
            let v0_0_0 = b2[column0.c0 * size.v0_c0 + row0.r0];
            let v0_0_1 = b2[column1.c0 * size.v0_c0 + row0.r0];
            let v0_0_2 = b2[column2.c0 * size.v0_c0 + row0.r0];
            let v0_0_3 = b2[column3.c0 * size.v0_c0 + row0.r0];
            let v0_0_4 = b2[column4.c0 * size.v0_c0 + row0.r0];
            let v0_0_5 = b2[column5.c0 * size.v0_c0 + row0.r0];
            let v0_0_6 = b2[column6.c0 * size.v0_c0 + row0.r0];
            let v0_0_7 = b2[column7.c0 * size.v0_c0 + row0.r0];
            let v0_0_8 = b2[column8.c0 * size.v0_c0 + row0.r0];
            let v0_0_9 = b2[column9.c0 * size.v0_c0 + row0.r0];
            let v0_0_10 = b2[column10.c0 * size.v0_c0 + row0.r0];
            let v0_0_11 = b2[column11.c0 * size.v0_c0 + row0.r0];
            let v0_0_12 = b2[column12.c0 * size.v0_c0 + row0.r0];
            let v0_0_13 = b2[column13.c0 * size.v0_c0 + row0.r0];
            let v0_0_14 = b2[column14.c0 * size.v0_c0 + row0.r0];
            let v0_0_15 = b2[column15.c0 * size.v0_c0 + row0.r0];
            let state0_0_0 = State0(v0_0_0);
            let state0_0_1 = State0(v0_0_1);
            let state0_0_2 = State0(v0_0_2);
            let state0_0_3 = State0(v0_0_3);
            let state0_0_4 = State0(v0_0_4);
            let state0_0_5 = State0(v0_0_5);
            let state0_0_6 = State0(v0_0_6);
            let state0_0_7 = State0(v0_0_7);
            let state0_0_8 = State0(v0_0_8);
            let state0_0_9 = State0(v0_0_9);
            let state0_0_10 = State0(v0_0_10);
            let state0_0_11 = State0(v0_0_11);
            let state0_0_12 = State0(v0_0_12);
            let state0_0_13 = State0(v0_0_13);
            let state0_0_14 = State0(v0_0_14);
            let state0_0_15 = State0(v0_0_15);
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
            let v0_0_0 = b2[column0.c0 * size.v0_c0 + row0.r0];
            let v0_0_1 = b2[column1.c0 * size.v0_c0 + row0.r0];
            let v0_0_2 = b2[column2.c0 * size.v0_c0 + row0.r0];
            let v0_0_3 = b2[column3.c0 * size.v0_c0 + row0.r0];
            let v0_0_4 = b2[column4.c0 * size.v0_c0 + row0.r0];
            let v0_0_5 = b2[column5.c0 * size.v0_c0 + row0.r0];
            let v0_0_6 = b2[column6.c0 * size.v0_c0 + row0.r0];
            let v0_0_7 = b2[column7.c0 * size.v0_c0 + row0.r0];
            let v0_0_8 = b2[column8.c0 * size.v0_c0 + row0.r0];
            let v0_0_9 = b2[column9.c0 * size.v0_c0 + row0.r0];
            let v0_0_10 = b2[column10.c0 * size.v0_c0 + row0.r0];
            let v0_0_11 = b2[column11.c0 * size.v0_c0 + row0.r0];
            let v0_0_12 = b2[column12.c0 * size.v0_c0 + row0.r0];
            let v0_0_13 = b2[column13.c0 * size.v0_c0 + row0.r0];
            let v0_0_14 = b2[column14.c0 * size.v0_c0 + row0.r0];
            let v0_0_15 = b2[column15.c0 * size.v0_c0 + row0.r0];
            let state0_0_0 = State0(v0_0_0);
            let state0_0_1 = State0(v0_0_1);
            let state0_0_2 = State0(v0_0_2);
            let state0_0_3 = State0(v0_0_3);
            let state0_0_4 = State0(v0_0_4);
            let state0_0_5 = State0(v0_0_5);
            let state0_0_6 = State0(v0_0_6);
            let state0_0_7 = State0(v0_0_7);
            let state0_0_8 = State0(v0_0_8);
            let state0_0_9 = State0(v0_0_9);
            let state0_0_10 = State0(v0_0_10);
            let state0_0_11 = State0(v0_0_11);
            let state0_0_12 = State0(v0_0_12);
            let state0_0_13 = State0(v0_0_13);
            let state0_0_14 = State0(v0_0_14);
            let state0_0_15 = State0(v0_0_15);
            total0_0 = merge0(total0_0, merge0(merge0(merge0(merge0(keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_0_1)), merge0(keep0(column2.inside, state0_0_2), keep0(column3.inside, state0_0_3))), merge0(merge0(keep0(column4.inside, state0_0_4), keep0(column5.inside, state0_0_5)), merge0(keep0(column6.inside, state0_0_6), keep0(column7.inside, state0_0_7)))), merge0(merge0(merge0(keep0(column8.inside, state0_0_8), keep0(column9.inside, state0_0_9)), merge0(keep0(column10.inside, state0_0_10), keep0(column11.inside, state0_0_11))), merge0(merge0(keep0(column12.inside, state0_0_12), keep0(column13.inside, state0_0_13)), merge0(keep0(column14.inside, state0_0_14), keep0(column15.inside, state0_0_15))))));
        }
    }
    total0_0 = fold0(total0_0, thread, lane);
    let v3 = bitcast<f32>(size.v3);
    let v4_0 = divide_f32(total0_0.f0, v3);
    if (row0.inside && lane == 0u) { b1[row0.r0] = v4_0; }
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

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

fn is_finite_f32(x: f32) -> bool {
    return magnitude_bits_f32(x) < 0x7f800000u;
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}
