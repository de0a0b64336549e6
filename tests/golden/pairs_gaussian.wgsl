/*
b0: input float32[400]
b1: input float32[6000]
b2: output float32[200]
b3: scratch float32[4800]
kernel rows(r0:200) columns(c0:3000) in 24 parts, by runs of 128
  v0 = b0[2*r0]
  v1 = fence(v0): float32
  v2 = b1[2*c0]
  v3 = other_fence(v2): float32
  v4 = sub(v1, v3): float32
  v5 = mul(v4, v4): float32
  v6 = b0[2*r0 + 1]
  v7 = fence(v6): float32
  v8 = b1[2*c0 + 1]
  v9 = other_fence(v8): float32
  v10 = sub(v7, v9): float32
  v11 = mul(v10, v10): float32
  v12 = add(v5, v11): float32
  v13 = neg(v12): float32
  v14 = exp(v13): float32
  v15 = reduce sum(v14)
  v16 = v15.0
  b3[200*part + r0] = v16
  tiling rows: 128 threads x 1 loads x 1 wide; columns: 1 threads x 8 loads x 1 wide; 128 columns staged
kernel rows(r0:200) columns(c0:24)
  v0 = b3[200*c0 + r0]
  v1 = reduce sum(v0)
  v2 = v1.0
  v3 = opaque float32(0.0)
  v4 = add(v2, v3): float32
  b2[r0] = v4
  tiling rows: 128 threads x 1 loads x 4 wide; columns: 2 threads x 4 loads x 1 wide; rows fastest
*/

// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    zero: u32,
    grid_width: u32,
    first_group: u32,
    end_group: u32,
    rows: u32,
    columns: u32,
    tiles: u32,
    parts: u32,
    run: u32,
    spread: u32,
    v2_c0: u32,
    v2_offset: u32,
    v8_c0: u32,
    v8_offset: u32,
    v0_r0: u32,
    v0_offset: u32,
    v6_r0: u32,
    v6_offset: u32,
    store0_part: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<f32>;
@group(0) @binding(2) var<storage, read> in1: array<f32>;
@group(0) @binding(3) var<storage, read_write> out2: array<f32>;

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

struct State0 { f0: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m15_2 = a.f0 + b.f0;
    return State0(m15_2);
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep0(inside: bool, state: State0) -> State0 {
    let none = identity0();
    return State0(
        select(none.f0, state.f0, inside),
    );
}

const TILE = 128u;
struct Shared { m0: vec2<f32>, }

var<workgroup> shelf: array<Shared, TILE>;
@compute @workgroup_size(128)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    // The grid is a rectangle, so its last workgroups may have no work.
    let is_needed = group < size.end_group;
    let run = group / size.tiles;
    let part = run % size.parts;
    let begin = run * size.run;
    let end = select(begin, min(begin + size.run, size.columns), is_needed);

