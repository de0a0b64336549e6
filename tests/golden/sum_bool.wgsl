/*
b0: input bool[8388608]
b1: output int32[8192]
kernel rows(r0:8192) columns(c0:1024)
  v0 = b0[c0 + 1024*r0]
  v1 = convert(v0): int32
  v2 = reduce sum(v1)
  v3 = v2.0
  b1[r0] = v3
  tiling rows: 16 threads x 1 loads x 1 wide; columns: 16 threads x 4 loads x 16 wide; columns fastest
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
@group(0) @binding(1) var<storage, read> in0: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<i32>;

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
    return column_at(min(flat, end - 16u), flat < end);
}

const THREADS = 256u;
const LANES = 16u;
const LANE_STRIDE = 1u;

struct State0 { f0: i32, }

fn identity0() -> State0 {
    return State0(i32(0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m2_2 = a.f0 + b.f0;
    return State0(m2_2);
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
    let first_row = select(size.rows, tile * 16u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let column0 = column_at(begin + lane * 16u + 0u, true);
    let column1 = column_at(begin + lane * 16u + 256u, true);
    let column2 = column_at(begin + lane * 16u + 512u, true);
    let column3 = column_at(begin + lane * 16u + 768u, true);

    var total0_0 = identity0();
    let v0_0_0 = in0[(column0.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 4u];
    let v0_0_0_0 = (extractBits(v0_0_0.x, 0u, 8u) != 0u);
    let v0_0_0_1 = (extractBits(v0_0_0.x, 8u, 8u) != 0u);
    let v0_0_0_2 = (extractBits(v0_0_0.x, 16u, 8u) != 0u);
    let v0_0_0_3 = (extractBits(v0_0_0.x, 24u, 8u) != 0u);
    let v0_0_0_4 = (extractBits(v0_0_0.y, 0u, 8u) != 0u);
    let v0_0_0_5 = (extractBits(v0_0_0.y, 8u, 8u) != 0u);
    let v0_0_0_6 = (extractBits(v0_0_0.y, 16u, 8u) != 0u);
    let v0_0_0_7 = (extractBits(v0_0_0.y, 24u, 8u) != 0u);
    let v0_0_0_8 = (extractBits(v0_0_0.z, 0u, 8u) != 0u);
    let v0_0_0_9 = (extractBits(v0_0_0.z, 8u, 8u) != 0u);
    let v0_0_0_10 = (extractBits(v0_0_0.z, 16u, 8u) != 0u);
    let v0_0_0_11 = (extractBits(v0_0_0.z, 24u, 8u) != 0u);
    let v0_0_0_12 = (extractBits(v0_0_0.w, 0u, 8u) != 0u);
    let v0_0_0_13 = (extractBits(v0_0_0.w, 8u, 8u) != 0u);
    let v0_0_0_14 = (extractBits(v0_0_0.w, 16u, 8u) != 0u);
    let v0_0_0_15 = (extractBits(v0_0_0.w, 24u, 8u) != 0u);
    let v0_0_1 = in0[(column1.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 4u];
    let v0_0_1_0 = (extractBits(v0_0_1.x, 0u, 8u) != 0u);
    let v0_0_1_1 = (extractBits(v0_0_1.x, 8u, 8u) != 0u);
    let v0_0_1_2 = (extractBits(v0_0_1.x, 16u, 8u) != 0u);
    let v0_0_1_3 = (extractBits(v0_0_1.x, 24u, 8u) != 0u);
    let v0_0_1_4 = (extractBits(v0_0_1.y, 0u, 8u) != 0u);
    let v0_0_1_5 = (extractBits(v0_0_1.y, 8u, 8u) != 0u);
    let v0_0_1_6 = (extractBits(v0_0_1.y, 16u, 8u) != 0u);
    let v0_0_1_7 = (extractBits(v0_0_1.y, 24u, 8u) != 0u);
    let v0_0_1_8 = (extractBits(v0_0_1.z, 0u, 8u) != 0u);
    let v0_0_1_9 = (extractBits(v0_0_1.z, 8u, 8u) != 0u);
    let v0_0_1_10 = (extractBits(v0_0_1.z, 16u, 8u) != 0u);
    let v0_0_1_11 = (extractBits(v0_0_1.z, 24u, 8u) != 0u);
    let v0_0_1_12 = (extractBits(v0_0_1.w, 0u, 8u) != 0u);
    let v0_0_1_13 = (extractBits(v0_0_1.w, 8u, 8u) != 0u);
    let v0_0_1_14 = (extractBits(v0_0_1.w, 16u, 8u) != 0u);
    let v0_0_1_15 = (extractBits(v0_0_1.w, 24u, 8u) != 0u);
    let v0_0_2 = in0[(column2.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 4u];
    let v0_0_2_0 = (extractBits(v0_0_2.x, 0u, 8u) != 0u);
    let v0_0_2_1 = (extractBits(v0_0_2.x, 8u, 8u) != 0u);
    let v0_0_2_2 = (extractBits(v0_0_2.x, 16u, 8u) != 0u);
    let v0_0_2_3 = (extractBits(v0_0_2.x, 24u, 8u) != 0u);
    let v0_0_2_4 = (extractBits(v0_0_2.y, 0u, 8u) != 0u);
    let v0_0_2_5 = (extractBits(v0_0_2.y, 8u, 8u) != 0u);
    let v0_0_2_6 = (extractBits(v0_0_2.y, 16u, 8u) != 0u);
    let v0_0_2_7 = (extractBits(v0_0_2.y, 24u, 8u) != 0u);
    let v0_0_2_8 = (extractBits(v0_0_2.z, 0u, 8u) != 0u);
    let v0_0_2_9 = (extractBits(v0_0_2.z, 8u, 8u) != 0u);
    let v0_0_2_10 = (extractBits(v0_0_2.z, 16u, 8u) != 0u);
    let v0_0_2_11 = (extractBits(v0_0_2.z, 24u, 8u) != 0u);
    let v0_0_2_12 = (extractBits(v0_0_2.w, 0u, 8u) != 0u);
    let v0_0_2_13 = (extractBits(v0_0_2.w, 8u, 8u) != 0u);
    let v0_0_2_14 = (extractBits(v0_0_2.w, 16u, 8u) != 0u);
    let v0_0_2_15 = (extractBits(v0_0_2.w, 24u, 8u) != 0u);
    let v0_0_3 = in0[(column3.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 4u];
    let v0_0_3_0 = (extractBits(v0_0_3.x, 0u, 8u) != 0u);
    let v0_0_3_1 = (extractBits(v0_0_3.x, 8u, 8u) != 0u);
    let v0_0_3_2 = (extractBits(v0_0_3.x, 16u, 8u) != 0u);
    let v0_0_3_3 = (extractBits(v0_0_3.x, 24u, 8u) != 0u);
    let v0_0_3_4 = (extractBits(v0_0_3.y, 0u, 8u) != 0u);
    let v0_0_3_5 = (extractBits(v0_0_3.y, 8u, 8u) != 0u);
    let v0_0_3_6 = (extractBits(v0_0_3.y, 16u, 8u) != 0u);
    let v0_0_3_7 = (extractBits(v0_0_3.y, 24u, 8u) != 0u);
    let v0_0_3_8 = (extractBits(v0_0_3.z, 0u, 8u) != 0u);
    let v0_0_3_9 = (extractBits(v0_0_3.z, 8u, 8u) != 0u);
    let v0_0_3_10 = (extractBits(v0_0_3.z, 16u, 8u) != 0u);
    let v0_0_3_11 = (extractBits(v0_0_3.z, 24u, 8u) != 0u);
    let v0_0_3_12 = (extractBits(v0_0_3.w, 0u, 8u) != 0u);
    let v0_0_3_13 = (extractBits(v0_0_3.w, 8u, 8u) != 0u);
    let v0_0_3_14 = (extractBits(v0_0_3.w, 16u, 8u) != 0u);
    let v0_0_3_15 = (extractBits(v0_0_3.w, 24u, 8u) != 0u);
    let v1_0_0_0 = i32(v0_0_0_0);
    let v1_0_0_1 = i32(v0_0_0_1);
    let v1_0_0_2 = i32(v0_0_0_2);
    let v1_0_0_3 = i32(v0_0_0_3);
    let v1_0_0_4 = i32(v0_0_0_4);
    let v1_0_0_5 = i32(v0_0_0_5);
    let v1_0_0_6 = i32(v0_0_0_6);
    let v1_0_0_7 = i32(v0_0_0_7);
    let v1_0_0_8 = i32(v0_0_0_8);
    let v1_0_0_9 = i32(v0_0_0_9);
    let v1_0_0_10 = i32(v0_0_0_10);
    let v1_0_0_11 = i32(v0_0_0_11);
    let v1_0_0_12 = i32(v0_0_0_12);
    let v1_0_0_13 = i32(v0_0_0_13);
    let v1_0_0_14 = i32(v0_0_0_14);
    let v1_0_0_15 = i32(v0_0_0_15);
    let v1_0_1_0 = i32(v0_0_1_0);
    let v1_0_1_1 = i32(v0_0_1_1);
    let v1_0_1_2 = i32(v0_0_1_2);
    let v1_0_1_3 = i32(v0_0_1_3);
    let v1_0_1_4 = i32(v0_0_1_4);
    let v1_0_1_5 = i32(v0_0_1_5);
    let v1_0_1_6 = i32(v0_0_1_6);
    let v1_0_1_7 = i32(v0_0_1_7);
    let v1_0_1_8 = i32(v0_0_1_8);
    let v1_0_1_9 = i32(v0_0_1_9);
    let v1_0_1_10 = i32(v0_0_1_10);
    let v1_0_1_11 = i32(v0_0_1_11);
    let v1_0_1_12 = i32(v0_0_1_12);
    let v1_0_1_13 = i32(v0_0_1_13);
    let v1_0_1_14 = i32(v0_0_1_14);
    let v1_0_1_15 = i32(v0_0_1_15);
    let v1_0_2_0 = i32(v0_0_2_0);
    let v1_0_2_1 = i32(v0_0_2_1);
    let v1_0_2_2 = i32(v0_0_2_2);
    let v1_0_2_3 = i32(v0_0_2_3);
    let v1_0_2_4 = i32(v0_0_2_4);
    let v1_0_2_5 = i32(v0_0_2_5);
    let v1_0_2_6 = i32(v0_0_2_6);
    let v1_0_2_7 = i32(v0_0_2_7);
    let v1_0_2_8 = i32(v0_0_2_8);
    let v1_0_2_9 = i32(v0_0_2_9);
    let v1_0_2_10 = i32(v0_0_2_10);
    let v1_0_2_11 = i32(v0_0_2_11);
    let v1_0_2_12 = i32(v0_0_2_12);
    let v1_0_2_13 = i32(v0_0_2_13);
    let v1_0_2_14 = i32(v0_0_2_14);
    let v1_0_2_15 = i32(v0_0_2_15);
    let v1_0_3_0 = i32(v0_0_3_0);
    let v1_0_3_1 = i32(v0_0_3_1);
    let v1_0_3_2 = i32(v0_0_3_2);
    let v1_0_3_3 = i32(v0_0_3_3);
    let v1_0_3_4 = i32(v0_0_3_4);
    let v1_0_3_5 = i32(v0_0_3_5);
    let v1_0_3_6 = i32(v0_0_3_6);
    let v1_0_3_7 = i32(v0_0_3_7);
    let v1_0_3_8 = i32(v0_0_3_8);
    let v1_0_3_9 = i32(v0_0_3_9);
    let v1_0_3_10 = i32(v0_0_3_10);
    let v1_0_3_11 = i32(v0_0_3_11);
    let v1_0_3_12 = i32(v0_0_3_12);
    let v1_0_3_13 = i32(v0_0_3_13);
    let v1_0_3_14 = i32(v0_0_3_14);
    let v1_0_3_15 = i32(v0_0_3_15);
    let state0_0_0_0 = merge0(merge0(merge0(merge0(State0(v1_0_0_0), State0(v1_0_0_1)), merge0(State0(v1_0_0_2), State0(v1_0_0_3))), merge0(merge0(State0(v1_0_0_4), State0(v1_0_0_5)), merge0(State0(v1_0_0_6), State0(v1_0_0_7)))), merge0(merge0(merge0(State0(v1_0_0_8), State0(v1_0_0_9)), merge0(State0(v1_0_0_10), State0(v1_0_0_11))), merge0(merge0(State0(v1_0_0_12), State0(v1_0_0_13)), merge0(State0(v1_0_0_14), State0(v1_0_0_15)))));
    let state0_0_1_0 = merge0(merge0(merge0(merge0(State0(v1_0_1_0), State0(v1_0_1_1)), merge0(State0(v1_0_1_2), State0(v1_0_1_3))), merge0(merge0(State0(v1_0_1_4), State0(v1_0_1_5)), merge0(State0(v1_0_1_6), State0(v1_0_1_7)))), merge0(merge0(merge0(State0(v1_0_1_8), State0(v1_0_1_9)), merge0(State0(v1_0_1_10), State0(v1_0_1_11))), merge0(merge0(State0(v1_0_1_12), State0(v1_0_1_13)), merge0(State0(v1_0_1_14), State0(v1_0_1_15)))));
    let state0_0_2_0 = merge0(merge0(merge0(merge0(State0(v1_0_2_0), State0(v1_0_2_1)), merge0(State0(v1_0_2_2), State0(v1_0_2_3))), merge0(merge0(State0(v1_0_2_4), State0(v1_0_2_5)), merge0(State0(v1_0_2_6), State0(v1_0_2_7)))), merge0(merge0(merge0(State0(v1_0_2_8), State0(v1_0_2_9)), merge0(State0(v1_0_2_10), State0(v1_0_2_11))), merge0(merge0(State0(v1_0_2_12), State0(v1_0_2_13)), merge0(State0(v1_0_2_14), State0(v1_0_2_15)))));
    let state0_0_3_0 = merge0(merge0(merge0(merge0(State0(v1_0_3_0), State0(v1_0_3_1)), merge0(State0(v1_0_3_2), State0(v1_0_3_3))), merge0(merge0(State0(v1_0_3_4), State0(v1_0_3_5)), merge0(State0(v1_0_3_6), State0(v1_0_3_7)))), merge0(merge0(merge0(State0(v1_0_3_8), State0(v1_0_3_9)), merge0(State0(v1_0_3_10), State0(v1_0_3_11))), merge0(merge0(State0(v1_0_3_12), State0(v1_0_3_13)), merge0(State0(v1_0_3_14), State0(v1_0_3_15)))));
    total0_0 = merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0)));
    total0_0 = fold0(total0_0, thread, lane);
    if (lane == 0u) {
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store0_offset] = total0_0.f0; }
    }
}
