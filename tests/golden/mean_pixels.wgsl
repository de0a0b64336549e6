/*
b0: input float32[6220800]
b1: output float32[2073600]
kernel rows(r0:2073600) columns(c0:3)
  v0 = b0[c0 + 3*r0]
  v1 = float32(3.5527137e-15)
  v2 = mul(v0, v1): float32
  v3 = fence(v2): float32
  v4 = reduce scaled_sum(v3)
  v5 = v4.0
  v6 = reduce sum(v0)
  v7 = v6.0
  v8 = reduce bounds(v0, v0)
  v9 = v8.0
  v10 = v8.1
  v11 = opaque float32(3.0)
  v12 = div(v5, v11): float32
  v13 = is_finite(v12): bool
  v14 = opaque float32(0.0)
  v15 = add(v7, v14): float32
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
  tiling rows: 256 threads x 5 loads x 1 wide; columns: 1 threads x 3 loads x 1 wide; columns fastest
*/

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
    v0_r0: u32,
    v0_offset: u32,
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

const THREADS = 256u;
const LANES = 1u;
const LANE_STRIDE = 1u;

struct State0 { f0: f32, f1: f32, f2: f32, f3: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0), f32(0.0), bitcast<f32>(size.m8_none0), bitcast<f32>(size.m8_none1));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m4_2 = a.f0 + b.f0;
    let m6_2 = a.f1 + b.f1;
    let m8_2 = min(a.f2, b.f2);
    let m8_5 = max(a.f3, b.f3);
    return State0(m4_2, m6_2, m8_2, m8_5);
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
    let first_row = select(size.rows, tile * 1280u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let row1 = locate_row(first_row + 256u);
    let row2 = locate_row(first_row + 512u);
    let row3 = locate_row(first_row + 768u);
    let row4 = locate_row(first_row + 1024u);
    let column0 = column_at(begin + lane * 1u + 0u, true);
    let column1 = column_at(begin + lane * 1u + 1u, true);
    let column2 = column_at(begin + lane * 1u + 2u, true);
    let v1 = f32(3.552713678800501e-15);
    var total0_0 = identity0();
    var total0_1 = identity0();
    var total0_2 = identity0();
    var total0_3 = identity0();
    var total0_4 = identity0();
    let v0_0_0 = in0[column0.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_1 = in0[column1.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_2 = in0[column2.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_1_0 = in0[column0.c0 + row1.r0 * size.v0_r0 + size.v0_offset];
    let v0_1_1 = in0[column1.c0 + row1.r0 * size.v0_r0 + size.v0_offset];
    let v0_1_2 = in0[column2.c0 + row1.r0 * size.v0_r0 + size.v0_offset];
    let v0_2_0 = in0[column0.c0 + row2.r0 * size.v0_r0 + size.v0_offset];
    let v0_2_1 = in0[column1.c0 + row2.r0 * size.v0_r0 + size.v0_offset];
    let v0_2_2 = in0[column2.c0 + row2.r0 * size.v0_r0 + size.v0_offset];
    let v0_3_0 = in0[column0.c0 + row3.r0 * size.v0_r0 + size.v0_offset];
    let v0_3_1 = in0[column1.c0 + row3.r0 * size.v0_r0 + size.v0_offset];
    let v0_3_2 = in0[column2.c0 + row3.r0 * size.v0_r0 + size.v0_offset];
    let v0_4_0 = in0[column0.c0 + row4.r0 * size.v0_r0 + size.v0_offset];
    let v0_4_1 = in0[column1.c0 + row4.r0 * size.v0_r0 + size.v0_offset];
    let v0_4_2 = in0[column2.c0 + row4.r0 * size.v0_r0 + size.v0_offset];
    let v2_0_0 = v0_0_0 * v1;
    let v2_0_1 = v0_0_1 * v1;
    let v2_0_2 = v0_0_2 * v1;
    let v2_1_0 = v0_1_0 * v1;
    let v2_1_1 = v0_1_1 * v1;
    let v2_1_2 = v0_1_2 * v1;
    let v2_2_0 = v0_2_0 * v1;
    let v2_2_1 = v0_2_1 * v1;
    let v2_2_2 = v0_2_2 * v1;
    let v2_3_0 = v0_3_0 * v1;
    let v2_3_1 = v0_3_1 * v1;
    let v2_3_2 = v0_3_2 * v1;
    let v2_4_0 = v0_4_0 * v1;
    let v2_4_1 = v0_4_1 * v1;
    let v2_4_2 = v0_4_2 * v1;
    let v3_0_0 = fence_f32(v2_0_0);
    let v3_0_1 = fence_f32(v2_0_1);
    let v3_0_2 = fence_f32(v2_0_2);
    let v3_1_0 = fence_f32(v2_1_0);
    let v3_1_1 = fence_f32(v2_1_1);
    let v3_1_2 = fence_f32(v2_1_2);
    let v3_2_0 = fence_f32(v2_2_0);
    let v3_2_1 = fence_f32(v2_2_1);
    let v3_2_2 = fence_f32(v2_2_2);
    let v3_3_0 = fence_f32(v2_3_0);
    let v3_3_1 = fence_f32(v2_3_1);
    let v3_3_2 = fence_f32(v2_3_2);
    let v3_4_0 = fence_f32(v2_4_0);
    let v3_4_1 = fence_f32(v2_4_1);
    let v3_4_2 = fence_f32(v2_4_2);
    let state0_0_0 = State0(v3_0_0, v0_0_0, v0_0_0, v0_0_0);
    let state0_0_1 = State0(v3_0_1, v0_0_1, v0_0_1, v0_0_1);
    let state0_0_2 = State0(v3_0_2, v0_0_2, v0_0_2, v0_0_2);
    let state0_1_0 = State0(v3_1_0, v0_1_0, v0_1_0, v0_1_0);
    let state0_1_1 = State0(v3_1_1, v0_1_1, v0_1_1, v0_1_1);
    let state0_1_2 = State0(v3_1_2, v0_1_2, v0_1_2, v0_1_2);
    let state0_2_0 = State0(v3_2_0, v0_2_0, v0_2_0, v0_2_0);
    let state0_2_1 = State0(v3_2_1, v0_2_1, v0_2_1, v0_2_1);
    let state0_2_2 = State0(v3_2_2, v0_2_2, v0_2_2, v0_2_2);
    let state0_3_0 = State0(v3_3_0, v0_3_0, v0_3_0, v0_3_0);
    let state0_3_1 = State0(v3_3_1, v0_3_1, v0_3_1, v0_3_1);
    let state0_3_2 = State0(v3_3_2, v0_3_2, v0_3_2, v0_3_2);
    let state0_4_0 = State0(v3_4_0, v0_4_0, v0_4_0, v0_4_0);
    let state0_4_1 = State0(v3_4_1, v0_4_1, v0_4_1, v0_4_1);
    let state0_4_2 = State0(v3_4_2, v0_4_2, v0_4_2, v0_4_2);
    total0_0 = merge0(keep0(column0.inside, state0_0_0), merge0(keep0(column1.inside, state0_0_1), keep0(column2.inside, state0_0_2)));
    total0_1 = merge0(keep0(column0.inside, state0_1_0), merge0(keep0(column1.inside, state0_1_1), keep0(column2.inside, state0_1_2)));
    total0_2 = merge0(keep0(column0.inside, state0_2_0), merge0(keep0(column1.inside, state0_2_1), keep0(column2.inside, state0_2_2)));
    total0_3 = merge0(keep0(column0.inside, state0_3_0), merge0(keep0(column1.inside, state0_3_1), keep0(column2.inside, state0_3_2)));
    total0_4 = merge0(keep0(column0.inside, state0_4_0), merge0(keep0(column1.inside, state0_4_1), keep0(column2.inside, state0_4_2)));
    if (lane == 0u) {
        let v11 = bitcast<f32>(size.v11);
        let v12_0 = divide_f32(total0_0.f0, v11);
        let v12_1 = divide_f32(total0_1.f0, v11);
        let v12_2 = divide_f32(total0_2.f0, v11);
        let v12_3 = divide_f32(total0_3.f0, v11);
        let v12_4 = divide_f32(total0_4.f0, v11);
        let v13_0 = is_finite_f32(v12_0);
        let v13_1 = is_finite_f32(v12_1);
        let v13_2 = is_finite_f32(v12_2);
        let v13_3 = is_finite_f32(v12_3);
        let v13_4 = is_finite_f32(v12_4);
        let v14 = bitcast<f32>(size.v14);
        let v15_0 = total0_0.f1 + v14;
        let v15_1 = total0_1.f1 + v14;
        let v15_2 = total0_2.f1 + v14;
        let v15_3 = total0_3.f1 + v14;
        let v15_4 = total0_4.f1 + v14;
        let v16_0 = divide_f32(v15_0, v11);
        let v16_1 = divide_f32(v15_1, v11);
        let v16_2 = divide_f32(v15_2, v11);
        let v16_3 = divide_f32(v15_3, v11);
        let v16_4 = divide_f32(v15_4, v11);
        let v17_0 = is_finite_f32(v16_0);
        let v17_1 = is_finite_f32(v16_1);
        let v17_2 = is_finite_f32(v16_2);
        let v17_3 = is_finite_f32(v16_3);
        let v17_4 = is_finite_f32(v16_4);
        let v18 = bitcast<f32>(size.v18);
        let v19_0 = v12_0 * v18;
        let v19_1 = v12_1 * v18;
        let v19_2 = v12_2 * v18;
        let v19_3 = v12_3 * v18;
        let v19_4 = v12_4 * v18;
        let v20_0 = select(v19_0, v16_0, v17_0);
        let v20_1 = select(v19_1, v16_1, v17_1);
        let v20_2 = select(v19_2, v16_2, v17_2);
        let v20_3 = select(v19_3, v16_3, v17_3);
        let v20_4 = select(v19_4, v16_4, v17_4);
        let v21_0 = (v20_0 < total0_0.f2) & both_numbers_f32(v20_0, total0_0.f2);
        let v21_1 = (v20_1 < total0_1.f2) & both_numbers_f32(v20_1, total0_1.f2);
        let v21_2 = (v20_2 < total0_2.f2) & both_numbers_f32(v20_2, total0_2.f2);
        let v21_3 = (v20_3 < total0_3.f2) & both_numbers_f32(v20_3, total0_3.f2);
        let v21_4 = (v20_4 < total0_4.f2) & both_numbers_f32(v20_4, total0_4.f2);
        let v22_0 = (total0_0.f3 < v20_0) & both_numbers_f32(total0_0.f3, v20_0);
        let v22_1 = (total0_1.f3 < v20_1) & both_numbers_f32(total0_1.f3, v20_1);
        let v22_2 = (total0_2.f3 < v20_2) & both_numbers_f32(total0_2.f3, v20_2);
        let v22_3 = (total0_3.f3 < v20_3) & both_numbers_f32(total0_3.f3, v20_3);
        let v22_4 = (total0_4.f3 < v20_4) & both_numbers_f32(total0_4.f3, v20_4);
        let v23_0 = select(v20_0, total0_0.f3, v22_0);
        let v23_1 = select(v20_1, total0_1.f3, v22_1);
        let v23_2 = select(v20_2, total0_2.f3, v22_2);
        let v23_3 = select(v20_3, total0_3.f3, v22_3);
        let v23_4 = select(v20_4, total0_4.f3, v22_4);
        let v24_0 = select(v23_0, total0_0.f2, v21_0);
        let v24_1 = select(v23_1, total0_1.f2, v21_1);
        let v24_2 = select(v23_2, total0_2.f2, v21_2);
        let v24_3 = select(v23_3, total0_3.f2, v21_3);
        let v24_4 = select(v23_4, total0_4.f2, v21_4);
        let v25_0 = select(v20_0, v24_0, v13_0);
        let v25_1 = select(v20_1, v24_1, v13_1);
        let v25_2 = select(v20_2, v24_2, v13_2);
        let v25_3 = select(v20_3, v24_3, v13_3);
        let v25_4 = select(v20_4, v24_4, v13_4);
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store0_offset] = v25_0; }
        if (row1.inside && lane == 0u) { out1[row1.r0 + size.store0_offset] = v25_1; }
        if (row2.inside && lane == 0u) { out1[row2.r0 + size.store0_offset] = v25_2; }
        if (row3.inside && lane == 0u) { out1[row3.r0 + size.store0_offset] = v25_3; }
        if (row4.inside && lane == 0u) { out1[row4.r0 + size.store0_offset] = v25_4; }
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

// The leading half of the bits. A product of two of these is exact, with or without a true `fma`.
fn head_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) & ~u32(4095));
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}