    // A workgroup's rows lie within one stretch, along which its columns have the same values.
    let stretch_tiles = (size.spread + 127u) / 128u;
    let stretch = group % size.tiles / stretch_tiles * size.spread;
    let seat = group % stretch_tiles * 128u + thread;
    let row0 = row_at(stretch + min(seat + 0u, size.spread - 1u), is_needed && seat + 0u < size.spread);
    let v0_0 = in0[row0.r0 * size.v0_r0 + size.v0_offset];
    let v1_0 = fence_f32(v0_0);
    let v6_0 = in0[row0.r0 * size.v6_r0 + size.v6_offset];
    let v7_0 = fence_f32(v6_0);
    var total0_0 = identity0();
    for (var start = begin; start < end; start += TILE) {
        workgroupBarrier(); // Everyone has finished with the last tile.
        if (thread < TILE) {
            let column0 = locate_column(start + thread, end);
            let v2_0 = in1[column0.c0 * size.v2_c0 + size.v2_offset];
            let v3_0 = other_fence_f32(v2_0);
            let v8_0 = in1[column0.c0 * size.v8_c0 + size.v8_offset];
            let v9_0 = other_fence_f32(v8_0);
            shelf[thread] = Shared(vec2<f32>(v3_0, v9_0));
        }
        workgroupBarrier();
        let count = min(TILE, end - start);
        var at = 0u;
        for (; at + 8u <= count; at += 8u) {
            let column0 = locate_column(start + at + 0u, end);
            let shared0 = shelf[at + 0u];
            let column1 = locate_column(start + at + 1u, end);
            let shared1 = shelf[at + 1u];
            let column2 = locate_column(start + at + 2u, end);
            let shared2 = shelf[at + 2u];
            let column3 = locate_column(start + at + 3u, end);
            let shared3 = shelf[at + 3u];
            let column4 = locate_column(start + at + 4u, end);
            let shared4 = shelf[at + 4u];
            let column5 = locate_column(start + at + 5u, end);
            let shared5 = shelf[at + 5u];
            let column6 = locate_column(start + at + 6u, end);
            let shared6 = shelf[at + 6u];
            let column7 = locate_column(start + at + 7u, end);
            let shared7 = shelf[at + 7u];
            let v4_0_0 = v1_0 - shared0.m0.x;
            let v4_0_1 = v1_0 - shared1.m0.x;
            let v4_0_2 = v1_0 - shared2.m0.x;
            let v4_0_3 = v1_0 - shared3.m0.x;
            let v4_0_4 = v1_0 - shared4.m0.x;
            let v4_0_5 = v1_0 - shared5.m0.x;
            let v4_0_6 = v1_0 - shared6.m0.x;
            let v4_0_7 = v1_0 - shared7.m0.x;
            let v5_0_0 = v4_0_0 * v4_0_0;
            let v5_0_1 = v4_0_1 * v4_0_1;
            let v5_0_2 = v4_0_2 * v4_0_2;
            let v5_0_3 = v4_0_3 * v4_0_3;
            let v5_0_4 = v4_0_4 * v4_0_4;
            let v5_0_5 = v4_0_5 * v4_0_5;
            let v5_0_6 = v4_0_6 * v4_0_6;
            let v5_0_7 = v4_0_7 * v4_0_7;
            let v10_0_0 = v7_0 - shared0.m0.y;
            let v10_0_1 = v7_0 - shared1.m0.y;
            let v10_0_2 = v7_0 - shared2.m0.y;
            let v10_0_3 = v7_0 - shared3.m0.y;
            let v10_0_4 = v7_0 - shared4.m0.y;
            let v10_0_5 = v7_0 - shared5.m0.y;
            let v10_0_6 = v7_0 - shared6.m0.y;
            let v10_0_7 = v7_0 - shared7.m0.y;
            let v11_0_0 = v10_0_0 * v10_0_0;
            let v11_0_1 = v10_0_1 * v10_0_1;
            let v11_0_2 = v10_0_2 * v10_0_2;
            let v11_0_3 = v10_0_3 * v10_0_3;
            let v11_0_4 = v10_0_4 * v10_0_4;
            let v11_0_5 = v10_0_5 * v10_0_5;
            let v11_0_6 = v10_0_6 * v10_0_6;
            let v11_0_7 = v10_0_7 * v10_0_7;
            let v12_0_0 = v5_0_0 + v11_0_0;
            let v12_0_1 = v5_0_1 + v11_0_1;
            let v12_0_2 = v5_0_2 + v11_0_2;
            let v12_0_3 = v5_0_3 + v11_0_3;
            let v12_0_4 = v5_0_4 + v11_0_4;
            let v12_0_5 = v5_0_5 + v11_0_5;
            let v12_0_6 = v5_0_6 + v11_0_6;
            let v12_0_7 = v5_0_7 + v11_0_7;
            let v13_0_0 = -v12_0_0;
            let v13_0_1 = -v12_0_1;
            let v13_0_2 = -v12_0_2;
            let v13_0_3 = -v12_0_3;
            let v13_0_4 = -v12_0_4;
            let v13_0_5 = -v12_0_5;
            let v13_0_6 = -v12_0_6;
            let v13_0_7 = -v12_0_7;
            let v14_0_0 = exp_f32(v13_0_0);
            let v14_0_1 = exp_f32(v13_0_1);
            let v14_0_2 = exp_f32(v13_0_2);
            let v14_0_3 = exp_f32(v13_0_3);
            let v14_0_4 = exp_f32(v13_0_4);
            let v14_0_5 = exp_f32(v13_0_5);
            let v14_0_6 = exp_f32(v13_0_6);
            let v14_0_7 = exp_f32(v13_0_7);
            let state0_0_0 = State0(v14_0_0);
            let state0_0_1 = State0(v14_0_1);
            let state0_0_2 = State0(v14_0_2);
            let state0_0_3 = State0(v14_0_3);
            let state0_0_4 = State0(v14_0_4);
            let state0_0_5 = State0(v14_0_5);
            let state0_0_6 = State0(v14_0_6);
            let state0_0_7 = State0(v14_0_7);
            total0_0 = merge0(total0_0, merge0(merge0(merge0(state0_0_0, state0_0_1), merge0(state0_0_2, state0_0_3)), merge0(merge0(state0_0_4, state0_0_5), merge0(state0_0_6, state0_0_7))));
        }
        if (at < count) {
            let column0 = locate_column(start + at + 0u, end);
            let shared0 = shelf[at + 0u];
            let column1 = locate_column(start + at + 1u, end);
            let shared1 = shelf[at + 1u];
            let column2 = locate_column(start + at + 2u, end);
            let shared2 = shelf[at + 2u];
            let column3 = locate_column(start + at + 3u, end);
            let shared3 = shelf[at + 3u];
            let column4 = locate_column(start + at + 4u, end);
            let shared4 = shelf[at + 4u];
            let column5 = locate_column(start + at + 5u, end);
            let shared5 = shelf[at + 5u];
            let column6 = locate_column(start + at + 6u, end);
            let shared6 = shelf[at + 6u];
            let column7 = locate_column(start + at + 7u, end);
            let shared7 = shelf[at + 7u];
            let v4_0_0 = v1_0 - shared0.m0.x;
            let v4_0_1 = v1_0 - shared1.m0.x;
            let v4_0_2 = v1_0 - shared2.m0.x;
            let v4_0_3 = v1_0 - shared3.m0.x;
            let v4_0_4 = v1_0 - shared4.m0.x;
            let v4_0_5 = v1_0 - shared5.m0.x;
            let v4_0_6 = v1_0 - shared6.m0.x;
            let v4_0_7 = v1_0 - shared7.m0.x;
            let v5_0_0 = v4_0_0 * v4_0_0;
            let v5_0_1 = v4_0_1 * v4_0_1;
            let v5_0_2 = v4_0_2 * v4_0_2;
            let v5_0_3 = v4_0_3 * v4_0_3;
            let v5_0_4 = v4_0_4 * v4_0_4;
            let v5_0_5 = v4_0_5 * v4_0_5;
            let v5_0_6 = v4_0_6 * v4_0_6;
            let v5_0_7 = v4_0_7 * v4_0_7;
            let v10_0_0 = v7_0 - shared0.m0.y;
            let v10_0_1 = v7_0 - shared1.m0.y;
            let v10_0_2 = v7_0 - shared2.m0.y;
            let v10_0_3 = v7_0 - shared3.m0.y;
            let v10_0_4 = v7_0 - shared4.m0.y;
            let v10_0_5 = v7_0 - shared5.m0.y;
            let v10_0_6 = v7_0 - shared6.m0.y;
            let v10_0_7 = v7_0 - shared7.m0.y;
            let v11_0_0 = v10_0_0 * v10_0_0;
            let v11_0_1 = v10_0_1 * v10_0_1;
            let v11_0_2 = v10_0_2 * v10_0_2;
            let v11_0_3 = v10_0_3 * v10_0_3;
            let v11_0_4 = v10_0_4 * v10_0_4;
            let v11_0_5 = v10_0_5 * v10_0_5;
            let v11_0_6 = v10_0_6 * v10_0_6;
            let v11_0_7 = v10_0_7 * v10_0_7;
            let v12_0_0 = v5_0_0 + v11_0_0;
            let v12_0_1 = v5_0_1 + v11_0_1;
            let v12_0_2 = v5_0_2 + v11_0_2;
            let v12_0_3 = v5_0_3 + v11_0_3;
            let v12_0_4 = v5_0_4 + v11_0_4;
            let v12_0_5 = v5_0_5 + v11_0_5;
            let v12_0_6 = v5_0_6 + v11_0_6;
            let v12_0_7 = v5_0_7 + v11_0_7;
            let v13_0_0 = -v12_0_0;
            let v13_0_1 = -v12_0_1;
            let v13_0_2 = -v12_0_2;
            let v13_0_3 = -v12_0_3;
            let v13_0_4 = -v12_0_4;
            let v13_0_5 = -v12_0_5;
            let v13_0_6 = -v12_0_6;
            let v13_0_7 = -v12_0_7;
            let v14_0_0 = exp_f32(v13_0_0);
            let v14_0_1 = exp_f32(v13_0_1);
            let v14_0_2 = exp_f32(v13_0_2);
            let v14_0_3 = exp_f32(v13_0_3);
            let v14_0_4 = exp_f32(v13_0_4);
            let v14_0_5 = exp_f32(v13_0_5);
            let v14_0_6 = exp_f32(v13_0_6);
            let v14_0_7 = exp_f32(v13_0_7);
            let state0_0_0 = State0(v14_0_0);
            let state0_0_1 = State0(v14_0_1);
            let state0_0_2 = State0(v14_0_2);
            let state0_0_3 = State0(v14_0_3);
            let state0_0_4 = State0(v14_0_4);
            let state0_0_5 = State0(v14_0_5);
            let state0_0_6 = State0(v14_0_6);
            let state0_0_7 = State0(v14_0_7);
            total0_0 = merge0(total0_0, merge0(merge0(merge0(keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_0_1)), merge0(keep0(column2.inside, state0_0_2), keep0(column3.inside, state0_0_3))), merge0(merge0(keep0(column4.inside, state0_0_4), keep0(column5.inside, state0_0_5)), merge0(keep0(column6.inside, state0_0_6), keep0(column7.inside, state0_0_7)))));
        }
    }

    if (run >= size.parts) {
        total0_0 = merge0(State0(out2[part * size.store0_part + row0.r0 + size.store0_offset]), total0_0);
    }
    if (row0.inside) { out2[part * size.store0_part + row0.r0 + size.store0_offset] = total0_0.f0; }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// A fence that the driver cannot tell from the other, even around the same value.
