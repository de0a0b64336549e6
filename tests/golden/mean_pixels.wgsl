/*
b0: input float32[6220800]
b1: output float32[2073600]
kernel rows(r0:2073600) columns(c0:3)
  v0 = b0[c0 + 3*r0]
  v1 = reduce sum(v0)
  v2 = v1.0
  v3 = opaque float32(3.0)
  v4 = div(v2, v3): float32
  b1[r0] = v4
  tiling rows: 256 threads x 5 loads x 1 wide; columns: 1 threads x 3 loads x 1 wide; columns fastest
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
    v3: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> b0: array<f32>;
@group(0) @binding(2) var<storage, read_write> b1: array<f32>;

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
    let first_row = select(size.rows, tile * 1280u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);
    let row1 = locate_row(first_row + 256u);
    let row2 = locate_row(first_row + 512u);
    let row3 = locate_row(first_row + 768u);
    let row4 = locate_row(first_row + 1024u);
    let column0 = column_at(begin + lane * 1u + 0u, true);
    let column1 = column_at(begin + lane * 1u + 1u, true);
    let column2 = column_at(begin + lane * 1u + 2u, true);

    var total0_0 = identity0();
    var total0_1 = identity0();
    var total0_2 = identity0();
    var total0_3 = identity0();
    var total0_4 = identity0();
    let v0_0_0 = b0[column0.c0 + row0.r0 * size.v0_r0];
    let v0_0_1 = b0[column1.c0 + row0.r0 * size.v0_r0];
    let v0_0_2 = b0[column2.c0 + row0.r0 * size.v0_r0];
    let v0_1_0 = b0[column0.c0 + row1.r0 * size.v0_r0];
    let v0_1_1 = b0[column1.c0 + row1.r0 * size.v0_r0];
    let v0_1_2 = b0[column2.c0 + row1.r0 * size.v0_r0];
    let v0_2_0 = b0[column0.c0 + row2.r0 * size.v0_r0];
    let v0_2_1 = b0[column1.c0 + row2.r0 * size.v0_r0];
    let v0_2_2 = b0[column2.c0 + row2.r0 * size.v0_r0];
    let v0_3_0 = b0[column0.c0 + row3.r0 * size.v0_r0];
    let v0_3_1 = b0[column1.c0 + row3.r0 * size.v0_r0];
    let v0_3_2 = b0[column2.c0 + row3.r0 * size.v0_r0];
    let v0_4_0 = b0[column0.c0 + row4.r0 * size.v0_r0];
    let v0_4_1 = b0[column1.c0 + row4.r0 * size.v0_r0];
    let v0_4_2 = b0[column2.c0 + row4.r0 * size.v0_r0];
    let state0_0_0 = State0(v0_0_0);
    let state0_0_1 = State0(v0_0_1);
    let state0_0_2 = State0(v0_0_2);
    let state0_1_0 = State0(v0_1_0);
    let state0_1_1 = State0(v0_1_1);
    let state0_1_2 = State0(v0_1_2);
    let state0_2_0 = State0(v0_2_0);
    let state0_2_1 = State0(v0_2_1);
    let state0_2_2 = State0(v0_2_2);
    let state0_3_0 = State0(v0_3_0);
    let state0_3_1 = State0(v0_3_1);
    let state0_3_2 = State0(v0_3_2);
    let state0_4_0 = State0(v0_4_0);
    let state0_4_1 = State0(v0_4_1);
    let state0_4_2 = State0(v0_4_2);
    total0_0 = merge0(keep0(column0.inside, state0_0_0), merge0(keep0(column1.inside, state0_0_1), keep0(column2.inside, state0_0_2)));
    total0_1 = merge0(keep0(column0.inside, state0_1_0), merge0(keep0(column1.inside, state0_1_1), keep0(column2.inside, state0_1_2)));
    total0_2 = merge0(keep0(column0.inside, state0_2_0), merge0(keep0(column1.inside, state0_2_1), keep0(column2.inside, state0_2_2)));
    total0_3 = merge0(keep0(column0.inside, state0_3_0), merge0(keep0(column1.inside, state0_3_1), keep0(column2.inside, state0_3_2)));
    total0_4 = merge0(keep0(column0.inside, state0_4_0), merge0(keep0(column1.inside, state0_4_1), keep0(column2.inside, state0_4_2)));
    let v3 = bitcast<f32>(size.v3);
    let v4_0 = divide_f32(total0_0.f0, v3);
    let v4_1 = divide_f32(total0_1.f0, v3);
    let v4_2 = divide_f32(total0_2.f0, v3);
    let v4_3 = divide_f32(total0_3.f0, v3);
    let v4_4 = divide_f32(total0_4.f0, v3);
    if (row0.inside && lane == 0u) { b1[row0.r0] = v4_0; }
    if (row1.inside && lane == 0u) { b1[row1.r0] = v4_1; }
    if (row2.inside && lane == 0u) { b1[row2.r0] = v4_2; }
    if (row3.inside && lane == 0u) { b1[row3.r0] = v4_3; }
    if (row4.inside && lane == 0u) { b1[row4.r0] = v4_4; }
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

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

fn is_finite_f32(x: f32) -> bool {
    return magnitude_bits_f32(x) < 0x7f800000u;
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}
