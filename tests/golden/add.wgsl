/*
b0: input float32[33554432]
b1: input float32[33554432]
b2: output float32[33554432]
kernel rows(r0:33554432) columns()
  v0 = b0[r0]
  v1 = b1[r0]
  v2 = add(v0, v1): float32
  b2[r0] = v2
  tiling rows: 256 threads x 4 loads x 4 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
*/

// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    zero: u32,
    grid_width: u32,
    first_group: u32,
    end_group: u32,
    rows: u32,
    v0_offset: u32,
    v1_offset: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> in1: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> out2: array<vec4<f32>>;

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
    let first_row = group * 4096u + thread * 4u;

    let row0 = locate_row(first_row + 0u);
    let row1 = locate_row(first_row + 1024u);
    let row2 = locate_row(first_row + 2048u);
    let row3 = locate_row(first_row + 3072u);
    let v0_0 = in0[(row0.r0 + size.v0_offset) >> 2u];
    let v0_0_0 = v0_0.x;
    let v0_0_1 = v0_0.y;
    let v0_0_2 = v0_0.z;
    let v0_0_3 = v0_0.w;
    let v0_1 = in0[(row1.r0 + size.v0_offset) >> 2u];
    let v0_1_0 = v0_1.x;
    let v0_1_1 = v0_1.y;
    let v0_1_2 = v0_1.z;
    let v0_1_3 = v0_1.w;
    let v0_2 = in0[(row2.r0 + size.v0_offset) >> 2u];
    let v0_2_0 = v0_2.x;
    let v0_2_1 = v0_2.y;
    let v0_2_2 = v0_2.z;
    let v0_2_3 = v0_2.w;
    let v0_3 = in0[(row3.r0 + size.v0_offset) >> 2u];
    let v0_3_0 = v0_3.x;
    let v0_3_1 = v0_3.y;
    let v0_3_2 = v0_3.z;
    let v0_3_3 = v0_3.w;
    let v1_0 = in1[(row0.r0 + size.v1_offset) >> 2u];
    let v1_0_0 = v1_0.x;
    let v1_0_1 = v1_0.y;
    let v1_0_2 = v1_0.z;
    let v1_0_3 = v1_0.w;
    let v1_1 = in1[(row1.r0 + size.v1_offset) >> 2u];
    let v1_1_0 = v1_1.x;
    let v1_1_1 = v1_1.y;
    let v1_1_2 = v1_1.z;
    let v1_1_3 = v1_1.w;
    let v1_2 = in1[(row2.r0 + size.v1_offset) >> 2u];
    let v1_2_0 = v1_2.x;
    let v1_2_1 = v1_2.y;
    let v1_2_2 = v1_2.z;
    let v1_2_3 = v1_2.w;
    let v1_3 = in1[(row3.r0 + size.v1_offset) >> 2u];
    let v1_3_0 = v1_3.x;
    let v1_3_1 = v1_3.y;
    let v1_3_2 = v1_3.z;
    let v1_3_3 = v1_3.w;
    let v2_0_0 = v0_0_0 + v1_0_0;
    let v2_0_1 = v0_0_1 + v1_0_1;
    let v2_0_2 = v0_0_2 + v1_0_2;
    let v2_0_3 = v0_0_3 + v1_0_3;
    let v2_1_0 = v0_1_0 + v1_1_0;
    let v2_1_1 = v0_1_1 + v1_1_1;
    let v2_1_2 = v0_1_2 + v1_1_2;
    let v2_1_3 = v0_1_3 + v1_1_3;
    let v2_2_0 = v0_2_0 + v1_2_0;
    let v2_2_1 = v0_2_1 + v1_2_1;
    let v2_2_2 = v0_2_2 + v1_2_2;
    let v2_2_3 = v0_2_3 + v1_2_3;
    let v2_3_0 = v0_3_0 + v1_3_0;
    let v2_3_1 = v0_3_1 + v1_3_1;
    let v2_3_2 = v0_3_2 + v1_3_2;
    let v2_3_3 = v0_3_3 + v1_3_3;
    if (row0.inside) { out2[(row0.r0 + size.store0_offset) >> 2u] = vec4<f32>(v2_0_0, v2_0_1, v2_0_2, v2_0_3); }
    if (row1.inside) { out2[(row1.r0 + size.store0_offset) >> 2u] = vec4<f32>(v2_1_0, v2_1_1, v2_1_2, v2_1_3); }
    if (row2.inside) { out2[(row2.r0 + size.store0_offset) >> 2u] = vec4<f32>(v2_2_0, v2_2_1, v2_2_2, v2_2_3); }
    if (row3.inside) { out2[(row3.r0 + size.store0_offset) >> 2u] = vec4<f32>(v2_3_0, v2_3_1, v2_3_2, v2_3_3); }
}
