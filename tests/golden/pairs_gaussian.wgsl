/*
b0: input float32[400]
b1: input float32[6000]
b2: output float32[200]
b3: scratch float32[4800]
kernel rows(r0:200) columns(c0:3000) in 24 parts, by runs of 128
  v0 = opaque float32(0.0)
  v1 = b0[2*r0]
  v2 = fence(v1): float32
  v3 = b1[2*c0]
  v4 = other_fence(v3): float32
  v5 = sub(v2, v4): float32
  v6 = mul(v5, v5): float32
  v7 = add(v0, v6): float32
  v8 = b0[2*r0 + 1]
  v9 = fence(v8): float32
  v10 = b1[2*c0 + 1]
  v11 = other_fence(v10): float32
  v12 = sub(v9, v11): float32
  v13 = mul(v12, v12): float32
  v14 = add(v7, v13): float32
  v15 = neg(v14): float32
  v16 = exp(v15): float32
  v17 = reduce sum(v16)
  v18 = v17.0
  b3[200*part + r0] = v18
  tiling rows: 128 threads x 1 loads x 1 wide; columns: 1 threads x 16 loads x 1 wide; 128 columns staged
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
    v3_c0: u32,
    v3_offset: u32,
    v10_c0: u32,
    v10_offset: u32,
    v0: u32,
    v1_r0: u32,
    v1_offset: u32,
    v8_r0: u32,
    v8_offset: u32,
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
    let m17_2 = a.f0 + b.f0;
    return State0(m17_2);
}

fn gather0(total: State0, s0: State0, s1: State0, s2: State0, s3: State0, s4: State0, s5: State0, s6: State0, s7: State0, s8: State0, s9: State0, s10: State0, s11: State0, s12: State0, s13: State0, s14: State0, s15: State0) -> State0 {
    let g17_17 = s0.f0 + s1.f0;
    let g17_18 = g17_17 + s2.f0;
    let g17_19 = g17_18 + s3.f0;
    let g17_20 = g17_19 + s4.f0;
    let g17_21 = g17_20 + s5.f0;
    let g17_22 = g17_21 + s6.f0;
    let g17_23 = g17_22 + s7.f0;
    let g17_24 = g17_23 + s8.f0;
    let g17_25 = g17_24 + s9.f0;
    let g17_26 = g17_25 + s10.f0;
    let g17_27 = g17_26 + s11.f0;
    let g17_28 = g17_27 + s12.f0;
    let g17_29 = g17_28 + s13.f0;
    let g17_30 = g17_29 + s14.f0;
    let g17_31 = g17_30 + s15.f0;
    let g17_32 = total.f0 + g17_31;
    return State0(g17_32);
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
    let v0 = bitcast<f32>(size.v0);
    let v1_0 = in0[row0.r0 * size.v1_r0 + size.v1_offset];
    let v2_0 = fence_f32(v1_0);
    let v8_0 = in0[row0.r0 * size.v8_r0 + size.v8_offset];
    let v9_0 = fence_f32(v8_0);
    var total0_0 = identity0();
    for (var start = begin; start < end; start += TILE) {
        workgroupBarrier(); // Everyone has finished with the last tile.
        if (thread < TILE) {
            let column0 = locate_column(start + thread, end);
            let v3_0 = in1[column0.c0 * size.v3_c0 + size.v3_offset];
            let v4_0 = other_fence_f32(v3_0);
            let v10_0 = in1[column0.c0 * size.v10_c0 + size.v10_offset];
            let v11_0 = other_fence_f32(v10_0);
            shelf[thread] = Shared(vec2<f32>(v4_0, v11_0));
        }
        workgroupBarrier();
        let count = min(TILE, end - start);
        var at = 0u;
        for (; at + 16u <= count; at += 16u) {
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
            let column8 = locate_column(start + at + 8u, end);
            let shared8 = shelf[at + 8u];
            let column9 = locate_column(start + at + 9u, end);
            let shared9 = shelf[at + 9u];
            let column10 = locate_column(start + at + 10u, end);
            let shared10 = shelf[at + 10u];
            let column11 = locate_column(start + at + 11u, end);
            let shared11 = shelf[at + 11u];
            let column12 = locate_column(start + at + 12u, end);
            let shared12 = shelf[at + 12u];
            let column13 = locate_column(start + at + 13u, end);
            let shared13 = shelf[at + 13u];
            let column14 = locate_column(start + at + 14u, end);
            let shared14 = shelf[at + 14u];
            let column15 = locate_column(start + at + 15u, end);
            let shared15 = shelf[at + 15u];
            let v5_0_0 = v2_0 - shared0.m0.x;
            let v5_0_1 = v2_0 - shared1.m0.x;
            let v5_0_2 = v2_0 - shared2.m0.x;
            let v5_0_3 = v2_0 - shared3.m0.x;
            let v5_0_4 = v2_0 - shared4.m0.x;
            let v5_0_5 = v2_0 - shared5.m0.x;
            let v5_0_6 = v2_0 - shared6.m0.x;
            let v5_0_7 = v2_0 - shared7.m0.x;
            let v5_0_8 = v2_0 - shared8.m0.x;
            let v5_0_9 = v2_0 - shared9.m0.x;
            let v5_0_10 = v2_0 - shared10.m0.x;
            let v5_0_11 = v2_0 - shared11.m0.x;
            let v5_0_12 = v2_0 - shared12.m0.x;
            let v5_0_13 = v2_0 - shared13.m0.x;
            let v5_0_14 = v2_0 - shared14.m0.x;
            let v5_0_15 = v2_0 - shared15.m0.x;
            let v6_0_0 = v5_0_0 * v5_0_0;
            let v6_0_1 = v5_0_1 * v5_0_1;
            let v6_0_2 = v5_0_2 * v5_0_2;
            let v6_0_3 = v5_0_3 * v5_0_3;
            let v6_0_4 = v5_0_4 * v5_0_4;
            let v6_0_5 = v5_0_5 * v5_0_5;
            let v6_0_6 = v5_0_6 * v5_0_6;
            let v6_0_7 = v5_0_7 * v5_0_7;
            let v6_0_8 = v5_0_8 * v5_0_8;
            let v6_0_9 = v5_0_9 * v5_0_9;
            let v6_0_10 = v5_0_10 * v5_0_10;
            let v6_0_11 = v5_0_11 * v5_0_11;
            let v6_0_12 = v5_0_12 * v5_0_12;
            let v6_0_13 = v5_0_13 * v5_0_13;
            let v6_0_14 = v5_0_14 * v5_0_14;
            let v6_0_15 = v5_0_15 * v5_0_15;
            let v7_0_0 = v0 + v6_0_0;
            let v7_0_1 = v0 + v6_0_1;
            let v7_0_2 = v0 + v6_0_2;
            let v7_0_3 = v0 + v6_0_3;
            let v7_0_4 = v0 + v6_0_4;
            let v7_0_5 = v0 + v6_0_5;
            let v7_0_6 = v0 + v6_0_6;
            let v7_0_7 = v0 + v6_0_7;
            let v7_0_8 = v0 + v6_0_8;
            let v7_0_9 = v0 + v6_0_9;
            let v7_0_10 = v0 + v6_0_10;
            let v7_0_11 = v0 + v6_0_11;
            let v7_0_12 = v0 + v6_0_12;
            let v7_0_13 = v0 + v6_0_13;
            let v7_0_14 = v0 + v6_0_14;
            let v7_0_15 = v0 + v6_0_15;
            let v12_0_0 = v9_0 - shared0.m0.y;
            let v12_0_1 = v9_0 - shared1.m0.y;
            let v12_0_2 = v9_0 - shared2.m0.y;
            let v12_0_3 = v9_0 - shared3.m0.y;
            let v12_0_4 = v9_0 - shared4.m0.y;
            let v12_0_5 = v9_0 - shared5.m0.y;
            let v12_0_6 = v9_0 - shared6.m0.y;
            let v12_0_7 = v9_0 - shared7.m0.y;
            let v12_0_8 = v9_0 - shared8.m0.y;
            let v12_0_9 = v9_0 - shared9.m0.y;
            let v12_0_10 = v9_0 - shared10.m0.y;
            let v12_0_11 = v9_0 - shared11.m0.y;
            let v12_0_12 = v9_0 - shared12.m0.y;
            let v12_0_13 = v9_0 - shared13.m0.y;
            let v12_0_14 = v9_0 - shared14.m0.y;
            let v12_0_15 = v9_0 - shared15.m0.y;
            let v13_0_0 = v12_0_0 * v12_0_0;
            let v13_0_1 = v12_0_1 * v12_0_1;
            let v13_0_2 = v12_0_2 * v12_0_2;
            let v13_0_3 = v12_0_3 * v12_0_3;
            let v13_0_4 = v12_0_4 * v12_0_4;
            let v13_0_5 = v12_0_5 * v12_0_5;
            let v13_0_6 = v12_0_6 * v12_0_6;
            let v13_0_7 = v12_0_7 * v12_0_7;
            let v13_0_8 = v12_0_8 * v12_0_8;
            let v13_0_9 = v12_0_9 * v12_0_9;
            let v13_0_10 = v12_0_10 * v12_0_10;
            let v13_0_11 = v12_0_11 * v12_0_11;
            let v13_0_12 = v12_0_12 * v12_0_12;
            let v13_0_13 = v12_0_13 * v12_0_13;
            let v13_0_14 = v12_0_14 * v12_0_14;
            let v13_0_15 = v12_0_15 * v12_0_15;
            let v14_0_0 = v7_0_0 + v13_0_0;
            let v14_0_1 = v7_0_1 + v13_0_1;
            let v14_0_2 = v7_0_2 + v13_0_2;
            let v14_0_3 = v7_0_3 + v13_0_3;
            let v14_0_4 = v7_0_4 + v13_0_4;
            let v14_0_5 = v7_0_5 + v13_0_5;
            let v14_0_6 = v7_0_6 + v13_0_6;
            let v14_0_7 = v7_0_7 + v13_0_7;
            let v14_0_8 = v7_0_8 + v13_0_8;
            let v14_0_9 = v7_0_9 + v13_0_9;
            let v14_0_10 = v7_0_10 + v13_0_10;
            let v14_0_11 = v7_0_11 + v13_0_11;
            let v14_0_12 = v7_0_12 + v13_0_12;
            let v14_0_13 = v7_0_13 + v13_0_13;
            let v14_0_14 = v7_0_14 + v13_0_14;
            let v14_0_15 = v7_0_15 + v13_0_15;
            let v15_0_0 = -v14_0_0;
            let v15_0_1 = -v14_0_1;
            let v15_0_2 = -v14_0_2;
            let v15_0_3 = -v14_0_3;
            let v15_0_4 = -v14_0_4;
            let v15_0_5 = -v14_0_5;
            let v15_0_6 = -v14_0_6;
            let v15_0_7 = -v14_0_7;
            let v15_0_8 = -v14_0_8;
            let v15_0_9 = -v14_0_9;
            let v15_0_10 = -v14_0_10;
            let v15_0_11 = -v14_0_11;
            let v15_0_12 = -v14_0_12;
            let v15_0_13 = -v14_0_13;
            let v15_0_14 = -v14_0_14;
            let v15_0_15 = -v14_0_15;
            let v16_0_0 = exp_f32(v15_0_0);
            let v16_0_1 = exp_f32(v15_0_1);
            let v16_0_2 = exp_f32(v15_0_2);
            let v16_0_3 = exp_f32(v15_0_3);
            let v16_0_4 = exp_f32(v15_0_4);
            let v16_0_5 = exp_f32(v15_0_5);
            let v16_0_6 = exp_f32(v15_0_6);
            let v16_0_7 = exp_f32(v15_0_7);
            let v16_0_8 = exp_f32(v15_0_8);
            let v16_0_9 = exp_f32(v15_0_9);
            let v16_0_10 = exp_f32(v15_0_10);
            let v16_0_11 = exp_f32(v15_0_11);
            let v16_0_12 = exp_f32(v15_0_12);
            let v16_0_13 = exp_f32(v15_0_13);
            let v16_0_14 = exp_f32(v15_0_14);
            let v16_0_15 = exp_f32(v15_0_15);
            let state0_0_0 = State0(v16_0_0);
            let state0_0_1 = State0(v16_0_1);
            let state0_0_2 = State0(v16_0_2);
            let state0_0_3 = State0(v16_0_3);
            let state0_0_4 = State0(v16_0_4);
            let state0_0_5 = State0(v16_0_5);
            let state0_0_6 = State0(v16_0_6);
            let state0_0_7 = State0(v16_0_7);
            let state0_0_8 = State0(v16_0_8);
            let state0_0_9 = State0(v16_0_9);
            let state0_0_10 = State0(v16_0_10);
            let state0_0_11 = State0(v16_0_11);
            let state0_0_12 = State0(v16_0_12);
            let state0_0_13 = State0(v16_0_13);
            let state0_0_14 = State0(v16_0_14);
            let state0_0_15 = State0(v16_0_15);
            total0_0 = gather0(total0_0, state0_0_0, state0_0_1, state0_0_2, state0_0_3, state0_0_4, state0_0_5, state0_0_6, state0_0_7, state0_0_8, state0_0_9, state0_0_10, state0_0_11, state0_0_12, state0_0_13, state0_0_14, state0_0_15);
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
            let column8 = locate_column(start + at + 8u, end);
            let shared8 = shelf[at + 8u];
            let column9 = locate_column(start + at + 9u, end);
            let shared9 = shelf[at + 9u];
            let column10 = locate_column(start + at + 10u, end);
            let shared10 = shelf[at + 10u];
            let column11 = locate_column(start + at + 11u, end);
            let shared11 = shelf[at + 11u];
            let column12 = locate_column(start + at + 12u, end);
            let shared12 = shelf[at + 12u];
            let column13 = locate_column(start + at + 13u, end);
            let shared13 = shelf[at + 13u];
            let column14 = locate_column(start + at + 14u, end);
            let shared14 = shelf[at + 14u];
            let column15 = locate_column(start + at + 15u, end);
            let shared15 = shelf[at + 15u];
            let v5_0_0 = v2_0 - shared0.m0.x;
            let v5_0_1 = v2_0 - shared1.m0.x;
            let v5_0_2 = v2_0 - shared2.m0.x;
            let v5_0_3 = v2_0 - shared3.m0.x;
            let v5_0_4 = v2_0 - shared4.m0.x;
            let v5_0_5 = v2_0 - shared5.m0.x;
            let v5_0_6 = v2_0 - shared6.m0.x;
            let v5_0_7 = v2_0 - shared7.m0.x;
            let v5_0_8 = v2_0 - shared8.m0.x;
            let v5_0_9 = v2_0 - shared9.m0.x;
            let v5_0_10 = v2_0 - shared10.m0.x;
            let v5_0_11 = v2_0 - shared11.m0.x;
            let v5_0_12 = v2_0 - shared12.m0.x;
            let v5_0_13 = v2_0 - shared13.m0.x;
            let v5_0_14 = v2_0 - shared14.m0.x;
            let v5_0_15 = v2_0 - shared15.m0.x;
            let v6_0_0 = v5_0_0 * v5_0_0;
            let v6_0_1 = v5_0_1 * v5_0_1;
            let v6_0_2 = v5_0_2 * v5_0_2;
            let v6_0_3 = v5_0_3 * v5_0_3;
            let v6_0_4 = v5_0_4 * v5_0_4;
            let v6_0_5 = v5_0_5 * v5_0_5;
            let v6_0_6 = v5_0_6 * v5_0_6;
            let v6_0_7 = v5_0_7 * v5_0_7;
            let v6_0_8 = v5_0_8 * v5_0_8;
            let v6_0_9 = v5_0_9 * v5_0_9;
            let v6_0_10 = v5_0_10 * v5_0_10;
            let v6_0_11 = v5_0_11 * v5_0_11;
            let v6_0_12 = v5_0_12 * v5_0_12;
            let v6_0_13 = v5_0_13 * v5_0_13;
            let v6_0_14 = v5_0_14 * v5_0_14;
            let v6_0_15 = v5_0_15 * v5_0_15;
            let v7_0_0 = v0 + v6_0_0;
            let v7_0_1 = v0 + v6_0_1;
            let v7_0_2 = v0 + v6_0_2;
            let v7_0_3 = v0 + v6_0_3;
            let v7_0_4 = v0 + v6_0_4;
            let v7_0_5 = v0 + v6_0_5;
            let v7_0_6 = v0 + v6_0_6;
            let v7_0_7 = v0 + v6_0_7;
            let v7_0_8 = v0 + v6_0_8;
            let v7_0_9 = v0 + v6_0_9;
            let v7_0_10 = v0 + v6_0_10;
            let v7_0_11 = v0 + v6_0_11;
            let v7_0_12 = v0 + v6_0_12;
            let v7_0_13 = v0 + v6_0_13;
            let v7_0_14 = v0 + v6_0_14;
            let v7_0_15 = v0 + v6_0_15;
            let v12_0_0 = v9_0 - shared0.m0.y;
            let v12_0_1 = v9_0 - shared1.m0.y;
            let v12_0_2 = v9_0 - shared2.m0.y;
            let v12_0_3 = v9_0 - shared3.m0.y;
            let v12_0_4 = v9_0 - shared4.m0.y;
            let v12_0_5 = v9_0 - shared5.m0.y;
            let v12_0_6 = v9_0 - shared6.m0.y;
            let v12_0_7 = v9_0 - shared7.m0.y;
            let v12_0_8 = v9_0 - shared8.m0.y;
            let v12_0_9 = v9_0 - shared9.m0.y;
            let v12_0_10 = v9_0 - shared10.m0.y;
            let v12_0_11 = v9_0 - shared11.m0.y;
            let v12_0_12 = v9_0 - shared12.m0.y;
            let v12_0_13 = v9_0 - shared13.m0.y;
            let v12_0_14 = v9_0 - shared14.m0.y;
            let v12_0_15 = v9_0 - shared15.m0.y;
            let v13_0_0 = v12_0_0 * v12_0_0;
            let v13_0_1 = v12_0_1 * v12_0_1;
            let v13_0_2 = v12_0_2 * v12_0_2;
            let v13_0_3 = v12_0_3 * v12_0_3;
            let v13_0_4 = v12_0_4 * v12_0_4;
            let v13_0_5 = v12_0_5 * v12_0_5;
            let v13_0_6 = v12_0_6 * v12_0_6;
            let v13_0_7 = v12_0_7 * v12_0_7;
            let v13_0_8 = v12_0_8 * v12_0_8;
            let v13_0_9 = v12_0_9 * v12_0_9;
            let v13_0_10 = v12_0_10 * v12_0_10;
            let v13_0_11 = v12_0_11 * v12_0_11;
            let v13_0_12 = v12_0_12 * v12_0_12;
            let v13_0_13 = v12_0_13 * v12_0_13;
            let v13_0_14 = v12_0_14 * v12_0_14;
            let v13_0_15 = v12_0_15 * v12_0_15;
            let v14_0_0 = v7_0_0 + v13_0_0;
            let v14_0_1 = v7_0_1 + v13_0_1;
            let v14_0_2 = v7_0_2 + v13_0_2;
            let v14_0_3 = v7_0_3 + v13_0_3;
            let v14_0_4 = v7_0_4 + v13_0_4;
            let v14_0_5 = v7_0_5 + v13_0_5;
            let v14_0_6 = v7_0_6 + v13_0_6;
            let v14_0_7 = v7_0_7 + v13_0_7;
            let v14_0_8 = v7_0_8 + v13_0_8;
            let v14_0_9 = v7_0_9 + v13_0_9;
            let v14_0_10 = v7_0_10 + v13_0_10;
            let v14_0_11 = v7_0_11 + v13_0_11;
            let v14_0_12 = v7_0_12 + v13_0_12;
            let v14_0_13 = v7_0_13 + v13_0_13;
            let v14_0_14 = v7_0_14 + v13_0_14;
            let v14_0_15 = v7_0_15 + v13_0_15;
            let v15_0_0 = -v14_0_0;
            let v15_0_1 = -v14_0_1;
            let v15_0_2 = -v14_0_2;
            let v15_0_3 = -v14_0_3;
            let v15_0_4 = -v14_0_4;
            let v15_0_5 = -v14_0_5;
            let v15_0_6 = -v14_0_6;
            let v15_0_7 = -v14_0_7;
            let v15_0_8 = -v14_0_8;
            let v15_0_9 = -v14_0_9;
            let v15_0_10 = -v14_0_10;
            let v15_0_11 = -v14_0_11;
            let v15_0_12 = -v14_0_12;
            let v15_0_13 = -v14_0_13;
            let v15_0_14 = -v14_0_14;
            let v15_0_15 = -v14_0_15;
            let v16_0_0 = exp_f32(v15_0_0);
            let v16_0_1 = exp_f32(v15_0_1);
            let v16_0_2 = exp_f32(v15_0_2);
            let v16_0_3 = exp_f32(v15_0_3);
            let v16_0_4 = exp_f32(v15_0_4);
            let v16_0_5 = exp_f32(v15_0_5);
            let v16_0_6 = exp_f32(v15_0_6);
            let v16_0_7 = exp_f32(v15_0_7);
            let v16_0_8 = exp_f32(v15_0_8);
            let v16_0_9 = exp_f32(v15_0_9);
            let v16_0_10 = exp_f32(v15_0_10);
            let v16_0_11 = exp_f32(v15_0_11);
            let v16_0_12 = exp_f32(v15_0_12);
            let v16_0_13 = exp_f32(v15_0_13);
            let v16_0_14 = exp_f32(v15_0_14);
            let v16_0_15 = exp_f32(v15_0_15);
            let state0_0_0 = State0(v16_0_0);
            let state0_0_1 = State0(v16_0_1);
            let state0_0_2 = State0(v16_0_2);
            let state0_0_3 = State0(v16_0_3);
            let state0_0_4 = State0(v16_0_4);
            let state0_0_5 = State0(v16_0_5);
            let state0_0_6 = State0(v16_0_6);
            let state0_0_7 = State0(v16_0_7);
            let state0_0_8 = State0(v16_0_8);
            let state0_0_9 = State0(v16_0_9);
            let state0_0_10 = State0(v16_0_10);
            let state0_0_11 = State0(v16_0_11);
            let state0_0_12 = State0(v16_0_12);
            let state0_0_13 = State0(v16_0_13);
            let state0_0_14 = State0(v16_0_14);
            let state0_0_15 = State0(v16_0_15);
            total0_0 = gather0(total0_0, keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_0_1), keep0(column2.inside, state0_0_2), keep0(column3.inside, state0_0_3), keep0(column4.inside, state0_0_4), keep0(column5.inside, state0_0_5), keep0(column6.inside, state0_0_6), keep0(column7.inside, state0_0_7), keep0(column8.inside, state0_0_8), keep0(column9.inside, state0_0_9), keep0(column10.inside, state0_0_10), keep0(column11.inside, state0_0_11), keep0(column12.inside, state0_0_12), keep0(column13.inside, state0_0_13), keep0(column14.inside, state0_0_14), keep0(column15.inside, state0_0_15));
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
    let power = x * 1.4426950408889634;
    let is_high = bitcast<i32>(power) >= i32(0x7f800000u ^ size.zero);
    return select(decay_f32(x), power, is_high | (bitcast<u32>(power) > (0xff800000u ^ size.zero)));
}

// `exp` of what is neither NaN nor +inf. As unsigned integers, all below -256 have higher bits.
// The product comes first, so that the driver can fold an earlier factor into it.
fn decay_f32(x: f32) -> f32 {
    return exp2(bitcast<f32>(min(bitcast<u32>(x * 1.4426950408889634), 0xc3800000u)));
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
