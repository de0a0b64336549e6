/*
b0: input bfloat16[12700127]
b1: output bfloat16[12700127]
kernel rows(r0:100001) columns(c0:127)
  v0 = b0[c0 + 127*r0]
  v1 = is_nan(v0): bool
  v2 = float32(1.0)
  v3 = select(v1, v0, v2): float32
  v4 = reduce exp_sum(v0, v3)
  v5 = v4.0
  v6 = v4.1
  v7 = fence(v0): float32
  v8 = other_fence(v5): float32
  v9 = sub(v7, v8): float32
  v10 = fence(v9): float32
  v11 = exp(v10): float32
  v12 = opaque float32(1.0)
  v13 = is_finite(v5): bool
  v14 = exp(v5): float32
  v15 = fence(v14): float32
  v16 = mul(v6, v15): float32
  v17 = select(v13, v6, v16): float32
  v18 = opaque float32(nan)
  v19 = select(v13, v17, v18): float32
  v20 = div(v12, v19): float32
  v21 = mul(v11, v20): float32
  b1[c0 + 127*r0] = v21
  tiling rows: 32 threads x 1 loads x 1 wide; shifted columns: 8 threads x 8 loads x 2 wide; columns fastest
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
    v0_offset: u32,
    v12: u32,
    v18: u32,
    store0_r0: u32,
    store0_offset: u32,
    start_r0: u32,
    start_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<u32>;
@group(0) @binding(2) var<storage, read_write> out1: array<atomic<u32>>;
// Other threads own the rest of the word, so only this element's bits may change.
fn store_out1(at: u32, bits: u32) {
    let shift = (at) * 16u % 32u;
    atomicAnd(&out1[at / 2u], ~(65535u << shift));
    atomicOr(&out1[at / 2u], bits << shift);
}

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
    return column_at(u32(clamp(i32(flat), 0, i32(end) - 1)), flat < end);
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
    let shift = (row0.r0 * size.start_r0 + size.start_offset) % 2u; // The row starts this far into a word.
    let column0 = locate_column(begin + lane * 2u + 0u + 0u - shift, end);
    let column0_1 = locate_column(begin + lane * 2u + 0u + 1u - shift, end);
    let column1 = column_at(begin + lane * 2u + 16u + 0u - shift, true);
    let column1_1 = column_at(begin + lane * 2u + 16u + 1u - shift, true);
    let column2 = column_at(begin + lane * 2u + 32u + 0u - shift, true);
    let column2_1 = column_at(begin + lane * 2u + 32u + 1u - shift, true);
    let column3 = column_at(begin + lane * 2u + 48u + 0u - shift, true);
    let column3_1 = column_at(begin + lane * 2u + 48u + 1u - shift, true);
    let column4 = column_at(begin + lane * 2u + 64u + 0u - shift, true);
    let column4_1 = column_at(begin + lane * 2u + 64u + 1u - shift, true);
    let column5 = column_at(begin + lane * 2u + 80u + 0u - shift, true);
    let column5_1 = column_at(begin + lane * 2u + 80u + 1u - shift, true);
    let column6 = column_at(begin + lane * 2u + 96u + 0u - shift, true);
    let column6_1 = column_at(begin + lane * 2u + 96u + 1u - shift, true);
    let column7 = locate_column(begin + lane * 2u + 112u + 0u - shift, end);
    let column7_1 = locate_column(begin + lane * 2u + 112u + 1u - shift, end);
    let v2 = f32(1.0);
    var total0_0 = identity0();
    let v0_0_0 = in0[(column0.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 1u];
    let v0_0_0_0 = unpack_bfloat16(v0_0_0, 0u);
    let v0_0_0_1 = unpack_bfloat16(v0_0_0, 16u);
    let v0_0_1 = in0[(column1.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 1u];
    let v0_0_1_0 = unpack_bfloat16(v0_0_1, 0u);
    let v0_0_1_1 = unpack_bfloat16(v0_0_1, 16u);
    let v0_0_2 = in0[(column2.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 1u];
    let v0_0_2_0 = unpack_bfloat16(v0_0_2, 0u);
    let v0_0_2_1 = unpack_bfloat16(v0_0_2, 16u);
    let v0_0_3 = in0[(column3.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 1u];
    let v0_0_3_0 = unpack_bfloat16(v0_0_3, 0u);
    let v0_0_3_1 = unpack_bfloat16(v0_0_3, 16u);
    let v0_0_4 = in0[(column4.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 1u];
    let v0_0_4_0 = unpack_bfloat16(v0_0_4, 0u);
    let v0_0_4_1 = unpack_bfloat16(v0_0_4, 16u);
    let v0_0_5 = in0[(column5.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 1u];
    let v0_0_5_0 = unpack_bfloat16(v0_0_5, 0u);
    let v0_0_5_1 = unpack_bfloat16(v0_0_5, 16u);
    let v0_0_6 = in0[(column6.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 1u];
    let v0_0_6_0 = unpack_bfloat16(v0_0_6, 0u);
    let v0_0_6_1 = unpack_bfloat16(v0_0_6, 16u);
    let v0_0_7 = in0[(column7.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 1u];
    let v0_0_7_0 = unpack_bfloat16(v0_0_7, 0u);
    let v0_0_7_1 = unpack_bfloat16(v0_0_7, 16u);
    let v1_0_0_0 = is_nan_f32(v0_0_0_0);
    let v1_0_0_1 = is_nan_f32(v0_0_0_1);
    let v1_0_1_0 = is_nan_f32(v0_0_1_0);
    let v1_0_1_1 = is_nan_f32(v0_0_1_1);
    let v1_0_2_0 = is_nan_f32(v0_0_2_0);
    let v1_0_2_1 = is_nan_f32(v0_0_2_1);
    let v1_0_3_0 = is_nan_f32(v0_0_3_0);
    let v1_0_3_1 = is_nan_f32(v0_0_3_1);
    let v1_0_4_0 = is_nan_f32(v0_0_4_0);
    let v1_0_4_1 = is_nan_f32(v0_0_4_1);
    let v1_0_5_0 = is_nan_f32(v0_0_5_0);
    let v1_0_5_1 = is_nan_f32(v0_0_5_1);
    let v1_0_6_0 = is_nan_f32(v0_0_6_0);
    let v1_0_6_1 = is_nan_f32(v0_0_6_1);
    let v1_0_7_0 = is_nan_f32(v0_0_7_0);
    let v1_0_7_1 = is_nan_f32(v0_0_7_1);
    let v3_0_0_0 = select(v2, v0_0_0_0, v1_0_0_0);
    let v3_0_0_1 = select(v2, v0_0_0_1, v1_0_0_1);
    let v3_0_1_0 = select(v2, v0_0_1_0, v1_0_1_0);
    let v3_0_1_1 = select(v2, v0_0_1_1, v1_0_1_1);
    let v3_0_2_0 = select(v2, v0_0_2_0, v1_0_2_0);
    let v3_0_2_1 = select(v2, v0_0_2_1, v1_0_2_1);
    let v3_0_3_0 = select(v2, v0_0_3_0, v1_0_3_0);
    let v3_0_3_1 = select(v2, v0_0_3_1, v1_0_3_1);
    let v3_0_4_0 = select(v2, v0_0_4_0, v1_0_4_0);
    let v3_0_4_1 = select(v2, v0_0_4_1, v1_0_4_1);
    let v3_0_5_0 = select(v2, v0_0_5_0, v1_0_5_0);
    let v3_0_5_1 = select(v2, v0_0_5_1, v1_0_5_1);
    let v3_0_6_0 = select(v2, v0_0_6_0, v1_0_6_0);
    let v3_0_6_1 = select(v2, v0_0_6_1, v1_0_6_1);
    let v3_0_7_0 = select(v2, v0_0_7_0, v1_0_7_0);
    let v3_0_7_1 = select(v2, v0_0_7_1, v1_0_7_1);
    let state0_0_0_0 = State0(v0_0_0_0, v3_0_0_0);
    let state0_0_0_1 = State0(v0_0_0_1, v3_0_0_1);
    let state0_0_1_0 = State0(v0_0_1_0, v3_0_1_0);
    let state0_0_1_1 = State0(v0_0_1_1, v3_0_1_1);
    let state0_0_2_0 = State0(v0_0_2_0, v3_0_2_0);
    let state0_0_2_1 = State0(v0_0_2_1, v3_0_2_1);
    let state0_0_3_0 = State0(v0_0_3_0, v3_0_3_0);
    let state0_0_3_1 = State0(v0_0_3_1, v3_0_3_1);
    let state0_0_4_0 = State0(v0_0_4_0, v3_0_4_0);
    let state0_0_4_1 = State0(v0_0_4_1, v3_0_4_1);
    let state0_0_5_0 = State0(v0_0_5_0, v3_0_5_0);
    let state0_0_5_1 = State0(v0_0_5_1, v3_0_5_1);
    let state0_0_6_0 = State0(v0_0_6_0, v3_0_6_0);
    let state0_0_6_1 = State0(v0_0_6_1, v3_0_6_1);
    let state0_0_7_0 = State0(v0_0_7_0, v3_0_7_0);
    let state0_0_7_1 = State0(v0_0_7_1, v3_0_7_1);
    total0_0 = merge0(merge0(merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column0_1.inside, state0_0_0_1)), merge0(keep0(column1.inside, state0_0_1_0), keep0(column1_1.inside, state0_0_1_1))), merge0(merge0(keep0(column2.inside, state0_0_2_0), keep0(column2_1.inside, state0_0_2_1)), merge0(keep0(column3.inside, state0_0_3_0), keep0(column3_1.inside, state0_0_3_1)))), merge0(merge0(merge0(keep0(column4.inside, state0_0_4_0), keep0(column4_1.inside, state0_0_4_1)), merge0(keep0(column5.inside, state0_0_5_0), keep0(column5_1.inside, state0_0_5_1))), merge0(merge0(keep0(column6.inside, state0_0_6_0), keep0(column6_1.inside, state0_0_6_1)), merge0(keep0(column7.inside, state0_0_7_0), keep0(column7_1.inside, state0_0_7_1)))));
    total0_0 = fold0(total0_0, thread, lane);
    let v8_0 = other_fence_f32(total0_0.f0);
    let v12 = bitcast<f32>(size.v12);
    let v13_0 = is_finite_f32(total0_0.f0);
    let v14_0 = exp_f32(total0_0.f0);
    let v15_0 = fence_f32(v14_0);
    let v16_0 = total0_0.f1 * v15_0;
    let v17_0 = select(v16_0, total0_0.f1, v13_0);
    let v18 = bitcast<f32>(size.v18);
    let v19_0 = select(v18, v17_0, v13_0);
    let v20_0 = divide_f32(v12, v19_0);
    let v7_0_0_0 = fence_f32(v0_0_0_0);
    let v7_0_0_1 = fence_f32(v0_0_0_1);
    let v7_0_1_0 = fence_f32(v0_0_1_0);
    let v7_0_1_1 = fence_f32(v0_0_1_1);
    let v7_0_2_0 = fence_f32(v0_0_2_0);
    let v7_0_2_1 = fence_f32(v0_0_2_1);
    let v7_0_3_0 = fence_f32(v0_0_3_0);
    let v7_0_3_1 = fence_f32(v0_0_3_1);
    let v7_0_4_0 = fence_f32(v0_0_4_0);
    let v7_0_4_1 = fence_f32(v0_0_4_1);
    let v7_0_5_0 = fence_f32(v0_0_5_0);
    let v7_0_5_1 = fence_f32(v0_0_5_1);
    let v7_0_6_0 = fence_f32(v0_0_6_0);
    let v7_0_6_1 = fence_f32(v0_0_6_1);
    let v7_0_7_0 = fence_f32(v0_0_7_0);
    let v7_0_7_1 = fence_f32(v0_0_7_1);
    let v9_0_0_0 = v7_0_0_0 - v8_0;
    let v9_0_0_1 = v7_0_0_1 - v8_0;
    let v9_0_1_0 = v7_0_1_0 - v8_0;
    let v9_0_1_1 = v7_0_1_1 - v8_0;
    let v9_0_2_0 = v7_0_2_0 - v8_0;
    let v9_0_2_1 = v7_0_2_1 - v8_0;
    let v9_0_3_0 = v7_0_3_0 - v8_0;
    let v9_0_3_1 = v7_0_3_1 - v8_0;
    let v9_0_4_0 = v7_0_4_0 - v8_0;
    let v9_0_4_1 = v7_0_4_1 - v8_0;
    let v9_0_5_0 = v7_0_5_0 - v8_0;
    let v9_0_5_1 = v7_0_5_1 - v8_0;
    let v9_0_6_0 = v7_0_6_0 - v8_0;
    let v9_0_6_1 = v7_0_6_1 - v8_0;
    let v9_0_7_0 = v7_0_7_0 - v8_0;
    let v9_0_7_1 = v7_0_7_1 - v8_0;
    let v10_0_0_0 = fence_f32(v9_0_0_0);
    let v10_0_0_1 = fence_f32(v9_0_0_1);
    let v10_0_1_0 = fence_f32(v9_0_1_0);
    let v10_0_1_1 = fence_f32(v9_0_1_1);
    let v10_0_2_0 = fence_f32(v9_0_2_0);
    let v10_0_2_1 = fence_f32(v9_0_2_1);
    let v10_0_3_0 = fence_f32(v9_0_3_0);
    let v10_0_3_1 = fence_f32(v9_0_3_1);
    let v10_0_4_0 = fence_f32(v9_0_4_0);
    let v10_0_4_1 = fence_f32(v9_0_4_1);
    let v10_0_5_0 = fence_f32(v9_0_5_0);
    let v10_0_5_1 = fence_f32(v9_0_5_1);
    let v10_0_6_0 = fence_f32(v9_0_6_0);
    let v10_0_6_1 = fence_f32(v9_0_6_1);
    let v10_0_7_0 = fence_f32(v9_0_7_0);
    let v10_0_7_1 = fence_f32(v9_0_7_1);
    let v11_0_0_0 = exp_f32(v10_0_0_0);
    let v11_0_0_1 = exp_f32(v10_0_0_1);
    let v11_0_1_0 = exp_f32(v10_0_1_0);
    let v11_0_1_1 = exp_f32(v10_0_1_1);
    let v11_0_2_0 = exp_f32(v10_0_2_0);
    let v11_0_2_1 = exp_f32(v10_0_2_1);
    let v11_0_3_0 = exp_f32(v10_0_3_0);
    let v11_0_3_1 = exp_f32(v10_0_3_1);
    let v11_0_4_0 = exp_f32(v10_0_4_0);
    let v11_0_4_1 = exp_f32(v10_0_4_1);
    let v11_0_5_0 = exp_f32(v10_0_5_0);
    let v11_0_5_1 = exp_f32(v10_0_5_1);
    let v11_0_6_0 = exp_f32(v10_0_6_0);
    let v11_0_6_1 = exp_f32(v10_0_6_1);
    let v11_0_7_0 = exp_f32(v10_0_7_0);
    let v11_0_7_1 = exp_f32(v10_0_7_1);
    let v21_0_0_0 = v11_0_0_0 * v20_0;
    let v21_0_0_1 = v11_0_0_1 * v20_0;
    let v21_0_1_0 = v11_0_1_0 * v20_0;
    let v21_0_1_1 = v11_0_1_1 * v20_0;
    let v21_0_2_0 = v11_0_2_0 * v20_0;
    let v21_0_2_1 = v11_0_2_1 * v20_0;
    let v21_0_3_0 = v11_0_3_0 * v20_0;
    let v21_0_3_1 = v11_0_3_1 * v20_0;
    let v21_0_4_0 = v11_0_4_0 * v20_0;
    let v21_0_4_1 = v11_0_4_1 * v20_0;
    let v21_0_5_0 = v11_0_5_0 * v20_0;
    let v21_0_5_1 = v11_0_5_1 * v20_0;
    let v21_0_6_0 = v11_0_6_0 * v20_0;
    let v21_0_6_1 = v11_0_6_1 * v20_0;
    let v21_0_7_0 = v11_0_7_0 * v20_0;
    let v21_0_7_1 = v11_0_7_1 * v20_0;
    if (row0.inside && column0.inside && column0_1.inside) { atomicStore(&out1[(column0.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 1u], (pack_bfloat16(v21_0_0_0) << 0u) | (pack_bfloat16(v21_0_0_1) << 16u)); }
    else { if (row0.inside && column0.inside) { store_out1(column0.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_0_0)); } if (row0.inside && column0_1.inside) { store_out1(column0_1.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_0_1)); } }
    if (row0.inside && column1.inside && column1_1.inside) { atomicStore(&out1[(column1.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 1u], (pack_bfloat16(v21_0_1_0) << 0u) | (pack_bfloat16(v21_0_1_1) << 16u)); }
    else { if (row0.inside && column1.inside) { store_out1(column1.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_1_0)); } if (row0.inside && column1_1.inside) { store_out1(column1_1.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_1_1)); } }
    if (row0.inside && column2.inside && column2_1.inside) { atomicStore(&out1[(column2.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 1u], (pack_bfloat16(v21_0_2_0) << 0u) | (pack_bfloat16(v21_0_2_1) << 16u)); }
    else { if (row0.inside && column2.inside) { store_out1(column2.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_2_0)); } if (row0.inside && column2_1.inside) { store_out1(column2_1.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_2_1)); } }
    if (row0.inside && column3.inside && column3_1.inside) { atomicStore(&out1[(column3.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 1u], (pack_bfloat16(v21_0_3_0) << 0u) | (pack_bfloat16(v21_0_3_1) << 16u)); }
    else { if (row0.inside && column3.inside) { store_out1(column3.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_3_0)); } if (row0.inside && column3_1.inside) { store_out1(column3_1.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_3_1)); } }
    if (row0.inside && column4.inside && column4_1.inside) { atomicStore(&out1[(column4.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 1u], (pack_bfloat16(v21_0_4_0) << 0u) | (pack_bfloat16(v21_0_4_1) << 16u)); }
    else { if (row0.inside && column4.inside) { store_out1(column4.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_4_0)); } if (row0.inside && column4_1.inside) { store_out1(column4_1.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_4_1)); } }
    if (row0.inside && column5.inside && column5_1.inside) { atomicStore(&out1[(column5.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 1u], (pack_bfloat16(v21_0_5_0) << 0u) | (pack_bfloat16(v21_0_5_1) << 16u)); }
    else { if (row0.inside && column5.inside) { store_out1(column5.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_5_0)); } if (row0.inside && column5_1.inside) { store_out1(column5_1.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_5_1)); } }
    if (row0.inside && column6.inside && column6_1.inside) { atomicStore(&out1[(column6.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 1u], (pack_bfloat16(v21_0_6_0) << 0u) | (pack_bfloat16(v21_0_6_1) << 16u)); }
    else { if (row0.inside && column6.inside) { store_out1(column6.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_6_0)); } if (row0.inside && column6_1.inside) { store_out1(column6_1.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_6_1)); } }
    if (row0.inside && column7.inside && column7_1.inside) { atomicStore(&out1[(column7.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 1u], (pack_bfloat16(v21_0_7_0) << 0u) | (pack_bfloat16(v21_0_7_1) << 16u)); }
    else { if (row0.inside && column7.inside) { store_out1(column7.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_7_0)); } if (row0.inside && column7_1.inside) { store_out1(column7_1.c0 + row0.r0 * size.store0_r0 + size.store0_offset, pack_bfloat16(v21_0_7_1)); } }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// `exp` of what is neither NaN nor +inf. As unsigned integers, all below -256 have higher bits.
// The product comes first, so that the driver can fold an earlier factor into it.
fn decay_f32(x: f32) -> f32 {
    return exp2(bitcast<f32>(min(bitcast<u32>(x * 1.4426950408889634), 0xc3800000u)));
}

fn unpack_bfloat16(word: u32, shift: u32) -> f32 {
    return bitcast<f32>((word >> shift) << 16u);
}

fn is_nan_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) > 0x7f800000u;
}

// A fence that the driver cannot tell from the other, even around the same value.
fn other_fence_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) | u32(size.zero));
}

fn is_finite_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) < 0x7f800000u;
}

// Infinity and NaN of either sign give themselves.
fn exp_f32(x: f32) -> f32 {
    let power = x * 1.4426950408889634;
    let is_high = bitcast<i32>(power) >= i32(0x7f800000u ^ size.zero);
    return select(decay_f32(x), power, is_high | (bitcast<u32>(power) > (0xff800000u ^ size.zero)));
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

// Rounds to nearest, ties to even.
fn pack_bfloat16(x: f32) -> u32 {
    let bits = bitcast<u32>(x);
    return select((bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u, 0x7fc0u, is_nan_f32(x));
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

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}
