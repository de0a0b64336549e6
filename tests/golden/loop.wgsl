/*
b0: input float32[6400]
b1: output float32[64]
b2: output float32[100]
b3: scratch float32[64]
b4: scratch float32[64]
b5: scratch float32[100]
kernel rows(r0:64) columns()
  v0 = b0[r0]
  b3[r0] = v0
  tiling rows: 256 threads x 1 loads x 4 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
repeat(step3:100) b3 <- b4
  kernel rows() columns(c0:64)
    v0 = b3[c0]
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
    v11 = int32(8388607)
    v12 = add(v6, v11): int32
    v13 = reduce min(v12)
    v14 = v13.0
    v15 = b0[c0 + 64*step3]
    v16 = fence(v15): float32
    v17 = sub(v10, v7): int32
    v18 = shift_right(v17, v2): int32
    v19 = and(v18, v4): int32
    v20 = xor(v17, v19): int32
    v21 = bitcast(v20): float32
    v22 = other_fence(v21): float32
    v23 = sub(v16, v22): float32
    v24 = fence(v23): float32
    v25 = sub(v14, v11): int32
    v26 = shift_right(v25, v2): int32
    v27 = and(v26, v4): int32
    v28 = xor(v25, v27): int32
    v29 = bitcast(v28): float32
    b4[c0] = v24
    b5[step3] = v29
    tiling rows: 1 threads x 1 loads x 1 wide; columns: 4 threads x 4 loads x 4 wide; columns fastest
kernel rows(r0:64) columns()
  v0 = b3[r0]
  b1[r0] = v0
  tiling rows: 256 threads x 1 loads x 4 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
kernel rows(r0:100) columns()
  v0 = b5[r0]
  b2[r0] = v0
  tiling rows: 256 threads x 1 loads x 4 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
*/

// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    zero: u32,
    grid_width: u32,
    first_group: u32,
    end_group: u32,
    rows: u32,
    v0_offset: u32,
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

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let first_row = group * 1024u + thread * 4u;

    let row0 = locate_row(first_row + 0u);
    let v0_0 = in0[(row0.r0 + size.v0_offset) >> 2u];
    let v0_0_0 = v0_0.x;
    let v0_0_1 = v0_0.y;
    let v0_0_2 = v0_0.z;
    let v0_0_3 = v0_0.w;
    if (row0.inside) { out1[(row0.r0 + size.store0_offset) >> 2u] = vec4<f32>(v0_0_0, v0_0_1, v0_0_2, v0_0_3); }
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
    v0_offset: u32,
    v15_offset: u32,
    v15_offset0: u32,
    store0_offset: u32,
    store1_offset: u32,
    store1_offset0: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> in1: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> out2: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> out3: array<f32>;
@group(0) @binding(5) var<uniform> counts: array<vec4<u32>, 16>;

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

const THREADS = 4u;
const LANES = 4u;
const LANE_STRIDE = 1u;

struct State0 { f0: i32, f1: i32, }

