/*
b0: input bfloat16[12700127]
b1: output bfloat16[12700127]
b2: scratch float32[200032]
kernel rows(r0:100001) columns(c0:127)
  v0 = b0[c0 + 127*r0]
  v1 = is_nan(v0): bool
  v2 = float32(1.0)
  v3 = select(v1, v0, v2): float32
  v4 = reduce exp_sum(v0, v3)
  v5 = v4.0
  v6 = v4.1
  v7 = other_fence(v5): float32
  v8 = opaque float32(1.0)
  v9 = is_finite(v5): bool
  v10 = exp(v5): float32
  v11 = fence(v10): float32
  v12 = mul(v6, v11): float32
  v13 = select(v9, v6, v12): float32
  v14 = opaque float32(nan)
  v15 = select(v9, v13, v14): float32
  v16 = div(v8, v15): float32
  b2[r0] = v7
  b2[r0 + 100016] = v16
  tiling rows: 32 threads x 1 loads x 1 wide; columns: 8 threads x 16 loads x 1 wide; columns fastest
kernel rows(r0:100001, r1:127) columns()
  v0 = b0[127*r0 + r1]
  v1 = fence(v0): float32
  v2 = b2[r0]
  v3 = sub(v1, v2): float32
  v4 = fence(v3): float32
  v5 = exp(v4): float32
  v6 = b2[r0 + 100016]
  v7 = mul(v5, v6): float32
  b1[127*r0 + r1] = v7
  tiling flat rows: 256 threads x 4 loads x 4 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
*/

// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    zero: u32,
    grid_width: u32,
    first_group: u32,
    end_group: u32,
    rows: u32,
    columns: u32,
    m4_none0: u32,
    v0_r0: u32,
    v8: u32,
    v14: u32,
    store1_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> b0: array<u32>;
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

