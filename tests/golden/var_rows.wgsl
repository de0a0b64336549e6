/*
b0: input float32[33554432]
b1: output float32[8192]
kernel rows(r0:8192) columns(c0:4096)
  v0 = float32(1.0)
  v1 = b0[c0 + 4096*r0]
  v2 = float32(0.25)
  v3 = mul(v1, v2): float32
  v4 = float32(0.0)
  v5 = reduce wide_squared_deviations(v0, v3, v4, v4, v4)
  v6 = v5.1
  v7 = v5.2
  v8 = v5.3
  v9 = v5.4
  v10 = opaque float32(0.0)
  v11 = opaque float32(4096.0)
  v12 = fence(v11): float32
  v13 = other_fence(v10): float32
  v14 = sub(v12, v13): float32
  v15 = fence(v14): float32
  v16 = lt(v10, v15): bool
  v17 = is_finite(v6): bool
  v18 = is_finite(v7): bool
  v19 = and(v17, v18): bool
  v20 = float32(16.0)
  v21 = mul(v9, v20): float32
  v22 = float32(nan)
  v23 = select(v19, v21, v22): float32
  v24 = lt(v10, v23): bool
  v25 = mul(v8, v20): float32
  v26 = select(v19, v25, v22): float32
  v27 = div(v26, v15): float32
  v28 = is_finite(v27): bool
  v29 = not(v28): bool
  v30 = and(v24, v29): bool
  v31 = select(v30, v23, v26): float32
  v32 = div(v31, v15): float32
  v33 = opaque float32(nan)
  v34 = select(v16, v32, v33): float32
  v35 = opaque float32(7.9228163e+28)
  v36 = opaque float32(1.0)
  v37 = select(v30, v35, v36): float32
  v38 = mul(v34, v37): float32
  v39 = fence(v38): float32
  v40 = mul(v39, v37): float32
  b1[r0] = v40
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
    v1_offset: u32,
    v10: u32,
    v11: u32,
    v22: u32,
    v33: u32,
    v35: u32,
    v36: u32,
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
const LANES = 256u;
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
    let v1_0_2 = in0[(column2.c0 + row0.r0 * size.v1_r0 + size.v1_offset) >> 2u];
    let v1_0_2_0 = v1_0_2.x;
    let v1_0_2_1 = v1_0_2.y;
    let v1_0_2_2 = v1_0_2.z;
    let v1_0_2_3 = v1_0_2.w;
    let v1_0_3 = in0[(column3.c0 + row0.r0 * size.v1_r0 + size.v1_offset) >> 2u];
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
    let state0_0_0_0 = merge0(merge0(State0(v0, v3_0_0_0, v4, v4, v4), State0(v0, v3_0_0_1, v4, v4, v4)), merge0(State0(v0, v3_0_0_2, v4, v4, v4), State0(v0, v3_0_0_3, v4, v4, v4)));
    let state0_0_1_0 = merge0(merge0(State0(v0, v3_0_1_0, v4, v4, v4), State0(v0, v3_0_1_1, v4, v4, v4)), merge0(State0(v0, v3_0_1_2, v4, v4, v4), State0(v0, v3_0_1_3, v4, v4, v4)));
    let state0_0_2_0 = merge0(merge0(State0(v0, v3_0_2_0, v4, v4, v4), State0(v0, v3_0_2_1, v4, v4, v4)), merge0(State0(v0, v3_0_2_2, v4, v4, v4), State0(v0, v3_0_2_3, v4, v4, v4)));
    let state0_0_3_0 = merge0(merge0(State0(v0, v3_0_3_0, v4, v4, v4), State0(v0, v3_0_3_1, v4, v4, v4)), merge0(State0(v0, v3_0_3_2, v4, v4, v4), State0(v0, v3_0_3_3, v4, v4, v4)));
    total0_0 = merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0)));
    total0_0 = fold0(total0_0, thread, lane);
    let v10 = bitcast<f32>(size.v10);
    let v11 = bitcast<f32>(size.v11);
    let v12 = fence_f32(v11);
    let v13 = other_fence_f32(v10);
    let v14 = v12 - v13;
    let v15 = fence_f32(v14);
    let v16 = (v10 < v15) & both_numbers_f32(v10, v15);
    let v17_0 = is_finite_f32(total0_0.f1);
    let v18_0 = is_finite_f32(total0_0.f2);
    let v19_0 = v17_0 & v18_0;
    let v20 = f32(16.0);
    let v21_0 = total0_0.f4 * v20;
    let v22 = bitcast<f32>(size.v22);
    let v23_0 = select(v22, v21_0, v19_0);
    let v24_0 = (v10 < v23_0) & both_numbers_f32(v10, v23_0);
    let v25_0 = total0_0.f3 * v20;
    let v26_0 = select(v22, v25_0, v19_0);
    let v27_0 = divide_f32(v26_0, v15);
    let v28_0 = is_finite_f32(v27_0);
    let v29_0 = !v28_0;
    let v30_0 = v24_0 & v29_0;
    let v31_0 = select(v26_0, v23_0, v30_0);
    let v32_0 = divide_f32(v31_0, v15);
    let v33 = bitcast<f32>(size.v33);
    let v34_0 = select(v33, v32_0, v16);
    let v35 = bitcast<f32>(size.v35);
    let v36 = bitcast<f32>(size.v36);
    let v37_0 = select(v36, v35, v30_0);
    let v38_0 = v34_0 * v37_0;
    let v39_0 = fence_f32(v38_0);
    let v40_0 = v39_0 * v37_0;
    if (row0.inside && lane == 0u) { out1[row0.r0 + size.store0_offset] = v40_0; }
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

fn is_nan_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) > 0x7f800000u;
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}
