/*
b0: input float32[33554432]
b1: output float32[33554432]
b2: scratch float32[1048576]
b3: scratch float32[8192]
kernel rows(r0:4096) columns(c0:8192) in 128 parts, by runs of 64
  v0 = b0[4096*c0 + r0]
  v1 = is_nan(v0): bool
  v2 = float32(1.0)
  v3 = select(v1, v0, v2): float32
  v4 = reduce exp_sum(v0, v3)
  v5 = v4.0
  v6 = v4.1
  b2[4096*part + r0] = v5
  b2[4096*part + r0 + 524288] = v6
  tiling rows: 32 threads x 1 loads x 4 wide; columns: 8 threads x 4 loads x 1 wide; rows fastest
kernel rows(r0:4096) columns(c0:128)
  v0 = b2[4096*c0 + r0]
  v1 = b2[4096*c0 + r0 + 524288]
  v2 = reduce exp_sum(v0, v1)
  v3 = v2.0
  v4 = v2.1
  b3[r0] = v3
  b3[r0 + 4096] = v4
  tiling rows: 32 threads x 1 loads x 4 wide; columns: 8 threads x 4 loads x 1 wide; rows fastest
kernel rows(r0:8192, r1:4096) columns()
  v0 = b3[r1]
  v1 = b3[r1 + 4096]
  v2 = b0[4096*r0 + r1]
  v3 = fence(v2): float32
  v4 = other_fence(v0): float32
  v5 = sub(v3, v4): float32
  v6 = fence(v5): float32
  v7 = exp(v6): float32
  v8 = opaque float32(1.0)
  v9 = is_finite(v0): bool
  v10 = exp(v0): float32
  v11 = fence(v10): float32
  v12 = mul(v1, v11): float32
  v13 = select(v9, v1, v12): float32
  v14 = opaque float32(nan)
  v15 = select(v9, v13, v14): float32
  v16 = div(v8, v15): float32
  v17 = mul(v7, v16): float32
  b1[4096*r0 + r1] = v17
  tiling rows: 256 threads x 4 loads x 4 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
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
    m4_none0: u32,
    v0_c0: u32,
    v0_offset: u32,
    store0_part: u32,
    store0_offset: u32,
    store1_part: u32,
    store1_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<vec4<f32>>;

struct Row { r0: u32, inside: bool }

fn row_at(flat: u32, inside: bool) -> Row {
    var rest = flat;
    return Row(rest, inside);
}

fn locate_row(flat: u32) -> Row {
    return row_at(min(flat, (size.rows - 1u) & ~3u), flat < size.rows);
}

struct Column { c0: u32, inside: bool }

fn column_at(flat: u32, inside: bool) -> Column {
    var rest = flat;
    return Column(rest, inside);
}

fn locate_column(flat: u32, end: u32) -> Column {
    return column_at(min(flat, end - 1u), flat < end);
}

const THREADS = 256u;
const LANES = 8u;
const LANE_STRIDE = 32u;

struct State0 { f0: f32, f1: f32, }

fn identity0() -> State0 {
    return State0(bitcast<f32>(size.m4_none0), f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m4_2 = a.f0 < b.f0;
    let m4_3 = select(a.f0, b.f0, m4_2);
    let m4_6 = select(a.f1, b.f1, m4_2);
    let m4_7 = select(b.f1, a.f1, m4_2);
    let m4_8 = bitcast<u32>(a.f0);
    let m4_9 = bitcast<u32>(b.f0);
    let m4_10 = m4_8 == m4_9;
    let m4_11 = f32(0.0);
    let m4_12 = select(b.f0, a.f0, m4_2);
    let m4_13 = m4_12 - m4_3;
    let m4_14 = fence_f32(m4_13);
    let m4_15 = select(m4_14, m4_11, m4_10);
    let m4_16 = decay_f32(m4_15);
    let m4_17 = m4_7 * m4_16;
    let m4_18 = m4_6 + m4_17;
    return State0(m4_3, m4_18);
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
    workgroupBarrier(); // The next row's fold overwrites the shelf.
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
    let first_row = select(size.rows, tile * 128u + seat * 4u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let v2 = f32(1.0);
    var total0_0_0 = identity0();
    var total0_0_1 = identity0();
    var total0_0_2 = identity0();
    var total0_0_3 = identity0();
    {
        // Masking each single element is dear, and hides its state's constants, so whole steps don't.
        var start = begin;
        for (; start + 32u <= end; start += 32u) {
            let column0 = column_at(start + lane * 1u + 0u, true);
            let column1 = column_at(start + lane * 1u + 8u, true);
            let column2 = column_at(start + lane * 1u + 16u, true);
            let column3 = column_at(start + lane * 1u + 24u, true);
            let v0_0_0 = in0[(column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_0_0 = v0_0_0.x;
            let v0_0_0_1 = v0_0_0.y;
            let v0_0_0_2 = v0_0_0.z;
            let v0_0_0_3 = v0_0_0.w;
            let v0_0_1 = in0[(column1.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_1_0 = v0_0_1.x;
            let v0_0_1_1 = v0_0_1.y;
            let v0_0_1_2 = v0_0_1.z;
            let v0_0_1_3 = v0_0_1.w;
            let v0_0_2 = in0[(column2.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_2_0 = v0_0_2.x;
            let v0_0_2_1 = v0_0_2.y;
            let v0_0_2_2 = v0_0_2.z;
            let v0_0_2_3 = v0_0_2.w;
            let v0_0_3 = in0[(column3.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_3_0 = v0_0_3.x;
            let v0_0_3_1 = v0_0_3.y;
            let v0_0_3_2 = v0_0_3.z;
            let v0_0_3_3 = v0_0_3.w;
            let v1_0_0_0 = is_nan_f32(v0_0_0_0);
            let v1_0_0_1 = is_nan_f32(v0_0_0_1);
            let v1_0_0_2 = is_nan_f32(v0_0_0_2);
            let v1_0_0_3 = is_nan_f32(v0_0_0_3);
            let v1_0_1_0 = is_nan_f32(v0_0_1_0);
            let v1_0_1_1 = is_nan_f32(v0_0_1_1);
            let v1_0_1_2 = is_nan_f32(v0_0_1_2);
            let v1_0_1_3 = is_nan_f32(v0_0_1_3);
            let v1_0_2_0 = is_nan_f32(v0_0_2_0);
            let v1_0_2_1 = is_nan_f32(v0_0_2_1);
            let v1_0_2_2 = is_nan_f32(v0_0_2_2);
            let v1_0_2_3 = is_nan_f32(v0_0_2_3);
            let v1_0_3_0 = is_nan_f32(v0_0_3_0);
            let v1_0_3_1 = is_nan_f32(v0_0_3_1);
            let v1_0_3_2 = is_nan_f32(v0_0_3_2);
            let v1_0_3_3 = is_nan_f32(v0_0_3_3);
            let v3_0_0_0 = select(v2, v0_0_0_0, v1_0_0_0);
            let v3_0_0_1 = select(v2, v0_0_0_1, v1_0_0_1);
            let v3_0_0_2 = select(v2, v0_0_0_2, v1_0_0_2);
            let v3_0_0_3 = select(v2, v0_0_0_3, v1_0_0_3);
            let v3_0_1_0 = select(v2, v0_0_1_0, v1_0_1_0);
            let v3_0_1_1 = select(v2, v0_0_1_1, v1_0_1_1);
            let v3_0_1_2 = select(v2, v0_0_1_2, v1_0_1_2);
            let v3_0_1_3 = select(v2, v0_0_1_3, v1_0_1_3);
            let v3_0_2_0 = select(v2, v0_0_2_0, v1_0_2_0);
            let v3_0_2_1 = select(v2, v0_0_2_1, v1_0_2_1);
            let v3_0_2_2 = select(v2, v0_0_2_2, v1_0_2_2);
            let v3_0_2_3 = select(v2, v0_0_2_3, v1_0_2_3);
            let v3_0_3_0 = select(v2, v0_0_3_0, v1_0_3_0);
            let v3_0_3_1 = select(v2, v0_0_3_1, v1_0_3_1);
            let v3_0_3_2 = select(v2, v0_0_3_2, v1_0_3_2);
            let v3_0_3_3 = select(v2, v0_0_3_3, v1_0_3_3);
            let state0_0_0_0 = State0(v0_0_0_0, v3_0_0_0);
            let state0_0_1_0 = State0(v0_0_1_0, v3_0_1_0);
            let state0_0_2_0 = State0(v0_0_2_0, v3_0_2_0);
            let state0_0_3_0 = State0(v0_0_3_0, v3_0_3_0);
            let state0_0_0_1 = State0(v0_0_0_1, v3_0_0_1);
            let state0_0_1_1 = State0(v0_0_1_1, v3_0_1_1);
            let state0_0_2_1 = State0(v0_0_2_1, v3_0_2_1);
            let state0_0_3_1 = State0(v0_0_3_1, v3_0_3_1);
            let state0_0_0_2 = State0(v0_0_0_2, v3_0_0_2);
            let state0_0_1_2 = State0(v0_0_1_2, v3_0_1_2);
            let state0_0_2_2 = State0(v0_0_2_2, v3_0_2_2);
            let state0_0_3_2 = State0(v0_0_3_2, v3_0_3_2);
            let state0_0_0_3 = State0(v0_0_0_3, v3_0_0_3);
            let state0_0_1_3 = State0(v0_0_1_3, v3_0_1_3);
            let state0_0_2_3 = State0(v0_0_2_3, v3_0_2_3);
            let state0_0_3_3 = State0(v0_0_3_3, v3_0_3_3);
            total0_0_0 = merge0(total0_0_0, merge0(merge0(state0_0_0_0, state0_0_1_0), merge0(state0_0_2_0, state0_0_3_0)));
            total0_0_1 = merge0(total0_0_1, merge0(merge0(state0_0_0_1, state0_0_1_1), merge0(state0_0_2_1, state0_0_3_1)));
            total0_0_2 = merge0(total0_0_2, merge0(merge0(state0_0_0_2, state0_0_1_2), merge0(state0_0_2_2, state0_0_3_2)));
            total0_0_3 = merge0(total0_0_3, merge0(merge0(state0_0_0_3, state0_0_1_3), merge0(state0_0_2_3, state0_0_3_3)));
        }
        if (start < end) {
            let column0 = locate_column(start + lane * 1u + 0u, end);
            let column1 = locate_column(start + lane * 1u + 8u, end);
            let column2 = locate_column(start + lane * 1u + 16u, end);
            let column3 = locate_column(start + lane * 1u + 24u, end);
            let v0_0_0 = in0[(column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_0_0 = v0_0_0.x;
            let v0_0_0_1 = v0_0_0.y;
            let v0_0_0_2 = v0_0_0.z;
            let v0_0_0_3 = v0_0_0.w;
            let v0_0_1 = in0[(column1.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_1_0 = v0_0_1.x;
            let v0_0_1_1 = v0_0_1.y;
            let v0_0_1_2 = v0_0_1.z;
            let v0_0_1_3 = v0_0_1.w;
            let v0_0_2 = in0[(column2.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_2_0 = v0_0_2.x;
            let v0_0_2_1 = v0_0_2.y;
            let v0_0_2_2 = v0_0_2.z;
            let v0_0_2_3 = v0_0_2.w;
            let v0_0_3 = in0[(column3.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_3_0 = v0_0_3.x;
            let v0_0_3_1 = v0_0_3.y;
            let v0_0_3_2 = v0_0_3.z;
            let v0_0_3_3 = v0_0_3.w;
            let v1_0_0_0 = is_nan_f32(v0_0_0_0);
            let v1_0_0_1 = is_nan_f32(v0_0_0_1);
            let v1_0_0_2 = is_nan_f32(v0_0_0_2);
            let v1_0_0_3 = is_nan_f32(v0_0_0_3);
            let v1_0_1_0 = is_nan_f32(v0_0_1_0);
            let v1_0_1_1 = is_nan_f32(v0_0_1_1);
            let v1_0_1_2 = is_nan_f32(v0_0_1_2);
            let v1_0_1_3 = is_nan_f32(v0_0_1_3);
            let v1_0_2_0 = is_nan_f32(v0_0_2_0);
            let v1_0_2_1 = is_nan_f32(v0_0_2_1);
            let v1_0_2_2 = is_nan_f32(v0_0_2_2);
            let v1_0_2_3 = is_nan_f32(v0_0_2_3);
            let v1_0_3_0 = is_nan_f32(v0_0_3_0);
            let v1_0_3_1 = is_nan_f32(v0_0_3_1);
            let v1_0_3_2 = is_nan_f32(v0_0_3_2);
            let v1_0_3_3 = is_nan_f32(v0_0_3_3);
            let v3_0_0_0 = select(v2, v0_0_0_0, v1_0_0_0);
            let v3_0_0_1 = select(v2, v0_0_0_1, v1_0_0_1);
            let v3_0_0_2 = select(v2, v0_0_0_2, v1_0_0_2);
            let v3_0_0_3 = select(v2, v0_0_0_3, v1_0_0_3);
            let v3_0_1_0 = select(v2, v0_0_1_0, v1_0_1_0);
            let v3_0_1_1 = select(v2, v0_0_1_1, v1_0_1_1);
            let v3_0_1_2 = select(v2, v0_0_1_2, v1_0_1_2);
            let v3_0_1_3 = select(v2, v0_0_1_3, v1_0_1_3);
            let v3_0_2_0 = select(v2, v0_0_2_0, v1_0_2_0);
            let v3_0_2_1 = select(v2, v0_0_2_1, v1_0_2_1);
            let v3_0_2_2 = select(v2, v0_0_2_2, v1_0_2_2);
            let v3_0_2_3 = select(v2, v0_0_2_3, v1_0_2_3);
            let v3_0_3_0 = select(v2, v0_0_3_0, v1_0_3_0);
            let v3_0_3_1 = select(v2, v0_0_3_1, v1_0_3_1);
            let v3_0_3_2 = select(v2, v0_0_3_2, v1_0_3_2);
            let v3_0_3_3 = select(v2, v0_0_3_3, v1_0_3_3);
            let state0_0_0_0 = State0(v0_0_0_0, v3_0_0_0);
            let state0_0_1_0 = State0(v0_0_1_0, v3_0_1_0);
            let state0_0_2_0 = State0(v0_0_2_0, v3_0_2_0);
            let state0_0_3_0 = State0(v0_0_3_0, v3_0_3_0);
            let state0_0_0_1 = State0(v0_0_0_1, v3_0_0_1);
            let state0_0_1_1 = State0(v0_0_1_1, v3_0_1_1);
            let state0_0_2_1 = State0(v0_0_2_1, v3_0_2_1);
            let state0_0_3_1 = State0(v0_0_3_1, v3_0_3_1);
            let state0_0_0_2 = State0(v0_0_0_2, v3_0_0_2);
            let state0_0_1_2 = State0(v0_0_1_2, v3_0_1_2);
            let state0_0_2_2 = State0(v0_0_2_2, v3_0_2_2);
            let state0_0_3_2 = State0(v0_0_3_2, v3_0_3_2);
            let state0_0_0_3 = State0(v0_0_0_3, v3_0_0_3);
            let state0_0_1_3 = State0(v0_0_1_3, v3_0_1_3);
            let state0_0_2_3 = State0(v0_0_2_3, v3_0_2_3);
            let state0_0_3_3 = State0(v0_0_3_3, v3_0_3_3);
            total0_0_0 = merge0(total0_0_0, merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0))));
            total0_0_1 = merge0(total0_0_1, merge0(merge0(keep0(column0.inside, state0_0_0_1), keep0(column1.inside, state0_0_1_1)), merge0(keep0(column2.inside, state0_0_2_1), keep0(column3.inside, state0_0_3_1))));
            total0_0_2 = merge0(total0_0_2, merge0(merge0(keep0(column0.inside, state0_0_0_2), keep0(column1.inside, state0_0_1_2)), merge0(keep0(column2.inside, state0_0_2_2), keep0(column3.inside, state0_0_3_2))));
            total0_0_3 = merge0(total0_0_3, merge0(merge0(keep0(column0.inside, state0_0_0_3), keep0(column1.inside, state0_0_1_3)), merge0(keep0(column2.inside, state0_0_2_3), keep0(column3.inside, state0_0_3_3))));
        }
    }
    total0_0_0 = fold0(total0_0_0, thread, lane);
    total0_0_1 = fold0(total0_0_1, thread, lane);
    total0_0_2 = fold0(total0_0_2, thread, lane);
    total0_0_3 = fold0(total0_0_3, thread, lane);
    if (lane == 0u) {
        if (row0.inside && lane == 0u) { out1[(part * size.store0_part + row0.r0 + size.store0_offset) >> 2u] = vec4<f32>(total0_0_0.f0, total0_0_1.f0, total0_0_2.f0, total0_0_3.f0); }
        if (row0.inside && lane == 0u) { out1[(part * size.store1_part + row0.r0 + size.store1_offset) >> 2u] = vec4<f32>(total0_0_0.f1, total0_0_1.f1, total0_0_2.f1, total0_0_3.f1); }
    }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// `exp` of what is neither NaN nor +inf. As unsigned integers, all below -256 have higher bits.
// The product comes first, so that the driver can fold an earlier factor into it.
fn decay_f32(x: f32) -> f32 {
    return exp2(bitcast<f32>(min(bitcast<u32>(x * 1.4426950408889634), 0xc3800000u)));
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

// ---- next kernel ----

// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    zero: u32,
    grid_width: u32,
    first_group: u32,
    end_group: u32,
    rows: u32,
    columns: u32,
    m2_none0: u32,
    v0_c0: u32,
    v0_offset: u32,
    v1_c0: u32,
    v1_offset: u32,
    store0_offset: u32,
    store1_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<vec4<f32>>;

struct Row { r0: u32, inside: bool }

fn row_at(flat: u32, inside: bool) -> Row {
    var rest = flat;
    return Row(rest, inside);
}

fn locate_row(flat: u32) -> Row {
    return row_at(min(flat, (size.rows - 1u) & ~3u), flat < size.rows);
}

struct Column { c0: u32, inside: bool }

fn column_at(flat: u32, inside: bool) -> Column {
    var rest = flat;
    return Column(rest, inside);
}

fn locate_column(flat: u32, end: u32) -> Column {
    return column_at(min(flat, end - 1u), flat < end);
}

const THREADS = 256u;
const LANES = 8u;
const LANE_STRIDE = 32u;

struct State0 { f0: f32, f1: f32, }

fn identity0() -> State0 {
    return State0(bitcast<f32>(size.m2_none0), f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m2_2 = a.f0 < b.f0;
    let m2_3 = select(a.f0, b.f0, m2_2);
    let m2_6 = select(a.f1, b.f1, m2_2);
    let m2_7 = select(b.f1, a.f1, m2_2);
    let m2_8 = bitcast<u32>(a.f0);
    let m2_9 = bitcast<u32>(b.f0);
    let m2_10 = m2_8 == m2_9;
    let m2_11 = f32(0.0);
    let m2_12 = select(b.f0, a.f0, m2_2);
    let m2_13 = m2_12 - m2_3;
    let m2_14 = fence_f32(m2_13);
    let m2_15 = select(m2_14, m2_11, m2_10);
    let m2_16 = decay_f32(m2_15);
    let m2_17 = m2_7 * m2_16;
    let m2_18 = m2_6 + m2_17;
    return State0(m2_3, m2_18);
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
    workgroupBarrier(); // The next row's fold overwrites the shelf.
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
    let first_row = select(size.rows, tile * 128u + seat * 4u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);

    var total0_0_0 = identity0();
    var total0_0_1 = identity0();
    var total0_0_2 = identity0();
    var total0_0_3 = identity0();
    {
        // Masking each single element is dear, and hides its state's constants, so whole steps don't.
        var start = begin;
        for (; start + 32u <= end; start += 32u) {
            let column0 = column_at(start + lane * 1u + 0u, true);
            let column1 = column_at(start + lane * 1u + 8u, true);
            let column2 = column_at(start + lane * 1u + 16u, true);
            let column3 = column_at(start + lane * 1u + 24u, true);
            let v0_0_0 = in0[(column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_0_0 = v0_0_0.x;
            let v0_0_0_1 = v0_0_0.y;
            let v0_0_0_2 = v0_0_0.z;
            let v0_0_0_3 = v0_0_0.w;
            let v0_0_1 = in0[(column1.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_1_0 = v0_0_1.x;
            let v0_0_1_1 = v0_0_1.y;
            let v0_0_1_2 = v0_0_1.z;
            let v0_0_1_3 = v0_0_1.w;
            let v0_0_2 = in0[(column2.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_2_0 = v0_0_2.x;
            let v0_0_2_1 = v0_0_2.y;
            let v0_0_2_2 = v0_0_2.z;
            let v0_0_2_3 = v0_0_2.w;
            let v0_0_3 = in0[(column3.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_3_0 = v0_0_3.x;
            let v0_0_3_1 = v0_0_3.y;
            let v0_0_3_2 = v0_0_3.z;
            let v0_0_3_3 = v0_0_3.w;
            let v1_0_0 = in0[(column0.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_0_0 = v1_0_0.x;
            let v1_0_0_1 = v1_0_0.y;
            let v1_0_0_2 = v1_0_0.z;
            let v1_0_0_3 = v1_0_0.w;
            let v1_0_1 = in0[(column1.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_1_0 = v1_0_1.x;
            let v1_0_1_1 = v1_0_1.y;
            let v1_0_1_2 = v1_0_1.z;
            let v1_0_1_3 = v1_0_1.w;
            let v1_0_2 = in0[(column2.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_2_0 = v1_0_2.x;
            let v1_0_2_1 = v1_0_2.y;
            let v1_0_2_2 = v1_0_2.z;
            let v1_0_2_3 = v1_0_2.w;
            let v1_0_3 = in0[(column3.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_3_0 = v1_0_3.x;
            let v1_0_3_1 = v1_0_3.y;
            let v1_0_3_2 = v1_0_3.z;
            let v1_0_3_3 = v1_0_3.w;
            let state0_0_0_0 = State0(v0_0_0_0, v1_0_0_0);
            let state0_0_1_0 = State0(v0_0_1_0, v1_0_1_0);
            let state0_0_2_0 = State0(v0_0_2_0, v1_0_2_0);
            let state0_0_3_0 = State0(v0_0_3_0, v1_0_3_0);
            let state0_0_0_1 = State0(v0_0_0_1, v1_0_0_1);
            let state0_0_1_1 = State0(v0_0_1_1, v1_0_1_1);
            let state0_0_2_1 = State0(v0_0_2_1, v1_0_2_1);
            let state0_0_3_1 = State0(v0_0_3_1, v1_0_3_1);
            let state0_0_0_2 = State0(v0_0_0_2, v1_0_0_2);
            let state0_0_1_2 = State0(v0_0_1_2, v1_0_1_2);
            let state0_0_2_2 = State0(v0_0_2_2, v1_0_2_2);
            let state0_0_3_2 = State0(v0_0_3_2, v1_0_3_2);
            let state0_0_0_3 = State0(v0_0_0_3, v1_0_0_3);
            let state0_0_1_3 = State0(v0_0_1_3, v1_0_1_3);
            let state0_0_2_3 = State0(v0_0_2_3, v1_0_2_3);
            let state0_0_3_3 = State0(v0_0_3_3, v1_0_3_3);
            total0_0_0 = merge0(total0_0_0, merge0(merge0(state0_0_0_0, state0_0_1_0), merge0(state0_0_2_0, state0_0_3_0)));
            total0_0_1 = merge0(total0_0_1, merge0(merge0(state0_0_0_1, state0_0_1_1), merge0(state0_0_2_1, state0_0_3_1)));
            total0_0_2 = merge0(total0_0_2, merge0(merge0(state0_0_0_2, state0_0_1_2), merge0(state0_0_2_2, state0_0_3_2)));
            total0_0_3 = merge0(total0_0_3, merge0(merge0(state0_0_0_3, state0_0_1_3), merge0(state0_0_2_3, state0_0_3_3)));
        }
        if (start < end) {
            let column0 = locate_column(start + lane * 1u + 0u, end);
            let column1 = locate_column(start + lane * 1u + 8u, end);
            let column2 = locate_column(start + lane * 1u + 16u, end);
            let column3 = locate_column(start + lane * 1u + 24u, end);
            let v0_0_0 = in0[(column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_0_0 = v0_0_0.x;
            let v0_0_0_1 = v0_0_0.y;
            let v0_0_0_2 = v0_0_0.z;
            let v0_0_0_3 = v0_0_0.w;
            let v0_0_1 = in0[(column1.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_1_0 = v0_0_1.x;
            let v0_0_1_1 = v0_0_1.y;
            let v0_0_1_2 = v0_0_1.z;
            let v0_0_1_3 = v0_0_1.w;
            let v0_0_2 = in0[(column2.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_2_0 = v0_0_2.x;
            let v0_0_2_1 = v0_0_2.y;
            let v0_0_2_2 = v0_0_2.z;
            let v0_0_2_3 = v0_0_2.w;
            let v0_0_3 = in0[(column3.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_3_0 = v0_0_3.x;
            let v0_0_3_1 = v0_0_3.y;
            let v0_0_3_2 = v0_0_3.z;
            let v0_0_3_3 = v0_0_3.w;
            let v1_0_0 = in0[(column0.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_0_0 = v1_0_0.x;
            let v1_0_0_1 = v1_0_0.y;
            let v1_0_0_2 = v1_0_0.z;
            let v1_0_0_3 = v1_0_0.w;
            let v1_0_1 = in0[(column1.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_1_0 = v1_0_1.x;
            let v1_0_1_1 = v1_0_1.y;
            let v1_0_1_2 = v1_0_1.z;
            let v1_0_1_3 = v1_0_1.w;
            let v1_0_2 = in0[(column2.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_2_0 = v1_0_2.x;
            let v1_0_2_1 = v1_0_2.y;
            let v1_0_2_2 = v1_0_2.z;
            let v1_0_2_3 = v1_0_2.w;
            let v1_0_3 = in0[(column3.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_3_0 = v1_0_3.x;
            let v1_0_3_1 = v1_0_3.y;
            let v1_0_3_2 = v1_0_3.z;
            let v1_0_3_3 = v1_0_3.w;
            let state0_0_0_0 = State0(v0_0_0_0, v1_0_0_0);
            let state0_0_1_0 = State0(v0_0_1_0, v1_0_1_0);
            let state0_0_2_0 = State0(v0_0_2_0, v1_0_2_0);
            let state0_0_3_0 = State0(v0_0_3_0, v1_0_3_0);
            let state0_0_0_1 = State0(v0_0_0_1, v1_0_0_1);
            let state0_0_1_1 = State0(v0_0_1_1, v1_0_1_1);
            let state0_0_2_1 = State0(v0_0_2_1, v1_0_2_1);
            let state0_0_3_1 = State0(v0_0_3_1, v1_0_3_1);
            let state0_0_0_2 = State0(v0_0_0_2, v1_0_0_2);
            let state0_0_1_2 = State0(v0_0_1_2, v1_0_1_2);
            let state0_0_2_2 = State0(v0_0_2_2, v1_0_2_2);
            let state0_0_3_2 = State0(v0_0_3_2, v1_0_3_2);
            let state0_0_0_3 = State0(v0_0_0_3, v1_0_0_3);
            let state0_0_1_3 = State0(v0_0_1_3, v1_0_1_3);
            let state0_0_2_3 = State0(v0_0_2_3, v1_0_2_3);
            let state0_0_3_3 = State0(v0_0_3_3, v1_0_3_3);
            total0_0_0 = merge0(total0_0_0, merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0))));
            total0_0_1 = merge0(total0_0_1, merge0(merge0(keep0(column0.inside, state0_0_0_1), keep0(column1.inside, state0_0_1_1)), merge0(keep0(column2.inside, state0_0_2_1), keep0(column3.inside, state0_0_3_1))));
            total0_0_2 = merge0(total0_0_2, merge0(merge0(keep0(column0.inside, state0_0_0_2), keep0(column1.inside, state0_0_1_2)), merge0(keep0(column2.inside, state0_0_2_2), keep0(column3.inside, state0_0_3_2))));
            total0_0_3 = merge0(total0_0_3, merge0(merge0(keep0(column0.inside, state0_0_0_3), keep0(column1.inside, state0_0_1_3)), merge0(keep0(column2.inside, state0_0_2_3), keep0(column3.inside, state0_0_3_3))));
        }
    }
    total0_0_0 = fold0(total0_0_0, thread, lane);
    total0_0_1 = fold0(total0_0_1, thread, lane);
    total0_0_2 = fold0(total0_0_2, thread, lane);
    total0_0_3 = fold0(total0_0_3, thread, lane);
    if (lane == 0u) {
        if (row0.inside && lane == 0u) { out1[(row0.r0 + size.store0_offset) >> 2u] = vec4<f32>(total0_0_0.f0, total0_0_1.f0, total0_0_2.f0, total0_0_3.f0); }
        if (row0.inside && lane == 0u) { out1[(row0.r0 + size.store1_offset) >> 2u] = vec4<f32>(total0_0_0.f1, total0_0_1.f1, total0_0_2.f1, total0_0_3.f1); }
    }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// `exp` of what is neither NaN nor +inf. As unsigned integers, all below -256 have higher bits.
// The product comes first, so that the driver can fold an earlier factor into it.
fn decay_f32(x: f32) -> f32 {
    return exp2(bitcast<f32>(min(bitcast<u32>(x * 1.4426950408889634), 0xc3800000u)));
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
    r1: u32,
    v0_offset: u32,
    v1_offset: u32,
    v2_r0: u32,
    v2_offset: u32,
    v8: u32,
    v14: u32,
    store0_r0: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> in1: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> out2: array<vec4<f32>>;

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

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let first_row = group * 4096u + thread * 4u;

    let row0 = locate_row(first_row + 0u);
    let row1 = locate_row(first_row + 1024u);
    let row2 = locate_row(first_row + 2048u);
    let row3 = locate_row(first_row + 3072u);
    let v0_0 = in0[(row0.r1 + size.v0_offset) >> 2u];
    let v0_0_0 = v0_0.x;
    let v0_0_1 = v0_0.y;
    let v0_0_2 = v0_0.z;
    let v0_0_3 = v0_0.w;
    let v0_1 = in0[(row1.r1 + size.v0_offset) >> 2u];
    let v0_1_0 = v0_1.x;
    let v0_1_1 = v0_1.y;
    let v0_1_2 = v0_1.z;
    let v0_1_3 = v0_1.w;
    let v0_2 = in0[(row2.r1 + size.v0_offset) >> 2u];
    let v0_2_0 = v0_2.x;
    let v0_2_1 = v0_2.y;
    let v0_2_2 = v0_2.z;
    let v0_2_3 = v0_2.w;
    let v0_3 = in0[(row3.r1 + size.v0_offset) >> 2u];
    let v0_3_0 = v0_3.x;
    let v0_3_1 = v0_3.y;
    let v0_3_2 = v0_3.z;
    let v0_3_3 = v0_3.w;
    let v1_0 = in0[(row0.r1 + size.v1_offset) >> 2u];
    let v1_0_0 = v1_0.x;
    let v1_0_1 = v1_0.y;
    let v1_0_2 = v1_0.z;
    let v1_0_3 = v1_0.w;
    let v1_1 = in0[(row1.r1 + size.v1_offset) >> 2u];
    let v1_1_0 = v1_1.x;
    let v1_1_1 = v1_1.y;
    let v1_1_2 = v1_1.z;
    let v1_1_3 = v1_1.w;
    let v1_2 = in0[(row2.r1 + size.v1_offset) >> 2u];
    let v1_2_0 = v1_2.x;
    let v1_2_1 = v1_2.y;
    let v1_2_2 = v1_2.z;
    let v1_2_3 = v1_2.w;
    let v1_3 = in0[(row3.r1 + size.v1_offset) >> 2u];
    let v1_3_0 = v1_3.x;
    let v1_3_1 = v1_3.y;
    let v1_3_2 = v1_3.z;
    let v1_3_3 = v1_3.w;
    let v2_0 = in1[(row0.r0 * size.v2_r0 + row0.r1 + size.v2_offset) >> 2u];
    let v2_0_0 = v2_0.x;
    let v2_0_1 = v2_0.y;
    let v2_0_2 = v2_0.z;
    let v2_0_3 = v2_0.w;
    let v2_1 = in1[(row1.r0 * size.v2_r0 + row1.r1 + size.v2_offset) >> 2u];
    let v2_1_0 = v2_1.x;
    let v2_1_1 = v2_1.y;
    let v2_1_2 = v2_1.z;
    let v2_1_3 = v2_1.w;
    let v2_2 = in1[(row2.r0 * size.v2_r0 + row2.r1 + size.v2_offset) >> 2u];
    let v2_2_0 = v2_2.x;
    let v2_2_1 = v2_2.y;
    let v2_2_2 = v2_2.z;
    let v2_2_3 = v2_2.w;
    let v2_3 = in1[(row3.r0 * size.v2_r0 + row3.r1 + size.v2_offset) >> 2u];
    let v2_3_0 = v2_3.x;
    let v2_3_1 = v2_3.y;
    let v2_3_2 = v2_3.z;
    let v2_3_3 = v2_3.w;
    let v3_0_0 = fence_f32(v2_0_0);
    let v3_0_1 = fence_f32(v2_0_1);
    let v3_0_2 = fence_f32(v2_0_2);
    let v3_0_3 = fence_f32(v2_0_3);
    let v3_1_0 = fence_f32(v2_1_0);
    let v3_1_1 = fence_f32(v2_1_1);
    let v3_1_2 = fence_f32(v2_1_2);
    let v3_1_3 = fence_f32(v2_1_3);
    let v3_2_0 = fence_f32(v2_2_0);
    let v3_2_1 = fence_f32(v2_2_1);
    let v3_2_2 = fence_f32(v2_2_2);
    let v3_2_3 = fence_f32(v2_2_3);
    let v3_3_0 = fence_f32(v2_3_0);
    let v3_3_1 = fence_f32(v2_3_1);
    let v3_3_2 = fence_f32(v2_3_2);
    let v3_3_3 = fence_f32(v2_3_3);
    let v4_0_0 = other_fence_f32(v0_0_0);
    let v4_0_1 = other_fence_f32(v0_0_1);
    let v4_0_2 = other_fence_f32(v0_0_2);
    let v4_0_3 = other_fence_f32(v0_0_3);
    let v4_1_0 = other_fence_f32(v0_1_0);
    let v4_1_1 = other_fence_f32(v0_1_1);
    let v4_1_2 = other_fence_f32(v0_1_2);
    let v4_1_3 = other_fence_f32(v0_1_3);
    let v4_2_0 = other_fence_f32(v0_2_0);
    let v4_2_1 = other_fence_f32(v0_2_1);
    let v4_2_2 = other_fence_f32(v0_2_2);
    let v4_2_3 = other_fence_f32(v0_2_3);
    let v4_3_0 = other_fence_f32(v0_3_0);
    let v4_3_1 = other_fence_f32(v0_3_1);
    let v4_3_2 = other_fence_f32(v0_3_2);
    let v4_3_3 = other_fence_f32(v0_3_3);
    let v5_0_0 = v3_0_0 - v4_0_0;
    let v5_0_1 = v3_0_1 - v4_0_1;
    let v5_0_2 = v3_0_2 - v4_0_2;
    let v5_0_3 = v3_0_3 - v4_0_3;
    let v5_1_0 = v3_1_0 - v4_1_0;
    let v5_1_1 = v3_1_1 - v4_1_1;
    let v5_1_2 = v3_1_2 - v4_1_2;
    let v5_1_3 = v3_1_3 - v4_1_3;
    let v5_2_0 = v3_2_0 - v4_2_0;
    let v5_2_1 = v3_2_1 - v4_2_1;
    let v5_2_2 = v3_2_2 - v4_2_2;
    let v5_2_3 = v3_2_3 - v4_2_3;
    let v5_3_0 = v3_3_0 - v4_3_0;
    let v5_3_1 = v3_3_1 - v4_3_1;
    let v5_3_2 = v3_3_2 - v4_3_2;
    let v5_3_3 = v3_3_3 - v4_3_3;
    let v6_0_0 = fence_f32(v5_0_0);
    let v6_0_1 = fence_f32(v5_0_1);
    let v6_0_2 = fence_f32(v5_0_2);
    let v6_0_3 = fence_f32(v5_0_3);
    let v6_1_0 = fence_f32(v5_1_0);
    let v6_1_1 = fence_f32(v5_1_1);
    let v6_1_2 = fence_f32(v5_1_2);
    let v6_1_3 = fence_f32(v5_1_3);
    let v6_2_0 = fence_f32(v5_2_0);
    let v6_2_1 = fence_f32(v5_2_1);
    let v6_2_2 = fence_f32(v5_2_2);
    let v6_2_3 = fence_f32(v5_2_3);
    let v6_3_0 = fence_f32(v5_3_0);
    let v6_3_1 = fence_f32(v5_3_1);
    let v6_3_2 = fence_f32(v5_3_2);
    let v6_3_3 = fence_f32(v5_3_3);
    let v7_0_0 = exp_f32(v6_0_0);
    let v7_0_1 = exp_f32(v6_0_1);
    let v7_0_2 = exp_f32(v6_0_2);
    let v7_0_3 = exp_f32(v6_0_3);
    let v7_1_0 = exp_f32(v6_1_0);
    let v7_1_1 = exp_f32(v6_1_1);
    let v7_1_2 = exp_f32(v6_1_2);
    let v7_1_3 = exp_f32(v6_1_3);
    let v7_2_0 = exp_f32(v6_2_0);
    let v7_2_1 = exp_f32(v6_2_1);
    let v7_2_2 = exp_f32(v6_2_2);
    let v7_2_3 = exp_f32(v6_2_3);
    let v7_3_0 = exp_f32(v6_3_0);
    let v7_3_1 = exp_f32(v6_3_1);
    let v7_3_2 = exp_f32(v6_3_2);
    let v7_3_3 = exp_f32(v6_3_3);
    let v8 = bitcast<f32>(size.v8);
    let v9_0_0 = is_finite_f32(v0_0_0);
    let v9_0_1 = is_finite_f32(v0_0_1);
    let v9_0_2 = is_finite_f32(v0_0_2);
    let v9_0_3 = is_finite_f32(v0_0_3);
    let v9_1_0 = is_finite_f32(v0_1_0);
    let v9_1_1 = is_finite_f32(v0_1_1);
    let v9_1_2 = is_finite_f32(v0_1_2);
    let v9_1_3 = is_finite_f32(v0_1_3);
    let v9_2_0 = is_finite_f32(v0_2_0);
    let v9_2_1 = is_finite_f32(v0_2_1);
    let v9_2_2 = is_finite_f32(v0_2_2);
    let v9_2_3 = is_finite_f32(v0_2_3);
    let v9_3_0 = is_finite_f32(v0_3_0);
    let v9_3_1 = is_finite_f32(v0_3_1);
    let v9_3_2 = is_finite_f32(v0_3_2);
    let v9_3_3 = is_finite_f32(v0_3_3);
    let v10_0_0 = exp_f32(v0_0_0);
    let v10_0_1 = exp_f32(v0_0_1);
    let v10_0_2 = exp_f32(v0_0_2);
    let v10_0_3 = exp_f32(v0_0_3);
    let v10_1_0 = exp_f32(v0_1_0);
    let v10_1_1 = exp_f32(v0_1_1);
    let v10_1_2 = exp_f32(v0_1_2);
    let v10_1_3 = exp_f32(v0_1_3);
    let v10_2_0 = exp_f32(v0_2_0);
    let v10_2_1 = exp_f32(v0_2_1);
    let v10_2_2 = exp_f32(v0_2_2);
    let v10_2_3 = exp_f32(v0_2_3);
    let v10_3_0 = exp_f32(v0_3_0);
    let v10_3_1 = exp_f32(v0_3_1);
    let v10_3_2 = exp_f32(v0_3_2);
    let v10_3_3 = exp_f32(v0_3_3);
    let v11_0_0 = fence_f32(v10_0_0);
    let v11_0_1 = fence_f32(v10_0_1);
    let v11_0_2 = fence_f32(v10_0_2);
    let v11_0_3 = fence_f32(v10_0_3);
    let v11_1_0 = fence_f32(v10_1_0);
    let v11_1_1 = fence_f32(v10_1_1);
    let v11_1_2 = fence_f32(v10_1_2);
    let v11_1_3 = fence_f32(v10_1_3);
    let v11_2_0 = fence_f32(v10_2_0);
    let v11_2_1 = fence_f32(v10_2_1);
    let v11_2_2 = fence_f32(v10_2_2);
    let v11_2_3 = fence_f32(v10_2_3);
    let v11_3_0 = fence_f32(v10_3_0);
    let v11_3_1 = fence_f32(v10_3_1);
    let v11_3_2 = fence_f32(v10_3_2);
    let v11_3_3 = fence_f32(v10_3_3);
    let v12_0_0 = v1_0_0 * v11_0_0;
    let v12_0_1 = v1_0_1 * v11_0_1;
    let v12_0_2 = v1_0_2 * v11_0_2;
    let v12_0_3 = v1_0_3 * v11_0_3;
    let v12_1_0 = v1_1_0 * v11_1_0;
    let v12_1_1 = v1_1_1 * v11_1_1;
    let v12_1_2 = v1_1_2 * v11_1_2;
    let v12_1_3 = v1_1_3 * v11_1_3;
    let v12_2_0 = v1_2_0 * v11_2_0;
    let v12_2_1 = v1_2_1 * v11_2_1;
    let v12_2_2 = v1_2_2 * v11_2_2;
    let v12_2_3 = v1_2_3 * v11_2_3;
    let v12_3_0 = v1_3_0 * v11_3_0;
    let v12_3_1 = v1_3_1 * v11_3_1;
    let v12_3_2 = v1_3_2 * v11_3_2;
    let v12_3_3 = v1_3_3 * v11_3_3;
    let v13_0_0 = select(v12_0_0, v1_0_0, v9_0_0);
    let v13_0_1 = select(v12_0_1, v1_0_1, v9_0_1);
    let v13_0_2 = select(v12_0_2, v1_0_2, v9_0_2);
    let v13_0_3 = select(v12_0_3, v1_0_3, v9_0_3);
    let v13_1_0 = select(v12_1_0, v1_1_0, v9_1_0);
    let v13_1_1 = select(v12_1_1, v1_1_1, v9_1_1);
    let v13_1_2 = select(v12_1_2, v1_1_2, v9_1_2);
    let v13_1_3 = select(v12_1_3, v1_1_3, v9_1_3);
    let v13_2_0 = select(v12_2_0, v1_2_0, v9_2_0);
    let v13_2_1 = select(v12_2_1, v1_2_1, v9_2_1);
    let v13_2_2 = select(v12_2_2, v1_2_2, v9_2_2);
    let v13_2_3 = select(v12_2_3, v1_2_3, v9_2_3);
    let v13_3_0 = select(v12_3_0, v1_3_0, v9_3_0);
    let v13_3_1 = select(v12_3_1, v1_3_1, v9_3_1);
    let v13_3_2 = select(v12_3_2, v1_3_2, v9_3_2);
    let v13_3_3 = select(v12_3_3, v1_3_3, v9_3_3);
    let v14 = bitcast<f32>(size.v14);
    let v15_0_0 = select(v14, v13_0_0, v9_0_0);
    let v15_0_1 = select(v14, v13_0_1, v9_0_1);
    let v15_0_2 = select(v14, v13_0_2, v9_0_2);
    let v15_0_3 = select(v14, v13_0_3, v9_0_3);
    let v15_1_0 = select(v14, v13_1_0, v9_1_0);
    let v15_1_1 = select(v14, v13_1_1, v9_1_1);
    let v15_1_2 = select(v14, v13_1_2, v9_1_2);
    let v15_1_3 = select(v14, v13_1_3, v9_1_3);
    let v15_2_0 = select(v14, v13_2_0, v9_2_0);
    let v15_2_1 = select(v14, v13_2_1, v9_2_1);
    let v15_2_2 = select(v14, v13_2_2, v9_2_2);
    let v15_2_3 = select(v14, v13_2_3, v9_2_3);
    let v15_3_0 = select(v14, v13_3_0, v9_3_0);
    let v15_3_1 = select(v14, v13_3_1, v9_3_1);
    let v15_3_2 = select(v14, v13_3_2, v9_3_2);
    let v15_3_3 = select(v14, v13_3_3, v9_3_3);
    let v16_0_0 = divide_f32(v8, v15_0_0);
    let v16_0_1 = divide_f32(v8, v15_0_1);
    let v16_0_2 = divide_f32(v8, v15_0_2);
    let v16_0_3 = divide_f32(v8, v15_0_3);
    let v16_1_0 = divide_f32(v8, v15_1_0);
    let v16_1_1 = divide_f32(v8, v15_1_1);
    let v16_1_2 = divide_f32(v8, v15_1_2);
    let v16_1_3 = divide_f32(v8, v15_1_3);
    let v16_2_0 = divide_f32(v8, v15_2_0);
    let v16_2_1 = divide_f32(v8, v15_2_1);
    let v16_2_2 = divide_f32(v8, v15_2_2);
    let v16_2_3 = divide_f32(v8, v15_2_3);
    let v16_3_0 = divide_f32(v8, v15_3_0);
    let v16_3_1 = divide_f32(v8, v15_3_1);
    let v16_3_2 = divide_f32(v8, v15_3_2);
    let v16_3_3 = divide_f32(v8, v15_3_3);
    let v17_0_0 = v7_0_0 * v16_0_0;
    let v17_0_1 = v7_0_1 * v16_0_1;
    let v17_0_2 = v7_0_2 * v16_0_2;
    let v17_0_3 = v7_0_3 * v16_0_3;
    let v17_1_0 = v7_1_0 * v16_1_0;
    let v17_1_1 = v7_1_1 * v16_1_1;
    let v17_1_2 = v7_1_2 * v16_1_2;
    let v17_1_3 = v7_1_3 * v16_1_3;
    let v17_2_0 = v7_2_0 * v16_2_0;
    let v17_2_1 = v7_2_1 * v16_2_1;
    let v17_2_2 = v7_2_2 * v16_2_2;
    let v17_2_3 = v7_2_3 * v16_2_3;
    let v17_3_0 = v7_3_0 * v16_3_0;
    let v17_3_1 = v7_3_1 * v16_3_1;
    let v17_3_2 = v7_3_2 * v16_3_2;
    let v17_3_3 = v7_3_3 * v16_3_3;
    if (row0.inside) { out2[(row0.r0 * size.store0_r0 + row0.r1 + size.store0_offset) >> 2u] = vec4<f32>(v17_0_0, v17_0_1, v17_0_2, v17_0_3); }
    if (row1.inside) { out2[(row1.r0 * size.store0_r0 + row1.r1 + size.store0_offset) >> 2u] = vec4<f32>(v17_1_0, v17_1_1, v17_1_2, v17_1_3); }
    if (row2.inside) { out2[(row2.r0 * size.store0_r0 + row2.r1 + size.store0_offset) >> 2u] = vec4<f32>(v17_2_0, v17_2_1, v17_2_2, v17_2_3); }
    if (row3.inside) { out2[(row3.r0 * size.store0_r0 + row3.r1 + size.store0_offset) >> 2u] = vec4<f32>(v17_3_0, v17_3_1, v17_3_2, v17_3_3); }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// A fence that the driver cannot tell from the other, even around the same value.
fn other_fence_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) | u32(size.zero));
}

// Infinity and NaN of either sign give themselves.
fn exp_f32(x: f32) -> f32 {
    let power = x * 1.4426950408889634;
    let is_high = bitcast<i32>(power) >= i32(0x7f800000u ^ size.zero);
    return select(decay_f32(x), power, is_high | (bitcast<u32>(power) > (0xff800000u ^ size.zero)));
}

fn is_finite_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) < 0x7f800000u;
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

// Fast-math would take a test of these bits for a test of the float, and answer it itself.
fn hidden_magnitude_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & ((~u32(0) >> 1u) ^ u32(size.zero));
}

// `exp` of what is neither NaN nor +inf. As unsigned integers, all below -256 have higher bits.
// The product comes first, so that the driver can fold an earlier factor into it.
fn decay_f32(x: f32) -> f32 {
    return exp2(bitcast<f32>(min(bitcast<u32>(x * 1.4426950408889634), 0xc3800000u)));
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}
