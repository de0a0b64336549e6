/*
b0: input float32[33554432]
b1: output float32[8192]
kernel rows(r0:8192) columns(c0:4096)
  v0 = float32(1.0)
  v1 = b0[c0 + 4096*r0]
  v2 = float32(0.25)
  v3 = mul(v1, v2): float32
  v4 = fence(v3): float32
  v5 = float32(0.0)
  v6 = reduce wide_squared_deviations(v0, v4, v5, v5, v5)
  v7 = v6.1
  v8 = v6.2
  v9 = v6.3
  v10 = v6.4
  v11 = opaque float32(2.7105053e-20)
  v12 = opaque float32(4096.0)
  v13 = fence(v12): float32
  v14 = opaque float32(0.0)
  v15 = other_fence(v14): float32
  v16 = sub(v13, v15): float32
  v17 = fence(v16): float32
  v18 = abs(v17): float32
  v19 = opaque float32(1.0)
  v20 = min(v18, v19): float32
  v21 = mul(v11, v20): float32
  v22 = add(v7, v8): float32
  v23 = is_finite(v22): bool
  v24 = float32(16.0)
  v25 = mul(v10, v24): float32
  v26 = float32(nan)
  v27 = select(v23, v25, v26): float32
  v28 = lt(v21, v27): bool
  v29 = mul(v9, v24): float32
  v30 = select(v23, v29, v26): float32
  v31 = select(v28, v27, v30): float32
  v32 = div(v31, v17): float32
  v33 = convert(v28): float32
  v34 = fence(v33): float32
  v35 = opaque float32(7.9228163e+28)
  v36 = mul(v34, v35): float32
  v37 = add(v36, v19): float32
  v38 = mul(v32, v37): float32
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
    v11: u32,
    v12: u32,
    v14: u32,
    v19: u32,
    v26: u32,
    v35: u32,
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
    let v5 = f32(0.0);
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
        let v11 = bitcast<f32>(size.v11);
        let v12 = bitcast<f32>(size.v12);
        let v13 = fence_f32(v12);
        let v14 = bitcast<f32>(size.v14);
        let v15 = other_fence_f32(v14);
        let v16 = v13 - v15;
        let v17 = fence_f32(v16);
        let v18 = abs_f32(v17);
        let v19 = bitcast<f32>(size.v19);
        let v20 = min_f32(v18, v19);
        let v21 = v11 * v20;
        let v22_0 = total0_0.f1 + total0_0.f2;
        let v23_0 = is_finite_f32(v22_0);
        let v24 = f32(16.0);
        let v25_0 = total0_0.f4 * v24;
        let v26 = bitcast<f32>(size.v26);
        let v27_0 = select(v26, v25_0, v23_0);
        let v28_0 = (v21 < v27_0) & both_numbers_f32(v21, v27_0);
        let v29_0 = total0_0.f3 * v24;
        let v30_0 = select(v26, v29_0, v23_0);
        let v31_0 = select(v30_0, v27_0, v28_0);
        let v32_0 = divide_f32(v31_0, v17);
        let v33_0 = f32(v28_0);
        let v34_0 = fence_f32(v33_0);
        let v35 = bitcast<f32>(size.v35);
        let v36_0 = v34_0 * v35;
        let v37_0 = v36_0 + v19;
        let v38_0 = v32_0 * v37_0;
        let v39_0 = fence_f32(v38_0);
        let v40_0 = v39_0 * v37_0;
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store0_offset] = v40_0; }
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

fn magnitude_bits_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & (~u32(0) >> 1u);
}

// The leading half of the bits. A product of two of these is exact, with or without a true `fma`.
fn head_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) & ~u32(4095));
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
