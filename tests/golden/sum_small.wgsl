/*
b0: input float32[1000]
b1: output float32[1]
kernel rows() columns(c0:1000)
  v0 = b0[c0]
  v1 = reduce sum(v0)
  v2 = v1.0
  v3 = opaque float32(0.0)
  v4 = add(v2, v3): float32
  b1[0] = v4
  tiling rows: 1 threads x 1 loads x 1 wide; columns: 64 threads x 4 loads x 4 wide; columns fastest
*/

// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    zero: u32,
    grid_width: u32,
    first_group: u32,
    end_group: u32,
    rows: u32,
    columns: u32,
    v0_offset: u32,
    v3: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<f32>;

struct Row { inside: bool }

fn row_at(flat: u32, inside: bool) -> Row {
    var rest = flat;
    return Row(inside);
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

const THREADS = 64u;
const LANES = 64u;
const LANE_STRIDE = 1u;

struct State0 { f0: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m1_2 = a.f0 + b.f0;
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
    let column0 = locate_column(begin + lane * 4u + 0u, end);
    let column1 = locate_column(begin + lane * 4u + 256u, end);
    let column2 = locate_column(begin + lane * 4u + 512u, end);
    let column3 = locate_column(begin + lane * 4u + 768u, end);

    var total0 = identity0();
    let v0_0 = in0[(column0.c0 + size.v0_offset) >> 2u];
    let v0_0_0 = v0_0.x;
    let v0_0_1 = v0_0.y;
    let v0_0_2 = v0_0.z;
    let v0_0_3 = v0_0.w;
    let v0_1 = in0[(column1.c0 + size.v0_offset) >> 2u];
    let v0_1_0 = v0_1.x;
    let v0_1_1 = v0_1.y;
    let v0_1_2 = v0_1.z;
    let v0_1_3 = v0_1.w;
    let v0_2 = in0[(column2.c0 + size.v0_offset) >> 2u];
    let v0_2_0 = v0_2.x;
    let v0_2_1 = v0_2.y;
    let v0_2_2 = v0_2.z;
    let v0_2_3 = v0_2.w;
    let v0_3 = in0[(column3.c0 + size.v0_offset) >> 2u];
    let v0_3_0 = v0_3.x;
    let v0_3_1 = v0_3.y;
    let v0_3_2 = v0_3.z;
    let v0_3_3 = v0_3.w;
    let state0_0_0 = merge0(merge0(State0(v0_0_0), State0(v0_0_1)), merge0(State0(v0_0_2), State0(v0_0_3)));
    let state0_1_0 = merge0(merge0(State0(v0_1_0), State0(v0_1_1)), merge0(State0(v0_1_2), State0(v0_1_3)));
    let state0_2_0 = merge0(merge0(State0(v0_2_0), State0(v0_2_1)), merge0(State0(v0_2_2), State0(v0_2_3)));
    let state0_3_0 = merge0(merge0(State0(v0_3_0), State0(v0_3_1)), merge0(State0(v0_3_2), State0(v0_3_3)));
    total0 = merge0(merge0(keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_1_0)), merge0(keep0(column2.inside, state0_2_0), keep0(column3.inside, state0_3_0)));
    total0 = fold0(total0, thread, lane);
    if (lane == 0u) {
        let v3 = bitcast<f32>(size.v3);
        let v4 = total0.f0 + v3;
        if (row0.inside && lane == 0u) { out1[size.store0_offset] = v4; }
    }
}