const THREADS = 256u;
const LANES = 8u;
const LANE_STRIDE = 1u;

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
    let m4_16 = exp_f32(m4_15);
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
    let first_row = select(size.rows, tile * 32u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let column0 = column_at(begin + lane * 1u + 0u, true);
    let column1 = column_at(begin + lane * 1u + 8u, true);
    let column2 = column_at(begin + lane * 1u + 16u, true);
    let column3 = column_at(begin + lane * 1u + 24u, true);
    let column4 = column_at(begin + lane * 1u + 32u, true);
    let column5 = column_at(begin + lane * 1u + 40u, true);
    let column6 = column_at(begin + lane * 1u + 48u, true);
    let column7 = column_at(begin + lane * 1u + 56u, true);
    let column8 = column_at(begin + lane * 1u + 64u, true);
    let column9 = column_at(begin + lane * 1u + 72u, true);
    let column10 = column_at(begin + lane * 1u + 80u, true);
    let column11 = column_at(begin + lane * 1u + 88u, true);
    let column12 = column_at(begin + lane * 1u + 96u, true);
    let column13 = column_at(begin + lane * 1u + 104u, true);
    let column14 = column_at(begin + lane * 1u + 112u, true);
    let column15 = locate_column(begin + lane * 1u + 120u, end);
    let v2 = f32(1.0);
    var total0_0 = identity0();
    let v0_0_0 = unpack_bfloat16(b0[(column0.c0 + row0.r0 * size.v0_r0) >> 1u], (column0.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_1 = unpack_bfloat16(b0[(column1.c0 + row0.r0 * size.v0_r0) >> 1u], (column1.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_2 = unpack_bfloat16(b0[(column2.c0 + row0.r0 * size.v0_r0) >> 1u], (column2.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_3 = unpack_bfloat16(b0[(column3.c0 + row0.r0 * size.v0_r0) >> 1u], (column3.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_4 = unpack_bfloat16(b0[(column4.c0 + row0.r0 * size.v0_r0) >> 1u], (column4.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_5 = unpack_bfloat16(b0[(column5.c0 + row0.r0 * size.v0_r0) >> 1u], (column5.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_6 = unpack_bfloat16(b0[(column6.c0 + row0.r0 * size.v0_r0) >> 1u], (column6.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_7 = unpack_bfloat16(b0[(column7.c0 + row0.r0 * size.v0_r0) >> 1u], (column7.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_8 = unpack_bfloat16(b0[(column8.c0 + row0.r0 * size.v0_r0) >> 1u], (column8.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_9 = unpack_bfloat16(b0[(column9.c0 + row0.r0 * size.v0_r0) >> 1u], (column9.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_10 = unpack_bfloat16(b0[(column10.c0 + row0.r0 * size.v0_r0) >> 1u], (column10.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_11 = unpack_bfloat16(b0[(column11.c0 + row0.r0 * size.v0_r0) >> 1u], (column11.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_12 = unpack_bfloat16(b0[(column12.c0 + row0.r0 * size.v0_r0) >> 1u], (column12.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_13 = unpack_bfloat16(b0[(column13.c0 + row0.r0 * size.v0_r0) >> 1u], (column13.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_14 = unpack_bfloat16(b0[(column14.c0 + row0.r0 * size.v0_r0) >> 1u], (column14.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v0_0_15 = unpack_bfloat16(b0[(column15.c0 + row0.r0 * size.v0_r0) >> 1u], (column15.c0 + row0.r0 * size.v0_r0) % 2u * 16u);
    let v1_0_0 = is_nan_f32(v0_0_0);
    let v1_0_1 = is_nan_f32(v0_0_1);
    let v1_0_2 = is_nan_f32(v0_0_2);
    let v1_0_3 = is_nan_f32(v0_0_3);
    let v1_0_4 = is_nan_f32(v0_0_4);
    let v1_0_5 = is_nan_f32(v0_0_5);
    let v1_0_6 = is_nan_f32(v0_0_6);
    let v1_0_7 = is_nan_f32(v0_0_7);
    let v1_0_8 = is_nan_f32(v0_0_8);
    let v1_0_9 = is_nan_f32(v0_0_9);
    let v1_0_10 = is_nan_f32(v0_0_10);
    let v1_0_11 = is_nan_f32(v0_0_11);
    let v1_0_12 = is_nan_f32(v0_0_12);
    let v1_0_13 = is_nan_f32(v0_0_13);
    let v1_0_14 = is_nan_f32(v0_0_14);
    let v1_0_15 = is_nan_f32(v0_0_15);
    let v3_0_0 = select(v2, v0_0_0, v1_0_0);
    let v3_0_1 = select(v2, v0_0_1, v1_0_1);
    let v3_0_2 = select(v2, v0_0_2, v1_0_2);
    let v3_0_3 = select(v2, v0_0_3, v1_0_3);
    let v3_0_4 = select(v2, v0_0_4, v1_0_4);
    let v3_0_5 = select(v2, v0_0_5, v1_0_5);
    let v3_0_6 = select(v2, v0_0_6, v1_0_6);
    let v3_0_7 = select(v2, v0_0_7, v1_0_7);
    let v3_0_8 = select(v2, v0_0_8, v1_0_8);
    let v3_0_9 = select(v2, v0_0_9, v1_0_9);
    let v3_0_10 = select(v2, v0_0_10, v1_0_10);
    let v3_0_11 = select(v2, v0_0_11, v1_0_11);
    let v3_0_12 = select(v2, v0_0_12, v1_0_12);
    let v3_0_13 = select(v2, v0_0_13, v1_0_13);
    let v3_0_14 = select(v2, v0_0_14, v1_0_14);
    let v3_0_15 = select(v2, v0_0_15, v1_0_15);
    let state0_0_0 = State0(v0_0_0, v3_0_0);
    let state0_0_1 = State0(v0_0_1, v3_0_1);
    let state0_0_2 = State0(v0_0_2, v3_0_2);
    let state0_0_3 = State0(v0_0_3, v3_0_3);
    let state0_0_4 = State0(v0_0_4, v3_0_4);
    let state0_0_5 = State0(v0_0_5, v3_0_5);
    let state0_0_6 = State0(v0_0_6, v3_0_6);
    let state0_0_7 = State0(v0_0_7, v3_0_7);
    let state0_0_8 = State0(v0_0_8, v3_0_8);
    let state0_0_9 = State0(v0_0_9, v3_0_9);
    let state0_0_10 = State0(v0_0_10, v3_0_10);
    let state0_0_11 = State0(v0_0_11, v3_0_11);
    let state0_0_12 = State0(v0_0_12, v3_0_12);
    let state0_0_13 = State0(v0_0_13, v3_0_13);
    let state0_0_14 = State0(v0_0_14, v3_0_14);
    let state0_0_15 = State0(v0_0_15, v3_0_15);
    total0_0 = merge0(merge0(merge0(merge0(keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_0_1)), merge0(keep0(column2.inside, state0_0_2), keep0(column3.inside, state0_0_3))), merge0(merge0(keep0(column4.inside, state0_0_4), keep0(column5.inside, state0_0_5)), merge0(keep0(column6.inside, state0_0_6), keep0(column7.inside, state0_0_7)))), merge0(merge0(merge0(keep0(column8.inside, state0_0_8), keep0(column9.inside, state0_0_9)), merge0(keep0(column10.inside, state0_0_10), keep0(column11.inside, state0_0_11))), merge0(merge0(keep0(column12.inside, state0_0_12), keep0(column13.inside, state0_0_13)), merge0(keep0(column14.inside, state0_0_14), keep0(column15.inside, state0_0_15)))));
    total0_0 = fold0(total0_0, thread, lane);
    let v7_0 = other_fence_f32(total0_0.f0);
    let v8 = bitcast<f32>(size.v8);
    let v9_0 = is_finite_f32(total0_0.f0);
    let v10_0 = exp_f32(total0_0.f0);
    let v11_0 = fence_f32(v10_0);
    let v12_0 = total0_0.f1 * v11_0;
    let v13_0 = select(v12_0, total0_0.f1, v9_0);
    let v14 = bitcast<f32>(size.v14);
    let v15_0 = select(v14, v13_0, v9_0);
    let v16_0 = divide_f32(v8, v15_0);
    if (row0.inside && lane == 0u) { b2[row0.r0] = v7_0; }
    if (row0.inside && lane == 0u) { b2[row0.r0 + size.store1_offset] = v16_0; }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

fn exp_f32(x: f32) -> f32 {
    return exp(x);
}

fn unpack_bfloat16(word: u32, shift: u32) -> f32 {
    return bitcast<f32>((word >> shift) << 16u);
}

fn is_nan_f32(x: f32) -> bool {
    return magnitude_bits_f32(x) > 0x7f800000u;
}

// A fence that the driver cannot tell from the other, even around the same value.
fn other_fence_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) | u32(size.zero));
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
    v0_r0: u32,
    v6_offset: u32,
    store0_r0: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> b0: array<vec2<u32>>;
@group(0) @binding(2) var<storage, read_write> b1: array<vec2<u32>>;
@group(0) @binding(3) var<storage, read> b2: array<f32>;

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

// Counting on is far cheaper than dividing again.
fn next_row(row: Row, flat: u32) -> Row {
    var carry = u32(flat < size.rows);
    let r1 = row.r1 + carry;
    carry = u32(r1 == size.r1);
    return Row(
        row.r0 + carry,
        select(r1, 0u, r1 == size.r1),
        flat < size.rows,
    );
}

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let first_row = group * 4096u + thread * 4u;

    let row0 = locate_row(first_row + 0u);
    let row0_1 = next_row(row0, first_row + 1u);
    let row0_2 = next_row(row0_1, first_row + 2u);
    let row0_3 = next_row(row0_2, first_row + 3u);
    let row1 = locate_row(first_row + 1024u);
    let row1_1 = next_row(row1, first_row + 1025u);
    let row1_2 = next_row(row1_1, first_row + 1026u);
    let row1_3 = next_row(row1_2, first_row + 1027u);
    let row2 = locate_row(first_row + 2048u);
    let row2_1 = next_row(row2, first_row + 2049u);
    let row2_2 = next_row(row2_1, first_row + 2050u);
    let row2_3 = next_row(row2_2, first_row + 2051u);
    let row3 = locate_row(first_row + 3072u);
    let row3_1 = next_row(row3, first_row + 3073u);
    let row3_2 = next_row(row3_1, first_row + 3074u);
    let row3_3 = next_row(row3_2, first_row + 3075u);
    let v0_0 = b0[(row0.r0 * size.v0_r0 + row0.r1) >> 2u];
    let v0_0_0 = unpack_bfloat16(v0_0.x, 0u);
    let v0_0_1 = unpack_bfloat16(v0_0.x, 16u);
    let v0_0_2 = unpack_bfloat16(v0_0.y, 0u);
    let v0_0_3 = unpack_bfloat16(v0_0.y, 16u);
    let v0_1 = b0[(row1.r0 * size.v0_r0 + row1.r1) >> 2u];
    let v0_1_0 = unpack_bfloat16(v0_1.x, 0u);
    let v0_1_1 = unpack_bfloat16(v0_1.x, 16u);
    let v0_1_2 = unpack_bfloat16(v0_1.y, 0u);
    let v0_1_3 = unpack_bfloat16(v0_1.y, 16u);
    let v0_2 = b0[(row2.r0 * size.v0_r0 + row2.r1) >> 2u];
    let v0_2_0 = unpack_bfloat16(v0_2.x, 0u);
    let v0_2_1 = unpack_bfloat16(v0_2.x, 16u);
    let v0_2_2 = unpack_bfloat16(v0_2.y, 0u);
    let v0_2_3 = unpack_bfloat16(v0_2.y, 16u);
    let v0_3 = b0[(row3.r0 * size.v0_r0 + row3.r1) >> 2u];
    let v0_3_0 = unpack_bfloat16(v0_3.x, 0u);
    let v0_3_1 = unpack_bfloat16(v0_3.x, 16u);
    let v0_3_2 = unpack_bfloat16(v0_3.y, 0u);
    let v0_3_3 = unpack_bfloat16(v0_3.y, 16u);
    let v1_0_0 = fence_f32(v0_0_0);
    let v1_0_1 = fence_f32(v0_0_1);
    let v1_0_2 = fence_f32(v0_0_2);
    let v1_0_3 = fence_f32(v0_0_3);
    let v1_1_0 = fence_f32(v0_1_0);
    let v1_1_1 = fence_f32(v0_1_1);
    let v1_1_2 = fence_f32(v0_1_2);
    let v1_1_3 = fence_f32(v0_1_3);
    let v1_2_0 = fence_f32(v0_2_0);
    let v1_2_1 = fence_f32(v0_2_1);
    let v1_2_2 = fence_f32(v0_2_2);
    let v1_2_3 = fence_f32(v0_2_3);
    let v1_3_0 = fence_f32(v0_3_0);
    let v1_3_1 = fence_f32(v0_3_1);
    let v1_3_2 = fence_f32(v0_3_2);
    let v1_3_3 = fence_f32(v0_3_3);
    let v2_0_0 = b2[row0.r0];
    let v2_0_1 = b2[row0_1.r0];
    let v2_0_2 = b2[row0_2.r0];
    let v2_0_3 = b2[row0_3.r0];
    let v2_1_0 = b2[row1.r0];
    let v2_1_1 = b2[row1_1.r0];
    let v2_1_2 = b2[row1_2.r0];
    let v2_1_3 = b2[row1_3.r0];
    let v2_2_0 = b2[row2.r0];
    let v2_2_1 = b2[row2_1.r0];
    let v2_2_2 = b2[row2_2.r0];
    let v2_2_3 = b2[row2_3.r0];
    let v2_3_0 = b2[row3.r0];
    let v2_3_1 = b2[row3_1.r0];
    let v2_3_2 = b2[row3_2.r0];
    let v2_3_3 = b2[row3_3.r0];
    let v3_0_0 = v1_0_0 - v2_0_0;
    let v3_0_1 = v1_0_1 - v2_0_1;
    let v3_0_2 = v1_0_2 - v2_0_2;
    let v3_0_3 = v1_0_3 - v2_0_3;
    let v3_1_0 = v1_1_0 - v2_1_0;
    let v3_1_1 = v1_1_1 - v2_1_1;
    let v3_1_2 = v1_1_2 - v2_1_2;
    let v3_1_3 = v1_1_3 - v2_1_3;
    let v3_2_0 = v1_2_0 - v2_2_0;
    let v3_2_1 = v1_2_1 - v2_2_1;
    let v3_2_2 = v1_2_2 - v2_2_2;
    let v3_2_3 = v1_2_3 - v2_2_3;
    let v3_3_0 = v1_3_0 - v2_3_0;
    let v3_3_1 = v1_3_1 - v2_3_1;
    let v3_3_2 = v1_3_2 - v2_3_2;
    let v3_3_3 = v1_3_3 - v2_3_3;
    let v4_0_0 = fence_f32(v3_0_0);
    let v4_0_1 = fence_f32(v3_0_1);
    let v4_0_2 = fence_f32(v3_0_2);
    let v4_0_3 = fence_f32(v3_0_3);
    let v4_1_0 = fence_f32(v3_1_0);
    let v4_1_1 = fence_f32(v3_1_1);
    let v4_1_2 = fence_f32(v3_1_2);
    let v4_1_3 = fence_f32(v3_1_3);
    let v4_2_0 = fence_f32(v3_2_0);
    let v4_2_1 = fence_f32(v3_2_1);
    let v4_2_2 = fence_f32(v3_2_2);
    let v4_2_3 = fence_f32(v3_2_3);
    let v4_3_0 = fence_f32(v3_3_0);
    let v4_3_1 = fence_f32(v3_3_1);
    let v4_3_2 = fence_f32(v3_3_2);
    let v4_3_3 = fence_f32(v3_3_3);
    let v5_0_0 = exp_f32(v4_0_0);
    let v5_0_1 = exp_f32(v4_0_1);
    let v5_0_2 = exp_f32(v4_0_2);
    let v5_0_3 = exp_f32(v4_0_3);
    let v5_1_0 = exp_f32(v4_1_0);
    let v5_1_1 = exp_f32(v4_1_1);
    let v5_1_2 = exp_f32(v4_1_2);
    let v5_1_3 = exp_f32(v4_1_3);
    let v5_2_0 = exp_f32(v4_2_0);
    let v5_2_1 = exp_f32(v4_2_1);
    let v5_2_2 = exp_f32(v4_2_2);
    let v5_2_3 = exp_f32(v4_2_3);
    let v5_3_0 = exp_f32(v4_3_0);
    let v5_3_1 = exp_f32(v4_3_1);
    let v5_3_2 = exp_f32(v4_3_2);
    let v5_3_3 = exp_f32(v4_3_3);
    let v6_0_0 = b2[row0.r0 + size.v6_offset];
    let v6_0_1 = b2[row0_1.r0 + size.v6_offset];
    let v6_0_2 = b2[row0_2.r0 + size.v6_offset];
    let v6_0_3 = b2[row0_3.r0 + size.v6_offset];
    let v6_1_0 = b2[row1.r0 + size.v6_offset];
    let v6_1_1 = b2[row1_1.r0 + size.v6_offset];
    let v6_1_2 = b2[row1_2.r0 + size.v6_offset];
    let v6_1_3 = b2[row1_3.r0 + size.v6_offset];
    let v6_2_0 = b2[row2.r0 + size.v6_offset];
    let v6_2_1 = b2[row2_1.r0 + size.v6_offset];
    let v6_2_2 = b2[row2_2.r0 + size.v6_offset];
    let v6_2_3 = b2[row2_3.r0 + size.v6_offset];
    let v6_3_0 = b2[row3.r0 + size.v6_offset];
    let v6_3_1 = b2[row3_1.r0 + size.v6_offset];
    let v6_3_2 = b2[row3_2.r0 + size.v6_offset];
    let v6_3_3 = b2[row3_3.r0 + size.v6_offset];
    let v7_0_0 = v5_0_0 * v6_0_0;
    let v7_0_1 = v5_0_1 * v6_0_1;
    let v7_0_2 = v5_0_2 * v6_0_2;
    let v7_0_3 = v5_0_3 * v6_0_3;
    let v7_1_0 = v5_1_0 * v6_1_0;
    let v7_1_1 = v5_1_1 * v6_1_1;
    let v7_1_2 = v5_1_2 * v6_1_2;
    let v7_1_3 = v5_1_3 * v6_1_3;
    let v7_2_0 = v5_2_0 * v6_2_0;
    let v7_2_1 = v5_2_1 * v6_2_1;
    let v7_2_2 = v5_2_2 * v6_2_2;
    let v7_2_3 = v5_2_3 * v6_2_3;
    let v7_3_0 = v5_3_0 * v6_3_0;
    let v7_3_1 = v5_3_1 * v6_3_1;
    let v7_3_2 = v5_3_2 * v6_3_2;
    let v7_3_3 = v5_3_3 * v6_3_3;
    if (row0.inside) { b1[(row0.r0 * size.store0_r0 + row0.r1) >> 2u] = vec2<u32>((pack_bfloat16(v7_0_0) << 0u) | (pack_bfloat16(v7_0_1) << 16u), (pack_bfloat16(v7_0_2) << 0u) | (pack_bfloat16(v7_0_3) << 16u)); }
    if (row1.inside) { b1[(row1.r0 * size.store0_r0 + row1.r1) >> 2u] = vec2<u32>((pack_bfloat16(v7_1_0) << 0u) | (pack_bfloat16(v7_1_1) << 16u), (pack_bfloat16(v7_1_2) << 0u) | (pack_bfloat16(v7_1_3) << 16u)); }
    if (row2.inside) { b1[(row2.r0 * size.store0_r0 + row2.r1) >> 2u] = vec2<u32>((pack_bfloat16(v7_2_0) << 0u) | (pack_bfloat16(v7_2_1) << 16u), (pack_bfloat16(v7_2_2) << 0u) | (pack_bfloat16(v7_2_3) << 16u)); }
    if (row3.inside) { b1[(row3.r0 * size.store0_r0 + row3.r1) >> 2u] = vec2<u32>((pack_bfloat16(v7_3_0) << 0u) | (pack_bfloat16(v7_3_1) << 16u), (pack_bfloat16(v7_3_2) << 0u) | (pack_bfloat16(v7_3_3) << 16u)); }
}

fn unpack_bfloat16(word: u32, shift: u32) -> f32 {
    return bitcast<f32>((word >> shift) << 16u);
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

fn exp_f32(x: f32) -> f32 {
    return exp(x);
}

// Rounds to nearest, ties to even.
fn pack_bfloat16(x: f32) -> u32 {
    let bits = bitcast<u32>(x);
    return select((bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u, 0x7fc0u, is_nan_f32(x));
}

fn is_nan_f32(x: f32) -> bool {
    return magnitude_bits_f32(x) > 0x7f800000u;
}

fn magnitude_bits_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & (~u32(0) >> 1u);
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}
