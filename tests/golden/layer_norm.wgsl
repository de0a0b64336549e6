/*
b0: input float32[33554432]
b1: output float32[33554432]
kernel rows(r0:8192) columns(c0:4096)
  v0 = b0[c0 + 4096*r0]
  v1 = reduce sum(v0)
  v2 = v1.0
  v3 = mul(v0, v0): float32
  v4 = reduce sum(v3)
  v5 = v4.0
  v6 = fence(v0): float32
  v7 = opaque float32(4096.0)
  v8 = div(v2, v7): float32
  v9 = other_fence(v8): float32
  v10 = sub(v6, v9): float32
  v11 = fence(v10): float32
  v12 = opaque float32(0.0)
  v13 = div(v5, v7): float32
  v14 = fence(v13): float32
  v15 = mul(v8, v8): float32
  v16 = other_fence(v15): float32
  v17 = sub(v14, v16): float32
  v18 = fence(v17): float32
  v19 = max(v12, v18): float32
  v20 = opaque float32(1e-05)
  v21 = add(v19, v20): float32
  v22 = rsqrt(v21): float32
  v23 = mul(v11, v22): float32
  b1[c0 + 4096*r0] = v23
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
    v7: u32,
    v12: u32,
    v20: u32,
    store0_r0: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> b0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> b1: array<vec4<f32>>;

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

struct State0 { f0: f32, f1: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0), f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m1_2 = a.f0 + b.f0;
    let m4_2 = a.f1 + b.f1;
    return State0(m1_2, m4_2);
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
    let v3_0_0_0 = v0_0_0_0 * v0_0_0_0;
    let v3_0_0_1 = v0_0_0_1 * v0_0_0_1;
    let v3_0_0_2 = v0_0_0_2 * v0_0_0_2;
    let v3_0_0_3 = v0_0_0_3 * v0_0_0_3;
    let v3_0_1_0 = v0_0_1_0 * v0_0_1_0;
    let v3_0_1_1 = v0_0_1_1 * v0_0_1_1;
    let v3_0_1_2 = v0_0_1_2 * v0_0_1_2;
    let v3_0_1_3 = v0_0_1_3 * v0_0_1_3;
    let v3_0_2_0 = v0_0_2_0 * v0_0_2_0;
    let v3_0_2_1 = v0_0_2_1 * v0_0_2_1;
    let v3_0_2_2 = v0_0_2_2 * v0_0_2_2;
    let v3_0_2_3 = v0_0_2_3 * v0_0_2_3;
    let v3_0_3_0 = v0_0_3_0 * v0_0_3_0;
    let v3_0_3_1 = v0_0_3_1 * v0_0_3_1;
    let v3_0_3_2 = v0_0_3_2 * v0_0_3_2;
    let v3_0_3_3 = v0_0_3_3 * v0_0_3_3;
    let state0_0_0_0 = merge0(merge0(State0(v0_0_0_0, v3_0_0_0), State0(v0_0_0_1, v3_0_0_1)), merge0(State0(v0_0_0_2, v3_0_0_2), State0(v0_0_0_3, v3_0_0_3)));
    let state0_0_1_0 = merge0(merge0(State0(v0_0_1_0, v3_0_1_0), State0(v0_0_1_1, v3_0_1_1)), merge0(State0(v0_0_1_2, v3_0_1_2), State0(v0_0_1_3, v3_0_1_3)));
    let state0_0_2_0 = merge0(merge0(State0(v0_0_2_0, v3_0_2_0), State0(v0_0_2_1, v3_0_2_1)), merge0(State0(v0_0_2_2, v3_0_2_2), State0(v0_0_2_3, v3_0_2_3)));
    let state0_0_3_0 = merge0(merge0(State0(v0_0_3_0, v3_0_3_0), State0(v0_0_3_1, v3_0_3_1)), merge0(State0(v0_0_3_2, v3_0_3_2), State0(v0_0_3_3, v3_0_3_3)));
    total0_0 = merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0)));
    total0_0 = fold0(total0_0, thread, lane);
    let v7 = bitcast<f32>(size.v7);
    let v8_0 = divide_f32(total0_0.f0, v7);
    let v9_0 = other_fence_f32(v8_0);
    let v12 = bitcast<f32>(size.v12);
    let v13_0 = divide_f32(total0_0.f1, v7);
    let v14_0 = fence_f32(v13_0);
    let v15_0 = v8_0 * v8_0;
    let v16_0 = other_fence_f32(v15_0);
    let v17_0 = v14_0 - v16_0;
    let v18_0 = fence_f32(v17_0);
    let v19_0 = max_f32(v12, v18_0);
    let v20 = bitcast<f32>(size.v20);
    let v21_0 = v19_0 + v20;
    let v22_0 = rsqrt_f32(v21_0);
    let v6_0_0_0 = fence_f32(v0_0_0_0);
    let v6_0_0_1 = fence_f32(v0_0_0_1);
    let v6_0_0_2 = fence_f32(v0_0_0_2);
    let v6_0_0_3 = fence_f32(v0_0_0_3);
    let v6_0_1_0 = fence_f32(v0_0_1_0);
    let v6_0_1_1 = fence_f32(v0_0_1_1);
    let v6_0_1_2 = fence_f32(v0_0_1_2);
    let v6_0_1_3 = fence_f32(v0_0_1_3);
    let v6_0_2_0 = fence_f32(v0_0_2_0);
    let v6_0_2_1 = fence_f32(v0_0_2_1);
    let v6_0_2_2 = fence_f32(v0_0_2_2);
    let v6_0_2_3 = fence_f32(v0_0_2_3);
    let v6_0_3_0 = fence_f32(v0_0_3_0);
    let v6_0_3_1 = fence_f32(v0_0_3_1);
    let v6_0_3_2 = fence_f32(v0_0_3_2);
    let v6_0_3_3 = fence_f32(v0_0_3_3);
    let v10_0_0_0 = v6_0_0_0 - v9_0;
    let v10_0_0_1 = v6_0_0_1 - v9_0;
    let v10_0_0_2 = v6_0_0_2 - v9_0;
    let v10_0_0_3 = v6_0_0_3 - v9_0;
    let v10_0_1_0 = v6_0_1_0 - v9_0;
    let v10_0_1_1 = v6_0_1_1 - v9_0;
    let v10_0_1_2 = v6_0_1_2 - v9_0;
    let v10_0_1_3 = v6_0_1_3 - v9_0;
    let v10_0_2_0 = v6_0_2_0 - v9_0;
    let v10_0_2_1 = v6_0_2_1 - v9_0;
    let v10_0_2_2 = v6_0_2_2 - v9_0;
    let v10_0_2_3 = v6_0_2_3 - v9_0;
    let v10_0_3_0 = v6_0_3_0 - v9_0;
    let v10_0_3_1 = v6_0_3_1 - v9_0;
    let v10_0_3_2 = v6_0_3_2 - v9_0;
    let v10_0_3_3 = v6_0_3_3 - v9_0;
    let v11_0_0_0 = fence_f32(v10_0_0_0);
    let v11_0_0_1 = fence_f32(v10_0_0_1);
    let v11_0_0_2 = fence_f32(v10_0_0_2);
    let v11_0_0_3 = fence_f32(v10_0_0_3);
    let v11_0_1_0 = fence_f32(v10_0_1_0);
    let v11_0_1_1 = fence_f32(v10_0_1_1);
    let v11_0_1_2 = fence_f32(v10_0_1_2);
    let v11_0_1_3 = fence_f32(v10_0_1_3);
    let v11_0_2_0 = fence_f32(v10_0_2_0);
    let v11_0_2_1 = fence_f32(v10_0_2_1);
    let v11_0_2_2 = fence_f32(v10_0_2_2);
    let v11_0_2_3 = fence_f32(v10_0_2_3);
    let v11_0_3_0 = fence_f32(v10_0_3_0);
    let v11_0_3_1 = fence_f32(v10_0_3_1);
    let v11_0_3_2 = fence_f32(v10_0_3_2);
    let v11_0_3_3 = fence_f32(v10_0_3_3);
    let v23_0_0_0 = v11_0_0_0 * v22_0;
    let v23_0_0_1 = v11_0_0_1 * v22_0;
    let v23_0_0_2 = v11_0_0_2 * v22_0;
    let v23_0_0_3 = v11_0_0_3 * v22_0;
    let v23_0_1_0 = v11_0_1_0 * v22_0;
    let v23_0_1_1 = v11_0_1_1 * v22_0;
    let v23_0_1_2 = v11_0_1_2 * v22_0;
    let v23_0_1_3 = v11_0_1_3 * v22_0;
    let v23_0_2_0 = v11_0_2_0 * v22_0;
    let v23_0_2_1 = v11_0_2_1 * v22_0;
    let v23_0_2_2 = v11_0_2_2 * v22_0;
    let v23_0_2_3 = v11_0_2_3 * v22_0;
    let v23_0_3_0 = v11_0_3_0 * v22_0;
    let v23_0_3_1 = v11_0_3_1 * v22_0;
    let v23_0_3_2 = v11_0_3_2 * v22_0;
    let v23_0_3_3 = v11_0_3_3 * v22_0;
    if (row0.inside && column0.inside) { b1[(column0.c0 + row0.r0 * size.store0_r0) >> 2u] = vec4<f32>(v23_0_0_0, v23_0_0_1, v23_0_0_2, v23_0_0_3); }
    if (row0.inside && column1.inside) { b1[(column1.c0 + row0.r0 * size.store0_r0) >> 2u] = vec4<f32>(v23_0_1_0, v23_0_1_1, v23_0_1_2, v23_0_1_3); }
    if (row0.inside && column2.inside) { b1[(column2.c0 + row0.r0 * size.store0_r0) >> 2u] = vec4<f32>(v23_0_2_0, v23_0_2_1, v23_0_2_2, v23_0_2_3); }
    if (row0.inside && column3.inside) { b1[(column3.c0 + row0.r0 * size.store0_r0) >> 2u] = vec4<f32>(v23_0_3_0, v23_0_3_1, v23_0_3_2, v23_0_3_3); }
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

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// The sign is set apart, since the built-in may take either of two zeros.
fn max_f32(a: f32, b: f32) -> f32 {
    let bits = magnitude_bits_f32(max(a, b)) | (sign_bit_f32(a) & sign_bit_f32(b));
    return bitcast<f32>(select(0x7fc00000u ^ u32(size.zero), bits, both_numbers_f32(a, b)));
}

// The fence keeps its square from becoming 1 / x, which is no NaN for a negative x.
fn rsqrt_f32(x: f32) -> f32 {
    return fence_f32(inverseSqrt(x));
}

fn magnitude_bits_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & (~u32(0) >> 1u);
}

fn sign_bit_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & ~(~u32(0) >> 1u);
}

fn both_numbers_f32(a: f32, b: f32) -> bool {
    return !(is_nan_f32(a) | is_nan_f32(b));
}

fn is_nan_f32(x: f32) -> bool {
    return magnitude_bits_f32(x) > 0x7f800000u;
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}

fn is_finite_f32(x: f32) -> bool {
    return magnitude_bits_f32(x) < 0x7f800000u;
}
