/*
b0: input bfloat16[4194304]
b1: input bool[512]
b2: output bfloat16[8192]
kernel rows(r0:8192) columns(c0:512)
  v0 = b1[c0]
  v1 = b0[c0 + 512*r0]
  v2 = opaque float32(0.0)
  v3 = select(v0, v1, v2): float32
  v4 = reduce sum(v3)
  v5 = v4.0
  v6 = add(v5, v2): float32
  b2[r0] = v6
  tiling rows: 16 threads x 1 loads x 1 wide; columns: 16 threads x 4 loads x 8 wide; columns fastest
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
    v1_r0: u32,
    v1_offset: u32,
    v2: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec2<u32>>;
@group(0) @binding(2) var<storage, read> in1: array<vec4<u32>>;
@group(0) @binding(3) var<storage, read_write> out2: array<atomic<u32>>;
// Other threads own the rest of the word, so only this element's bits may change.
fn store_out2(at: u32, bits: u32) {
    let shift = (at) * 16u % 32u;
    atomicAnd(&out2[at / 2u], ~(65535u << shift));
    atomicOr(&out2[at / 2u], bits << shift);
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
    return column_at(min(flat, end - 8u), flat < end);
}

const THREADS = 256u;
const LANES = 16u;
const LANE_STRIDE = 1u;

struct State0 { f0: f32, }

fn identity0() -> State0 {
    return State0(f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m4_2 = a.f0 + b.f0;
    return State0(m4_2);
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
    let column0 = column_at(begin + lane * 8u + 0u, true);
    let column1 = column_at(begin + lane * 8u + 128u, true);
    let column2 = column_at(begin + lane * 8u + 256u, true);
    let column3 = column_at(begin + lane * 8u + 384u, true);
    let v2 = bitcast<f32>(size.v2);
    var total0_0 = identity0();
    let v0_0 = in0[(column0.c0 + size.v0_offset) >> 3u];
    let v0_0_0 = (extractBits(v0_0.x, 0u, 8u) != 0u);
    let v0_0_1 = (extractBits(v0_0.x, 8u, 8u) != 0u);
    let v0_0_2 = (extractBits(v0_0.x, 16u, 8u) != 0u);
    let v0_0_3 = (extractBits(v0_0.x, 24u, 8u) != 0u);
    let v0_0_4 = (extractBits(v0_0.y, 0u, 8u) != 0u);
    let v0_0_5 = (extractBits(v0_0.y, 8u, 8u) != 0u);
    let v0_0_6 = (extractBits(v0_0.y, 16u, 8u) != 0u);
    let v0_0_7 = (extractBits(v0_0.y, 24u, 8u) != 0u);
    let v0_1 = in0[(column1.c0 + size.v0_offset) >> 3u];
    let v0_1_0 = (extractBits(v0_1.x, 0u, 8u) != 0u);
    let v0_1_1 = (extractBits(v0_1.x, 8u, 8u) != 0u);
    let v0_1_2 = (extractBits(v0_1.x, 16u, 8u) != 0u);
    let v0_1_3 = (extractBits(v0_1.x, 24u, 8u) != 0u);
    let v0_1_4 = (extractBits(v0_1.y, 0u, 8u) != 0u);
    let v0_1_5 = (extractBits(v0_1.y, 8u, 8u) != 0u);
    let v0_1_6 = (extractBits(v0_1.y, 16u, 8u) != 0u);
    let v0_1_7 = (extractBits(v0_1.y, 24u, 8u) != 0u);
    let v0_2 = in0[(column2.c0 + size.v0_offset) >> 3u];
    let v0_2_0 = (extractBits(v0_2.x, 0u, 8u) != 0u);
    let v0_2_1 = (extractBits(v0_2.x, 8u, 8u) != 0u);
    let v0_2_2 = (extractBits(v0_2.x, 16u, 8u) != 0u);
    let v0_2_3 = (extractBits(v0_2.x, 24u, 8u) != 0u);
    let v0_2_4 = (extractBits(v0_2.y, 0u, 8u) != 0u);
    let v0_2_5 = (extractBits(v0_2.y, 8u, 8u) != 0u);
    let v0_2_6 = (extractBits(v0_2.y, 16u, 8u) != 0u);
    let v0_2_7 = (extractBits(v0_2.y, 24u, 8u) != 0u);
    let v0_3 = in0[(column3.c0 + size.v0_offset) >> 3u];
    let v0_3_0 = (extractBits(v0_3.x, 0u, 8u) != 0u);
    let v0_3_1 = (extractBits(v0_3.x, 8u, 8u) != 0u);
    let v0_3_2 = (extractBits(v0_3.x, 16u, 8u) != 0u);
    let v0_3_3 = (extractBits(v0_3.x, 24u, 8u) != 0u);
    let v0_3_4 = (extractBits(v0_3.y, 0u, 8u) != 0u);
    let v0_3_5 = (extractBits(v0_3.y, 8u, 8u) != 0u);
    let v0_3_6 = (extractBits(v0_3.y, 16u, 8u) != 0u);
    let v0_3_7 = (extractBits(v0_3.y, 24u, 8u) != 0u);
    let v1_0_0 = in1[(column0.c0 + row0.r0 * size.v1_r0 + size.v1_offset) >> 3u];
    let v1_0_0_0 = unpack_bfloat16(v1_0_0.x, 0u);
    let v1_0_0_1 = unpack_bfloat16(v1_0_0.x, 16u);
    let v1_0_0_2 = unpack_bfloat16(v1_0_0.y, 0u);
    let v1_0_0_3 = unpack_bfloat16(v1_0_0.y, 16u);
    let v1_0_0_4 = unpack_bfloat16(v1_0_0.z, 0u);
    let v1_0_0_5 = unpack_bfloat16(v1_0_0.z, 16u);
    let v1_0_0_6 = unpack_bfloat16(v1_0_0.w, 0u);
    let v1_0_0_7 = unpack_bfloat16(v1_0_0.w, 16u);
    let v1_0_1 = in1[(column1.c0 + row0.r0 * size.v1_r0 + size.v1_offset) >> 3u];
    let v1_0_1_0 = unpack_bfloat16(v1_0_1.x, 0u);
    let v1_0_1_1 = unpack_bfloat16(v1_0_1.x, 16u);
    let v1_0_1_2 = unpack_bfloat16(v1_0_1.y, 0u);
    let v1_0_1_3 = unpack_bfloat16(v1_0_1.y, 16u);
    let v1_0_1_4 = unpack_bfloat16(v1_0_1.z, 0u);
    let v1_0_1_5 = unpack_bfloat16(v1_0_1.z, 16u);
    let v1_0_1_6 = unpack_bfloat16(v1_0_1.w, 0u);
    let v1_0_1_7 = unpack_bfloat16(v1_0_1.w, 16u);
    let v1_0_2 = in1[(column2.c0 + row0.r0 * size.v1_r0 + size.v1_offset) >> 3u];
    let v1_0_2_0 = unpack_bfloat16(v1_0_2.x, 0u);
    let v1_0_2_1 = unpack_bfloat16(v1_0_2.x, 16u);
    let v1_0_2_2 = unpack_bfloat16(v1_0_2.y, 0u);
    let v1_0_2_3 = unpack_bfloat16(v1_0_2.y, 16u);
    let v1_0_2_4 = unpack_bfloat16(v1_0_2.z, 0u);
    let v1_0_2_5 = unpack_bfloat16(v1_0_2.z, 16u);
    let v1_0_2_6 = unpack_bfloat16(v1_0_2.w, 0u);
    let v1_0_2_7 = unpack_bfloat16(v1_0_2.w, 16u);
    let v1_0_3 = in1[(column3.c0 + row0.r0 * size.v1_r0 + size.v1_offset) >> 3u];
    let v1_0_3_0 = unpack_bfloat16(v1_0_3.x, 0u);
    let v1_0_3_1 = unpack_bfloat16(v1_0_3.x, 16u);
    let v1_0_3_2 = unpack_bfloat16(v1_0_3.y, 0u);
    let v1_0_3_3 = unpack_bfloat16(v1_0_3.y, 16u);
    let v1_0_3_4 = unpack_bfloat16(v1_0_3.z, 0u);
    let v1_0_3_5 = unpack_bfloat16(v1_0_3.z, 16u);
    let v1_0_3_6 = unpack_bfloat16(v1_0_3.w, 0u);
    let v1_0_3_7 = unpack_bfloat16(v1_0_3.w, 16u);
    let v3_0_0_0 = select(v2, v1_0_0_0, v0_0_0);
    let v3_0_0_1 = select(v2, v1_0_0_1, v0_0_1);
    let v3_0_0_2 = select(v2, v1_0_0_2, v0_0_2);
    let v3_0_0_3 = select(v2, v1_0_0_3, v0_0_3);
    let v3_0_0_4 = select(v2, v1_0_0_4, v0_0_4);
    let v3_0_0_5 = select(v2, v1_0_0_5, v0_0_5);
    let v3_0_0_6 = select(v2, v1_0_0_6, v0_0_6);
    let v3_0_0_7 = select(v2, v1_0_0_7, v0_0_7);
    let v3_0_1_0 = select(v2, v1_0_1_0, v0_1_0);
    let v3_0_1_1 = select(v2, v1_0_1_1, v0_1_1);
    let v3_0_1_2 = select(v2, v1_0_1_2, v0_1_2);
    let v3_0_1_3 = select(v2, v1_0_1_3, v0_1_3);
    let v3_0_1_4 = select(v2, v1_0_1_4, v0_1_4);
    let v3_0_1_5 = select(v2, v1_0_1_5, v0_1_5);
    let v3_0_1_6 = select(v2, v1_0_1_6, v0_1_6);
    let v3_0_1_7 = select(v2, v1_0_1_7, v0_1_7);
    let v3_0_2_0 = select(v2, v1_0_2_0, v0_2_0);
    let v3_0_2_1 = select(v2, v1_0_2_1, v0_2_1);
    let v3_0_2_2 = select(v2, v1_0_2_2, v0_2_2);
    let v3_0_2_3 = select(v2, v1_0_2_3, v0_2_3);
    let v3_0_2_4 = select(v2, v1_0_2_4, v0_2_4);
    let v3_0_2_5 = select(v2, v1_0_2_5, v0_2_5);
    let v3_0_2_6 = select(v2, v1_0_2_6, v0_2_6);
    let v3_0_2_7 = select(v2, v1_0_2_7, v0_2_7);
    let v3_0_3_0 = select(v2, v1_0_3_0, v0_3_0);
    let v3_0_3_1 = select(v2, v1_0_3_1, v0_3_1);
    let v3_0_3_2 = select(v2, v1_0_3_2, v0_3_2);
    let v3_0_3_3 = select(v2, v1_0_3_3, v0_3_3);
    let v3_0_3_4 = select(v2, v1_0_3_4, v0_3_4);
    let v3_0_3_5 = select(v2, v1_0_3_5, v0_3_5);
    let v3_0_3_6 = select(v2, v1_0_3_6, v0_3_6);
    let v3_0_3_7 = select(v2, v1_0_3_7, v0_3_7);
    let state0_0_0_0 = merge0(merge0(merge0(State0(v3_0_0_0), State0(v3_0_0_1)), merge0(State0(v3_0_0_2), State0(v3_0_0_3))), merge0(merge0(State0(v3_0_0_4), State0(v3_0_0_5)), merge0(State0(v3_0_0_6), State0(v3_0_0_7))));
    let state0_0_1_0 = merge0(merge0(merge0(State0(v3_0_1_0), State0(v3_0_1_1)), merge0(State0(v3_0_1_2), State0(v3_0_1_3))), merge0(merge0(State0(v3_0_1_4), State0(v3_0_1_5)), merge0(State0(v3_0_1_6), State0(v3_0_1_7))));
    let state0_0_2_0 = merge0(merge0(merge0(State0(v3_0_2_0), State0(v3_0_2_1)), merge0(State0(v3_0_2_2), State0(v3_0_2_3))), merge0(merge0(State0(v3_0_2_4), State0(v3_0_2_5)), merge0(State0(v3_0_2_6), State0(v3_0_2_7))));
    let state0_0_3_0 = merge0(merge0(merge0(State0(v3_0_3_0), State0(v3_0_3_1)), merge0(State0(v3_0_3_2), State0(v3_0_3_3))), merge0(merge0(State0(v3_0_3_4), State0(v3_0_3_5)), merge0(State0(v3_0_3_6), State0(v3_0_3_7))));
    total0_0 = merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0)));
    total0_0 = fold0(total0_0, thread, lane);
    if (lane == 0u) {
        let v6_0 = total0_0.f0 + v2;
        if (row0.inside && lane == 0u) { store_out2(row0.r0 + size.store0_offset, pack_bfloat16(v6_0)); }
    }
}

fn unpack_bfloat16(word: u32, shift: u32) -> f32 {
    return bitcast<f32>((word >> shift) << 16u);
}

// Rounds to nearest, ties to even.
fn pack_bfloat16(x: f32) -> u32 {
    let bits = bitcast<u32>(x);
    return select((bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u, 0x7fc0u, is_nan_f32(x));
}

fn is_nan_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) > 0x7f800000u;
}

// Fast-math would take a test of these bits for a test of the float, and answer it itself.
fn hidden_magnitude_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & ((~u32(0) >> 1u) ^ u32(size.zero));
}
