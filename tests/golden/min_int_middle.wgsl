/*
b0: input int32[16777216]
b1: output int32[262144]
kernel rows(r0:512, r1:512) columns(c0:64)
  v0 = b0[512*c0 + 32768*r0 + r1]
  v1 = reduce min(v0)
  v2 = v1.0
  b1[512*r0 + r1] = v2
  tiling rows: 64 threads x 1 loads x 4 wide; columns: 4 threads x 4 loads x 1 wide; rows fastest
*/

// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    zero: u32,
    grid_width: u32,
    first_group: u32,
    end_group: u32,
    rows: u32,
    columns: u32,
    r1: u32,
    v0_c0: u32,
    v0_r0: u32,
    v0_offset: u32,
    store0_r0: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<i32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<vec4<i32>>;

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

struct Column { c0: u32, inside: bool }

fn column_at(flat: u32, inside: bool) -> Column {
    var rest = flat;
    return Column(rest, inside);
}

fn locate_column(flat: u32, end: u32) -> Column {
    return column_at(min(flat, end - 1u), flat < end);
}

const THREADS = 256u;
const LANES = 4u;
const LANE_STRIDE = 64u;

struct State0 { f0: i32, }

fn identity0() -> State0 {
    return State0(i32(2147483647));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m1_2 = min(a.f0, b.f0);
    return State0(m1_2);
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
    let first_row = select(size.rows, tile * 256u + seat * 4u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);

    var total0_0_0 = identity0();
    var total0_0_1 = identity0();
    var total0_0_2 = identity0();
    var total0_0_3 = identity0();
    {
        // Masking each single element is dear, and hides its state's constants, so whole steps don't.
        var start = begin;
        for (; start + 16u <= end; start += 16u) {
            let column0 = column_at(start + lane * 1u + 0u, true);
            let column1 = column_at(start + lane * 1u + 4u, true);
            let column2 = column_at(start + lane * 1u + 8u, true);
            let column3 = column_at(start + lane * 1u + 12u, true);
            let v0_0_0 = in0[(column0.c0 * size.v0_c0 + row0.r0 * size.v0_r0 + row0.r1 + size.v0_offset) >> 2u];
            let v0_0_0_0 = v0_0_0.x;
            let v0_0_0_1 = v0_0_0.y;
            let v0_0_0_2 = v0_0_0.z;
            let v0_0_0_3 = v0_0_0.w;
            let v0_0_1 = in0[(column1.c0 * size.v0_c0 + row0.r0 * size.v0_r0 + row0.r1 + size.v0_offset) >> 2u];
            let v0_0_1_0 = v0_0_1.x;
            let v0_0_1_1 = v0_0_1.y;
            let v0_0_1_2 = v0_0_1.z;
            let v0_0_1_3 = v0_0_1.w;
            let v0_0_2 = in0[(column2.c0 * size.v0_c0 + row0.r0 * size.v0_r0 + row0.r1 + size.v0_offset) >> 2u];
            let v0_0_2_0 = v0_0_2.x;
            let v0_0_2_1 = v0_0_2.y;
            let v0_0_2_2 = v0_0_2.z;
            let v0_0_2_3 = v0_0_2.w;
            let v0_0_3 = in0[(column3.c0 * size.v0_c0 + row0.r0 * size.v0_r0 + row0.r1 + size.v0_offset) >> 2u];
            let v0_0_3_0 = v0_0_3.x;
            let v0_0_3_1 = v0_0_3.y;
            let v0_0_3_2 = v0_0_3.z;
            let v0_0_3_3 = v0_0_3.w;
            let state0_0_0_0 = State0(v0_0_0_0);
            let state0_0_1_0 = State0(v0_0_1_0);
            let state0_0_2_0 = State0(v0_0_2_0);
            let state0_0_3_0 = State0(v0_0_3_0);
            let state0_0_0_1 = State0(v0_0_0_1);
            let state0_0_1_1 = State0(v0_0_1_1);
            let state0_0_2_1 = State0(v0_0_2_1);
            let state0_0_3_1 = State0(v0_0_3_1);
            let state0_0_0_2 = State0(v0_0_0_2);
            let state0_0_1_2 = State0(v0_0_1_2);
            let state0_0_2_2 = State0(v0_0_2_2);
            let state0_0_3_2 = State0(v0_0_3_2);
            let state0_0_0_3 = State0(v0_0_0_3);
            let state0_0_1_3 = State0(v0_0_1_3);
            let state0_0_2_3 = State0(v0_0_2_3);
            let state0_0_3_3 = State0(v0_0_3_3);
            total0_0_0 = merge0(total0_0_0, merge0(merge0(state0_0_0_0, state0_0_1_0), merge0(state0_0_2_0, state0_0_3_0)));
            total0_0_1 = merge0(total0_0_1, merge0(merge0(state0_0_0_1, state0_0_1_1), merge0(state0_0_2_1, state0_0_3_1)));
            total0_0_2 = merge0(total0_0_2, merge0(merge0(state0_0_0_2, state0_0_1_2), merge0(state0_0_2_2, state0_0_3_2)));
            total0_0_3 = merge0(total0_0_3, merge0(merge0(state0_0_0_3, state0_0_1_3), merge0(state0_0_2_3, state0_0_3_3)));
        }
        if (start < end) {
            let column0 = locate_column(start + lane * 1u + 0u, end);
            let column1 = locate_column(start + lane * 1u + 4u, end);
            let column2 = locate_column(start + lane * 1u + 8u, end);
            let column3 = locate_column(start + lane * 1u + 12u, end);
            let v0_0_0 = in0[(column0.c0 * size.v0_c0 + row0.r0 * size.v0_r0 + row0.r1 + size.v0_offset) >> 2u];
            let v0_0_0_0 = v0_0_0.x;
            let v0_0_0_1 = v0_0_0.y;
            let v0_0_0_2 = v0_0_0.z;
            let v0_0_0_3 = v0_0_0.w;
            let v0_0_1 = in0[(column1.c0 * size.v0_c0 + row0.r0 * size.v0_r0 + row0.r1 + size.v0_offset) >> 2u];
            let v0_0_1_0 = v0_0_1.x;
            let v0_0_1_1 = v0_0_1.y;
            let v0_0_1_2 = v0_0_1.z;
            let v0_0_1_3 = v0_0_1.w;
            let v0_0_2 = in0[(column2.c0 * size.v0_c0 + row0.r0 * size.v0_r0 + row0.r1 + size.v0_offset) >> 2u];
            let v0_0_2_0 = v0_0_2.x;
            let v0_0_2_1 = v0_0_2.y;
            let v0_0_2_2 = v0_0_2.z;
            let v0_0_2_3 = v0_0_2.w;
            let v0_0_3 = in0[(column3.c0 * size.v0_c0 + row0.r0 * size.v0_r0 + row0.r1 + size.v0_offset) >> 2u];
            let v0_0_3_0 = v0_0_3.x;
            let v0_0_3_1 = v0_0_3.y;
            let v0_0_3_2 = v0_0_3.z;
            let v0_0_3_3 = v0_0_3.w;
            let state0_0_0_0 = State0(v0_0_0_0);
            let state0_0_1_0 = State0(v0_0_1_0);
            let state0_0_2_0 = State0(v0_0_2_0);
            let state0_0_3_0 = State0(v0_0_3_0);
            let state0_0_0_1 = State0(v0_0_0_1);
            let state0_0_1_1 = State0(v0_0_1_1);
            let state0_0_2_1 = State0(v0_0_2_1);
            let state0_0_3_1 = State0(v0_0_3_1);
            let state0_0_0_2 = State0(v0_0_0_2);
            let state0_0_1_2 = State0(v0_0_1_2);
            let state0_0_2_2 = State0(v0_0_2_2);
            let state0_0_3_2 = State0(v0_0_3_2);
            let state0_0_0_3 = State0(v0_0_0_3);
            let state0_0_1_3 = State0(v0_0_1_3);
            let state0_0_2_3 = State0(v0_0_2_3);
            let state0_0_3_3 = State0(v0_0_3_3);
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
        if (row0.inside && lane == 0u) { out1[(row0.r0 * size.store0_r0 + row0.r1 + size.store0_offset) >> 2u] = vec4<i32>(total0_0_0.f0, total0_0_1.f0, total0_0_2.f0, total0_0_3.f0); }
    }
}
