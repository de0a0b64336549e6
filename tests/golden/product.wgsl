/*
b0: input float32[2000000]
b1: input float32[48000]
b2: output float32[24000]
b3: scratch float32[768000]
kernel rows(r1:1000, r0:24) columns(c0:2000) in 32 parts, by runs of 64
  v0 = b0[c0 + 2000*r1]
  v1 = b1[24*c0 + r0]
  v2 = mul(v0, v1): float32
  v3 = reduce sum(v2)
  v4 = v3.0
  b3[24000*part + r0 + 24*r1] = v4
  tiling rows: 32 threads x 8 loads x 1 wide; columns: 8 threads x 4 loads x 1 wide; a product, 8 deep
kernel rows(r0:24000) columns(c0:32)
  v0 = b3[24000*c0 + r0]
  v1 = reduce sum(v0)
  v2 = v1.0
  b2[r0] = v2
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
    r0: u32,
    depth: u32,
    down: u32,
    across: u32,
    v0_r1: u32,
    v0_offset: u32,
    v1_c0: u32,
    v1_offset: u32,
    store0_part: u32,
    store0_r1: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<f32>;
@group(0) @binding(2) var<storage, read> in1: array<f32>;
@group(0) @binding(3) var<storage, read_write> out2: array<f32>;

struct Row { r1: u32, inside: bool }

fn row_at(flat: u32, inside: bool) -> Row {
    var rest = flat;
    return Row(rest, inside);
}

fn locate_row(flat: u32) -> Row {
    return row_at(min(flat, (size.rows - 1u) & ~0u), flat < size.rows);
}

struct Column { r0: u32, inside: bool }

fn column_at(flat: u32, inside: bool) -> Column {
    var rest = flat;
    return Column(rest, inside);
}

fn locate_column(flat: u32, end: u32) -> Column {
    return column_at(min(flat, end - 1u), flat < end);
}

struct Batch { inside: bool }

fn batch_at(flat: u32, inside: bool) -> Batch {
    var rest = flat;
    return Batch(inside);
}

struct Depth { c0: u32, inside: bool }

fn depth_at(flat: u32, inside: bool) -> Depth {
    var rest = flat;
    return Depth(rest, inside);
}

const THREADS = 256u;
const DEPTH = 8u;

struct State_product { f0: f32, }

fn identity_product() -> State_product {
    return State_product(f32(0.0));
}

fn merge_product(a: State_product, b: State_product) -> State_product {
    let m3_2 = a.f0 + b.f0;
    return State_product(m3_2);
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep_product(inside: bool, state: State_product) -> State_product {
    let none = identity_product();
    return State_product(
        select(none.f0, state.f0, inside),
    );
}

var<workgroup> lhs0: array<array<vec4<f32>, 65>, DEPTH>;

struct LhsFetch { m0: f32, }

fn fetch_lhs(batch: Batch, row0: Row, depth: Depth) -> LhsFetch {

    let c0 = depth.c0;
    let v0_0 = in0[c0 + row0.r1 * size.v0_r1 + size.v0_offset];
    return LhsFetch(v0_0);
}

struct LhsFinish { m0: f32, }

fn finish_lhs(batch: Batch, row0: Row, depth: Depth, fetched: LhsFetch) -> LhsFinish {

    let c0 = depth.c0;

    return LhsFinish(fetched.m0);
}

var<workgroup> rhs0: array<array<vec4<f32>, 8>, DEPTH>;

struct RhsFetch { m0: f32, }

fn fetch_rhs(batch: Batch, column0: Column, depth: Depth) -> RhsFetch {

    let c0 = depth.c0;
    let v1_0 = in1[c0 * size.v1_c0 + column0.r0 + size.v1_offset];
    return RhsFetch(v1_0);
}

struct RhsFinish { m0: f32, }

fn finish_rhs(batch: Batch, column0: Column, depth: Depth, fetched: RhsFetch) -> RhsFinish {

    let c0 = depth.c0;

    return RhsFinish(fetched.m0);
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let lane = thread % 8u;
    let seat = thread / 8u;
    let run = group / size.tiles;
    let part = run % size.parts;
    let tile = group % size.tiles;
    let batch = batch_at(tile / size.across / size.down, true);

    // The grid is a rectangle, so its last workgroups may have no rows, and no work.
    let is_needed = group < size.end_group;
    let top = select(size.rows, tile / size.across % size.down * 256u, is_needed);
    // Neighbouring threads fetch what lies side by side in memory.
    let lhs_depth0 = (thread + 0u) % DEPTH;
    let lhs_quad0 = (thread + 0u) / DEPTH % 64u;
    let lhs_depth1 = (thread + 256u) % DEPTH;
    let lhs_quad1 = (thread + 256u) / DEPTH % 64u;
    let rhs_depth0 = (thread + 0u) / 8u % DEPTH;
    let rhs_quad0 = (thread + 0u) % 8u;
    let begin = run * size.run;
    let end = select(begin, min(begin + size.run, size.depth), is_needed);
    let left = tile % size.across * 32u;
    let right = size.columns;
    let column0 = locate_column(left + lane + 0u, right);
    let column1 = locate_column(left + lane + 8u, right);
    let column2 = locate_column(left + lane + 16u, right);
    let column3 = locate_column(left + lane + 24u, right);
    var sum_0_0 = identity_product();
    var sum_0_1 = identity_product();
    var sum_0_2 = identity_product();
    var sum_0_3 = identity_product();
    var sum_1_0 = identity_product();
    var sum_1_1 = identity_product();
    var sum_1_2 = identity_product();
    var sum_1_3 = identity_product();
    var sum_2_0 = identity_product();
    var sum_2_1 = identity_product();
    var sum_2_2 = identity_product();
    var sum_2_3 = identity_product();
    var sum_3_0 = identity_product();
    var sum_3_1 = identity_product();
    var sum_3_2 = identity_product();
    var sum_3_3 = identity_product();
    var sum_4_0 = identity_product();
    var sum_4_1 = identity_product();
    var sum_4_2 = identity_product();
    var sum_4_3 = identity_product();
    var sum_5_0 = identity_product();
    var sum_5_1 = identity_product();
    var sum_5_2 = identity_product();
    var sum_5_3 = identity_product();
    var sum_6_0 = identity_product();
    var sum_6_1 = identity_product();
    var sum_6_2 = identity_product();
    var sum_6_3 = identity_product();
    var sum_7_0 = identity_product();
    var sum_7_1 = identity_product();
    var sum_7_2 = identity_product();
    var sum_7_3 = identity_product();
    // Each round fetches the next operands, multiplies the last while they travel, and then shares them.
    var count = 0u;
    for (var start = begin; start < end + DEPTH; start += DEPTH) {
        let lhs_at0 = depth_at(min(start + lhs_depth0, end - 1u), true);
        var lhs_next0_0 = LhsFetch();
        var lhs_next0_1 = LhsFetch();
        var lhs_next0_2 = LhsFetch();
        var lhs_next0_3 = LhsFetch();
        let lhs_at1 = depth_at(min(start + lhs_depth1, end - 1u), true);
        var lhs_next1_0 = LhsFetch();
        var lhs_next1_1 = LhsFetch();
        var lhs_next1_2 = LhsFetch();
        var lhs_next1_3 = LhsFetch();
        let rhs_at0 = depth_at(min(start + rhs_depth0, end - 1u), true);
        var rhs_next0_0 = RhsFetch();
        var rhs_next0_1 = RhsFetch();
        var rhs_next0_2 = RhsFetch();
        var rhs_next0_3 = RhsFetch();
        if (start < end) {
            lhs_next0_0 = fetch_lhs(batch, locate_row(top + lhs_quad0 + 0u), lhs_at0);
            lhs_next0_1 = fetch_lhs(batch, locate_row(top + lhs_quad0 + 64u), lhs_at0);
            lhs_next0_2 = fetch_lhs(batch, locate_row(top + lhs_quad0 + 128u), lhs_at0);
            lhs_next0_3 = fetch_lhs(batch, locate_row(top + lhs_quad0 + 192u), lhs_at0);
            lhs_next1_0 = fetch_lhs(batch, locate_row(top + lhs_quad1 + 0u), lhs_at1);
            lhs_next1_1 = fetch_lhs(batch, locate_row(top + lhs_quad1 + 64u), lhs_at1);
            lhs_next1_2 = fetch_lhs(batch, locate_row(top + lhs_quad1 + 128u), lhs_at1);
            lhs_next1_3 = fetch_lhs(batch, locate_row(top + lhs_quad1 + 192u), lhs_at1);
            rhs_next0_0 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 0u, right), rhs_at0);
            rhs_next0_1 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 8u, right), rhs_at0);
            rhs_next0_2 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 16u, right), rhs_at0);
            rhs_next0_3 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 24u, right), rhs_at0);
        }
        var done = 0u;
        if (count == DEPTH) {
            {
                let lhs0_0 = lhs0[0][seat + 0u];
                let lhs0_1 = lhs0[0][seat + 32u];
                let rhs0_0 = rhs0[0][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_0[1];
                let v2_1_2 = lhs0_1[0] * rhs0_0[2];
                let v2_1_3 = lhs0_1[0] * rhs0_0[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_0[1];
                let v2_2_2 = lhs0_0[1] * rhs0_0[2];
                let v2_2_3 = lhs0_0[1] * rhs0_0[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_0[1];
                let v2_3_2 = lhs0_1[1] * rhs0_0[2];
                let v2_3_3 = lhs0_1[1] * rhs0_0[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_0[1];
                let v2_4_2 = lhs0_0[2] * rhs0_0[2];
                let v2_4_3 = lhs0_0[2] * rhs0_0[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_0[1];
                let v2_5_2 = lhs0_1[2] * rhs0_0[2];
                let v2_5_3 = lhs0_1[2] * rhs0_0[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_0[1];
                let v2_6_2 = lhs0_0[3] * rhs0_0[2];
                let v2_6_3 = lhs0_0[3] * rhs0_0[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_0[1];
                let v2_7_2 = lhs0_1[3] * rhs0_0[2];
                let v2_7_3 = lhs0_1[3] * rhs0_0[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
            }
            {
                let lhs0_0 = lhs0[1][seat + 0u];
                let lhs0_1 = lhs0[1][seat + 32u];
                let rhs0_0 = rhs0[1][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_0[1];
                let v2_1_2 = lhs0_1[0] * rhs0_0[2];
                let v2_1_3 = lhs0_1[0] * rhs0_0[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_0[1];
                let v2_2_2 = lhs0_0[1] * rhs0_0[2];
                let v2_2_3 = lhs0_0[1] * rhs0_0[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_0[1];
                let v2_3_2 = lhs0_1[1] * rhs0_0[2];
                let v2_3_3 = lhs0_1[1] * rhs0_0[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_0[1];
                let v2_4_2 = lhs0_0[2] * rhs0_0[2];
                let v2_4_3 = lhs0_0[2] * rhs0_0[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_0[1];
                let v2_5_2 = lhs0_1[2] * rhs0_0[2];
                let v2_5_3 = lhs0_1[2] * rhs0_0[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_0[1];
                let v2_6_2 = lhs0_0[3] * rhs0_0[2];
                let v2_6_3 = lhs0_0[3] * rhs0_0[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_0[1];
                let v2_7_2 = lhs0_1[3] * rhs0_0[2];
                let v2_7_3 = lhs0_1[3] * rhs0_0[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
            }
            {
                let lhs0_0 = lhs0[2][seat + 0u];
                let lhs0_1 = lhs0[2][seat + 32u];
                let rhs0_0 = rhs0[2][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_0[1];
                let v2_1_2 = lhs0_1[0] * rhs0_0[2];
                let v2_1_3 = lhs0_1[0] * rhs0_0[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_0[1];
                let v2_2_2 = lhs0_0[1] * rhs0_0[2];
                let v2_2_3 = lhs0_0[1] * rhs0_0[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_0[1];
                let v2_3_2 = lhs0_1[1] * rhs0_0[2];
                let v2_3_3 = lhs0_1[1] * rhs0_0[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_0[1];
                let v2_4_2 = lhs0_0[2] * rhs0_0[2];
                let v2_4_3 = lhs0_0[2] * rhs0_0[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_0[1];
                let v2_5_2 = lhs0_1[2] * rhs0_0[2];
                let v2_5_3 = lhs0_1[2] * rhs0_0[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_0[1];
                let v2_6_2 = lhs0_0[3] * rhs0_0[2];
                let v2_6_3 = lhs0_0[3] * rhs0_0[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_0[1];
                let v2_7_2 = lhs0_1[3] * rhs0_0[2];
                let v2_7_3 = lhs0_1[3] * rhs0_0[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
            }
            {
                let lhs0_0 = lhs0[3][seat + 0u];
                let lhs0_1 = lhs0[3][seat + 32u];
                let rhs0_0 = rhs0[3][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_0[1];
                let v2_1_2 = lhs0_1[0] * rhs0_0[2];
                let v2_1_3 = lhs0_1[0] * rhs0_0[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_0[1];
                let v2_2_2 = lhs0_0[1] * rhs0_0[2];
                let v2_2_3 = lhs0_0[1] * rhs0_0[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_0[1];
                let v2_3_2 = lhs0_1[1] * rhs0_0[2];
                let v2_3_3 = lhs0_1[1] * rhs0_0[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_0[1];
                let v2_4_2 = lhs0_0[2] * rhs0_0[2];
                let v2_4_3 = lhs0_0[2] * rhs0_0[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_0[1];
                let v2_5_2 = lhs0_1[2] * rhs0_0[2];
                let v2_5_3 = lhs0_1[2] * rhs0_0[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_0[1];
                let v2_6_2 = lhs0_0[3] * rhs0_0[2];
                let v2_6_3 = lhs0_0[3] * rhs0_0[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_0[1];
                let v2_7_2 = lhs0_1[3] * rhs0_0[2];
                let v2_7_3 = lhs0_1[3] * rhs0_0[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
            }
            {
                let lhs0_0 = lhs0[4][seat + 0u];
                let lhs0_1 = lhs0[4][seat + 32u];
                let rhs0_0 = rhs0[4][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_0[1];
                let v2_1_2 = lhs0_1[0] * rhs0_0[2];
                let v2_1_3 = lhs0_1[0] * rhs0_0[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_0[1];
                let v2_2_2 = lhs0_0[1] * rhs0_0[2];
                let v2_2_3 = lhs0_0[1] * rhs0_0[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_0[1];
                let v2_3_2 = lhs0_1[1] * rhs0_0[2];
                let v2_3_3 = lhs0_1[1] * rhs0_0[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_0[1];
                let v2_4_2 = lhs0_0[2] * rhs0_0[2];
                let v2_4_3 = lhs0_0[2] * rhs0_0[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_0[1];
                let v2_5_2 = lhs0_1[2] * rhs0_0[2];
                let v2_5_3 = lhs0_1[2] * rhs0_0[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_0[1];
                let v2_6_2 = lhs0_0[3] * rhs0_0[2];
                let v2_6_3 = lhs0_0[3] * rhs0_0[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_0[1];
                let v2_7_2 = lhs0_1[3] * rhs0_0[2];
                let v2_7_3 = lhs0_1[3] * rhs0_0[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
            }
            {
                let lhs0_0 = lhs0[5][seat + 0u];
                let lhs0_1 = lhs0[5][seat + 32u];
                let rhs0_0 = rhs0[5][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_0[1];
                let v2_1_2 = lhs0_1[0] * rhs0_0[2];
                let v2_1_3 = lhs0_1[0] * rhs0_0[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_0[1];
                let v2_2_2 = lhs0_0[1] * rhs0_0[2];
                let v2_2_3 = lhs0_0[1] * rhs0_0[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_0[1];
                let v2_3_2 = lhs0_1[1] * rhs0_0[2];
                let v2_3_3 = lhs0_1[1] * rhs0_0[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_0[1];
                let v2_4_2 = lhs0_0[2] * rhs0_0[2];
                let v2_4_3 = lhs0_0[2] * rhs0_0[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_0[1];
                let v2_5_2 = lhs0_1[2] * rhs0_0[2];
                let v2_5_3 = lhs0_1[2] * rhs0_0[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_0[1];
                let v2_6_2 = lhs0_0[3] * rhs0_0[2];
                let v2_6_3 = lhs0_0[3] * rhs0_0[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_0[1];
                let v2_7_2 = lhs0_1[3] * rhs0_0[2];
                let v2_7_3 = lhs0_1[3] * rhs0_0[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
            }
            {
                let lhs0_0 = lhs0[6][seat + 0u];
                let lhs0_1 = lhs0[6][seat + 32u];
                let rhs0_0 = rhs0[6][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_0[1];
                let v2_1_2 = lhs0_1[0] * rhs0_0[2];
                let v2_1_3 = lhs0_1[0] * rhs0_0[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_0[1];
                let v2_2_2 = lhs0_0[1] * rhs0_0[2];
                let v2_2_3 = lhs0_0[1] * rhs0_0[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_0[1];
                let v2_3_2 = lhs0_1[1] * rhs0_0[2];
                let v2_3_3 = lhs0_1[1] * rhs0_0[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_0[1];
                let v2_4_2 = lhs0_0[2] * rhs0_0[2];
                let v2_4_3 = lhs0_0[2] * rhs0_0[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_0[1];
                let v2_5_2 = lhs0_1[2] * rhs0_0[2];
                let v2_5_3 = lhs0_1[2] * rhs0_0[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_0[1];
                let v2_6_2 = lhs0_0[3] * rhs0_0[2];
                let v2_6_3 = lhs0_0[3] * rhs0_0[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_0[1];
                let v2_7_2 = lhs0_1[3] * rhs0_0[2];
                let v2_7_3 = lhs0_1[3] * rhs0_0[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
            }
            {
                let lhs0_0 = lhs0[7][seat + 0u];
                let lhs0_1 = lhs0[7][seat + 32u];
                let rhs0_0 = rhs0[7][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_0[1];
                let v2_1_2 = lhs0_1[0] * rhs0_0[2];
                let v2_1_3 = lhs0_1[0] * rhs0_0[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_0[1];
                let v2_2_2 = lhs0_0[1] * rhs0_0[2];
                let v2_2_3 = lhs0_0[1] * rhs0_0[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_0[1];
                let v2_3_2 = lhs0_1[1] * rhs0_0[2];
                let v2_3_3 = lhs0_1[1] * rhs0_0[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_0[1];
                let v2_4_2 = lhs0_0[2] * rhs0_0[2];
                let v2_4_3 = lhs0_0[2] * rhs0_0[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_0[1];
                let v2_5_2 = lhs0_1[2] * rhs0_0[2];
                let v2_5_3 = lhs0_1[2] * rhs0_0[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_0[1];
                let v2_6_2 = lhs0_0[3] * rhs0_0[2];
                let v2_6_3 = lhs0_0[3] * rhs0_0[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_0[1];
                let v2_7_2 = lhs0_1[3] * rhs0_0[2];
                let v2_7_3 = lhs0_1[3] * rhs0_0[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
            }
            done = DEPTH;
        }
        workgroupBarrier();
        if (start < end) {
            let part0 = finish_lhs(batch, locate_row(top + lhs_quad0 + 0u), lhs_at0, lhs_next0_0);
            let part1 = finish_lhs(batch, locate_row(top + lhs_quad0 + 64u), lhs_at0, lhs_next0_1);
            let part2 = finish_lhs(batch, locate_row(top + lhs_quad0 + 128u), lhs_at0, lhs_next0_2);
            let part3 = finish_lhs(batch, locate_row(top + lhs_quad0 + 192u), lhs_at0, lhs_next0_3);
            lhs0[lhs_depth0][lhs_quad0] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
        }
        if (start < end) {
            let part0 = finish_lhs(batch, locate_row(top + lhs_quad1 + 0u), lhs_at1, lhs_next1_0);
            let part1 = finish_lhs(batch, locate_row(top + lhs_quad1 + 64u), lhs_at1, lhs_next1_1);
            let part2 = finish_lhs(batch, locate_row(top + lhs_quad1 + 128u), lhs_at1, lhs_next1_2);
            let part3 = finish_lhs(batch, locate_row(top + lhs_quad1 + 192u), lhs_at1, lhs_next1_3);
            lhs0[lhs_depth1][lhs_quad1] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
        }
        if (start < end && thread < 64u) {
            let part0 = finish_rhs(batch, locate_column(left + rhs_quad0 + 0u, right), rhs_at0, rhs_next0_0);
            let part1 = finish_rhs(batch, locate_column(left + rhs_quad0 + 8u, right), rhs_at0, rhs_next0_1);
            let part2 = finish_rhs(batch, locate_column(left + rhs_quad0 + 16u, right), rhs_at0, rhs_next0_2);
            let part3 = finish_rhs(batch, locate_column(left + rhs_quad0 + 24u, right), rhs_at0, rhs_next0_3);
            rhs0[rhs_depth0][rhs_quad0] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
        }
        workgroupBarrier();
        count = min(DEPTH, end - min(start, end));
    }
    {

        for (var turn = 0u; turn < 8u; turn += 4u) {
            let row0 = locate_row(top + seat + (turn + 0u) * 32u);
            let row1 = locate_row(top + seat + (turn + 1u) * 32u);
            let row2 = locate_row(top + seat + (turn + 2u) * 32u);
            let row3 = locate_row(top + seat + (turn + 3u) * 32u);
            if (row0.inside && column0.inside) { out2[part * size.store0_part + column0.r0 + row0.r1 * size.store0_r1 + size.store0_offset] = sum_0_0.f0; }
            if (row0.inside && column1.inside) { out2[part * size.store0_part + column1.r0 + row0.r1 * size.store0_r1 + size.store0_offset] = sum_0_1.f0; }
            if (row0.inside && column2.inside) { out2[part * size.store0_part + column2.r0 + row0.r1 * size.store0_r1 + size.store0_offset] = sum_0_2.f0; }
            if (row0.inside && column3.inside) { out2[part * size.store0_part + column3.r0 + row0.r1 * size.store0_r1 + size.store0_offset] = sum_0_3.f0; }
            if (row1.inside && column0.inside) { out2[part * size.store0_part + column0.r0 + row1.r1 * size.store0_r1 + size.store0_offset] = sum_1_0.f0; }
            if (row1.inside && column1.inside) { out2[part * size.store0_part + column1.r0 + row1.r1 * size.store0_r1 + size.store0_offset] = sum_1_1.f0; }
            if (row1.inside && column2.inside) { out2[part * size.store0_part + column2.r0 + row1.r1 * size.store0_r1 + size.store0_offset] = sum_1_2.f0; }
            if (row1.inside && column3.inside) { out2[part * size.store0_part + column3.r0 + row1.r1 * size.store0_r1 + size.store0_offset] = sum_1_3.f0; }
            if (row2.inside && column0.inside) { out2[part * size.store0_part + column0.r0 + row2.r1 * size.store0_r1 + size.store0_offset] = sum_2_0.f0; }
            if (row2.inside && column1.inside) { out2[part * size.store0_part + column1.r0 + row2.r1 * size.store0_r1 + size.store0_offset] = sum_2_1.f0; }
            if (row2.inside && column2.inside) { out2[part * size.store0_part + column2.r0 + row2.r1 * size.store0_r1 + size.store0_offset] = sum_2_2.f0; }
            if (row2.inside && column3.inside) { out2[part * size.store0_part + column3.r0 + row2.r1 * size.store0_r1 + size.store0_offset] = sum_2_3.f0; }
            if (row3.inside && column0.inside) { out2[part * size.store0_part + column0.r0 + row3.r1 * size.store0_r1 + size.store0_offset] = sum_3_0.f0; }
            if (row3.inside && column1.inside) { out2[part * size.store0_part + column1.r0 + row3.r1 * size.store0_r1 + size.store0_offset] = sum_3_1.f0; }
            if (row3.inside && column2.inside) { out2[part * size.store0_part + column2.r0 + row3.r1 * size.store0_r1 + size.store0_offset] = sum_3_2.f0; }
            if (row3.inside && column3.inside) { out2[part * size.store0_part + column3.r0 + row3.r1 * size.store0_r1 + size.store0_offset] = sum_3_3.f0; }
            sum_0_0 = sum_4_0;
            sum_1_0 = sum_5_0;
            sum_2_0 = sum_6_0;
            sum_3_0 = sum_7_0;
            sum_0_1 = sum_4_1;
            sum_1_1 = sum_5_1;
            sum_2_1 = sum_6_1;
            sum_3_1 = sum_7_1;
            sum_0_2 = sum_4_2;
            sum_1_2 = sum_5_2;
            sum_2_2 = sum_6_2;
            sum_3_2 = sum_7_2;
            sum_0_3 = sum_4_3;
            sum_1_3 = sum_5_3;
            sum_2_3 = sum_6_3;
            sum_3_3 = sum_7_3;
        }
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
    v0_c0: u32,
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
        if (row0.inside && lane == 0u) { out1[(row0.r0 + size.store0_offset) >> 2u] = vec4<f32>(total0_0_0.f0, total0_0_1.f0, total0_0_2.f0, total0_0_3.f0); }
    }
}
