/*
b0: input float32[8200192]
b1: output float32[8192]
kernel rows(r0:8192) columns(c0:1001)
  v0 = b0[c0 + 1001*r0]
  v1 = bitcast(v0): int32
  v2 = int32(31)
  v3 = shift_right(v1, v2): int32
  v4 = int32(2147483647)
  v5 = and(v3, v4): int32
  v6 = xor(v1, v5): int32
  v7 = int32(-8388607)
  v8 = add(v6, v7): int32
  v9 = reduce max(v8)
  v10 = v9.0
  v11 = sub(v10, v7): int32
  v12 = shift_right(v11, v2): int32
  v13 = and(v12, v4): int32
  v14 = xor(v11, v13): int32
  v15 = bitcast(v14): float32
  b1[r0] = v15
  tiling rows: 4 threads x 1 loads x 1 wide; columns: 64 threads x 16 loads x 1 wide; columns fastest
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
    v0_offset: u32,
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
const LANES = 64u;
const LANE_STRIDE = 1u;

struct State0 { f0: i32, }

fn identity0() -> State0 {
    return State0(i32(-2147483648));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m9_2 = max(a.f0, b.f0);
    return State0(m9_2);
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
    let seat = thread / LANES;
    let tile = group;
    let begin = 0u;
    let end = size.columns;
    // The grid is a rectangle, so its last workgroups may have no rows.
    let first_row = select(size.rows, tile * 4u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let column0 = column_at(begin + lane * 1u + 0u, true);
    let column1 = column_at(begin + lane * 1u + 64u, true);
    let column2 = column_at(begin + lane * 1u + 128u, true);
    let column3 = column_at(begin + lane * 1u + 192u, true);
    let column4 = column_at(begin + lane * 1u + 256u, true);
    let column5 = column_at(begin + lane * 1u + 320u, true);
    let column6 = column_at(begin + lane * 1u + 384u, true);
    let column7 = column_at(begin + lane * 1u + 448u, true);
    let column8 = column_at(begin + lane * 1u + 512u, true);
    let column9 = column_at(begin + lane * 1u + 576u, true);
    let column10 = column_at(begin + lane * 1u + 640u, true);
    let column11 = column_at(begin + lane * 1u + 704u, true);
    let column12 = column_at(begin + lane * 1u + 768u, true);
    let column13 = column_at(begin + lane * 1u + 832u, true);
    let column14 = column_at(begin + lane * 1u + 896u, true);
    let column15 = locate_column(begin + lane * 1u + 960u, end);
    let v2 = i32(31);
    let v4 = i32(2147483647);
    let v7 = i32(-8388607);
    var total0_0 = identity0();
    let v0_0_0 = in0[column0.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_1 = in0[column1.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_2 = in0[column2.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_3 = in0[column3.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_4 = in0[column4.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_5 = in0[column5.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_6 = in0[column6.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_7 = in0[column7.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_8 = in0[column8.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_9 = in0[column9.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_10 = in0[column10.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_11 = in0[column11.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_12 = in0[column12.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_13 = in0[column13.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_14 = in0[column14.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_0_15 = in0[column15.c0 + row0.r0 * size.v0_r0 + size.v0_offset];
    let v1_0_0 = bitcast<i32>(v0_0_0);
    let v1_0_1 = bitcast<i32>(v0_0_1);
    let v1_0_2 = bitcast<i32>(v0_0_2);
    let v1_0_3 = bitcast<i32>(v0_0_3);
    let v1_0_4 = bitcast<i32>(v0_0_4);
    let v1_0_5 = bitcast<i32>(v0_0_5);
    let v1_0_6 = bitcast<i32>(v0_0_6);
    let v1_0_7 = bitcast<i32>(v0_0_7);
    let v1_0_8 = bitcast<i32>(v0_0_8);
    let v1_0_9 = bitcast<i32>(v0_0_9);
    let v1_0_10 = bitcast<i32>(v0_0_10);
    let v1_0_11 = bitcast<i32>(v0_0_11);
    let v1_0_12 = bitcast<i32>(v0_0_12);
    let v1_0_13 = bitcast<i32>(v0_0_13);
    let v1_0_14 = bitcast<i32>(v0_0_14);
    let v1_0_15 = bitcast<i32>(v0_0_15);
    let v3_0_0 = v1_0_0 >> u32(v2);
    let v3_0_1 = v1_0_1 >> u32(v2);
    let v3_0_2 = v1_0_2 >> u32(v2);
    let v3_0_3 = v1_0_3 >> u32(v2);
    let v3_0_4 = v1_0_4 >> u32(v2);
    let v3_0_5 = v1_0_5 >> u32(v2);
    let v3_0_6 = v1_0_6 >> u32(v2);
    let v3_0_7 = v1_0_7 >> u32(v2);
    let v3_0_8 = v1_0_8 >> u32(v2);
    let v3_0_9 = v1_0_9 >> u32(v2);
    let v3_0_10 = v1_0_10 >> u32(v2);
    let v3_0_11 = v1_0_11 >> u32(v2);
    let v3_0_12 = v1_0_12 >> u32(v2);
    let v3_0_13 = v1_0_13 >> u32(v2);
    let v3_0_14 = v1_0_14 >> u32(v2);
    let v3_0_15 = v1_0_15 >> u32(v2);
    let v5_0_0 = v3_0_0 & v4;
    let v5_0_1 = v3_0_1 & v4;
    let v5_0_2 = v3_0_2 & v4;
    let v5_0_3 = v3_0_3 & v4;
    let v5_0_4 = v3_0_4 & v4;
    let v5_0_5 = v3_0_5 & v4;
    let v5_0_6 = v3_0_6 & v4;
    let v5_0_7 = v3_0_7 & v4;
    let v5_0_8 = v3_0_8 & v4;
    let v5_0_9 = v3_0_9 & v4;
    let v5_0_10 = v3_0_10 & v4;
    let v5_0_11 = v3_0_11 & v4;
    let v5_0_12 = v3_0_12 & v4;
    let v5_0_13 = v3_0_13 & v4;
    let v5_0_14 = v3_0_14 & v4;
    let v5_0_15 = v3_0_15 & v4;
    let v6_0_0 = v1_0_0 ^ v5_0_0;
    let v6_0_1 = v1_0_1 ^ v5_0_1;
    let v6_0_2 = v1_0_2 ^ v5_0_2;
    let v6_0_3 = v1_0_3 ^ v5_0_3;
    let v6_0_4 = v1_0_4 ^ v5_0_4;
    let v6_0_5 = v1_0_5 ^ v5_0_5;
    let v6_0_6 = v1_0_6 ^ v5_0_6;
    let v6_0_7 = v1_0_7 ^ v5_0_7;
    let v6_0_8 = v1_0_8 ^ v5_0_8;
    let v6_0_9 = v1_0_9 ^ v5_0_9;
    let v6_0_10 = v1_0_10 ^ v5_0_10;
    let v6_0_11 = v1_0_11 ^ v5_0_11;
    let v6_0_12 = v1_0_12 ^ v5_0_12;
    let v6_0_13 = v1_0_13 ^ v5_0_13;
    let v6_0_14 = v1_0_14 ^ v5_0_14;
    let v6_0_15 = v1_0_15 ^ v5_0_15;
    let v8_0_0 = v6_0_0 + v7;
    let v8_0_1 = v6_0_1 + v7;
    let v8_0_2 = v6_0_2 + v7;
    let v8_0_3 = v6_0_3 + v7;
    let v8_0_4 = v6_0_4 + v7;
    let v8_0_5 = v6_0_5 + v7;
    let v8_0_6 = v6_0_6 + v7;
    let v8_0_7 = v6_0_7 + v7;
    let v8_0_8 = v6_0_8 + v7;
    let v8_0_9 = v6_0_9 + v7;
    let v8_0_10 = v6_0_10 + v7;
    let v8_0_11 = v6_0_11 + v7;
    let v8_0_12 = v6_0_12 + v7;
    let v8_0_13 = v6_0_13 + v7;
    let v8_0_14 = v6_0_14 + v7;
    let v8_0_15 = v6_0_15 + v7;
    let state0_0_0 = State0(v8_0_0);
    let state0_0_1 = State0(v8_0_1);
    let state0_0_2 = State0(v8_0_2);
    let state0_0_3 = State0(v8_0_3);
    let state0_0_4 = State0(v8_0_4);
    let state0_0_5 = State0(v8_0_5);
    let state0_0_6 = State0(v8_0_6);
    let state0_0_7 = State0(v8_0_7);
    let state0_0_8 = State0(v8_0_8);
    let state0_0_9 = State0(v8_0_9);
    let state0_0_10 = State0(v8_0_10);
    let state0_0_11 = State0(v8_0_11);
    let state0_0_12 = State0(v8_0_12);
    let state0_0_13 = State0(v8_0_13);
    let state0_0_14 = State0(v8_0_14);
    let state0_0_15 = State0(v8_0_15);
    total0_0 = merge0(merge0(merge0(merge0(keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_0_1)), merge0(keep0(column2.inside, state0_0_2), keep0(column3.inside, state0_0_3))), merge0(merge0(keep0(column4.inside, state0_0_4), keep0(column5.inside, state0_0_5)), merge0(keep0(column6.inside, state0_0_6), keep0(column7.inside, state0_0_7)))), merge0(merge0(merge0(keep0(column8.inside, state0_0_8), keep0(column9.inside, state0_0_9)), merge0(keep0(column10.inside, state0_0_10), keep0(column11.inside, state0_0_11))), merge0(merge0(keep0(column12.inside, state0_0_12), keep0(column13.inside, state0_0_13)), merge0(keep0(column14.inside, state0_0_14), keep0(column15.inside, state0_0_15)))));
    total0_0 = fold0(total0_0, thread, lane);
    if (lane == 0u) {
        let v11_0 = total0_0.f0 - v7;
        let v12_0 = v11_0 >> u32(v2);
        let v13_0 = v12_0 & v4;
        let v14_0 = v11_0 ^ v13_0;
        let v15_0 = bitcast<f32>(v14_0);
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store0_offset] = v15_0; }
    }
}