fn identity0() -> State0 {
    return State0(i32(-2147483648), i32(2147483647));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m9_2 = max(a.f0, b.f0);
    let m13_2 = min(a.f1, b.f1);
    return State0(m9_2, m13_2);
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
    let column1 = locate_column(begin + lane * 4u + 16u, end);
    let column2 = locate_column(begin + lane * 4u + 32u, end);
    let column3 = locate_column(begin + lane * 4u + 48u, end);
    let v2 = i32(31);
    let v4 = i32(2147483647);
    let v7 = i32(-8388607);
    let v11 = i32(8388607);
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
    let v1_0_0 = bitcast<i32>(v0_0_0);
    let v1_0_1 = bitcast<i32>(v0_0_1);
    let v1_0_2 = bitcast<i32>(v0_0_2);
    let v1_0_3 = bitcast<i32>(v0_0_3);
    let v1_1_0 = bitcast<i32>(v0_1_0);
    let v1_1_1 = bitcast<i32>(v0_1_1);
    let v1_1_2 = bitcast<i32>(v0_1_2);
    let v1_1_3 = bitcast<i32>(v0_1_3);
    let v1_2_0 = bitcast<i32>(v0_2_0);
    let v1_2_1 = bitcast<i32>(v0_2_1);
    let v1_2_2 = bitcast<i32>(v0_2_2);
    let v1_2_3 = bitcast<i32>(v0_2_3);
    let v1_3_0 = bitcast<i32>(v0_3_0);
    let v1_3_1 = bitcast<i32>(v0_3_1);
    let v1_3_2 = bitcast<i32>(v0_3_2);
    let v1_3_3 = bitcast<i32>(v0_3_3);
    let v3_0_0 = v1_0_0 >> u32(v2);
    let v3_0_1 = v1_0_1 >> u32(v2);
    let v3_0_2 = v1_0_2 >> u32(v2);
    let v3_0_3 = v1_0_3 >> u32(v2);
    let v3_1_0 = v1_1_0 >> u32(v2);
    let v3_1_1 = v1_1_1 >> u32(v2);
    let v3_1_2 = v1_1_2 >> u32(v2);
    let v3_1_3 = v1_1_3 >> u32(v2);
    let v3_2_0 = v1_2_0 >> u32(v2);
    let v3_2_1 = v1_2_1 >> u32(v2);
    let v3_2_2 = v1_2_2 >> u32(v2);
    let v3_2_3 = v1_2_3 >> u32(v2);
    let v3_3_0 = v1_3_0 >> u32(v2);
    let v3_3_1 = v1_3_1 >> u32(v2);
    let v3_3_2 = v1_3_2 >> u32(v2);
    let v3_3_3 = v1_3_3 >> u32(v2);
    let v5_0_0 = v3_0_0 & v4;
    let v5_0_1 = v3_0_1 & v4;
    let v5_0_2 = v3_0_2 & v4;
    let v5_0_3 = v3_0_3 & v4;
    let v5_1_0 = v3_1_0 & v4;
    let v5_1_1 = v3_1_1 & v4;
    let v5_1_2 = v3_1_2 & v4;
    let v5_1_3 = v3_1_3 & v4;
    let v5_2_0 = v3_2_0 & v4;
    let v5_2_1 = v3_2_1 & v4;
    let v5_2_2 = v3_2_2 & v4;
    let v5_2_3 = v3_2_3 & v4;
    let v5_3_0 = v3_3_0 & v4;
    let v5_3_1 = v3_3_1 & v4;
    let v5_3_2 = v3_3_2 & v4;
    let v5_3_3 = v3_3_3 & v4;
    let v6_0_0 = v1_0_0 ^ v5_0_0;
    let v6_0_1 = v1_0_1 ^ v5_0_1;
    let v6_0_2 = v1_0_2 ^ v5_0_2;
    let v6_0_3 = v1_0_3 ^ v5_0_3;
    let v6_1_0 = v1_1_0 ^ v5_1_0;
    let v6_1_1 = v1_1_1 ^ v5_1_1;
    let v6_1_2 = v1_1_2 ^ v5_1_2;
    let v6_1_3 = v1_1_3 ^ v5_1_3;
    let v6_2_0 = v1_2_0 ^ v5_2_0;
    let v6_2_1 = v1_2_1 ^ v5_2_1;
    let v6_2_2 = v1_2_2 ^ v5_2_2;
    let v6_2_3 = v1_2_3 ^ v5_2_3;
    let v6_3_0 = v1_3_0 ^ v5_3_0;
    let v6_3_1 = v1_3_1 ^ v5_3_1;
    let v6_3_2 = v1_3_2 ^ v5_3_2;
    let v6_3_3 = v1_3_3 ^ v5_3_3;
    let v8_0_0 = v6_0_0 + v7;
    let v8_0_1 = v6_0_1 + v7;
    let v8_0_2 = v6_0_2 + v7;
    let v8_0_3 = v6_0_3 + v7;
    let v8_1_0 = v6_1_0 + v7;
    let v8_1_1 = v6_1_1 + v7;
    let v8_1_2 = v6_1_2 + v7;
    let v8_1_3 = v6_1_3 + v7;
    let v8_2_0 = v6_2_0 + v7;
    let v8_2_1 = v6_2_1 + v7;
    let v8_2_2 = v6_2_2 + v7;
    let v8_2_3 = v6_2_3 + v7;
    let v8_3_0 = v6_3_0 + v7;
    let v8_3_1 = v6_3_1 + v7;
    let v8_3_2 = v6_3_2 + v7;
    let v8_3_3 = v6_3_3 + v7;
    let v12_0_0 = v6_0_0 + v11;
    let v12_0_1 = v6_0_1 + v11;
    let v12_0_2 = v6_0_2 + v11;
    let v12_0_3 = v6_0_3 + v11;
    let v12_1_0 = v6_1_0 + v11;
    let v12_1_1 = v6_1_1 + v11;
    let v12_1_2 = v6_1_2 + v11;
    let v12_1_3 = v6_1_3 + v11;
    let v12_2_0 = v6_2_0 + v11;
    let v12_2_1 = v6_2_1 + v11;
    let v12_2_2 = v6_2_2 + v11;
    let v12_2_3 = v6_2_3 + v11;
    let v12_3_0 = v6_3_0 + v11;
    let v12_3_1 = v6_3_1 + v11;
    let v12_3_2 = v6_3_2 + v11;
    let v12_3_3 = v6_3_3 + v11;
    let state0_0_0 = merge0(merge0(State0(v8_0_0, v12_0_0), State0(v8_0_1, v12_0_1)), merge0(State0(v8_0_2, v12_0_2), State0(v8_0_3, v12_0_3)));
    let state0_1_0 = merge0(merge0(State0(v8_1_0, v12_1_0), State0(v8_1_1, v12_1_1)), merge0(State0(v8_1_2, v12_1_2), State0(v8_1_3, v12_1_3)));
    let state0_2_0 = merge0(merge0(State0(v8_2_0, v12_2_0), State0(v8_2_1, v12_2_1)), merge0(State0(v8_2_2, v12_2_2), State0(v8_2_3, v12_2_3)));
    let state0_3_0 = merge0(merge0(State0(v8_3_0, v12_3_0), State0(v8_3_1, v12_3_1)), merge0(State0(v8_3_2, v12_3_2), State0(v8_3_3, v12_3_3)));
    total0 = merge0(merge0(keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_1_0)), merge0(keep0(column2.inside, state0_2_0), keep0(column3.inside, state0_3_0)));
    total0 = fold0(total0, thread, lane);
    let v17 = total0.f0 - v7;
    let v18 = v17 >> u32(v2);
    let v19 = v18 & v4;
    let v20 = v17 ^ v19;
    let v21 = bitcast<f32>(v20);
    let v22 = other_fence_f32(v21);
    let v25 = total0.f1 - v11;
    let v26 = v25 >> u32(v2);
    let v27 = v26 & v4;
    let v28 = v25 ^ v27;
    let v29 = bitcast<f32>(v28);
    if (row0.inside && lane == 0u) { out3[size.store1_offset + counts[0].x * size.store1_offset0] = v29; }
    let v15_0 = in1[(column0.c0 + size.v15_offset + counts[0].x * size.v15_offset0) >> 2u];
    let v15_0_0 = v15_0.x;
    let v15_0_1 = v15_0.y;
    let v15_0_2 = v15_0.z;
    let v15_0_3 = v15_0.w;
    let v15_1 = in1[(column1.c0 + size.v15_offset + counts[0].x * size.v15_offset0) >> 2u];
    let v15_1_0 = v15_1.x;
    let v15_1_1 = v15_1.y;
    let v15_1_2 = v15_1.z;
    let v15_1_3 = v15_1.w;
    let v15_2 = in1[(column2.c0 + size.v15_offset + counts[0].x * size.v15_offset0) >> 2u];
    let v15_2_0 = v15_2.x;
    let v15_2_1 = v15_2.y;
    let v15_2_2 = v15_2.z;
    let v15_2_3 = v15_2.w;
    let v15_3 = in1[(column3.c0 + size.v15_offset + counts[0].x * size.v15_offset0) >> 2u];
    let v15_3_0 = v15_3.x;
    let v15_3_1 = v15_3.y;
    let v15_3_2 = v15_3.z;
    let v15_3_3 = v15_3.w;
    let v16_0_0 = fence_f32(v15_0_0);
    let v16_0_1 = fence_f32(v15_0_1);
    let v16_0_2 = fence_f32(v15_0_2);
    let v16_0_3 = fence_f32(v15_0_3);
    let v16_1_0 = fence_f32(v15_1_0);
    let v16_1_1 = fence_f32(v15_1_1);
    let v16_1_2 = fence_f32(v15_1_2);
    let v16_1_3 = fence_f32(v15_1_3);
    let v16_2_0 = fence_f32(v15_2_0);
    let v16_2_1 = fence_f32(v15_2_1);
    let v16_2_2 = fence_f32(v15_2_2);
    let v16_2_3 = fence_f32(v15_2_3);
    let v16_3_0 = fence_f32(v15_3_0);
    let v16_3_1 = fence_f32(v15_3_1);
    let v16_3_2 = fence_f32(v15_3_2);
    let v16_3_3 = fence_f32(v15_3_3);
    let v23_0_0 = v16_0_0 - v22;
    let v23_0_1 = v16_0_1 - v22;
    let v23_0_2 = v16_0_2 - v22;
    let v23_0_3 = v16_0_3 - v22;
    let v23_1_0 = v16_1_0 - v22;
    let v23_1_1 = v16_1_1 - v22;
    let v23_1_2 = v16_1_2 - v22;
    let v23_1_3 = v16_1_3 - v22;
    let v23_2_0 = v16_2_0 - v22;
    let v23_2_1 = v16_2_1 - v22;
    let v23_2_2 = v16_2_2 - v22;
    let v23_2_3 = v16_2_3 - v22;
    let v23_3_0 = v16_3_0 - v22;
    let v23_3_1 = v16_3_1 - v22;
    let v23_3_2 = v16_3_2 - v22;
    let v23_3_3 = v16_3_3 - v22;
    let v24_0_0 = fence_f32(v23_0_0);
    let v24_0_1 = fence_f32(v23_0_1);
    let v24_0_2 = fence_f32(v23_0_2);
    let v24_0_3 = fence_f32(v23_0_3);
    let v24_1_0 = fence_f32(v23_1_0);
    let v24_1_1 = fence_f32(v23_1_1);
    let v24_1_2 = fence_f32(v23_1_2);
    let v24_1_3 = fence_f32(v23_1_3);
    let v24_2_0 = fence_f32(v23_2_0);
    let v24_2_1 = fence_f32(v23_2_1);
    let v24_2_2 = fence_f32(v23_2_2);
    let v24_2_3 = fence_f32(v23_2_3);
    let v24_3_0 = fence_f32(v23_3_0);
    let v24_3_1 = fence_f32(v23_3_1);
    let v24_3_2 = fence_f32(v23_3_2);
    let v24_3_3 = fence_f32(v23_3_3);
    if (row0.inside && column0.inside) { out2[(column0.c0 + size.store0_offset) >> 2u] = vec4<f32>(v24_0_0, v24_0_1, v24_0_2, v24_0_3); }
    if (row0.inside && column1.inside) { out2[(column1.c0 + size.store0_offset) >> 2u] = vec4<f32>(v24_1_0, v24_1_1, v24_1_2, v24_1_3); }
    if (row0.inside && column2.inside) { out2[(column2.c0 + size.store0_offset) >> 2u] = vec4<f32>(v24_2_0, v24_2_1, v24_2_2, v24_2_3); }
    if (row0.inside && column3.inside) { out2[(column3.c0 + size.store0_offset) >> 2u] = vec4<f32>(v24_3_0, v24_3_1, v24_3_2, v24_3_3); }
}

// A fence that the driver cannot tell from the other, even around the same value.
fn other_fence_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) | u32(size.zero));
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}
