/*
b0: input float32[33554432]
b1: output float32[33554432]
b2: scratch float32[4194304]
b3: scratch float32[524288]
b4: scratch float32[65536]
b5: scratch float32[16384]
kernel rows(r0:4194304) columns()
  v0 = b0[8*r0]
  v1 = opaque float32(0.0)
  v2 = add(v0, v1): float32
  v3 = fence(v2): float32
  v4 = b0[8*r0 + 1]
  v5 = add(v4, v1): float32
  v6 = fence(v5): float32
  v7 = add(v3, v6): float32
  v8 = fence(v7): float32
  v9 = b0[8*r0 + 2]
  v10 = add(v9, v1): float32
  v11 = fence(v10): float32
  v12 = b0[8*r0 + 3]
  v13 = add(v12, v1): float32
  v14 = fence(v13): float32
  v15 = add(v11, v14): float32
  v16 = fence(v15): float32
  v17 = add(v8, v16): float32
  v18 = fence(v17): float32
  v19 = b0[8*r0 + 4]
  v20 = add(v19, v1): float32
  v21 = fence(v20): float32
  v22 = b0[8*r0 + 5]
  v23 = add(v22, v1): float32
  v24 = fence(v23): float32
  v25 = add(v21, v24): float32
  v26 = fence(v25): float32
  v27 = b0[8*r0 + 6]
  v28 = add(v27, v1): float32
  v29 = fence(v28): float32
  v30 = b0[8*r0 + 7]
  v31 = add(v30, v1): float32
  v32 = fence(v31): float32
  v33 = add(v29, v32): float32
  v34 = fence(v33): float32
  v35 = add(v26, v34): float32
  v36 = fence(v35): float32
  v37 = add(v18, v36): float32
  v38 = fence(v37): float32
  v39 = keep(v38): float32
  b2[r0] = v39
  tiling rows: 256 threads x 16 loads x 1 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
kernel rows(r0:524288) columns()
  v0 = b2[8*r0]
  v1 = b2[8*r0 + 1]
  v2 = add(v0, v1): float32
  v3 = fence(v2): float32
  v4 = b2[8*r0 + 2]
  v5 = b2[8*r0 + 3]
  v6 = add(v4, v5): float32
  v7 = fence(v6): float32
  v8 = add(v3, v7): float32
  v9 = fence(v8): float32
  v10 = b2[8*r0 + 4]
  v11 = b2[8*r0 + 5]
  v12 = add(v10, v11): float32
  v13 = fence(v12): float32
  v14 = b2[8*r0 + 6]
  v15 = b2[8*r0 + 7]
  v16 = add(v14, v15): float32
  v17 = fence(v16): float32
  v18 = add(v13, v17): float32
  v19 = fence(v18): float32
  v20 = add(v9, v19): float32
  v21 = fence(v20): float32
  v22 = keep(v21): float32
  b3[r0] = v22
  tiling rows: 256 threads x 16 loads x 1 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
kernel rows(r0:65536) columns()
  v0 = b3[8*r0]
  v1 = b3[8*r0 + 1]
  v2 = add(v0, v1): float32
  v3 = fence(v2): float32
  v4 = b3[8*r0 + 2]
  v5 = b3[8*r0 + 3]
  v6 = add(v4, v5): float32
  v7 = fence(v6): float32
  v8 = add(v3, v7): float32
  v9 = fence(v8): float32
  v10 = b3[8*r0 + 4]
  v11 = b3[8*r0 + 5]
  v12 = add(v10, v11): float32
  v13 = fence(v12): float32
  v14 = b3[8*r0 + 6]
  v15 = b3[8*r0 + 7]
  v16 = add(v14, v15): float32
  v17 = fence(v16): float32
  v18 = add(v13, v17): float32
  v19 = fence(v18): float32
  v20 = add(v9, v19): float32
  v21 = fence(v20): float32
  v22 = keep(v21): float32
  b4[r0] = v22
  tiling rows: 256 threads x 16 loads x 1 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
kernel rows(r0:16384) columns()
  v0 = b4[4*r0]
  v1 = b4[4*r0 + 1]
  v2 = add(v0, v1): float32
  v3 = fence(v2): float32
  v4 = b4[4*r0 + 2]
  v5 = b4[4*r0 + 3]
  v6 = add(v4, v5): float32
  v7 = fence(v6): float32
  v8 = add(v3, v7): float32
  v9 = fence(v8): float32
  v10 = keep(v9): float32
  b5[r0] = v10
  tiling rows: 256 threads x 16 loads x 1 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
kernel rows(r0:8192, r1:2) columns()
  v0 = r1
  v1 = uint32(1)
  v2 = lt(v0, v1): bool
  v3 = float32(0.0)
  v4 = b5[2*r0]
  v5 = add(v3, v4): float32
  v6 = fence(v5): float32
  v7 = select(v2, v3, v6): float32
  v8 = keep(v7): float32
  b4[2*r0 + r1] = v8
  tiling flat rows: 256 threads x 4 loads x 4 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
kernel rows(r0:16384) columns(c0:2048)
  v0 = b0[c0 + 2048*r0]
  v1 = opaque float32(0.0)
  v2 = add(v0, v1): float32
  v3 = fence(v2): float32
  v4 = prefix sum(v3)
  v5 = v4.0
  v6 = b4[r0]
  v7 = add(v6, v5): float32
  v8 = fence(v7): float32
  b1[c0 + 2048*r0] = v8
  tiling rows: 2 threads x 1 loads x 1 wide; columns: 128 threads x 4 loads x 4 wide; columns fastest
*/

// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    zero: u32,
    grid_width: u32,
    first_group: u32,
    end_group: u32,
    rows: u32,
    v0_r0: u32,
    v0_offset: u32,
    v1: u32,
    v4_r0: u32,
    v4_offset: u32,
    v9_r0: u32,
    v9_offset: u32,
    v12_r0: u32,
    v12_offset: u32,
    v19_r0: u32,
    v19_offset: u32,
    v22_r0: u32,
    v22_offset: u32,
    v27_r0: u32,
    v27_offset: u32,
    v30_r0: u32,
    v30_offset: u32,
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

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let first_row = group * 4096u + thread * 1u;

    let row0 = locate_row(first_row + 0u);
    let row1 = locate_row(first_row + 256u);
    let row2 = locate_row(first_row + 512u);
    let row3 = locate_row(first_row + 768u);
    let row4 = locate_row(first_row + 1024u);
    let row5 = locate_row(first_row + 1280u);
    let row6 = locate_row(first_row + 1536u);
    let row7 = locate_row(first_row + 1792u);
    let row8 = locate_row(first_row + 2048u);
    let row9 = locate_row(first_row + 2304u);
    let row10 = locate_row(first_row + 2560u);
    let row11 = locate_row(first_row + 2816u);
    let row12 = locate_row(first_row + 3072u);
    let row13 = locate_row(first_row + 3328u);
    let row14 = locate_row(first_row + 3584u);
    let row15 = locate_row(first_row + 3840u);
    let v0_0 = in0[row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_1 = in0[row1.r0 * size.v0_r0 + size.v0_offset];
    let v0_2 = in0[row2.r0 * size.v0_r0 + size.v0_offset];
    let v0_3 = in0[row3.r0 * size.v0_r0 + size.v0_offset];
    let v0_4 = in0[row4.r0 * size.v0_r0 + size.v0_offset];
    let v0_5 = in0[row5.r0 * size.v0_r0 + size.v0_offset];
    let v0_6 = in0[row6.r0 * size.v0_r0 + size.v0_offset];
    let v0_7 = in0[row7.r0 * size.v0_r0 + size.v0_offset];
    let v0_8 = in0[row8.r0 * size.v0_r0 + size.v0_offset];
    let v0_9 = in0[row9.r0 * size.v0_r0 + size.v0_offset];
    let v0_10 = in0[row10.r0 * size.v0_r0 + size.v0_offset];
    let v0_11 = in0[row11.r0 * size.v0_r0 + size.v0_offset];
    let v0_12 = in0[row12.r0 * size.v0_r0 + size.v0_offset];
    let v0_13 = in0[row13.r0 * size.v0_r0 + size.v0_offset];
    let v0_14 = in0[row14.r0 * size.v0_r0 + size.v0_offset];
    let v0_15 = in0[row15.r0 * size.v0_r0 + size.v0_offset];
    let v1 = bitcast<f32>(size.v1);
    let v2_0 = v0_0 + v1;
    let v2_1 = v0_1 + v1;
    let v2_2 = v0_2 + v1;
    let v2_3 = v0_3 + v1;
    let v2_4 = v0_4 + v1;
    let v2_5 = v0_5 + v1;
    let v2_6 = v0_6 + v1;
    let v2_7 = v0_7 + v1;
    let v2_8 = v0_8 + v1;
    let v2_9 = v0_9 + v1;
    let v2_10 = v0_10 + v1;
    let v2_11 = v0_11 + v1;
    let v2_12 = v0_12 + v1;
    let v2_13 = v0_13 + v1;
    let v2_14 = v0_14 + v1;
    let v2_15 = v0_15 + v1;
    let v3_0 = fence_f32(v2_0);
    let v3_1 = fence_f32(v2_1);
    let v3_2 = fence_f32(v2_2);
    let v3_3 = fence_f32(v2_3);
    let v3_4 = fence_f32(v2_4);
    let v3_5 = fence_f32(v2_5);
    let v3_6 = fence_f32(v2_6);
    let v3_7 = fence_f32(v2_7);
    let v3_8 = fence_f32(v2_8);
    let v3_9 = fence_f32(v2_9);
    let v3_10 = fence_f32(v2_10);
    let v3_11 = fence_f32(v2_11);
    let v3_12 = fence_f32(v2_12);
    let v3_13 = fence_f32(v2_13);
    let v3_14 = fence_f32(v2_14);
    let v3_15 = fence_f32(v2_15);
    let v4_0 = in0[row0.r0 * size.v4_r0 + size.v4_offset];
    let v4_1 = in0[row1.r0 * size.v4_r0 + size.v4_offset];
    let v4_2 = in0[row2.r0 * size.v4_r0 + size.v4_offset];
    let v4_3 = in0[row3.r0 * size.v4_r0 + size.v4_offset];
    let v4_4 = in0[row4.r0 * size.v4_r0 + size.v4_offset];
    let v4_5 = in0[row5.r0 * size.v4_r0 + size.v4_offset];
    let v4_6 = in0[row6.r0 * size.v4_r0 + size.v4_offset];
    let v4_7 = in0[row7.r0 * size.v4_r0 + size.v4_offset];
    let v4_8 = in0[row8.r0 * size.v4_r0 + size.v4_offset];
    let v4_9 = in0[row9.r0 * size.v4_r0 + size.v4_offset];
    let v4_10 = in0[row10.r0 * size.v4_r0 + size.v4_offset];
    let v4_11 = in0[row11.r0 * size.v4_r0 + size.v4_offset];
    let v4_12 = in0[row12.r0 * size.v4_r0 + size.v4_offset];
    let v4_13 = in0[row13.r0 * size.v4_r0 + size.v4_offset];
    let v4_14 = in0[row14.r0 * size.v4_r0 + size.v4_offset];
    let v4_15 = in0[row15.r0 * size.v4_r0 + size.v4_offset];
    let v5_0 = v4_0 + v1;
    let v5_1 = v4_1 + v1;
    let v5_2 = v4_2 + v1;
    let v5_3 = v4_3 + v1;
    let v5_4 = v4_4 + v1;
    let v5_5 = v4_5 + v1;
    let v5_6 = v4_6 + v1;
    let v5_7 = v4_7 + v1;
    let v5_8 = v4_8 + v1;
    let v5_9 = v4_9 + v1;
    let v5_10 = v4_10 + v1;
    let v5_11 = v4_11 + v1;
    let v5_12 = v4_12 + v1;
    let v5_13 = v4_13 + v1;
    let v5_14 = v4_14 + v1;
    let v5_15 = v4_15 + v1;
    let v6_0 = fence_f32(v5_0);
    let v6_1 = fence_f32(v5_1);
    let v6_2 = fence_f32(v5_2);
    let v6_3 = fence_f32(v5_3);
    let v6_4 = fence_f32(v5_4);
    let v6_5 = fence_f32(v5_5);
    let v6_6 = fence_f32(v5_6);
    let v6_7 = fence_f32(v5_7);
    let v6_8 = fence_f32(v5_8);
    let v6_9 = fence_f32(v5_9);
    let v6_10 = fence_f32(v5_10);
    let v6_11 = fence_f32(v5_11);
    let v6_12 = fence_f32(v5_12);
    let v6_13 = fence_f32(v5_13);
    let v6_14 = fence_f32(v5_14);
    let v6_15 = fence_f32(v5_15);
    let v7_0 = v3_0 + v6_0;
    let v7_1 = v3_1 + v6_1;
    let v7_2 = v3_2 + v6_2;
    let v7_3 = v3_3 + v6_3;
    let v7_4 = v3_4 + v6_4;
    let v7_5 = v3_5 + v6_5;
    let v7_6 = v3_6 + v6_6;
    let v7_7 = v3_7 + v6_7;
    let v7_8 = v3_8 + v6_8;
    let v7_9 = v3_9 + v6_9;
    let v7_10 = v3_10 + v6_10;
    let v7_11 = v3_11 + v6_11;
    let v7_12 = v3_12 + v6_12;
    let v7_13 = v3_13 + v6_13;
    let v7_14 = v3_14 + v6_14;
    let v7_15 = v3_15 + v6_15;
    let v8_0 = fence_f32(v7_0);
    let v8_1 = fence_f32(v7_1);
    let v8_2 = fence_f32(v7_2);
    let v8_3 = fence_f32(v7_3);
    let v8_4 = fence_f32(v7_4);
    let v8_5 = fence_f32(v7_5);
    let v8_6 = fence_f32(v7_6);
    let v8_7 = fence_f32(v7_7);
    let v8_8 = fence_f32(v7_8);
    let v8_9 = fence_f32(v7_9);
    let v8_10 = fence_f32(v7_10);
    let v8_11 = fence_f32(v7_11);
    let v8_12 = fence_f32(v7_12);
    let v8_13 = fence_f32(v7_13);
    let v8_14 = fence_f32(v7_14);
    let v8_15 = fence_f32(v7_15);
    let v9_0 = in0[row0.r0 * size.v9_r0 + size.v9_offset];
    let v9_1 = in0[row1.r0 * size.v9_r0 + size.v9_offset];
    let v9_2 = in0[row2.r0 * size.v9_r0 + size.v9_offset];
    let v9_3 = in0[row3.r0 * size.v9_r0 + size.v9_offset];
    let v9_4 = in0[row4.r0 * size.v9_r0 + size.v9_offset];
    let v9_5 = in0[row5.r0 * size.v9_r0 + size.v9_offset];
    let v9_6 = in0[row6.r0 * size.v9_r0 + size.v9_offset];
    let v9_7 = in0[row7.r0 * size.v9_r0 + size.v9_offset];
    let v9_8 = in0[row8.r0 * size.v9_r0 + size.v9_offset];
    let v9_9 = in0[row9.r0 * size.v9_r0 + size.v9_offset];
    let v9_10 = in0[row10.r0 * size.v9_r0 + size.v9_offset];
    let v9_11 = in0[row11.r0 * size.v9_r0 + size.v9_offset];
    let v9_12 = in0[row12.r0 * size.v9_r0 + size.v9_offset];
    let v9_13 = in0[row13.r0 * size.v9_r0 + size.v9_offset];
    let v9_14 = in0[row14.r0 * size.v9_r0 + size.v9_offset];
    let v9_15 = in0[row15.r0 * size.v9_r0 + size.v9_offset];
    let v10_0 = v9_0 + v1;
    let v10_1 = v9_1 + v1;
    let v10_2 = v9_2 + v1;
    let v10_3 = v9_3 + v1;
    let v10_4 = v9_4 + v1;
    let v10_5 = v9_5 + v1;
    let v10_6 = v9_6 + v1;
    let v10_7 = v9_7 + v1;
    let v10_8 = v9_8 + v1;
    let v10_9 = v9_9 + v1;
    let v10_10 = v9_10 + v1;
    let v10_11 = v9_11 + v1;
    let v10_12 = v9_12 + v1;
    let v10_13 = v9_13 + v1;
    let v10_14 = v9_14 + v1;
    let v10_15 = v9_15 + v1;
    let v11_0 = fence_f32(v10_0);
    let v11_1 = fence_f32(v10_1);
    let v11_2 = fence_f32(v10_2);
    let v11_3 = fence_f32(v10_3);
    let v11_4 = fence_f32(v10_4);
    let v11_5 = fence_f32(v10_5);
    let v11_6 = fence_f32(v10_6);
    let v11_7 = fence_f32(v10_7);
    let v11_8 = fence_f32(v10_8);
    let v11_9 = fence_f32(v10_9);
    let v11_10 = fence_f32(v10_10);
    let v11_11 = fence_f32(v10_11);
    let v11_12 = fence_f32(v10_12);
    let v11_13 = fence_f32(v10_13);
    let v11_14 = fence_f32(v10_14);
    let v11_15 = fence_f32(v10_15);
    let v12_0 = in0[row0.r0 * size.v12_r0 + size.v12_offset];
    let v12_1 = in0[row1.r0 * size.v12_r0 + size.v12_offset];
    let v12_2 = in0[row2.r0 * size.v12_r0 + size.v12_offset];
    let v12_3 = in0[row3.r0 * size.v12_r0 + size.v12_offset];
    let v12_4 = in0[row4.r0 * size.v12_r0 + size.v12_offset];
    let v12_5 = in0[row5.r0 * size.v12_r0 + size.v12_offset];
    let v12_6 = in0[row6.r0 * size.v12_r0 + size.v12_offset];
    let v12_7 = in0[row7.r0 * size.v12_r0 + size.v12_offset];
    let v12_8 = in0[row8.r0 * size.v12_r0 + size.v12_offset];
    let v12_9 = in0[row9.r0 * size.v12_r0 + size.v12_offset];
    let v12_10 = in0[row10.r0 * size.v12_r0 + size.v12_offset];
    let v12_11 = in0[row11.r0 * size.v12_r0 + size.v12_offset];
    let v12_12 = in0[row12.r0 * size.v12_r0 + size.v12_offset];
    let v12_13 = in0[row13.r0 * size.v12_r0 + size.v12_offset];
    let v12_14 = in0[row14.r0 * size.v12_r0 + size.v12_offset];
    let v12_15 = in0[row15.r0 * size.v12_r0 + size.v12_offset];
    let v13_0 = v12_0 + v1;
    let v13_1 = v12_1 + v1;
    let v13_2 = v12_2 + v1;
    let v13_3 = v12_3 + v1;
    let v13_4 = v12_4 + v1;
    let v13_5 = v12_5 + v1;
    let v13_6 = v12_6 + v1;
    let v13_7 = v12_7 + v1;
    let v13_8 = v12_8 + v1;
    let v13_9 = v12_9 + v1;
    let v13_10 = v12_10 + v1;
    let v13_11 = v12_11 + v1;
    let v13_12 = v12_12 + v1;
    let v13_13 = v12_13 + v1;
    let v13_14 = v12_14 + v1;
    let v13_15 = v12_15 + v1;
    let v14_0 = fence_f32(v13_0);
    let v14_1 = fence_f32(v13_1);
    let v14_2 = fence_f32(v13_2);
    let v14_3 = fence_f32(v13_3);
    let v14_4 = fence_f32(v13_4);
    let v14_5 = fence_f32(v13_5);
    let v14_6 = fence_f32(v13_6);
    let v14_7 = fence_f32(v13_7);
    let v14_8 = fence_f32(v13_8);
    let v14_9 = fence_f32(v13_9);
    let v14_10 = fence_f32(v13_10);
    let v14_11 = fence_f32(v13_11);
    let v14_12 = fence_f32(v13_12);
    let v14_13 = fence_f32(v13_13);
    let v14_14 = fence_f32(v13_14);
    let v14_15 = fence_f32(v13_15);
    let v15_0 = v11_0 + v14_0;
    let v15_1 = v11_1 + v14_1;
    let v15_2 = v11_2 + v14_2;
    let v15_3 = v11_3 + v14_3;
    let v15_4 = v11_4 + v14_4;
    let v15_5 = v11_5 + v14_5;
    let v15_6 = v11_6 + v14_6;
    let v15_7 = v11_7 + v14_7;
    let v15_8 = v11_8 + v14_8;
    let v15_9 = v11_9 + v14_9;
    let v15_10 = v11_10 + v14_10;
    let v15_11 = v11_11 + v14_11;
    let v15_12 = v11_12 + v14_12;
    let v15_13 = v11_13 + v14_13;
    let v15_14 = v11_14 + v14_14;
    let v15_15 = v11_15 + v14_15;
    let v16_0 = fence_f32(v15_0);
    let v16_1 = fence_f32(v15_1);
    let v16_2 = fence_f32(v15_2);
    let v16_3 = fence_f32(v15_3);
    let v16_4 = fence_f32(v15_4);
    let v16_5 = fence_f32(v15_5);
    let v16_6 = fence_f32(v15_6);
    let v16_7 = fence_f32(v15_7);
    let v16_8 = fence_f32(v15_8);
    let v16_9 = fence_f32(v15_9);
    let v16_10 = fence_f32(v15_10);
    let v16_11 = fence_f32(v15_11);
    let v16_12 = fence_f32(v15_12);
    let v16_13 = fence_f32(v15_13);
    let v16_14 = fence_f32(v15_14);
    let v16_15 = fence_f32(v15_15);
    let v17_0 = v8_0 + v16_0;
    let v17_1 = v8_1 + v16_1;
    let v17_2 = v8_2 + v16_2;
    let v17_3 = v8_3 + v16_3;
    let v17_4 = v8_4 + v16_4;
    let v17_5 = v8_5 + v16_5;
    let v17_6 = v8_6 + v16_6;
    let v17_7 = v8_7 + v16_7;
    let v17_8 = v8_8 + v16_8;
    let v17_9 = v8_9 + v16_9;
    let v17_10 = v8_10 + v16_10;
    let v17_11 = v8_11 + v16_11;
    let v17_12 = v8_12 + v16_12;
    let v17_13 = v8_13 + v16_13;
    let v17_14 = v8_14 + v16_14;
    let v17_15 = v8_15 + v16_15;
    let v18_0 = fence_f32(v17_0);
    let v18_1 = fence_f32(v17_1);
    let v18_2 = fence_f32(v17_2);
    let v18_3 = fence_f32(v17_3);
    let v18_4 = fence_f32(v17_4);
    let v18_5 = fence_f32(v17_5);
    let v18_6 = fence_f32(v17_6);
    let v18_7 = fence_f32(v17_7);
    let v18_8 = fence_f32(v17_8);
    let v18_9 = fence_f32(v17_9);
    let v18_10 = fence_f32(v17_10);
    let v18_11 = fence_f32(v17_11);
    let v18_12 = fence_f32(v17_12);
    let v18_13 = fence_f32(v17_13);
    let v18_14 = fence_f32(v17_14);
    let v18_15 = fence_f32(v17_15);
    let v19_0 = in0[row0.r0 * size.v19_r0 + size.v19_offset];
    let v19_1 = in0[row1.r0 * size.v19_r0 + size.v19_offset];
    let v19_2 = in0[row2.r0 * size.v19_r0 + size.v19_offset];
    let v19_3 = in0[row3.r0 * size.v19_r0 + size.v19_offset];
    let v19_4 = in0[row4.r0 * size.v19_r0 + size.v19_offset];
    let v19_5 = in0[row5.r0 * size.v19_r0 + size.v19_offset];
    let v19_6 = in0[row6.r0 * size.v19_r0 + size.v19_offset];
    let v19_7 = in0[row7.r0 * size.v19_r0 + size.v19_offset];
    let v19_8 = in0[row8.r0 * size.v19_r0 + size.v19_offset];
    let v19_9 = in0[row9.r0 * size.v19_r0 + size.v19_offset];
    let v19_10 = in0[row10.r0 * size.v19_r0 + size.v19_offset];
    let v19_11 = in0[row11.r0 * size.v19_r0 + size.v19_offset];
    let v19_12 = in0[row12.r0 * size.v19_r0 + size.v19_offset];
    let v19_13 = in0[row13.r0 * size.v19_r0 + size.v19_offset];
    let v19_14 = in0[row14.r0 * size.v19_r0 + size.v19_offset];
    let v19_15 = in0[row15.r0 * size.v19_r0 + size.v19_offset];
    let v20_0 = v19_0 + v1;
    let v20_1 = v19_1 + v1;
    let v20_2 = v19_2 + v1;
    let v20_3 = v19_3 + v1;
    let v20_4 = v19_4 + v1;
    let v20_5 = v19_5 + v1;
    let v20_6 = v19_6 + v1;
    let v20_7 = v19_7 + v1;
    let v20_8 = v19_8 + v1;
    let v20_9 = v19_9 + v1;
    let v20_10 = v19_10 + v1;
    let v20_11 = v19_11 + v1;
    let v20_12 = v19_12 + v1;
    let v20_13 = v19_13 + v1;
    let v20_14 = v19_14 + v1;
    let v20_15 = v19_15 + v1;
    let v21_0 = fence_f32(v20_0);
    let v21_1 = fence_f32(v20_1);
    let v21_2 = fence_f32(v20_2);
    let v21_3 = fence_f32(v20_3);
    let v21_4 = fence_f32(v20_4);
    let v21_5 = fence_f32(v20_5);
    let v21_6 = fence_f32(v20_6);
    let v21_7 = fence_f32(v20_7);
    let v21_8 = fence_f32(v20_8);
    let v21_9 = fence_f32(v20_9);
    let v21_10 = fence_f32(v20_10);
    let v21_11 = fence_f32(v20_11);
    let v21_12 = fence_f32(v20_12);
    let v21_13 = fence_f32(v20_13);
    let v21_14 = fence_f32(v20_14);
    let v21_15 = fence_f32(v20_15);
    let v22_0 = in0[row0.r0 * size.v22_r0 + size.v22_offset];
    let v22_1 = in0[row1.r0 * size.v22_r0 + size.v22_offset];
    let v22_2 = in0[row2.r0 * size.v22_r0 + size.v22_offset];
    let v22_3 = in0[row3.r0 * size.v22_r0 + size.v22_offset];
    let v22_4 = in0[row4.r0 * size.v22_r0 + size.v22_offset];
    let v22_5 = in0[row5.r0 * size.v22_r0 + size.v22_offset];
    let v22_6 = in0[row6.r0 * size.v22_r0 + size.v22_offset];
    let v22_7 = in0[row7.r0 * size.v22_r0 + size.v22_offset];
    let v22_8 = in0[row8.r0 * size.v22_r0 + size.v22_offset];
    let v22_9 = in0[row9.r0 * size.v22_r0 + size.v22_offset];
    let v22_10 = in0[row10.r0 * size.v22_r0 + size.v22_offset];
    let v22_11 = in0[row11.r0 * size.v22_r0 + size.v22_offset];
    let v22_12 = in0[row12.r0 * size.v22_r0 + size.v22_offset];
    let v22_13 = in0[row13.r0 * size.v22_r0 + size.v22_offset];
    let v22_14 = in0[row14.r0 * size.v22_r0 + size.v22_offset];
    let v22_15 = in0[row15.r0 * size.v22_r0 + size.v22_offset];
    let v23_0 = v22_0 + v1;
    let v23_1 = v22_1 + v1;
    let v23_2 = v22_2 + v1;
    let v23_3 = v22_3 + v1;
    let v23_4 = v22_4 + v1;
    let v23_5 = v22_5 + v1;
    let v23_6 = v22_6 + v1;
    let v23_7 = v22_7 + v1;
    let v23_8 = v22_8 + v1;
    let v23_9 = v22_9 + v1;
    let v23_10 = v22_10 + v1;
    let v23_11 = v22_11 + v1;
    let v23_12 = v22_12 + v1;
    let v23_13 = v22_13 + v1;
    let v23_14 = v22_14 + v1;
    let v23_15 = v22_15 + v1;
    let v24_0 = fence_f32(v23_0);
    let v24_1 = fence_f32(v23_1);
    let v24_2 = fence_f32(v23_2);
    let v24_3 = fence_f32(v23_3);
    let v24_4 = fence_f32(v23_4);
    let v24_5 = fence_f32(v23_5);
    let v24_6 = fence_f32(v23_6);
    let v24_7 = fence_f32(v23_7);
    let v24_8 = fence_f32(v23_8);
    let v24_9 = fence_f32(v23_9);
    let v24_10 = fence_f32(v23_10);
    let v24_11 = fence_f32(v23_11);
    let v24_12 = fence_f32(v23_12);
    let v24_13 = fence_f32(v23_13);
    let v24_14 = fence_f32(v23_14);
    let v24_15 = fence_f32(v23_15);
    let v25_0 = v21_0 + v24_0;
    let v25_1 = v21_1 + v24_1;
    let v25_2 = v21_2 + v24_2;
    let v25_3 = v21_3 + v24_3;
    let v25_4 = v21_4 + v24_4;
    let v25_5 = v21_5 + v24_5;
    let v25_6 = v21_6 + v24_6;
    let v25_7 = v21_7 + v24_7;
    let v25_8 = v21_8 + v24_8;
    let v25_9 = v21_9 + v24_9;
    let v25_10 = v21_10 + v24_10;
    let v25_11 = v21_11 + v24_11;
    let v25_12 = v21_12 + v24_12;
    let v25_13 = v21_13 + v24_13;
    let v25_14 = v21_14 + v24_14;
    let v25_15 = v21_15 + v24_15;
    let v26_0 = fence_f32(v25_0);
    let v26_1 = fence_f32(v25_1);
    let v26_2 = fence_f32(v25_2);
    let v26_3 = fence_f32(v25_3);
    let v26_4 = fence_f32(v25_4);
    let v26_5 = fence_f32(v25_5);
    let v26_6 = fence_f32(v25_6);
    let v26_7 = fence_f32(v25_7);
    let v26_8 = fence_f32(v25_8);
    let v26_9 = fence_f32(v25_9);
    let v26_10 = fence_f32(v25_10);
    let v26_11 = fence_f32(v25_11);
    let v26_12 = fence_f32(v25_12);
    let v26_13 = fence_f32(v25_13);
    let v26_14 = fence_f32(v25_14);
    let v26_15 = fence_f32(v25_15);
    let v27_0 = in0[row0.r0 * size.v27_r0 + size.v27_offset];
    let v27_1 = in0[row1.r0 * size.v27_r0 + size.v27_offset];
    let v27_2 = in0[row2.r0 * size.v27_r0 + size.v27_offset];
    let v27_3 = in0[row3.r0 * size.v27_r0 + size.v27_offset];
    let v27_4 = in0[row4.r0 * size.v27_r0 + size.v27_offset];
    let v27_5 = in0[row5.r0 * size.v27_r0 + size.v27_offset];
    let v27_6 = in0[row6.r0 * size.v27_r0 + size.v27_offset];
    let v27_7 = in0[row7.r0 * size.v27_r0 + size.v27_offset];
    let v27_8 = in0[row8.r0 * size.v27_r0 + size.v27_offset];
    let v27_9 = in0[row9.r0 * size.v27_r0 + size.v27_offset];
    let v27_10 = in0[row10.r0 * size.v27_r0 + size.v27_offset];
    let v27_11 = in0[row11.r0 * size.v27_r0 + size.v27_offset];
    let v27_12 = in0[row12.r0 * size.v27_r0 + size.v27_offset];
    let v27_13 = in0[row13.r0 * size.v27_r0 + size.v27_offset];
    let v27_14 = in0[row14.r0 * size.v27_r0 + size.v27_offset];
    let v27_15 = in0[row15.r0 * size.v27_r0 + size.v27_offset];
    let v28_0 = v27_0 + v1;
    let v28_1 = v27_1 + v1;
    let v28_2 = v27_2 + v1;
    let v28_3 = v27_3 + v1;
    let v28_4 = v27_4 + v1;
    let v28_5 = v27_5 + v1;
    let v28_6 = v27_6 + v1;
    let v28_7 = v27_7 + v1;
    let v28_8 = v27_8 + v1;
    let v28_9 = v27_9 + v1;
    let v28_10 = v27_10 + v1;
    let v28_11 = v27_11 + v1;
    let v28_12 = v27_12 + v1;
    let v28_13 = v27_13 + v1;
    let v28_14 = v27_14 + v1;
    let v28_15 = v27_15 + v1;
    let v29_0 = fence_f32(v28_0);
    let v29_1 = fence_f32(v28_1);
    let v29_2 = fence_f32(v28_2);
    let v29_3 = fence_f32(v28_3);
    let v29_4 = fence_f32(v28_4);
    let v29_5 = fence_f32(v28_5);
    let v29_6 = fence_f32(v28_6);
    let v29_7 = fence_f32(v28_7);
    let v29_8 = fence_f32(v28_8);
    let v29_9 = fence_f32(v28_9);
    let v29_10 = fence_f32(v28_10);
    let v29_11 = fence_f32(v28_11);
    let v29_12 = fence_f32(v28_12);
    let v29_13 = fence_f32(v28_13);
    let v29_14 = fence_f32(v28_14);
    let v29_15 = fence_f32(v28_15);
    let v30_0 = in0[row0.r0 * size.v30_r0 + size.v30_offset];
    let v30_1 = in0[row1.r0 * size.v30_r0 + size.v30_offset];
    let v30_2 = in0[row2.r0 * size.v30_r0 + size.v30_offset];
    let v30_3 = in0[row3.r0 * size.v30_r0 + size.v30_offset];
    let v30_4 = in0[row4.r0 * size.v30_r0 + size.v30_offset];
    let v30_5 = in0[row5.r0 * size.v30_r0 + size.v30_offset];
    let v30_6 = in0[row6.r0 * size.v30_r0 + size.v30_offset];
    let v30_7 = in0[row7.r0 * size.v30_r0 + size.v30_offset];
    let v30_8 = in0[row8.r0 * size.v30_r0 + size.v30_offset];
    let v30_9 = in0[row9.r0 * size.v30_r0 + size.v30_offset];
    let v30_10 = in0[row10.r0 * size.v30_r0 + size.v30_offset];
    let v30_11 = in0[row11.r0 * size.v30_r0 + size.v30_offset];
    let v30_12 = in0[row12.r0 * size.v30_r0 + size.v30_offset];
    let v30_13 = in0[row13.r0 * size.v30_r0 + size.v30_offset];
    let v30_14 = in0[row14.r0 * size.v30_r0 + size.v30_offset];
    let v30_15 = in0[row15.r0 * size.v30_r0 + size.v30_offset];
    let v31_0 = v30_0 + v1;
    let v31_1 = v30_1 + v1;
    let v31_2 = v30_2 + v1;
    let v31_3 = v30_3 + v1;
    let v31_4 = v30_4 + v1;
    let v31_5 = v30_5 + v1;
    let v31_6 = v30_6 + v1;
    let v31_7 = v30_7 + v1;
    let v31_8 = v30_8 + v1;
    let v31_9 = v30_9 + v1;
    let v31_10 = v30_10 + v1;
    let v31_11 = v30_11 + v1;
    let v31_12 = v30_12 + v1;
    let v31_13 = v30_13 + v1;
    let v31_14 = v30_14 + v1;
    let v31_15 = v30_15 + v1;
    let v32_0 = fence_f32(v31_0);
    let v32_1 = fence_f32(v31_1);
    let v32_2 = fence_f32(v31_2);
    let v32_3 = fence_f32(v31_3);
    let v32_4 = fence_f32(v31_4);
    let v32_5 = fence_f32(v31_5);
    let v32_6 = fence_f32(v31_6);
    let v32_7 = fence_f32(v31_7);
    let v32_8 = fence_f32(v31_8);
    let v32_9 = fence_f32(v31_9);
    let v32_10 = fence_f32(v31_10);
    let v32_11 = fence_f32(v31_11);
    let v32_12 = fence_f32(v31_12);
    let v32_13 = fence_f32(v31_13);
    let v32_14 = fence_f32(v31_14);
    let v32_15 = fence_f32(v31_15);
    let v33_0 = v29_0 + v32_0;
    let v33_1 = v29_1 + v32_1;
    let v33_2 = v29_2 + v32_2;
    let v33_3 = v29_3 + v32_3;
    let v33_4 = v29_4 + v32_4;
    let v33_5 = v29_5 + v32_5;
    let v33_6 = v29_6 + v32_6;
    let v33_7 = v29_7 + v32_7;
    let v33_8 = v29_8 + v32_8;
    let v33_9 = v29_9 + v32_9;
    let v33_10 = v29_10 + v32_10;
    let v33_11 = v29_11 + v32_11;
    let v33_12 = v29_12 + v32_12;
    let v33_13 = v29_13 + v32_13;
    let v33_14 = v29_14 + v32_14;
    let v33_15 = v29_15 + v32_15;
    let v34_0 = fence_f32(v33_0);
    let v34_1 = fence_f32(v33_1);
    let v34_2 = fence_f32(v33_2);
    let v34_3 = fence_f32(v33_3);
    let v34_4 = fence_f32(v33_4);
    let v34_5 = fence_f32(v33_5);
    let v34_6 = fence_f32(v33_6);
    let v34_7 = fence_f32(v33_7);
    let v34_8 = fence_f32(v33_8);
    let v34_9 = fence_f32(v33_9);
    let v34_10 = fence_f32(v33_10);
    let v34_11 = fence_f32(v33_11);
    let v34_12 = fence_f32(v33_12);
    let v34_13 = fence_f32(v33_13);
    let v34_14 = fence_f32(v33_14);
    let v34_15 = fence_f32(v33_15);
    let v35_0 = v26_0 + v34_0;
    let v35_1 = v26_1 + v34_1;
    let v35_2 = v26_2 + v34_2;
    let v35_3 = v26_3 + v34_3;
    let v35_4 = v26_4 + v34_4;
    let v35_5 = v26_5 + v34_5;
    let v35_6 = v26_6 + v34_6;
    let v35_7 = v26_7 + v34_7;
    let v35_8 = v26_8 + v34_8;
    let v35_9 = v26_9 + v34_9;
    let v35_10 = v26_10 + v34_10;
    let v35_11 = v26_11 + v34_11;
    let v35_12 = v26_12 + v34_12;
    let v35_13 = v26_13 + v34_13;
    let v35_14 = v26_14 + v34_14;
    let v35_15 = v26_15 + v34_15;
    let v36_0 = fence_f32(v35_0);
    let v36_1 = fence_f32(v35_1);
    let v36_2 = fence_f32(v35_2);
    let v36_3 = fence_f32(v35_3);
    let v36_4 = fence_f32(v35_4);
    let v36_5 = fence_f32(v35_5);
    let v36_6 = fence_f32(v35_6);
    let v36_7 = fence_f32(v35_7);
    let v36_8 = fence_f32(v35_8);
    let v36_9 = fence_f32(v35_9);
    let v36_10 = fence_f32(v35_10);
    let v36_11 = fence_f32(v35_11);
    let v36_12 = fence_f32(v35_12);
    let v36_13 = fence_f32(v35_13);
    let v36_14 = fence_f32(v35_14);
    let v36_15 = fence_f32(v35_15);
    let v37_0 = v18_0 + v36_0;
    let v37_1 = v18_1 + v36_1;
    let v37_2 = v18_2 + v36_2;
    let v37_3 = v18_3 + v36_3;
    let v37_4 = v18_4 + v36_4;
    let v37_5 = v18_5 + v36_5;
    let v37_6 = v18_6 + v36_6;
    let v37_7 = v18_7 + v36_7;
    let v37_8 = v18_8 + v36_8;
    let v37_9 = v18_9 + v36_9;
    let v37_10 = v18_10 + v36_10;
    let v37_11 = v18_11 + v36_11;
    let v37_12 = v18_12 + v36_12;
    let v37_13 = v18_13 + v36_13;
    let v37_14 = v18_14 + v36_14;
    let v37_15 = v18_15 + v36_15;
    let v38_0 = fence_f32(v37_0);
    let v38_1 = fence_f32(v37_1);
    let v38_2 = fence_f32(v37_2);
    let v38_3 = fence_f32(v37_3);
    let v38_4 = fence_f32(v37_4);
    let v38_5 = fence_f32(v37_5);
    let v38_6 = fence_f32(v37_6);
    let v38_7 = fence_f32(v37_7);
    let v38_8 = fence_f32(v37_8);
    let v38_9 = fence_f32(v37_9);
    let v38_10 = fence_f32(v37_10);
    let v38_11 = fence_f32(v37_11);
    let v38_12 = fence_f32(v37_12);
    let v38_13 = fence_f32(v37_13);
    let v38_14 = fence_f32(v37_14);
    let v38_15 = fence_f32(v37_15);
    let v39_0 = v38_0;
    let v39_1 = v38_1;
    let v39_2 = v38_2;
    let v39_3 = v38_3;
    let v39_4 = v38_4;
    let v39_5 = v38_5;
    let v39_6 = v38_6;
    let v39_7 = v38_7;
    let v39_8 = v38_8;
    let v39_9 = v38_9;
    let v39_10 = v38_10;
    let v39_11 = v38_11;
    let v39_12 = v38_12;
    let v39_13 = v38_13;
    let v39_14 = v38_14;
    let v39_15 = v38_15;
    if (row0.inside) { out1[row0.r0 + size.store0_offset] = v39_0; }
    if (row1.inside) { out1[row1.r0 + size.store0_offset] = v39_1; }
    if (row2.inside) { out1[row2.r0 + size.store0_offset] = v39_2; }
    if (row3.inside) { out1[row3.r0 + size.store0_offset] = v39_3; }
    if (row4.inside) { out1[row4.r0 + size.store0_offset] = v39_4; }
    if (row5.inside) { out1[row5.r0 + size.store0_offset] = v39_5; }
    if (row6.inside) { out1[row6.r0 + size.store0_offset] = v39_6; }
    if (row7.inside) { out1[row7.r0 + size.store0_offset] = v39_7; }
    if (row8.inside) { out1[row8.r0 + size.store0_offset] = v39_8; }
    if (row9.inside) { out1[row9.r0 + size.store0_offset] = v39_9; }
    if (row10.inside) { out1[row10.r0 + size.store0_offset] = v39_10; }
    if (row11.inside) { out1[row11.r0 + size.store0_offset] = v39_11; }
    if (row12.inside) { out1[row12.r0 + size.store0_offset] = v39_12; }
    if (row13.inside) { out1[row13.r0 + size.store0_offset] = v39_13; }
    if (row14.inside) { out1[row14.r0 + size.store0_offset] = v39_14; }
    if (row15.inside) { out1[row15.r0 + size.store0_offset] = v39_15; }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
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
    v0_r0: u32,
    v0_offset: u32,
    v1_r0: u32,
    v1_offset: u32,
    v4_r0: u32,
    v4_offset: u32,
    v5_r0: u32,
    v5_offset: u32,
    v10_r0: u32,
    v10_offset: u32,
    v11_r0: u32,
    v11_offset: u32,
    v14_r0: u32,
    v14_offset: u32,
    v15_r0: u32,
    v15_offset: u32,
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

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let first_row = group * 4096u + thread * 1u;

    let row0 = locate_row(first_row + 0u);
    let row1 = locate_row(first_row + 256u);
    let row2 = locate_row(first_row + 512u);
    let row3 = locate_row(first_row + 768u);
    let row4 = locate_row(first_row + 1024u);
    let row5 = locate_row(first_row + 1280u);
    let row6 = locate_row(first_row + 1536u);
    let row7 = locate_row(first_row + 1792u);
    let row8 = locate_row(first_row + 2048u);
    let row9 = locate_row(first_row + 2304u);
    let row10 = locate_row(first_row + 2560u);
    let row11 = locate_row(first_row + 2816u);
    let row12 = locate_row(first_row + 3072u);
    let row13 = locate_row(first_row + 3328u);
    let row14 = locate_row(first_row + 3584u);
    let row15 = locate_row(first_row + 3840u);
    let v0_0 = in0[row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_1 = in0[row1.r0 * size.v0_r0 + size.v0_offset];
    let v0_2 = in0[row2.r0 * size.v0_r0 + size.v0_offset];
    let v0_3 = in0[row3.r0 * size.v0_r0 + size.v0_offset];
    let v0_4 = in0[row4.r0 * size.v0_r0 + size.v0_offset];
    let v0_5 = in0[row5.r0 * size.v0_r0 + size.v0_offset];
    let v0_6 = in0[row6.r0 * size.v0_r0 + size.v0_offset];
    let v0_7 = in0[row7.r0 * size.v0_r0 + size.v0_offset];
    let v0_8 = in0[row8.r0 * size.v0_r0 + size.v0_offset];
    let v0_9 = in0[row9.r0 * size.v0_r0 + size.v0_offset];
    let v0_10 = in0[row10.r0 * size.v0_r0 + size.v0_offset];
    let v0_11 = in0[row11.r0 * size.v0_r0 + size.v0_offset];
    let v0_12 = in0[row12.r0 * size.v0_r0 + size.v0_offset];
    let v0_13 = in0[row13.r0 * size.v0_r0 + size.v0_offset];
    let v0_14 = in0[row14.r0 * size.v0_r0 + size.v0_offset];
    let v0_15 = in0[row15.r0 * size.v0_r0 + size.v0_offset];
    let v1_0 = in0[row0.r0 * size.v1_r0 + size.v1_offset];
    let v1_1 = in0[row1.r0 * size.v1_r0 + size.v1_offset];
    let v1_2 = in0[row2.r0 * size.v1_r0 + size.v1_offset];
    let v1_3 = in0[row3.r0 * size.v1_r0 + size.v1_offset];
    let v1_4 = in0[row4.r0 * size.v1_r0 + size.v1_offset];
    let v1_5 = in0[row5.r0 * size.v1_r0 + size.v1_offset];
    let v1_6 = in0[row6.r0 * size.v1_r0 + size.v1_offset];
    let v1_7 = in0[row7.r0 * size.v1_r0 + size.v1_offset];
    let v1_8 = in0[row8.r0 * size.v1_r0 + size.v1_offset];
    let v1_9 = in0[row9.r0 * size.v1_r0 + size.v1_offset];
    let v1_10 = in0[row10.r0 * size.v1_r0 + size.v1_offset];
    let v1_11 = in0[row11.r0 * size.v1_r0 + size.v1_offset];
    let v1_12 = in0[row12.r0 * size.v1_r0 + size.v1_offset];
    let v1_13 = in0[row13.r0 * size.v1_r0 + size.v1_offset];
    let v1_14 = in0[row14.r0 * size.v1_r0 + size.v1_offset];
    let v1_15 = in0[row15.r0 * size.v1_r0 + size.v1_offset];
    let v2_0 = v0_0 + v1_0;
    let v2_1 = v0_1 + v1_1;
    let v2_2 = v0_2 + v1_2;
    let v2_3 = v0_3 + v1_3;
    let v2_4 = v0_4 + v1_4;
    let v2_5 = v0_5 + v1_5;
    let v2_6 = v0_6 + v1_6;
    let v2_7 = v0_7 + v1_7;
    let v2_8 = v0_8 + v1_8;
    let v2_9 = v0_9 + v1_9;
    let v2_10 = v0_10 + v1_10;
    let v2_11 = v0_11 + v1_11;
    let v2_12 = v0_12 + v1_12;
    let v2_13 = v0_13 + v1_13;
    let v2_14 = v0_14 + v1_14;
    let v2_15 = v0_15 + v1_15;
    let v3_0 = fence_f32(v2_0);
    let v3_1 = fence_f32(v2_1);
    let v3_2 = fence_f32(v2_2);
    let v3_3 = fence_f32(v2_3);
    let v3_4 = fence_f32(v2_4);
    let v3_5 = fence_f32(v2_5);
    let v3_6 = fence_f32(v2_6);
    let v3_7 = fence_f32(v2_7);
    let v3_8 = fence_f32(v2_8);
    let v3_9 = fence_f32(v2_9);
    let v3_10 = fence_f32(v2_10);
    let v3_11 = fence_f32(v2_11);
    let v3_12 = fence_f32(v2_12);
    let v3_13 = fence_f32(v2_13);
    let v3_14 = fence_f32(v2_14);
    let v3_15 = fence_f32(v2_15);
    let v4_0 = in0[row0.r0 * size.v4_r0 + size.v4_offset];
    let v4_1 = in0[row1.r0 * size.v4_r0 + size.v4_offset];
    let v4_2 = in0[row2.r0 * size.v4_r0 + size.v4_offset];
    let v4_3 = in0[row3.r0 * size.v4_r0 + size.v4_offset];
    let v4_4 = in0[row4.r0 * size.v4_r0 + size.v4_offset];
    let v4_5 = in0[row5.r0 * size.v4_r0 + size.v4_offset];
    let v4_6 = in0[row6.r0 * size.v4_r0 + size.v4_offset];
    let v4_7 = in0[row7.r0 * size.v4_r0 + size.v4_offset];
    let v4_8 = in0[row8.r0 * size.v4_r0 + size.v4_offset];
    let v4_9 = in0[row9.r0 * size.v4_r0 + size.v4_offset];
    let v4_10 = in0[row10.r0 * size.v4_r0 + size.v4_offset];
    let v4_11 = in0[row11.r0 * size.v4_r0 + size.v4_offset];
    let v4_12 = in0[row12.r0 * size.v4_r0 + size.v4_offset];
    let v4_13 = in0[row13.r0 * size.v4_r0 + size.v4_offset];
    let v4_14 = in0[row14.r0 * size.v4_r0 + size.v4_offset];
    let v4_15 = in0[row15.r0 * size.v4_r0 + size.v4_offset];
    let v5_0 = in0[row0.r0 * size.v5_r0 + size.v5_offset];
    let v5_1 = in0[row1.r0 * size.v5_r0 + size.v5_offset];
    let v5_2 = in0[row2.r0 * size.v5_r0 + size.v5_offset];
    let v5_3 = in0[row3.r0 * size.v5_r0 + size.v5_offset];
    let v5_4 = in0[row4.r0 * size.v5_r0 + size.v5_offset];
    let v5_5 = in0[row5.r0 * size.v5_r0 + size.v5_offset];
    let v5_6 = in0[row6.r0 * size.v5_r0 + size.v5_offset];
    let v5_7 = in0[row7.r0 * size.v5_r0 + size.v5_offset];
    let v5_8 = in0[row8.r0 * size.v5_r0 + size.v5_offset];
    let v5_9 = in0[row9.r0 * size.v5_r0 + size.v5_offset];
    let v5_10 = in0[row10.r0 * size.v5_r0 + size.v5_offset];
    let v5_11 = in0[row11.r0 * size.v5_r0 + size.v5_offset];
    let v5_12 = in0[row12.r0 * size.v5_r0 + size.v5_offset];
    let v5_13 = in0[row13.r0 * size.v5_r0 + size.v5_offset];
    let v5_14 = in0[row14.r0 * size.v5_r0 + size.v5_offset];
    let v5_15 = in0[row15.r0 * size.v5_r0 + size.v5_offset];
    let v6_0 = v4_0 + v5_0;
    let v6_1 = v4_1 + v5_1;
    let v6_2 = v4_2 + v5_2;
    let v6_3 = v4_3 + v5_3;
    let v6_4 = v4_4 + v5_4;
    let v6_5 = v4_5 + v5_5;
    let v6_6 = v4_6 + v5_6;
    let v6_7 = v4_7 + v5_7;
    let v6_8 = v4_8 + v5_8;
    let v6_9 = v4_9 + v5_9;
    let v6_10 = v4_10 + v5_10;
    let v6_11 = v4_11 + v5_11;
    let v6_12 = v4_12 + v5_12;
    let v6_13 = v4_13 + v5_13;
    let v6_14 = v4_14 + v5_14;
    let v6_15 = v4_15 + v5_15;
    let v7_0 = fence_f32(v6_0);
    let v7_1 = fence_f32(v6_1);
    let v7_2 = fence_f32(v6_2);
    let v7_3 = fence_f32(v6_3);
    let v7_4 = fence_f32(v6_4);
    let v7_5 = fence_f32(v6_5);
    let v7_6 = fence_f32(v6_6);
    let v7_7 = fence_f32(v6_7);
    let v7_8 = fence_f32(v6_8);
    let v7_9 = fence_f32(v6_9);
    let v7_10 = fence_f32(v6_10);
    let v7_11 = fence_f32(v6_11);
    let v7_12 = fence_f32(v6_12);
    let v7_13 = fence_f32(v6_13);
    let v7_14 = fence_f32(v6_14);
    let v7_15 = fence_f32(v6_15);
    let v8_0 = v3_0 + v7_0;
    let v8_1 = v3_1 + v7_1;
    let v8_2 = v3_2 + v7_2;
    let v8_3 = v3_3 + v7_3;
    let v8_4 = v3_4 + v7_4;
    let v8_5 = v3_5 + v7_5;
    let v8_6 = v3_6 + v7_6;
    let v8_7 = v3_7 + v7_7;
    let v8_8 = v3_8 + v7_8;
    let v8_9 = v3_9 + v7_9;
    let v8_10 = v3_10 + v7_10;
    let v8_11 = v3_11 + v7_11;
    let v8_12 = v3_12 + v7_12;
    let v8_13 = v3_13 + v7_13;
    let v8_14 = v3_14 + v7_14;
    let v8_15 = v3_15 + v7_15;
    let v9_0 = fence_f32(v8_0);
    let v9_1 = fence_f32(v8_1);
    let v9_2 = fence_f32(v8_2);
    let v9_3 = fence_f32(v8_3);
    let v9_4 = fence_f32(v8_4);
    let v9_5 = fence_f32(v8_5);
    let v9_6 = fence_f32(v8_6);
    let v9_7 = fence_f32(v8_7);
    let v9_8 = fence_f32(v8_8);
    let v9_9 = fence_f32(v8_9);
    let v9_10 = fence_f32(v8_10);
    let v9_11 = fence_f32(v8_11);
    let v9_12 = fence_f32(v8_12);
    let v9_13 = fence_f32(v8_13);
    let v9_14 = fence_f32(v8_14);
    let v9_15 = fence_f32(v8_15);
    let v10_0 = in0[row0.r0 * size.v10_r0 + size.v10_offset];
    let v10_1 = in0[row1.r0 * size.v10_r0 + size.v10_offset];
    let v10_2 = in0[row2.r0 * size.v10_r0 + size.v10_offset];
    let v10_3 = in0[row3.r0 * size.v10_r0 + size.v10_offset];
    let v10_4 = in0[row4.r0 * size.v10_r0 + size.v10_offset];
    let v10_5 = in0[row5.r0 * size.v10_r0 + size.v10_offset];
    let v10_6 = in0[row6.r0 * size.v10_r0 + size.v10_offset];
    let v10_7 = in0[row7.r0 * size.v10_r0 + size.v10_offset];
    let v10_8 = in0[row8.r0 * size.v10_r0 + size.v10_offset];
    let v10_9 = in0[row9.r0 * size.v10_r0 + size.v10_offset];
    let v10_10 = in0[row10.r0 * size.v10_r0 + size.v10_offset];
    let v10_11 = in0[row11.r0 * size.v10_r0 + size.v10_offset];
    let v10_12 = in0[row12.r0 * size.v10_r0 + size.v10_offset];
    let v10_13 = in0[row13.r0 * size.v10_r0 + size.v10_offset];
    let v10_14 = in0[row14.r0 * size.v10_r0 + size.v10_offset];
    let v10_15 = in0[row15.r0 * size.v10_r0 + size.v10_offset];
    let v11_0 = in0[row0.r0 * size.v11_r0 + size.v11_offset];
    let v11_1 = in0[row1.r0 * size.v11_r0 + size.v11_offset];
    let v11_2 = in0[row2.r0 * size.v11_r0 + size.v11_offset];
    let v11_3 = in0[row3.r0 * size.v11_r0 + size.v11_offset];
    let v11_4 = in0[row4.r0 * size.v11_r0 + size.v11_offset];
    let v11_5 = in0[row5.r0 * size.v11_r0 + size.v11_offset];
    let v11_6 = in0[row6.r0 * size.v11_r0 + size.v11_offset];
    let v11_7 = in0[row7.r0 * size.v11_r0 + size.v11_offset];
    let v11_8 = in0[row8.r0 * size.v11_r0 + size.v11_offset];
    let v11_9 = in0[row9.r0 * size.v11_r0 + size.v11_offset];
    let v11_10 = in0[row10.r0 * size.v11_r0 + size.v11_offset];
    let v11_11 = in0[row11.r0 * size.v11_r0 + size.v11_offset];
    let v11_12 = in0[row12.r0 * size.v11_r0 + size.v11_offset];
    let v11_13 = in0[row13.r0 * size.v11_r0 + size.v11_offset];
    let v11_14 = in0[row14.r0 * size.v11_r0 + size.v11_offset];
    let v11_15 = in0[row15.r0 * size.v11_r0 + size.v11_offset];
    let v12_0 = v10_0 + v11_0;
    let v12_1 = v10_1 + v11_1;
    let v12_2 = v10_2 + v11_2;
    let v12_3 = v10_3 + v11_3;
    let v12_4 = v10_4 + v11_4;
    let v12_5 = v10_5 + v11_5;
    let v12_6 = v10_6 + v11_6;
    let v12_7 = v10_7 + v11_7;
    let v12_8 = v10_8 + v11_8;
    let v12_9 = v10_9 + v11_9;
    let v12_10 = v10_10 + v11_10;
    let v12_11 = v10_11 + v11_11;
    let v12_12 = v10_12 + v11_12;
    let v12_13 = v10_13 + v11_13;
    let v12_14 = v10_14 + v11_14;
    let v12_15 = v10_15 + v11_15;
    let v13_0 = fence_f32(v12_0);
    let v13_1 = fence_f32(v12_1);
    let v13_2 = fence_f32(v12_2);
    let v13_3 = fence_f32(v12_3);
    let v13_4 = fence_f32(v12_4);
    let v13_5 = fence_f32(v12_5);
    let v13_6 = fence_f32(v12_6);
    let v13_7 = fence_f32(v12_7);
    let v13_8 = fence_f32(v12_8);
    let v13_9 = fence_f32(v12_9);
    let v13_10 = fence_f32(v12_10);
    let v13_11 = fence_f32(v12_11);
    let v13_12 = fence_f32(v12_12);
    let v13_13 = fence_f32(v12_13);
    let v13_14 = fence_f32(v12_14);
    let v13_15 = fence_f32(v12_15);
    let v14_0 = in0[row0.r0 * size.v14_r0 + size.v14_offset];
    let v14_1 = in0[row1.r0 * size.v14_r0 + size.v14_offset];
    let v14_2 = in0[row2.r0 * size.v14_r0 + size.v14_offset];
    let v14_3 = in0[row3.r0 * size.v14_r0 + size.v14_offset];
    let v14_4 = in0[row4.r0 * size.v14_r0 + size.v14_offset];
    let v14_5 = in0[row5.r0 * size.v14_r0 + size.v14_offset];
    let v14_6 = in0[row6.r0 * size.v14_r0 + size.v14_offset];
    let v14_7 = in0[row7.r0 * size.v14_r0 + size.v14_offset];
    let v14_8 = in0[row8.r0 * size.v14_r0 + size.v14_offset];
    let v14_9 = in0[row9.r0 * size.v14_r0 + size.v14_offset];
    let v14_10 = in0[row10.r0 * size.v14_r0 + size.v14_offset];
    let v14_11 = in0[row11.r0 * size.v14_r0 + size.v14_offset];
    let v14_12 = in0[row12.r0 * size.v14_r0 + size.v14_offset];
    let v14_13 = in0[row13.r0 * size.v14_r0 + size.v14_offset];
    let v14_14 = in0[row14.r0 * size.v14_r0 + size.v14_offset];
    let v14_15 = in0[row15.r0 * size.v14_r0 + size.v14_offset];
    let v15_0 = in0[row0.r0 * size.v15_r0 + size.v15_offset];
    let v15_1 = in0[row1.r0 * size.v15_r0 + size.v15_offset];
    let v15_2 = in0[row2.r0 * size.v15_r0 + size.v15_offset];
    let v15_3 = in0[row3.r0 * size.v15_r0 + size.v15_offset];
    let v15_4 = in0[row4.r0 * size.v15_r0 + size.v15_offset];
    let v15_5 = in0[row5.r0 * size.v15_r0 + size.v15_offset];
    let v15_6 = in0[row6.r0 * size.v15_r0 + size.v15_offset];
    let v15_7 = in0[row7.r0 * size.v15_r0 + size.v15_offset];
    let v15_8 = in0[row8.r0 * size.v15_r0 + size.v15_offset];
    let v15_9 = in0[row9.r0 * size.v15_r0 + size.v15_offset];
    let v15_10 = in0[row10.r0 * size.v15_r0 + size.v15_offset];
    let v15_11 = in0[row11.r0 * size.v15_r0 + size.v15_offset];
    let v15_12 = in0[row12.r0 * size.v15_r0 + size.v15_offset];
    let v15_13 = in0[row13.r0 * size.v15_r0 + size.v15_offset];
    let v15_14 = in0[row14.r0 * size.v15_r0 + size.v15_offset];
    let v15_15 = in0[row15.r0 * size.v15_r0 + size.v15_offset];
    let v16_0 = v14_0 + v15_0;
    let v16_1 = v14_1 + v15_1;
    let v16_2 = v14_2 + v15_2;
    let v16_3 = v14_3 + v15_3;
    let v16_4 = v14_4 + v15_4;
    let v16_5 = v14_5 + v15_5;
    let v16_6 = v14_6 + v15_6;
    let v16_7 = v14_7 + v15_7;
    let v16_8 = v14_8 + v15_8;
    let v16_9 = v14_9 + v15_9;
    let v16_10 = v14_10 + v15_10;
    let v16_11 = v14_11 + v15_11;
    let v16_12 = v14_12 + v15_12;
    let v16_13 = v14_13 + v15_13;
    let v16_14 = v14_14 + v15_14;
    let v16_15 = v14_15 + v15_15;
    let v17_0 = fence_f32(v16_0);
    let v17_1 = fence_f32(v16_1);
    let v17_2 = fence_f32(v16_2);
    let v17_3 = fence_f32(v16_3);
    let v17_4 = fence_f32(v16_4);
    let v17_5 = fence_f32(v16_5);
    let v17_6 = fence_f32(v16_6);
    let v17_7 = fence_f32(v16_7);
    let v17_8 = fence_f32(v16_8);
    let v17_9 = fence_f32(v16_9);
    let v17_10 = fence_f32(v16_10);
    let v17_11 = fence_f32(v16_11);
    let v17_12 = fence_f32(v16_12);
    let v17_13 = fence_f32(v16_13);
    let v17_14 = fence_f32(v16_14);
    let v17_15 = fence_f32(v16_15);
    let v18_0 = v13_0 + v17_0;
    let v18_1 = v13_1 + v17_1;
    let v18_2 = v13_2 + v17_2;
    let v18_3 = v13_3 + v17_3;
    let v18_4 = v13_4 + v17_4;
    let v18_5 = v13_5 + v17_5;
    let v18_6 = v13_6 + v17_6;
    let v18_7 = v13_7 + v17_7;
    let v18_8 = v13_8 + v17_8;
    let v18_9 = v13_9 + v17_9;
    let v18_10 = v13_10 + v17_10;
    let v18_11 = v13_11 + v17_11;
    let v18_12 = v13_12 + v17_12;
    let v18_13 = v13_13 + v17_13;
    let v18_14 = v13_14 + v17_14;
    let v18_15 = v13_15 + v17_15;
    let v19_0 = fence_f32(v18_0);
    let v19_1 = fence_f32(v18_1);
    let v19_2 = fence_f32(v18_2);
    let v19_3 = fence_f32(v18_3);
    let v19_4 = fence_f32(v18_4);
    let v19_5 = fence_f32(v18_5);
    let v19_6 = fence_f32(v18_6);
    let v19_7 = fence_f32(v18_7);
    let v19_8 = fence_f32(v18_8);
    let v19_9 = fence_f32(v18_9);
    let v19_10 = fence_f32(v18_10);
    let v19_11 = fence_f32(v18_11);
    let v19_12 = fence_f32(v18_12);
    let v19_13 = fence_f32(v18_13);
    let v19_14 = fence_f32(v18_14);
    let v19_15 = fence_f32(v18_15);
    let v20_0 = v9_0 + v19_0;
    let v20_1 = v9_1 + v19_1;
    let v20_2 = v9_2 + v19_2;
    let v20_3 = v9_3 + v19_3;
    let v20_4 = v9_4 + v19_4;
    let v20_5 = v9_5 + v19_5;
    let v20_6 = v9_6 + v19_6;
    let v20_7 = v9_7 + v19_7;
    let v20_8 = v9_8 + v19_8;
    let v20_9 = v9_9 + v19_9;
    let v20_10 = v9_10 + v19_10;
    let v20_11 = v9_11 + v19_11;
    let v20_12 = v9_12 + v19_12;
    let v20_13 = v9_13 + v19_13;
    let v20_14 = v9_14 + v19_14;
    let v20_15 = v9_15 + v19_15;
    let v21_0 = fence_f32(v20_0);
    let v21_1 = fence_f32(v20_1);
    let v21_2 = fence_f32(v20_2);
    let v21_3 = fence_f32(v20_3);
    let v21_4 = fence_f32(v20_4);
    let v21_5 = fence_f32(v20_5);
    let v21_6 = fence_f32(v20_6);
    let v21_7 = fence_f32(v20_7);
    let v21_8 = fence_f32(v20_8);
    let v21_9 = fence_f32(v20_9);
    let v21_10 = fence_f32(v20_10);
    let v21_11 = fence_f32(v20_11);
    let v21_12 = fence_f32(v20_12);
    let v21_13 = fence_f32(v20_13);
    let v21_14 = fence_f32(v20_14);
    let v21_15 = fence_f32(v20_15);
    let v22_0 = v21_0;
    let v22_1 = v21_1;
    let v22_2 = v21_2;
    let v22_3 = v21_3;
    let v22_4 = v21_4;
    let v22_5 = v21_5;
    let v22_6 = v21_6;
    let v22_7 = v21_7;
    let v22_8 = v21_8;
    let v22_9 = v21_9;
    let v22_10 = v21_10;
    let v22_11 = v21_11;
    let v22_12 = v21_12;
    let v22_13 = v21_13;
    let v22_14 = v21_14;
    let v22_15 = v21_15;
    if (row0.inside) { out1[row0.r0 + size.store0_offset] = v22_0; }
    if (row1.inside) { out1[row1.r0 + size.store0_offset] = v22_1; }
    if (row2.inside) { out1[row2.r0 + size.store0_offset] = v22_2; }
    if (row3.inside) { out1[row3.r0 + size.store0_offset] = v22_3; }
    if (row4.inside) { out1[row4.r0 + size.store0_offset] = v22_4; }
    if (row5.inside) { out1[row5.r0 + size.store0_offset] = v22_5; }
    if (row6.inside) { out1[row6.r0 + size.store0_offset] = v22_6; }
    if (row7.inside) { out1[row7.r0 + size.store0_offset] = v22_7; }
    if (row8.inside) { out1[row8.r0 + size.store0_offset] = v22_8; }
    if (row9.inside) { out1[row9.r0 + size.store0_offset] = v22_9; }
    if (row10.inside) { out1[row10.r0 + size.store0_offset] = v22_10; }
    if (row11.inside) { out1[row11.r0 + size.store0_offset] = v22_11; }
    if (row12.inside) { out1[row12.r0 + size.store0_offset] = v22_12; }
    if (row13.inside) { out1[row13.r0 + size.store0_offset] = v22_13; }
    if (row14.inside) { out1[row14.r0 + size.store0_offset] = v22_14; }
    if (row15.inside) { out1[row15.r0 + size.store0_offset] = v22_15; }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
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
    v0_r0: u32,
    v0_offset: u32,
    v1_r0: u32,
    v1_offset: u32,
    v4_r0: u32,
    v4_offset: u32,
    v5_r0: u32,
    v5_offset: u32,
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

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let first_row = group * 4096u + thread * 1u;

    let row0 = locate_row(first_row + 0u);
    let row1 = locate_row(first_row + 256u);
    let row2 = locate_row(first_row + 512u);
    let row3 = locate_row(first_row + 768u);
    let row4 = locate_row(first_row + 1024u);
    let row5 = locate_row(first_row + 1280u);
    let row6 = locate_row(first_row + 1536u);
    let row7 = locate_row(first_row + 1792u);
    let row8 = locate_row(first_row + 2048u);
    let row9 = locate_row(first_row + 2304u);
    let row10 = locate_row(first_row + 2560u);
    let row11 = locate_row(first_row + 2816u);
    let row12 = locate_row(first_row + 3072u);
    let row13 = locate_row(first_row + 3328u);
    let row14 = locate_row(first_row + 3584u);
    let row15 = locate_row(first_row + 3840u);
    let v0_0 = in0[row0.r0 * size.v0_r0 + size.v0_offset];
    let v0_1 = in0[row1.r0 * size.v0_r0 + size.v0_offset];
    let v0_2 = in0[row2.r0 * size.v0_r0 + size.v0_offset];
    let v0_3 = in0[row3.r0 * size.v0_r0 + size.v0_offset];
    let v0_4 = in0[row4.r0 * size.v0_r0 + size.v0_offset];
    let v0_5 = in0[row5.r0 * size.v0_r0 + size.v0_offset];
    let v0_6 = in0[row6.r0 * size.v0_r0 + size.v0_offset];
    let v0_7 = in0[row7.r0 * size.v0_r0 + size.v0_offset];
    let v0_8 = in0[row8.r0 * size.v0_r0 + size.v0_offset];
    let v0_9 = in0[row9.r0 * size.v0_r0 + size.v0_offset];
    let v0_10 = in0[row10.r0 * size.v0_r0 + size.v0_offset];
    let v0_11 = in0[row11.r0 * size.v0_r0 + size.v0_offset];
    let v0_12 = in0[row12.r0 * size.v0_r0 + size.v0_offset];
    let v0_13 = in0[row13.r0 * size.v0_r0 + size.v0_offset];
    let v0_14 = in0[row14.r0 * size.v0_r0 + size.v0_offset];
    let v0_15 = in0[row15.r0 * size.v0_r0 + size.v0_offset];
    let v1_0 = in0[row0.r0 * size.v1_r0 + size.v1_offset];
    let v1_1 = in0[row1.r0 * size.v1_r0 + size.v1_offset];
    let v1_2 = in0[row2.r0 * size.v1_r0 + size.v1_offset];
    let v1_3 = in0[row3.r0 * size.v1_r0 + size.v1_offset];
    let v1_4 = in0[row4.r0 * size.v1_r0 + size.v1_offset];
    let v1_5 = in0[row5.r0 * size.v1_r0 + size.v1_offset];
    let v1_6 = in0[row6.r0 * size.v1_r0 + size.v1_offset];
    let v1_7 = in0[row7.r0 * size.v1_r0 + size.v1_offset];
    let v1_8 = in0[row8.r0 * size.v1_r0 + size.v1_offset];
    let v1_9 = in0[row9.r0 * size.v1_r0 + size.v1_offset];
    let v1_10 = in0[row10.r0 * size.v1_r0 + size.v1_offset];
    let v1_11 = in0[row11.r0 * size.v1_r0 + size.v1_offset];
    let v1_12 = in0[row12.r0 * size.v1_r0 + size.v1_offset];
    let v1_13 = in0[row13.r0 * size.v1_r0 + size.v1_offset];
    let v1_14 = in0[row14.r0 * size.v1_r0 + size.v1_offset];
    let v1_15 = in0[row15.r0 * size.v1_r0 + size.v1_offset];
    let v2_0 = v0_0 + v1_0;
    let v2_1 = v0_1 + v1_1;
    let v2_2 = v0_2 + v1_2;
    let v2_3 = v0_3 + v1_3;
    let v2_4 = v0_4 + v1_4;
    let v2_5 = v0_5 + v1_5;
    let v2_6 = v0_6 + v1_6;
    let v2_7 = v0_7 + v1_7;
    let v2_8 = v0_8 + v1_8;
    let v2_9 = v0_9 + v1_9;
    let v2_10 = v0_10 + v1_10;
    let v2_11 = v0_11 + v1_11;
    let v2_12 = v0_12 + v1_12;
    let v2_13 = v0_13 + v1_13;
    let v2_14 = v0_14 + v1_14;
    let v2_15 = v0_15 + v1_15;
    let v3_0 = fence_f32(v2_0);
    let v3_1 = fence_f32(v2_1);
    let v3_2 = fence_f32(v2_2);
    let v3_3 = fence_f32(v2_3);
    let v3_4 = fence_f32(v2_4);
    let v3_5 = fence_f32(v2_5);
    let v3_6 = fence_f32(v2_6);
    let v3_7 = fence_f32(v2_7);
    let v3_8 = fence_f32(v2_8);
    let v3_9 = fence_f32(v2_9);
    let v3_10 = fence_f32(v2_10);
    let v3_11 = fence_f32(v2_11);
    let v3_12 = fence_f32(v2_12);
    let v3_13 = fence_f32(v2_13);
    let v3_14 = fence_f32(v2_14);
    let v3_15 = fence_f32(v2_15);
    let v4_0 = in0[row0.r0 * size.v4_r0 + size.v4_offset];
    let v4_1 = in0[row1.r0 * size.v4_r0 + size.v4_offset];
    let v4_2 = in0[row2.r0 * size.v4_r0 + size.v4_offset];
    let v4_3 = in0[row3.r0 * size.v4_r0 + size.v4_offset];
    let v4_4 = in0[row4.r0 * size.v4_r0 + size.v4_offset];
    let v4_5 = in0[row5.r0 * size.v4_r0 + size.v4_offset];
    let v4_6 = in0[row6.r0 * size.v4_r0 + size.v4_offset];
    let v4_7 = in0[row7.r0 * size.v4_r0 + size.v4_offset];
    let v4_8 = in0[row8.r0 * size.v4_r0 + size.v4_offset];
    let v4_9 = in0[row9.r0 * size.v4_r0 + size.v4_offset];
    let v4_10 = in0[row10.r0 * size.v4_r0 + size.v4_offset];
    let v4_11 = in0[row11.r0 * size.v4_r0 + size.v4_offset];
    let v4_12 = in0[row12.r0 * size.v4_r0 + size.v4_offset];
    let v4_13 = in0[row13.r0 * size.v4_r0 + size.v4_offset];
    let v4_14 = in0[row14.r0 * size.v4_r0 + size.v4_offset];
    let v4_15 = in0[row15.r0 * size.v4_r0 + size.v4_offset];
    let v5_0 = in0[row0.r0 * size.v5_r0 + size.v5_offset];
    let v5_1 = in0[row1.r0 * size.v5_r0 + size.v5_offset];
    let v5_2 = in0[row2.r0 * size.v5_r0 + size.v5_offset];
    let v5_3 = in0[row3.r0 * size.v5_r0 + size.v5_offset];
    let v5_4 = in0[row4.r0 * size.v5_r0 + size.v5_offset];
    let v5_5 = in0[row5.r0 * size.v5_r0 + size.v5_offset];
    let v5_6 = in0[row6.r0 * size.v5_r0 + size.v5_offset];
    let v5_7 = in0[row7.r0 * size.v5_r0 + size.v5_offset];
    let v5_8 = in0[row8.r0 * size.v5_r0 + size.v5_offset];
    let v5_9 = in0[row9.r0 * size.v5_r0 + size.v5_offset];
    let v5_10 = in0[row10.r0 * size.v5_r0 + size.v5_offset];
    let v5_11 = in0[row11.r0 * size.v5_r0 + size.v5_offset];
    let v5_12 = in0[row12.r0 * size.v5_r0 + size.v5_offset];
    let v5_13 = in0[row13.r0 * size.v5_r0 + size.v5_offset];
    let v5_14 = in0[row14.r0 * size.v5_r0 + size.v5_offset];
    let v5_15 = in0[row15.r0 * size.v5_r0 + size.v5_offset];
    let v6_0 = v4_0 + v5_0;
    let v6_1 = v4_1 + v5_1;
    let v6_2 = v4_2 + v5_2;
    let v6_3 = v4_3 + v5_3;
    let v6_4 = v4_4 + v5_4;
    let v6_5 = v4_5 + v5_5;
    let v6_6 = v4_6 + v5_6;
    let v6_7 = v4_7 + v5_7;
    let v6_8 = v4_8 + v5_8;
    let v6_9 = v4_9 + v5_9;
    let v6_10 = v4_10 + v5_10;
    let v6_11 = v4_11 + v5_11;
    let v6_12 = v4_12 + v5_12;
    let v6_13 = v4_13 + v5_13;
    let v6_14 = v4_14 + v5_14;
    let v6_15 = v4_15 + v5_15;
    let v7_0 = fence_f32(v6_0);
    let v7_1 = fence_f32(v6_1);
    let v7_2 = fence_f32(v6_2);
    let v7_3 = fence_f32(v6_3);
    let v7_4 = fence_f32(v6_4);
    let v7_5 = fence_f32(v6_5);
    let v7_6 = fence_f32(v6_6);
    let v7_7 = fence_f32(v6_7);
    let v7_8 = fence_f32(v6_8);
    let v7_9 = fence_f32(v6_9);
    let v7_10 = fence_f32(v6_10);
    let v7_11 = fence_f32(v6_11);
    let v7_12 = fence_f32(v6_12);
    let v7_13 = fence_f32(v6_13);
    let v7_14 = fence_f32(v6_14);
    let v7_15 = fence_f32(v6_15);
    let v8_0 = v3_0 + v7_0;
    let v8_1 = v3_1 + v7_1;
    let v8_2 = v3_2 + v7_2;
    let v8_3 = v3_3 + v7_3;
    let v8_4 = v3_4 + v7_4;
    let v8_5 = v3_5 + v7_5;
    let v8_6 = v3_6 + v7_6;
    let v8_7 = v3_7 + v7_7;
    let v8_8 = v3_8 + v7_8;
    let v8_9 = v3_9 + v7_9;
    let v8_10 = v3_10 + v7_10;
    let v8_11 = v3_11 + v7_11;
    let v8_12 = v3_12 + v7_12;
    let v8_13 = v3_13 + v7_13;
    let v8_14 = v3_14 + v7_14;
    let v8_15 = v3_15 + v7_15;
    let v9_0 = fence_f32(v8_0);
    let v9_1 = fence_f32(v8_1);
    let v9_2 = fence_f32(v8_2);
    let v9_3 = fence_f32(v8_3);
    let v9_4 = fence_f32(v8_4);
    let v9_5 = fence_f32(v8_5);
    let v9_6 = fence_f32(v8_6);
    let v9_7 = fence_f32(v8_7);
    let v9_8 = fence_f32(v8_8);
    let v9_9 = fence_f32(v8_9);
    let v9_10 = fence_f32(v8_10);
    let v9_11 = fence_f32(v8_11);
    let v9_12 = fence_f32(v8_12);
    let v9_13 = fence_f32(v8_13);
    let v9_14 = fence_f32(v8_14);
    let v9_15 = fence_f32(v8_15);
    let v10_0 = v9_0;
    let v10_1 = v9_1;
    let v10_2 = v9_2;
    let v10_3 = v9_3;
    let v10_4 = v9_4;
    let v10_5 = v9_5;
    let v10_6 = v9_6;
    let v10_7 = v9_7;
    let v10_8 = v9_8;
    let v10_9 = v9_9;
    let v10_10 = v9_10;
    let v10_11 = v9_11;
    let v10_12 = v9_12;
    let v10_13 = v9_13;
    let v10_14 = v9_14;
    let v10_15 = v9_15;
    if (row0.inside) { out1[row0.r0 + size.store0_offset] = v10_0; }
    if (row1.inside) { out1[row1.r0 + size.store0_offset] = v10_1; }
    if (row2.inside) { out1[row2.r0 + size.store0_offset] = v10_2; }
    if (row3.inside) { out1[row3.r0 + size.store0_offset] = v10_3; }
    if (row4.inside) { out1[row4.r0 + size.store0_offset] = v10_4; }
    if (row5.inside) { out1[row5.r0 + size.store0_offset] = v10_5; }
    if (row6.inside) { out1[row6.r0 + size.store0_offset] = v10_6; }
    if (row7.inside) { out1[row7.r0 + size.store0_offset] = v10_7; }
    if (row8.inside) { out1[row8.r0 + size.store0_offset] = v10_8; }
    if (row9.inside) { out1[row9.r0 + size.store0_offset] = v10_9; }
    if (row10.inside) { out1[row10.r0 + size.store0_offset] = v10_10; }
    if (row11.inside) { out1[row11.r0 + size.store0_offset] = v10_11; }
    if (row12.inside) { out1[row12.r0 + size.store0_offset] = v10_12; }
    if (row13.inside) { out1[row13.r0 + size.store0_offset] = v10_13; }
    if (row14.inside) { out1[row14.r0 + size.store0_offset] = v10_14; }
    if (row15.inside) { out1[row15.r0 + size.store0_offset] = v10_15; }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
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
    r1: u32,
    v0_offset: u32,
    v4_r0: u32,
    v4_offset: u32,
    store0_r0: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<f32>;
@group(0) @binding(2) var<storage, read_write> out1: array<vec4<f32>>;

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

// Counting on is far cheaper than dividing again.
fn next_row(row: Row, flat: u32) -> Row {
    var carry = u32(flat < size.rows);
    let r1 = row.r1 + carry;
    carry = u32(r1 == size.r1);
    return Row(
        row.r0 + carry,
        select(r1, 0u, r1 == size.r1),
        flat < size.rows,
    );
}

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let first_row = group * 4096u + thread * 4u;

    let row0 = locate_row(first_row + 0u);
    let row0_1 = next_row(row0, first_row + 1u);
    let row0_2 = next_row(row0_1, first_row + 2u);
    let row0_3 = next_row(row0_2, first_row + 3u);
    let row1 = locate_row(first_row + 1024u);
    let row1_1 = next_row(row1, first_row + 1025u);
    let row1_2 = next_row(row1_1, first_row + 1026u);
    let row1_3 = next_row(row1_2, first_row + 1027u);
    let row2 = locate_row(first_row + 2048u);
    let row2_1 = next_row(row2, first_row + 2049u);
    let row2_2 = next_row(row2_1, first_row + 2050u);
    let row2_3 = next_row(row2_2, first_row + 2051u);
    let row3 = locate_row(first_row + 3072u);
    let row3_1 = next_row(row3, first_row + 3073u);
    let row3_2 = next_row(row3_1, first_row + 3074u);
    let row3_3 = next_row(row3_2, first_row + 3075u);
    let v0_0_0 = row0.r1 + size.v0_offset;
    let v0_0_1 = row0_1.r1 + size.v0_offset;
    let v0_0_2 = row0_2.r1 + size.v0_offset;
    let v0_0_3 = row0_3.r1 + size.v0_offset;
    let v0_1_0 = row1.r1 + size.v0_offset;
    let v0_1_1 = row1_1.r1 + size.v0_offset;
    let v0_1_2 = row1_2.r1 + size.v0_offset;
    let v0_1_3 = row1_3.r1 + size.v0_offset;
    let v0_2_0 = row2.r1 + size.v0_offset;
    let v0_2_1 = row2_1.r1 + size.v0_offset;
    let v0_2_2 = row2_2.r1 + size.v0_offset;
    let v0_2_3 = row2_3.r1 + size.v0_offset;
    let v0_3_0 = row3.r1 + size.v0_offset;
    let v0_3_1 = row3_1.r1 + size.v0_offset;
    let v0_3_2 = row3_2.r1 + size.v0_offset;
    let v0_3_3 = row3_3.r1 + size.v0_offset;
    let v1 = u32(1);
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
    let v3 = f32(0.0);
    let v4_0_0 = in0[row0.r0 * size.v4_r0 + size.v4_offset];
    let v4_0_1 = in0[row0_1.r0 * size.v4_r0 + size.v4_offset];
    let v4_0_2 = in0[row0_2.r0 * size.v4_r0 + size.v4_offset];
    let v4_0_3 = in0[row0_3.r0 * size.v4_r0 + size.v4_offset];
    let v4_1_0 = in0[row1.r0 * size.v4_r0 + size.v4_offset];
    let v4_1_1 = in0[row1_1.r0 * size.v4_r0 + size.v4_offset];
    let v4_1_2 = in0[row1_2.r0 * size.v4_r0 + size.v4_offset];
    let v4_1_3 = in0[row1_3.r0 * size.v4_r0 + size.v4_offset];
    let v4_2_0 = in0[row2.r0 * size.v4_r0 + size.v4_offset];
    let v4_2_1 = in0[row2_1.r0 * size.v4_r0 + size.v4_offset];
    let v4_2_2 = in0[row2_2.r0 * size.v4_r0 + size.v4_offset];
    let v4_2_3 = in0[row2_3.r0 * size.v4_r0 + size.v4_offset];
    let v4_3_0 = in0[row3.r0 * size.v4_r0 + size.v4_offset];
    let v4_3_1 = in0[row3_1.r0 * size.v4_r0 + size.v4_offset];
    let v4_3_2 = in0[row3_2.r0 * size.v4_r0 + size.v4_offset];
    let v4_3_3 = in0[row3_3.r0 * size.v4_r0 + size.v4_offset];
    let v5_0_0 = v3 + v4_0_0;
    let v5_0_1 = v3 + v4_0_1;
    let v5_0_2 = v3 + v4_0_2;
    let v5_0_3 = v3 + v4_0_3;
    let v5_1_0 = v3 + v4_1_0;
    let v5_1_1 = v3 + v4_1_1;
    let v5_1_2 = v3 + v4_1_2;
    let v5_1_3 = v3 + v4_1_3;
    let v5_2_0 = v3 + v4_2_0;
    let v5_2_1 = v3 + v4_2_1;
    let v5_2_2 = v3 + v4_2_2;
    let v5_2_3 = v3 + v4_2_3;
    let v5_3_0 = v3 + v4_3_0;
    let v5_3_1 = v3 + v4_3_1;
    let v5_3_2 = v3 + v4_3_2;
    let v5_3_3 = v3 + v4_3_3;
    let v6_0_0 = fence_f32(v5_0_0);
    let v6_0_1 = fence_f32(v5_0_1);
    let v6_0_2 = fence_f32(v5_0_2);
    let v6_0_3 = fence_f32(v5_0_3);
    let v6_1_0 = fence_f32(v5_1_0);
    let v6_1_1 = fence_f32(v5_1_1);
    let v6_1_2 = fence_f32(v5_1_2);
    let v6_1_3 = fence_f32(v5_1_3);
    let v6_2_0 = fence_f32(v5_2_0);
    let v6_2_1 = fence_f32(v5_2_1);
    let v6_2_2 = fence_f32(v5_2_2);
    let v6_2_3 = fence_f32(v5_2_3);
    let v6_3_0 = fence_f32(v5_3_0);
    let v6_3_1 = fence_f32(v5_3_1);
    let v6_3_2 = fence_f32(v5_3_2);
    let v6_3_3 = fence_f32(v5_3_3);
    let v7_0_0 = select(v6_0_0, v3, v2_0_0);
    let v7_0_1 = select(v6_0_1, v3, v2_0_1);
    let v7_0_2 = select(v6_0_2, v3, v2_0_2);
    let v7_0_3 = select(v6_0_3, v3, v2_0_3);
    let v7_1_0 = select(v6_1_0, v3, v2_1_0);
    let v7_1_1 = select(v6_1_1, v3, v2_1_1);
    let v7_1_2 = select(v6_1_2, v3, v2_1_2);
    let v7_1_3 = select(v6_1_3, v3, v2_1_3);
    let v7_2_0 = select(v6_2_0, v3, v2_2_0);
    let v7_2_1 = select(v6_2_1, v3, v2_2_1);
    let v7_2_2 = select(v6_2_2, v3, v2_2_2);
    let v7_2_3 = select(v6_2_3, v3, v2_2_3);
    let v7_3_0 = select(v6_3_0, v3, v2_3_0);
    let v7_3_1 = select(v6_3_1, v3, v2_3_1);
    let v7_3_2 = select(v6_3_2, v3, v2_3_2);
    let v7_3_3 = select(v6_3_3, v3, v2_3_3);
    let v8_0_0 = v7_0_0;
    let v8_0_1 = v7_0_1;
    let v8_0_2 = v7_0_2;
    let v8_0_3 = v7_0_3;
    let v8_1_0 = v7_1_0;
    let v8_1_1 = v7_1_1;
    let v8_1_2 = v7_1_2;
    let v8_1_3 = v7_1_3;
    let v8_2_0 = v7_2_0;
    let v8_2_1 = v7_2_1;
    let v8_2_2 = v7_2_2;
    let v8_2_3 = v7_2_3;
    let v8_3_0 = v7_3_0;
    let v8_3_1 = v7_3_1;
    let v8_3_2 = v7_3_2;
    let v8_3_3 = v7_3_3;
    if (row0.inside) { out1[(row0.r0 * size.store0_r0 + row0.r1 + size.store0_offset) >> 2u] = vec4<f32>(v8_0_0, v8_0_1, v8_0_2, v8_0_3); }
    if (row1.inside) { out1[(row1.r0 * size.store0_r0 + row1.r1 + size.store0_offset) >> 2u] = vec4<f32>(v8_1_0, v8_1_1, v8_1_2, v8_1_3); }
    if (row2.inside) { out1[(row2.r0 * size.store0_r0 + row2.r1 + size.store0_offset) >> 2u] = vec4<f32>(v8_2_0, v8_2_1, v8_2_2, v8_2_3); }
    if (row3.inside) { out1[(row3.r0 * size.store0_r0 + row3.r1 + size.store0_offset) >> 2u] = vec4<f32>(v8_3_0, v8_3_1, v8_3_2, v8_3_3); }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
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
    v0_r0: u32,
    v0_offset: u32,
    v1: u32,
    v6_offset: u32,
    store0_r0: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> in1: array<f32>;
@group(0) @binding(3) var<storage, read_write> out2: array<vec4<f32>>;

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
    let m4_2 = a.f0 + b.f0;
    let m4_3 = fence_f32(m4_2);
    return State0(m4_3);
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

// Sklansky's scan: at each level, the second half of every run merges in the last prefix of the
// first. All prefixes so round along one tree, and a sum of positive terms never falls.
fn rearrange0(thread: u32) {
    workgroupBarrier();
    let first = unbanked(thread * 16u);
    var e0 = read0(first ^ unbanked(0u));
    var e1 = read0(first ^ unbanked(1u));
    var e2 = read0(first ^ unbanked(2u));
    var e3 = read0(first ^ unbanked(3u));
    var e4 = read0(first ^ unbanked(4u));
    var e5 = read0(first ^ unbanked(5u));
    var e6 = read0(first ^ unbanked(6u));
    var e7 = read0(first ^ unbanked(7u));
    var e8 = read0(first ^ unbanked(8u));
    var e9 = read0(first ^ unbanked(9u));
    var e10 = read0(first ^ unbanked(10u));
    var e11 = read0(first ^ unbanked(11u));
    var e12 = read0(first ^ unbanked(12u));
    var e13 = read0(first ^ unbanked(13u));
    var e14 = read0(first ^ unbanked(14u));
    var e15 = read0(first ^ unbanked(15u));
    e1 = merge0(e0, e1);
    e3 = merge0(e2, e3);
    e5 = merge0(e4, e5);
    e7 = merge0(e6, e7);
    e9 = merge0(e8, e9);
    e11 = merge0(e10, e11);
    e13 = merge0(e12, e13);
    e15 = merge0(e14, e15);
    e2 = merge0(e1, e2);
    e3 = merge0(e1, e3);
    e6 = merge0(e5, e6);
    e7 = merge0(e5, e7);
    e10 = merge0(e9, e10);
    e11 = merge0(e9, e11);
    e14 = merge0(e13, e14);
    e15 = merge0(e13, e15);
    e4 = merge0(e3, e4);
    e5 = merge0(e3, e5);
    e6 = merge0(e3, e6);
    e7 = merge0(e3, e7);
    e12 = merge0(e11, e12);
    e13 = merge0(e11, e13);
    e14 = merge0(e11, e14);
    e15 = merge0(e11, e15);
    e8 = merge0(e7, e8);
    e9 = merge0(e7, e9);
    e10 = merge0(e7, e10);
    e11 = merge0(e7, e11);
    e12 = merge0(e7, e12);
    e13 = merge0(e7, e13);
    e14 = merge0(e7, e14);
    e15 = merge0(e7, e15);
    for (var half = 1u; half < LANES; half *= 2u) {
        // One barrier will do: a lane writes only at the level at which it ends a first half.
        if ((thread & (2u * half - 1u)) == half - 1u) {
            write0(first, e15);
        }
        workgroupBarrier();
        if ((thread & half) != 0u) {
            let earlier = read0(unbanked(((thread & ~(half - 1u)) - 1u) * 16u));
            e0 = merge0(earlier, e0);
            e1 = merge0(earlier, e1);
            e2 = merge0(earlier, e2);
            e3 = merge0(earlier, e3);
            e4 = merge0(earlier, e4);
            e5 = merge0(earlier, e5);
            e6 = merge0(earlier, e6);
            e7 = merge0(earlier, e7);
            e8 = merge0(earlier, e8);
            e9 = merge0(earlier, e9);
            e10 = merge0(earlier, e10);
            e11 = merge0(earlier, e11);
            e12 = merge0(earlier, e12);
            e13 = merge0(earlier, e13);
            e14 = merge0(earlier, e14);
            e15 = merge0(earlier, e15);
        }
    }
    workgroupBarrier();
    write0(first ^ unbanked(0u), e0);
    write0(first ^ unbanked(1u), e1);
    write0(first ^ unbanked(2u), e2);
    write0(first ^ unbanked(3u), e3);
    write0(first ^ unbanked(4u), e4);
    write0(first ^ unbanked(5u), e5);
    write0(first ^ unbanked(6u), e6);
    write0(first ^ unbanked(7u), e7);
    write0(first ^ unbanked(8u), e8);
    write0(first ^ unbanked(9u), e9);
    write0(first ^ unbanked(10u), e10);
    write0(first ^ unbanked(11u), e11);
    write0(first ^ unbanked(12u), e12);
    write0(first ^ unbanked(13u), e13);
    write0(first ^ unbanked(14u), e14);
    write0(first ^ unbanked(15u), e15);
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
    let v1 = bitcast<f32>(size.v1);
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
    let v3_0_0_0 = fence_f32(v2_0_0_0);
    let v3_0_0_1 = fence_f32(v2_0_0_1);
    let v3_0_0_2 = fence_f32(v2_0_0_2);
    let v3_0_0_3 = fence_f32(v2_0_0_3);
    let v3_0_1_0 = fence_f32(v2_0_1_0);
    let v3_0_1_1 = fence_f32(v2_0_1_1);
    let v3_0_1_2 = fence_f32(v2_0_1_2);
    let v3_0_1_3 = fence_f32(v2_0_1_3);
    let v3_0_2_0 = fence_f32(v2_0_2_0);
    let v3_0_2_1 = fence_f32(v2_0_2_1);
    let v3_0_2_2 = fence_f32(v2_0_2_2);
    let v3_0_2_3 = fence_f32(v2_0_2_3);
    let v3_0_3_0 = fence_f32(v2_0_3_0);
    let v3_0_3_1 = fence_f32(v2_0_3_1);
    let v3_0_3_2 = fence_f32(v2_0_3_2);
    let v3_0_3_3 = fence_f32(v2_0_3_3);
    let state0_0_0_0 = State0(v3_0_0_0);
    let state0_0_0_1 = State0(v3_0_0_1);
    let state0_0_0_2 = State0(v3_0_0_2);
    let state0_0_0_3 = State0(v3_0_0_3);
    let state0_0_1_0 = State0(v3_0_1_0);
    let state0_0_1_1 = State0(v3_0_1_1);
    let state0_0_1_2 = State0(v3_0_1_2);
    let state0_0_1_3 = State0(v3_0_1_3);
    let state0_0_2_0 = State0(v3_0_2_0);
    let state0_0_2_1 = State0(v3_0_2_1);
    let state0_0_2_2 = State0(v3_0_2_2);
    let state0_0_2_3 = State0(v3_0_2_3);
    let state0_0_3_0 = State0(v3_0_3_0);
    let state0_0_3_1 = State0(v3_0_3_1);
    let state0_0_3_2 = State0(v3_0_3_2);
    let state0_0_3_3 = State0(v3_0_3_3);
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
    let v6_0 = in1[row0.r0 + size.v6_offset];
    let v7_0_0_0 = v6_0 + total0_0_0_0.f0;
    let v7_0_0_1 = v6_0 + total0_0_0_1.f0;
    let v7_0_0_2 = v6_0 + total0_0_0_2.f0;
    let v7_0_0_3 = v6_0 + total0_0_0_3.f0;
    let v7_0_1_0 = v6_0 + total0_0_1_0.f0;
    let v7_0_1_1 = v6_0 + total0_0_1_1.f0;
    let v7_0_1_2 = v6_0 + total0_0_1_2.f0;
    let v7_0_1_3 = v6_0 + total0_0_1_3.f0;
    let v7_0_2_0 = v6_0 + total0_0_2_0.f0;
    let v7_0_2_1 = v6_0 + total0_0_2_1.f0;
    let v7_0_2_2 = v6_0 + total0_0_2_2.f0;
    let v7_0_2_3 = v6_0 + total0_0_2_3.f0;
    let v7_0_3_0 = v6_0 + total0_0_3_0.f0;
    let v7_0_3_1 = v6_0 + total0_0_3_1.f0;
    let v7_0_3_2 = v6_0 + total0_0_3_2.f0;
    let v7_0_3_3 = v6_0 + total0_0_3_3.f0;
    let v8_0_0_0 = fence_f32(v7_0_0_0);
    let v8_0_0_1 = fence_f32(v7_0_0_1);
    let v8_0_0_2 = fence_f32(v7_0_0_2);
    let v8_0_0_3 = fence_f32(v7_0_0_3);
    let v8_0_1_0 = fence_f32(v7_0_1_0);
    let v8_0_1_1 = fence_f32(v7_0_1_1);
    let v8_0_1_2 = fence_f32(v7_0_1_2);
    let v8_0_1_3 = fence_f32(v7_0_1_3);
    let v8_0_2_0 = fence_f32(v7_0_2_0);
    let v8_0_2_1 = fence_f32(v7_0_2_1);
    let v8_0_2_2 = fence_f32(v7_0_2_2);
    let v8_0_2_3 = fence_f32(v7_0_2_3);
    let v8_0_3_0 = fence_f32(v7_0_3_0);
    let v8_0_3_1 = fence_f32(v7_0_3_1);
    let v8_0_3_2 = fence_f32(v7_0_3_2);
    let v8_0_3_3 = fence_f32(v7_0_3_3);
    if (row0.inside && column0.inside) { out2[(column0.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 2u] = vec4<f32>(v8_0_0_0, v8_0_0_1, v8_0_0_2, v8_0_0_3); }
    if (row0.inside && column1.inside) { out2[(column1.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 2u] = vec4<f32>(v8_0_1_0, v8_0_1_1, v8_0_1_2, v8_0_1_3); }
    if (row0.inside && column2.inside) { out2[(column2.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 2u] = vec4<f32>(v8_0_2_0, v8_0_2_1, v8_0_2_2, v8_0_2_3); }
    if (row0.inside && column3.inside) { out2[(column3.c0 + row0.r0 * size.store0_r0 + size.store0_offset) >> 2u] = vec4<f32>(v8_0_3_0, v8_0_3_1, v8_0_3_2, v8_0_3_3); }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// Shuffles positions in workgroup memory, so that threads a power of two apart use different banks.
// It distributes over `^`.
fn unbanked(at: u32) -> u32 {
    return at ^ (((at >> 4u) ^ (at >> 9u)) & 31u);
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}