fn other_fence_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) | u32(size.zero));
}

// Infinity and NaN of either sign give themselves.
fn exp_f32(x: f32) -> f32 {
    let is_high = bitcast<i32>(x) >= i32(0x7f800000u ^ size.zero);
    return select(decay_f32(x), x, is_high | (bitcast<u32>(x) > (0xff800000u ^ size.zero)));
}

// `exp` of what is neither NaN nor +inf. As unsigned integers, all below -128 have higher bits.
fn decay_f32(x: f32) -> f32 {
    return exp(bitcast<f32>(min(bitcast<u32>(x), 0xc3000000u)));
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
    columns: u32,
    v0_c0: u32,
    v0_offset: u32,
    v3: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<vec4<f32>>;

struct Row { r0: u32, inside: bool }

fn row_at(flat: u32, inside: bool) -> Row {
    var rest = flat;
    return Row(rest, inside);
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
const LANES = 2u;
const LANE_STRIDE = 128u;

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
    let first_row = select(size.rows, tile * 512u + seat * 4u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);

    var total0_0_0 = identity0();
    var total0_0_1 = identity0();
    var total0_0_2 = identity0();
    var total0_0_3 = identity0();
    {
        // Masking each single element is dear, and hides its state's constants, so whole steps don't.
        var start = begin;
        for (; start + 8u <= end; start += 8u) {
            let column0 = column_at(start + lane * 1u + 0u, true);
            let column1 = column_at(start + lane * 1u + 2u, true);
            let column2 = column_at(start + lane * 1u + 4u, true);
            let column3 = column_at(start + lane * 1u + 6u, true);
            let v0_0_0 = in0[(column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_0_0 = v0_0_0.x;
            let v0_0_0_1 = v0_0_0.y;
            let v0_0_0_2 = v0_0_0.z;
            let v0_0_0_3 = v0_0_0.w;
            let v0_0_1 = in0[(column1.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_1_0 = v0_0_1.x;
            let v0_0_1_1 = v0_0_1.y;
            let v0_0_1_2 = v0_0_1.z;
            let v0_0_1_3 = v0_0_1.w;
            let v0_0_2 = in0[(column2.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_2_0 = v0_0_2.x;
            let v0_0_2_1 = v0_0_2.y;
            let v0_0_2_2 = v0_0_2.z;
            let v0_0_2_3 = v0_0_2.w;
            let v0_0_3 = in0[(column3.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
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
            let column1 = locate_column(start + lane * 1u + 2u, end);
            let column2 = locate_column(start + lane * 1u + 4u, end);
            let column3 = locate_column(start + lane * 1u + 6u, end);
            let v0_0_0 = in0[(column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_0_0 = v0_0_0.x;
            let v0_0_0_1 = v0_0_0.y;
            let v0_0_0_2 = v0_0_0.z;
            let v0_0_0_3 = v0_0_0.w;
            let v0_0_1 = in0[(column1.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_1_0 = v0_0_1.x;
            let v0_0_1_1 = v0_0_1.y;
            let v0_0_1_2 = v0_0_1.z;
            let v0_0_1_3 = v0_0_1.w;
            let v0_0_2 = in0[(column2.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
            let v0_0_2_0 = v0_0_2.x;
            let v0_0_2_1 = v0_0_2.y;
            let v0_0_2_2 = v0_0_2.z;
            let v0_0_2_3 = v0_0_2.w;
            let v0_0_3 = in0[(column3.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u];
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
        let v3 = bitcast<f32>(size.v3);
        let v4_0_0 = total0_0_0.f0 + v3;
        let v4_0_1 = total0_0_1.f0 + v3;
        let v4_0_2 = total0_0_2.f0 + v3;
        let v4_0_3 = total0_0_3.f0 + v3;
        if (row0.inside && lane == 0u) { out1[(row0.r0 + size.store0_offset) >> 2u] = vec4<f32>(v4_0_0, v4_0_1, v4_0_2, v4_0_3); }
    }
}
