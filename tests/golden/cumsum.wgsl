/*
b0: input float32[33554432]
b1: output float32[33554432]
b2: scratch float32[16384]
b3: scratch float32[16384]
kernel rows(r0:16384) columns(c0:2048)
  v0 = b0[c0 + 2048*r0]
  v1 = opaque float32(0.0)
  v2 = add(v0, v1): float32
  v3 = reduce sum(v2)
  v4 = v3.0
  b2[r0] = v4
  tiling rows: 2 threads x 1 loads x 1 wide; columns: 128 threads x 4 loads x 4 wide; columns fastest
kernel rows(r0:8192) columns(c0:2)
  v0 = b2[c0 + 2*r0]
  v1 = prefix sum(v0)
  v2 = v1.0
  b3[c0 + 2*r0] = v2
  tiling rows: 256 threads x 1 loads x 1 wide; columns: 1 threads x 1 loads x 2 wide; columns fastest
kernel rows(r0:8192, r1:2) columns(c0:2048)
  v0 = c0
  v1 = uint32(1)
  v2 = lt(v0, v1): bool
  v3 = r1
  v4 = opaque uint32(1)
  v5 = lt(v3, v4): bool
  v6 = float32(0.0)
  v7 = b3[2*r0 + r1 + -1]
  v8 = select(v5, v6, v7): float32
  v9 = b0[c0 + 4096*r0 + 2048*r1]
  v10 = opaque float32(0.0)
  v11 = add(v9, v10): float32
  v12 = add(v8, v11): float32
  v13 = select(v2, v12, v11): float32
  v14 = prefix sum(v13)
  v15 = v14.0
  b1[c0 + 4096*r0 + 2048*r1] = v15
  tiling rows: 2 threads x 1 loads x 1 wide; columns: 128 threads x 4 loads x 4 wide; columns fastest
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
    v1: u32,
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
const LANES = 128u;
const LANE_STRIDE = 1u;

struct State0 { f0: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m3_2 = a.f0 + b.f0;
    return State0(m3_2);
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
    let first_row = select(size.rows, tile * 2u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let column0 = column_at(begin + lane * 4u + 0u, true);
    let column1 = column_at(begin + lane * 4u + 512u, true);
    let column2 = column_at(begin + lane * 4u + 1024u, true);
    let column3 = column_at(begin + lane * 4u + 1536u, true);
    let v1 = bitcast<f32>(size.v1);
    var total0_0 = identity0();
    let v0_0_0 = in0[(column0.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 2u];
    let v0_0_0_0 = v0_0_0.x;
    let v0_0_0_1 = v0_0_0.y;
    let v0_0_0_2 = v0_0_0.z;
    let v0_0_0_3 = v0_0_0.w;
    let v0_0_1 = in0[(column1.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 2u];
    let v0_0_1_0 = v0_0_1.x;
    let v0_0_1_1 = v0_0_1.y;
    let v0_0_1_2 = v0_0_1.z;
    let v0_0_1_3 = v0_0_1.w;
    let v0_0_2 = in0[(column2.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 2u];
    let v0_0_2_0 = v0_0_2.x;
    let v0_0_2_1 = v0_0_2.y;
    let v0_0_2_2 = v0_0_2.z;
    let v0_0_2_3 = v0_0_2.w;
    let v0_0_3 = in0[(column3.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 2u];
    let v0_0_3_0 = v0_0_3.x;
    let v0_0_3_1 = v0_0_3.y;
    let v0_0_3_2 = v0_0_3.z;
    let v0_0_3_3 = v0_0_3.w;
    let v2_0_0_0 = v0_0_0_0 + v1;
    let v2_0_0_1 = v0_0_0_1 + v1;
    let v2_0_0_2 = v0_0_0_2 + v1;
    let v2_0_0_3 = v0_0_0_3 + v1;
    let v2_0_1_0 = v0_0_1_0 + v1;
    let v2_0_1_1 = v0_0_1_1 + v1;
    let v2_0_1_2 = v0_0_1_2 + v1;
    let v2_0_1_3 = v0_0_1_3 + v1;
    let v2_0_2_0 = v0_0_2_0 + v1;
    let v2_0_2_1 = v0_0_2_1 + v1;
    let v2_0_2_2 = v0_0_2_2 + v1;
    let v2_0_2_3 = v0_0_2_3 + v1;
    let v2_0_3_0 = v0_0_3_0 + v1;
    let v2_0_3_1 = v0_0_3_1 + v1;
    let v2_0_3_2 = v0_0_3_2 + v1;
    let v2_0_3_3 = v0_0_3_3 + v1;
    let state0_0_0_0 = merge0(merge0(State0(v2_0_0_0), State0(v2_0_0_1)), merge0(State0(v2_0_0_2), State0(v2_0_0_3)));
    let state0_0_1_0 = merge0(merge0(State0(v2_0_1_0), State0(v2_0_1_1)), merge0(State0(v2_0_1_2), State0(v2_0_1_3)));
    let state0_0_2_0 = merge0(merge0(State0(v2_0_2_0), State0(v2_0_2_1)), merge0(State0(v2_0_2_2), State0(v2_0_2_3)));
    let state0_0_3_0 = merge0(merge0(State0(v2_0_3_0), State0(v2_0_3_1)), merge0(State0(v2_0_3_2), State0(v2_0_3_3)));
    total0_0 = merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0)));
    total0_0 = fold0(total0_0, thread, lane);
    if (lane == 0u) {
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store0_offset] = total0_0.f0; }
    }
}

// ---- next kernel ----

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
    store0_r0: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec2<f32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<vec2<f32>>;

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
    return column_at(min(flat, end - 2u), flat < end);
}

const THREADS = 256u;
const LANES = 1u;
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

var<workgroup> row0_0: array<f32, 512>;
fn place0(seat: u32, column: u32) -> u32 {
    return unbanked(seat * 2u + (column));
}

fn read0(at: u32) -> State0 {
    return State0(f32(row0_0[at]), );
}

fn write0(at: u32, state: State0) {
    row0_0[at] = f32(state.f0);
}

// Each thread sums its own elements, and the lanes then scan those totals by doubling. The first
// element joins last, as it may carry the sum of earlier blocks, beside which the rest would round.
fn rearrange0(thread: u32) {
    workgroupBarrier();
    let first = unbanked(thread * 2u);
    let e0 = read0(first);
    let e1 = read0(first ^ unbanked(1u));
    var total = merge0(e0, e1);
    var before = identity0();
    for (var gap = 1u; gap < LANES; gap *= 2u) {
        write0(first, total);
        workgroupBarrier();
        if (thread % LANES >= gap) {
            let earlier = read0(unbanked((thread - gap) * 2u));
            total = merge0(earlier, total);
            before = merge0(earlier, before);
        }
        workgroupBarrier();
    }
    before = merge0(before, e0);
    write0(first, before);
    write0(first ^ unbanked(1u), merge0(before, e1));
    workgroupBarrier();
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
    let first_row = select(size.rows, tile * 256u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let column0 = locate_column(begin + lane * 2u + 0u, end);

    let v0_0_0 = in0[(column0.c0 + row0.r0 * size.v0_r0 + size.v0_offset) >> 1u];
    let v0_0_0_0 = v0_0_0.x;
    let v0_0_0_1 = v0_0_0.y;
    let state0_0_0_0 = State0(v0_0_0_0);
    let state0_0_0_1 = State0(v0_0_0_1);
    write0(place0(seat, lane * 2u + 0u), keep0(column0.inside, state0_0_0_0));
    write0(place0(seat, lane * 2u + 1u), keep0(column0.inside, state0_0_0_1));
    rearrange0(thread);
    let total0_0_0_0 = read0(place0(seat, lane * 2u + 0u));
    let total0_0_0_1 = read0(place0(seat, lane * 2u + 1u));

    if (row0.inside && column0.inside) { out1[(column0.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 1u] = vec2<f32>(total0_0_0_0.f0, total0_0_0_1.f0); }
}

// Shuffles positions in workgroup memory, so that threads a power of two apart use different banks.
// It distributes over `^`.
fn unbanked(at: u32) -> u32 {
    return at ^ (((at >> 4u) ^ (at >> 9u)) & 31u);
}

// ---- next kernel ----

// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    zero: u32,
    grid_width: u32,
    first_group: u32,
    end_group: u32,
    rows: u32,
    columns: u32,
    r1: u32,
    v0_offset: u32,
    v3_offset: u32,
    v4: u32,
    v7_r0: u32,
    v7_offset: u32,
    v9_r0: u32,
    v9_r1: u32,
    v9_offset: u32,
    v10: u32,
    store0_r0: u32,
    store0_r1: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<f32>;
@group(0) @binding(2) var<storage, read> in1: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> out2: array<vec4<f32>>;

struct Row { r0: u32, r1: u32, inside: bool }

fn row_at(flat: u32, inside: bool) -> Row {
    var rest = flat;
    let r1 = rest % size.r1;
    rest /= size.r1;
    return Row(rest, r1, inside);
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
const LANES = 128u;
const LANE_STRIDE = 1u;

struct State0 { f0: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m14_2 = a.f0 + b.f0;
    return State0(m14_2);
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep0(inside: bool, state: State0) -> State0 {
    let none = identity0();
    return State0(
        select(none.f0, state.f0, inside),
    );
}

var<workgroup> row0_0: array<f32, 4096>;
fn place0(seat: u32, column: u32) -> u32 {
    return unbanked(seat * 2048u + (column));
}

fn read0(at: u32) -> State0 {
    return State0(f32(row0_0[at]), );
}

fn write0(at: u32, state: State0) {
    row0_0[at] = f32(state.f0);
}

// Each thread sums its own elements, and the lanes then scan those totals by doubling. The first
// element joins last, as it may carry the sum of earlier blocks, beside which the rest would round.
fn rearrange0(thread: u32) {
    workgroupBarrier();
    let first = unbanked(thread * 16u);
    let e0 = read0(first);
    let e1 = read0(first ^ unbanked(1u));
    let e2 = merge0(e1, read0(first ^ unbanked(2u)));
    let e3 = merge0(e2, read0(first ^ unbanked(3u)));
    let e4 = merge0(e3, read0(first ^ unbanked(4u)));
    let e5 = merge0(e4, read0(first ^ unbanked(5u)));
    let e6 = merge0(e5, read0(first ^ unbanked(6u)));
    let e7 = merge0(e6, read0(first ^ unbanked(7u)));
    let e8 = merge0(e7, read0(first ^ unbanked(8u)));
    let e9 = merge0(e8, read0(first ^ unbanked(9u)));
    let e10 = merge0(e9, read0(first ^ unbanked(10u)));
    let e11 = merge0(e10, read0(first ^ unbanked(11u)));
    let e12 = merge0(e11, read0(first ^ unbanked(12u)));
    let e13 = merge0(e12, read0(first ^ unbanked(13u)));
    let e14 = merge0(e13, read0(first ^ unbanked(14u)));
    let e15 = merge0(e14, read0(first ^ unbanked(15u)));
    var total = merge0(e0, e15);
    var before = identity0();
    for (var gap = 1u; gap < LANES; gap *= 2u) {
        write0(first, total);
        workgroupBarrier();
        if (thread % LANES >= gap) {
            let earlier = read0(unbanked((thread - gap) * 16u));
            total = merge0(earlier, total);
            before = merge0(earlier, before);
        }
        workgroupBarrier();
    }
    before = merge0(before, e0);
    write0(first, before);
    write0(first ^ unbanked(1u), merge0(before, e1));
    write0(first ^ unbanked(2u), merge0(before, e2));
    write0(first ^ unbanked(3u), merge0(before, e3));
    write0(first ^ unbanked(4u), merge0(before, e4));
    write0(first ^ unbanked(5u), merge0(before, e5));
    write0(first ^ unbanked(6u), merge0(before, e6));
    write0(first ^ unbanked(7u), merge0(before, e7));
    write0(first ^ unbanked(8u), merge0(before, e8));
    write0(first ^ unbanked(9u), merge0(before, e9));
    write0(first ^ unbanked(10u), merge0(before, e10));
    write0(first ^ unbanked(11u), merge0(before, e11));
    write0(first ^ unbanked(12u), merge0(before, e12));
    write0(first ^ unbanked(13u), merge0(before, e13));
    write0(first ^ unbanked(14u), merge0(before, e14));
    write0(first ^ unbanked(15u), merge0(before, e15));
    workgroupBarrier();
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
    let first_row = select(size.rows, tile * 2u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let column0 = locate_column(begin + lane * 4u + 0u, end);
    let column1 = locate_column(begin + lane * 4u + 512u, end);
    let column2 = locate_column(begin + lane * 4u + 1024u, end);
    let column3 = locate_column(begin + lane * 4u + 1536u, end);
    let v1 = u32(1);
    let v3_0 = row0.r1 + size.v3_offset;
    let v4 = bitcast<u32>(size.v4);
    let v5_0 = v3_0 < v4;
    let v6 = f32(0.0);
    let v7_0 = in0[min(row0.r0 * size.v7_r0 + row0.r1 + size.v7_offset, arrayLength(&in0) - 1u)];
    let v8_0 = select(v7_0, v6, v5_0);
    let v10 = bitcast<f32>(size.v10);
    let v0_0_0 = column0.c0 + size.v0_offset;
    let v0_0_1 = (column0.c0 + 1u) + size.v0_offset;
    let v0_0_2 = (column0.c0 + 2u) + size.v0_offset;
    let v0_0_3 = (column0.c0 + 3u) + size.v0_offset;
    let v0_1_0 = column1.c0 + size.v0_offset;
    let v0_1_1 = (column1.c0 + 1u) + size.v0_offset;
    let v0_1_2 = (column1.c0 + 2u) + size.v0_offset;
    let v0_1_3 = (column1.c0 + 3u) + size.v0_offset;
    let v0_2_0 = column2.c0 + size.v0_offset;
    let v0_2_1 = (column2.c0 + 1u) + size.v0_offset;
    let v0_2_2 = (column2.c0 + 2u) + size.v0_offset;
    let v0_2_3 = (column2.c0 + 3u) + size.v0_offset;
    let v0_3_0 = column3.c0 + size.v0_offset;
    let v0_3_1 = (column3.c0 + 1u) + size.v0_offset;
    let v0_3_2 = (column3.c0 + 2u) + size.v0_offset;
    let v0_3_3 = (column3.c0 + 3u) + size.v0_offset;
    let v2_0_0 = v0_0_0 < v1;
    let v2_0_1 = v0_0_1 < v1;
    let v2_0_2 = v0_0_2 < v1;
    let v2_0_3 = v0_0_3 < v1;
    let v2_1_0 = v0_1_0 < v1;
    let v2_1_1 = v0_1_1 < v1;
    let v2_1_2 = v0_1_2 < v1;
    let v2_1_3 = v0_1_3 < v1;
    let v2_2_0 = v0_2_0 < v1;
    let v2_2_1 = v0_2_1 < v1;
    let v2_2_2 = v0_2_2 < v1;
    let v2_2_3 = v0_2_3 < v1;
    let v2_3_0 = v0_3_0 < v1;
    let v2_3_1 = v0_3_1 < v1;
    let v2_3_2 = v0_3_2 < v1;
    let v2_3_3 = v0_3_3 < v1;
    let v9_0_0 = in1[(column0.c0 + row0.r0 * size.v9_r0 + row0.r1 * size.v9_r1 + size.v9_offset) >> 2u];
    let v9_0_0_0 = v9_0_0.x;
    let v9_0_0_1 = v9_0_0.y;
    let v9_0_0_2 = v9_0_0.z;
    let v9_0_0_3 = v9_0_0.w;
    let v9_0_1 = in1[(column1.c0 + row0.r0 * size.v9_r0 + row0.r1 * size.v9_r1 + size.v9_offset) >> 2u];
    let v9_0_1_0 = v9_0_1.x;
    let v9_0_1_1 = v9_0_1.y;
    let v9_0_1_2 = v9_0_1.z;
    let v9_0_1_3 = v9_0_1.w;
    let v9_0_2 = in1[(column2.c0 + row0.r0 * size.v9_r0 + row0.r1 * size.v9_r1 + size.v9_offset) >> 2u];
    let v9_0_2_0 = v9_0_2.x;
    let v9_0_2_1 = v9_0_2.y;
    let v9_0_2_2 = v9_0_2.z;
    let v9_0_2_3 = v9_0_2.w;
    let v9_0_3 = in1[(column3.c0 + row0.r0 * size.v9_r0 + row0.r1 * size.v9_r1 + size.v9_offset) >> 2u];
    let v9_0_3_0 = v9_0_3.x;
    let v9_0_3_1 = v9_0_3.y;
    let v9_0_3_2 = v9_0_3.z;
    let v9_0_3_3 = v9_0_3.w;
    let v11_0_0_0 = v9_0_0_0 + v10;
    let v11_0_0_1 = v9_0_0_1 + v10;
    let v11_0_0_2 = v9_0_0_2 + v10;
    let v11_0_0_3 = v9_0_0_3 + v10;
    let v11_0_1_0 = v9_0_1_0 + v10;
    let v11_0_1_1 = v9_0_1_1 + v10;
    let v11_0_1_2 = v9_0_1_2 + v10;
    let v11_0_1_3 = v9_0_1_3 + v10;
    let v11_0_2_0 = v9_0_2_0 + v10;
    let v11_0_2_1 = v9_0_2_1 + v10;
    let v11_0_2_2 = v9_0_2_2 + v10;
    let v11_0_2_3 = v9_0_2_3 + v10;
    let v11_0_3_0 = v9_0_3_0 + v10;
    let v11_0_3_1 = v9_0_3_1 + v10;
    let v11_0_3_2 = v9_0_3_2 + v10;
    let v11_0_3_3 = v9_0_3_3 + v10;
    let v12_0_0_0 = v8_0 + v11_0_0_0;
    let v12_0_0_1 = v8_0 + v11_0_0_1;
    let v12_0_0_2 = v8_0 + v11_0_0_2;
    let v12_0_0_3 = v8_0 + v11_0_0_3;
    let v12_0_1_0 = v8_0 + v11_0_1_0;
    let v12_0_1_1 = v8_0 + v11_0_1_1;
    let v12_0_1_2 = v8_0 + v11_0_1_2;
    let v12_0_1_3 = v8_0 + v11_0_1_3;
    let v12_0_2_0 = v8_0 + v11_0_2_0;
    let v12_0_2_1 = v8_0 + v11_0_2_1;
    let v12_0_2_2 = v8_0 + v11_0_2_2;
    let v12_0_2_3 = v8_0 + v11_0_2_3;
    let v12_0_3_0 = v8_0 + v11_0_3_0;
    let v12_0_3_1 = v8_0 + v11_0_3_1;
    let v12_0_3_2 = v8_0 + v11_0_3_2;
    let v12_0_3_3 = v8_0 + v11_0_3_3;
    let v13_0_0_0 = select(v11_0_0_0, v12_0_0_0, v2_0_0);
    let v13_0_0_1 = select(v11_0_0_1, v12_0_0_1, v2_0_1);
    let v13_0_0_2 = select(v11_0_0_2, v12_0_0_2, v2_0_2);
    let v13_0_0_3 = select(v11_0_0_3, v12_0_0_3, v2_0_3);
    let v13_0_1_0 = select(v11_0_1_0, v12_0_1_0, v2_1_0);
    let v13_0_1_1 = select(v11_0_1_1, v12_0_1_1, v2_1_1);
    let v13_0_1_2 = select(v11_0_1_2, v12_0_1_2, v2_1_2);
    let v13_0_1_3 = select(v11_0_1_3, v12_0_1_3, v2_1_3);
    let v13_0_2_0 = select(v11_0_2_0, v12_0_2_0, v2_2_0);
    let v13_0_2_1 = select(v11_0_2_1, v12_0_2_1, v2_2_1);
    let v13_0_2_2 = select(v11_0_2_2, v12_0_2_2, v2_2_2);
    let v13_0_2_3 = select(v11_0_2_3, v12_0_2_3, v2_2_3);
    let v13_0_3_0 = select(v11_0_3_0, v12_0_3_0, v2_3_0);
    let v13_0_3_1 = select(v11_0_3_1, v12_0_3_1, v2_3_1);
    let v13_0_3_2 = select(v11_0_3_2, v12_0_3_2, v2_3_2);
    let v13_0_3_3 = select(v11_0_3_3, v12_0_3_3, v2_3_3);
    let state0_0_0_0 = State0(v13_0_0_0);
    let state0_0_0_1 = State0(v13_0_0_1);
    let state0_0_0_2 = State0(v13_0_0_2);
    let state0_0_0_3 = State0(v13_0_0_3);
    let state0_0_1_0 = State0(v13_0_1_0);
    let state0_0_1_1 = State0(v13_0_1_1);
    let state0_0_1_2 = State0(v13_0_1_2);
    let state0_0_1_3 = State0(v13_0_1_3);
    let state0_0_2_0 = State0(v13_0_2_0);
    let state0_0_2_1 = State0(v13_0_2_1);
    let state0_0_2_2 = State0(v13_0_2_2);
    let state0_0_2_3 = State0(v13_0_2_3);
    let state0_0_3_0 = State0(v13_0_3_0);
    let state0_0_3_1 = State0(v13_0_3_1);
    let state0_0_3_2 = State0(v13_0_3_2);
    let state0_0_3_3 = State0(v13_0_3_3);
    write0(place0(seat, lane * 4u + 0u), keep0(column0.inside, state0_0_0_0));
    write0(place0(seat, lane * 4u + 1u), keep0(column0.inside, state0_0_0_1));
    write0(place0(seat, lane * 4u + 2u), keep0(column0.inside, state0_0_0_2));
    write0(place0(seat, lane * 4u + 3u), keep0(column0.inside, state0_0_0_3));
    write0(place0(seat, lane * 4u + 512u), keep0(column1.inside, state0_0_1_0));
    write0(place0(seat, lane * 4u + 513u), keep0(column1.inside, state0_0_1_1));
    write0(place0(seat, lane * 4u + 514u), keep0(column1.inside, state0_0_1_2));
    write0(place0(seat, lane * 4u + 515u), keep0(column1.inside, state0_0_1_3));
    write0(place0(seat, lane * 4u + 1024u), keep0(column2.inside, state0_0_2_0));
    write0(place0(seat, lane * 4u + 1025u), keep0(column2.inside, state0_0_2_1));
    write0(place0(seat, lane * 4u + 1026u), keep0(column2.inside, state0_0_2_2));
    write0(place0(seat, lane * 4u + 1027u), keep0(column2.inside, state0_0_2_3));
    write0(place0(seat, lane * 4u + 1536u), keep0(column3.inside, state0_0_3_0));
    write0(place0(seat, lane * 4u + 1537u), keep0(column3.inside, state0_0_3_1));
    write0(place0(seat, lane * 4u + 1538u), keep0(column3.inside, state0_0_3_2));
    write0(place0(seat, lane * 4u + 1539u), keep0(column3.inside, state0_0_3_3));
    rearrange0(thread);
    let total0_0_0_0 = read0(place0(seat, lane * 4u + 0u));
    let total0_0_0_1 = read0(place0(seat, lane * 4u + 1u));
    let total0_0_0_2 = read0(place0(seat, lane * 4u + 2u));
    let total0_0_0_3 = read0(place0(seat, lane * 4u + 3u));
    let total0_0_1_0 = read0(place0(seat, lane * 4u + 512u));
    let total0_0_1_1 = read0(place0(seat, lane * 4u + 513u));
    let total0_0_1_2 = read0(place0(seat, lane * 4u + 514u));
    let total0_0_1_3 = read0(place0(seat, lane * 4u + 515u));
    let total0_0_2_0 = read0(place0(seat, lane * 4u + 1024u));
    let total0_0_2_1 = read0(place0(seat, lane * 4u + 1025u));
    let total0_0_2_2 = read0(place0(seat, lane * 4u + 1026u));
    let total0_0_2_3 = read0(place0(seat, lane * 4u + 1027u));
    let total0_0_3_0 = read0(place0(seat, lane * 4u + 1536u));
    let total0_0_3_1 = read0(place0(seat, lane * 4u + 1537u));
    let total0_0_3_2 = read0(place0(seat, lane * 4u + 1538u));
    let total0_0_3_3 = read0(place0(seat, lane * 4u + 1539u));

    if (row0.inside && column0.inside) { out2[(column0.c0 + row0.r0 * size.store0_r0 + row0.r1 * size.store0_r1 + size.store0_offset) >> 2u] = vec4<f32>(total0_0_0_0.f0, total0_0_0_1.f0, total0_0_0_2.f0, total0_0_0_3.f0); }
    if (row0.inside && column1.inside) { out2[(column1.c0 + row0.r0 * size.store0_r0 + row0.r1 * size.store0_r1 + size.store0_offset) >> 2u] = vec4<f32>(total0_0_1_0.f0, total0_0_1_1.f0, total0_0_1_2.f0, total0_0_1_3.f0); }
    if (row0.inside && column2.inside) { out2[(column2.c0 + row0.r0 * size.store0_r0 + row0.r1 * size.store0_r1 + size.store0_offset) >> 2u] = vec4<f32>(total0_0_2_0.f0, total0_0_2_1.f0, total0_0_2_2.f0, total0_0_2_3.f0); }
    if (row0.inside && column3.inside) { out2[(column3.c0 + row0.r0 * size.store0_r0 + row0.r1 * size.store0_r1 + size.store0_offset) >> 2u] = vec4<f32>(total0_0_3_0.f0, total0_0_3_1.f0, total0_0_3_2.f0, total0_0_3_3.f0); }
}

// Shuffles positions in workgroup memory, so that threads a power of two apart use different banks.
// It distributes over `^`.
fn unbanked(at: u32) -> u32 {
    return at ^ (((at >> 4u) ^ (at >> 9u)) & 31u);
}
