/*
b0: input float32[33554432]
b1: output float32[8192]
kernel rows(r0:8192) columns(c0:4096)
  v0 = float32(1.0)
  v1 = b0[c0 + 4096*r0]
  v2 = float32(0.25)
  v3 = mul(v1, v2): float32
  v4 = float32(0.0)
  v5 = reduce squared_deviations(v0, v3, v4, v4)
  v6 = v5.1
  v7 = v5.2
  v8 = v5.3
  v9 = opaque float32(0.0)
  v10 = opaque float32(4096.0)
  v11 = fence(v10): float32
  v12 = other_fence(v9): float32
  v13 = sub(v11, v12): float32
  v14 = fence(v13): float32
  v15 = lt(v9, v14): bool
  v16 = is_finite(v6): bool
  v17 = is_finite(v7): bool
  v18 = and(v16, v17): bool
  v19 = float32(16.0)
  v20 = mul(v8, v19): float32
  v21 = float32(nan)
  v22 = select(v18, v20, v21): float32
  v23 = div(v22, v14): float32
  v24 = opaque float32(nan)
  v25 = select(v15, v23, v24): float32
  b1[r0] = v25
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
    v1_r0: u32,
    v9: u32,
    v10: u32,
    v21: u32,
    v24: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> b0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> b1: array<f32>;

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
    let v0 = f32(1.0);
    let v2 = f32(0.25);
    let v4 = f32(0.0);
    var total0_0 = identity0();
    let v1_0_0 = b0[(column0.c0 + row0.r0 * size.v1_r0) >> 2u];
    let v1_0_0_0 = v1_0_0.x;
    let v1_0_0_1 = v1_0_0.y;
    let v1_0_0_2 = v1_0_0.z;
    let v1_0_0_3 = v1_0_0.w;
    let v1_0_1 = b0[(column1.c0 + row0.r0 * size.v1_r0) >> 2u];
    let v1_0_1_0 = v1_0_1.x;
    let v1_0_1_1 = v1_0_1.y;
    let v1_0_1_2 = v1_0_1.z;
    let v1_0_1_3 = v1_0_1.w;
    let v1_0_2 = b0[(column2.c0 + row0.r0 * size.v1_r0) >> 2u];
    let v1_0_2_0 = v1_0_2.x;
    let v1_0_2_1 = v1_0_2.y;
    let v1_0_2_2 = v1_0_2.z;
    let v1_0_2_3 = v1_0_2.w;
    let v1_0_3 = b0[(column3.c0 + row0.r0 * size.v1_r0) >> 2u];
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
    let state0_0_0_0 = merge0(merge0(State0(v0, v3_0_0_0, v4, v4), State0(v0, v3_0_0_1, v4, v4)), merge0(State0(v0, v3_0_0_2, v4, v4), State0(v0, v3_0_0_3, v4, v4)));
    let state0_0_1_0 = merge0(merge0(State0(v0, v3_0_1_0, v4, v4), State0(v0, v3_0_1_1, v4, v4)), merge0(State0(v0, v3_0_1_2, v4, v4), State0(v0, v3_0_1_3, v4, v4)));
    let state0_0_2_0 = merge0(merge0(State0(v0, v3_0_2_0, v4, v4), State0(v0, v3_0_2_1, v4, v4)), merge0(State0(v0, v3_0_2_2, v4, v4), State0(v0, v3_0_2_3, v4, v4)));
    let state0_0_3_0 = merge0(merge0(State0(v0, v3_0_3_0, v4, v4), State0(v0, v3_0_3_1, v4, v4)), merge0(State0(v0, v3_0_3_2, v4, v4), State0(v0, v3_0_3_3, v4, v4)));
    total0_0 = merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0)));
    total0_0 = fold0(total0_0, thread, lane);
    let v9 = bitcast<f32>(size.v9);
    let v10 = bitcast<f32>(size.v10);
    let v11 = fence_f32(v10);
    let v12 = other_fence_f32(v9);
    let v13 = v11 - v12;
    let v14 = fence_f32(v13);
    let v15 = (v9 < v14) & both_numbers_f32(v9, v14);
    let v16_0 = is_finite_f32(total0_0.f1);
    let v17_0 = is_finite_f32(total0_0.f2);
    let v18_0 = v16_0 & v17_0;
    let v19 = f32(16.0);
    let v20_0 = total0_0.f3 * v19;
    let v21 = bitcast<f32>(size.v21);
    let v22_0 = select(v21, v20_0, v18_0);
    let v23_0 = divide_f32(v22_0, v14);
    let v24 = bitcast<f32>(size.v24);
    let v25_0 = select(v24, v23_0, v15);
    if (row0.inside && lane == 0u) { b1[row0.r0] = v25_0; }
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
