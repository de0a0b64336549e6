/*
b0: input float32[131072]
b1: input float32[2097152]
b2: input float32[32768]
b3: output float32[524288]
b4: scratch float32[8388608]
b5: scratch float32[262144]
b6: scratch float32[1048576]
kernel rows(r0:65536) columns(c0:4096) in 16 parts, by runs of 256
  v0 = b1[k0 + 32*r0]
  v1 = b0[32*c0 + k0]
  v2 = mul(v0, v1): float32
  v3 = loop(k0:32) sum(v2)
  v4 = v3.0
  v5 = fence(v4): float32
  v6 = is_nan(v5): bool
  v7 = float32(1.0)
  v8 = select(v6, v5, v7): float32
  v9 = reduce exp_sum(v5, v8)
  v10 = v9.0
  v11 = v9.1
  b4[65536*part + r0] = v10
  b4[65536*part + r0 + 1048576] = v11
  tiling rows: 16 threads x 8 loads x 1 wide; columns: 8 threads x 8 loads x 1 wide; a product, 16 deep
kernel rows(r0:65536) columns(c0:16)
  v0 = b4[65536*c0 + r0]
  v1 = b4[65536*c0 + r0 + 1048576]
  v2 = reduce exp_sum(v0, v1)
  v3 = v2.0
  v4 = v2.1
  v5 = float32(1.0)
  v6 = opaque float32(-inf)
  v7 = is_finite(v3): bool
  v8 = exp(v3): float32
  v9 = fence(v8): float32
  v10 = mul(v4, v9): float32
  v11 = select(v7, v4, v10): float32
  v12 = is_nan(v11): bool
  v13 = float32(nan)
  v14 = select(v12, v13, v3): float32
  v15 = max(v6, v14): float32
  v16 = other_fence(v15): float32
  v17 = uint32(1870659584)
  v18 = fence(v3): float32
  v19 = sub(v18, v16): float32
  v20 = fence(v19): float32
  v21 = exp(v20): float32
  v22 = mul(v11, v21): float32
  v23 = abs(v22): float32
  v24 = bitcast(v23): uint32
  v25 = lt(v17, v24): bool
  v26 = float32(2.3283064e-10)
  v27 = uint32(260046848)
  v28 = lt(v24, v27): bool
  v29 = float32(4.2949673e+09)
  v30 = select(v28, v29, v5): float32
  v31 = select(v25, v26, v30): float32
  v32 = mul(v22, v31): float32
  v33 = fence(v32): float32
  v34 = reciprocal(v33): float32
  v35 = fence(v34): float32
  v36 = is_finite(v35): bool
  v37 = is_finite(v33): bool
  v38 = and(v36, v37): bool
  v39 = bitcast(v35): uint32
  v40 = uint32(3)
  v41 = sub(v39, v40): uint32
  v42 = bitcast(v41): float32
  v43 = select(v38, v42, v35): float32
  v44 = bitcast(v43): uint32
  v45 = uint32(4294963200)
  v46 = and(v44, v45): uint32
  v47 = bitcast(v46): float32
  v48 = bitcast(v33): uint32
  v49 = and(v48, v45): uint32
  v50 = bitcast(v49): float32
  v51 = mul(v47, v50): float32
  v52 = sub(v5, v51): float32
  v53 = fence(v52): float32
  v54 = sub(v33, v50): float32
  v55 = fence(v54): float32
  v56 = mul(v47, v55): float32
  v57 = sub(v53, v56): float32
  v58 = fence(v57): float32
  v59 = sub(v43, v47): float32
  v60 = fence(v59): float32
  v61 = mul(v60, v50): float32
  v62 = sub(v58, v61): float32
  v63 = fence(v62): float32
  v64 = mul(v60, v55): float32
  v65 = sub(v63, v64): float32
  v66 = fence(v65): float32
  v67 = float32(1.0000153)
  v68 = mul(v66, v67): float32
  v69 = fence(v68): float32
  v70 = mul(v69, v35): float32
  v71 = select(v38, v70, v35): float32
  b5[r0] = v16
  b5[r0 + 65536] = v31
  b5[r0 + 131072] = v43
  b5[r0 + 196608] = v71
  tiling rows: 256 threads x 1 loads x 4 wide; columns: 1 threads x 4 loads x 1 wide; rows fastest
repeat(slab12_0:32)
  kernel rows(r0:2048, r1:4096) columns()
    v0 = b1[k0 + 32*r0 + 65536*slab12_0]
    v1 = b0[k0 + 32*r1]
    v2 = mul(v0, v1): float32
    v3 = loop(k0:32) sum(v2)
    v4 = v3.0
    v5 = fence(v4): float32
    v6 = b5[r0 + 2048*slab12_0]
    v7 = sub(v5, v6): float32
    v8 = exp(v7): float32
    v9 = b5[r0 + 2048*slab12_0 + 131072]
    v10 = mul(v8, v9): float32
    v11 = b5[r0 + 2048*slab12_0 + 196608]
    v12 = mul(v8, v11): float32
    v13 = fence(v12): float32
    v14 = add(v10, v13): float32
    v15 = b5[r0 + 2048*slab12_0 + 65536]
    v16 = mul(v14, v15): float32
    b4[4096*r0 + r1] = v16
    tiling rows: 16 threads x 8 loads x 1 wide; columns: 16 threads x 8 loads x 1 wide; a product, 8 deep
  kernel rows(r1:2048, r0:8) columns(c0:4096) in 64 parts, by runs of 64
    v0 = b4[c0 + 4096*r1]
    v1 = b2[8*c0 + r0]
    v2 = mul(v0, v1): float32
    v3 = reduce sum(v2)
    v4 = v3.0
    b6[16384*part + r0 + 8*r1] = v4
    tiling rows: 64 threads x 4 loads x 1 wide; columns: 2 threads x 4 loads x 1 wide; a product, 8 deep
  kernel rows(r0:16384) columns(c0:64)
    v0 = b6[16384*c0 + r0]
    v1 = reduce sum(v0)
    v2 = v1.0
    b3[r0 + 16384*slab12_0] = v2
    tiling rows: 64 threads x 1 loads x 4 wide; columns: 4 threads x 4 loads x 1 wide; rows fastest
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
    depth: u32,
    down: u32,
    across: u32,
    v0_r0: u32,
    v0_offset: u32,
    v1_c0: u32,
    v1_offset: u32,
    m9_none0: u32,
    g9_19: u32,
    store0_part: u32,
    store0_offset: u32,
    store1_part: u32,
    store1_offset: u32,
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

struct Batch { inside: bool }

fn batch_at(flat: u32, inside: bool) -> Batch {
    var rest = flat;
    return Batch(inside);
}

struct Depth { k0: u32, inside: bool }

fn depth_at(flat: u32, inside: bool) -> Depth {
    var rest = flat;
    return Depth(rest, inside);
}

const THREADS = 128u;
const DEPTH = 16u;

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

const LANE_STRIDE = 1u;

struct State0 { f0: f32, f1: f32, }

fn identity0() -> State0 {
    return State0(bitcast<f32>(size.m9_none0), f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m9_2 = a.f0 < b.f0;
    let m9_3 = select(a.f0, b.f0, m9_2);
    let m9_6 = select(a.f1, b.f1, m9_2);
    let m9_7 = select(b.f1, a.f1, m9_2);
    let m9_8 = bitcast<u32>(a.f0);
    let m9_9 = bitcast<u32>(b.f0);
    let m9_10 = m9_8 == m9_9;
    let m9_11 = f32(0.0);
    let m9_12 = select(b.f0, a.f0, m9_2);
    let m9_13 = m9_12 - m9_3;
    let m9_14 = fence_f32(m9_13);
    let m9_15 = select(m9_14, m9_11, m9_10);
    let m9_16 = decay_f32(m9_15);
    let m9_17 = m9_7 * m9_16;
    let m9_18 = m9_6 + m9_17;
    return State0(m9_3, m9_18);
}

fn gather0(total: State0, s0: State0, s1: State0, s2: State0, s3: State0, s4: State0, s5: State0, s6: State0, s7: State0) -> State0 {
    let g9_2 = max(total.f0, s0.f0);
    let g9_4 = max(g9_2, s1.f0);
    let g9_6 = max(g9_4, s2.f0);
    let g9_8 = max(g9_6, s3.f0);
    let g9_10 = max(g9_8, s4.f0);
    let g9_12 = max(g9_10, s5.f0);
    let g9_14 = max(g9_12, s6.f0);
    let g9_16 = max(g9_14, s7.f0);
    let g9_18 = is_finite_f32(g9_16);
    let g9_19 = bitcast<f32>(size.g9_19);
    let g9_20 = select(g9_19, g9_16, g9_18);
    let g9_21 = total.f0 - g9_20;
    let g9_22 = fence_f32(g9_21);
    let g9_23 = decay_f32(g9_22);
    let g9_24 = total.f1 * g9_23;
    let g9_26 = s0.f0 - g9_20;
    let g9_27 = fence_f32(g9_26);
    let g9_28 = decay_f32(g9_27);
    let g9_29 = s0.f1 * g9_28;
    let g9_30 = g9_24 + g9_29;
    let g9_32 = s1.f0 - g9_20;
    let g9_33 = fence_f32(g9_32);
    let g9_34 = decay_f32(g9_33);
    let g9_35 = s1.f1 * g9_34;
    let g9_36 = g9_30 + g9_35;
    let g9_38 = s2.f0 - g9_20;
    let g9_39 = fence_f32(g9_38);
    let g9_40 = decay_f32(g9_39);
    let g9_41 = s2.f1 * g9_40;
    let g9_42 = g9_36 + g9_41;
    let g9_44 = s3.f0 - g9_20;
    let g9_45 = fence_f32(g9_44);
    let g9_46 = decay_f32(g9_45);
    let g9_47 = s3.f1 * g9_46;
    let g9_48 = g9_42 + g9_47;
    let g9_50 = s4.f0 - g9_20;
    let g9_51 = fence_f32(g9_50);
    let g9_52 = decay_f32(g9_51);
    let g9_53 = s4.f1 * g9_52;
    let g9_54 = g9_48 + g9_53;
    let g9_56 = s5.f0 - g9_20;
    let g9_57 = fence_f32(g9_56);
    let g9_58 = decay_f32(g9_57);
    let g9_59 = s5.f1 * g9_58;
    let g9_60 = g9_54 + g9_59;
    let g9_62 = s6.f0 - g9_20;
    let g9_63 = fence_f32(g9_62);
    let g9_64 = decay_f32(g9_63);
    let g9_65 = s6.f1 * g9_64;
    let g9_66 = g9_60 + g9_65;
    let g9_68 = s7.f0 - g9_20;
    let g9_69 = fence_f32(g9_68);
    let g9_70 = decay_f32(g9_69);
    let g9_71 = s7.f1 * g9_70;
    let g9_72 = g9_66 + g9_71;
    return State0(g9_16, g9_72);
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
    workgroupBarrier(); // The next row's fold overwrites the shelf.
    return state;
}

var<workgroup> lhs0: array<array<vec4<f32>, 33>, DEPTH>;

struct LhsFetch { m0: f32, }

fn fetch_lhs(batch: Batch, row0: Row, depth: Depth) -> LhsFetch {

    let k0 = depth.k0;
    let v0_0 = in0[k0 + row0.r0 * size.v0_r0 + size.v0_offset];
    return LhsFetch(v0_0);
}

struct LhsFinish { m0: f32, }

fn finish_lhs(batch: Batch, row0: Row, depth: Depth, fetched: LhsFetch) -> LhsFinish {

    let k0 = depth.k0;

    return LhsFinish(fetched.m0);
}

var<workgroup> rhs0: array<array<vec4<f32>, 17>, DEPTH>;

struct RhsFetch { m0: f32, }

fn fetch_rhs(batch: Batch, column0: Column, depth: Depth) -> RhsFetch {

    let k0 = depth.k0;
    let v1_0 = in1[column0.c0 * size.v1_c0 + k0 + size.v1_offset];
    return RhsFetch(v1_0);
}

struct RhsFinish { m0: f32, }

fn finish_rhs(batch: Batch, column0: Column, depth: Depth, fetched: RhsFetch) -> RhsFinish {

    let k0 = depth.k0;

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
    let top = select(size.rows, tile / size.across % size.down * 128u, is_needed);
    // Neighbouring threads fetch what lies side by side in memory.
    let lhs_depth0 = (thread + 0u) % DEPTH;
    let lhs_quad0 = (thread + 0u) / DEPTH % 32u;
    let lhs_depth1 = (thread + 128u) % DEPTH;
    let lhs_quad1 = (thread + 128u) / DEPTH % 32u;
    let lhs_depth2 = (thread + 256u) % DEPTH;
    let lhs_quad2 = (thread + 256u) / DEPTH % 32u;
    let lhs_depth3 = (thread + 384u) % DEPTH;
    let lhs_quad3 = (thread + 384u) / DEPTH % 32u;
    let rhs_depth0 = (thread + 0u) % DEPTH;
    let rhs_quad0 = (thread + 0u) / DEPTH % 16u;
    let rhs_depth1 = (thread + 128u) % DEPTH;
    let rhs_quad1 = (thread + 128u) / DEPTH % 16u;
    let begin = 0u;
    let end = size.depth;
    let right = select(0u, min((run + 1u) * size.run, size.columns), is_needed);
    var total0_0 = identity0();
    var total0_1 = identity0();
    var total0_2 = identity0();
    var total0_3 = identity0();
    var total0_4 = identity0();
    var total0_5 = identity0();
    var total0_6 = identity0();
    var total0_7 = identity0();
    for (var left = run * size.run; left < right; left += 64u) {
        let column0 = locate_column(left + lane + 0u, right);
        let column1 = locate_column(left + lane + 8u, right);
        let column2 = locate_column(left + lane + 16u, right);
        let column3 = locate_column(left + lane + 24u, right);
        let column4 = locate_column(left + lane + 32u, right);
        let column5 = locate_column(left + lane + 40u, right);
        let column6 = locate_column(left + lane + 48u, right);
        let column7 = locate_column(left + lane + 56u, right);
        var sum_0_0 = identity_product();
        var sum_0_1 = identity_product();
        var sum_0_2 = identity_product();
        var sum_0_3 = identity_product();
        var sum_0_4 = identity_product();
        var sum_0_5 = identity_product();
        var sum_0_6 = identity_product();
        var sum_0_7 = identity_product();
        var sum_1_0 = identity_product();
        var sum_1_1 = identity_product();
        var sum_1_2 = identity_product();
        var sum_1_3 = identity_product();
        var sum_1_4 = identity_product();
        var sum_1_5 = identity_product();
        var sum_1_6 = identity_product();
        var sum_1_7 = identity_product();
        var sum_2_0 = identity_product();
        var sum_2_1 = identity_product();
        var sum_2_2 = identity_product();
        var sum_2_3 = identity_product();
        var sum_2_4 = identity_product();
        var sum_2_5 = identity_product();
        var sum_2_6 = identity_product();
        var sum_2_7 = identity_product();
        var sum_3_0 = identity_product();
        var sum_3_1 = identity_product();
        var sum_3_2 = identity_product();
        var sum_3_3 = identity_product();
        var sum_3_4 = identity_product();
        var sum_3_5 = identity_product();
        var sum_3_6 = identity_product();
        var sum_3_7 = identity_product();
        var sum_4_0 = identity_product();
        var sum_4_1 = identity_product();
        var sum_4_2 = identity_product();
        var sum_4_3 = identity_product();
        var sum_4_4 = identity_product();
        var sum_4_5 = identity_product();
        var sum_4_6 = identity_product();
        var sum_4_7 = identity_product();
        var sum_5_0 = identity_product();
        var sum_5_1 = identity_product();
        var sum_5_2 = identity_product();
        var sum_5_3 = identity_product();
        var sum_5_4 = identity_product();
        var sum_5_5 = identity_product();
        var sum_5_6 = identity_product();
        var sum_5_7 = identity_product();
        var sum_6_0 = identity_product();
        var sum_6_1 = identity_product();
        var sum_6_2 = identity_product();
        var sum_6_3 = identity_product();
        var sum_6_4 = identity_product();
        var sum_6_5 = identity_product();
        var sum_6_6 = identity_product();
        var sum_6_7 = identity_product();
        var sum_7_0 = identity_product();
        var sum_7_1 = identity_product();
        var sum_7_2 = identity_product();
        var sum_7_3 = identity_product();
        var sum_7_4 = identity_product();
        var sum_7_5 = identity_product();
        var sum_7_6 = identity_product();
        var sum_7_7 = identity_product();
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
            let lhs_at2 = depth_at(min(start + lhs_depth2, end - 1u), true);
            var lhs_next2_0 = LhsFetch();
            var lhs_next2_1 = LhsFetch();
            var lhs_next2_2 = LhsFetch();
            var lhs_next2_3 = LhsFetch();
            let lhs_at3 = depth_at(min(start + lhs_depth3, end - 1u), true);
            var lhs_next3_0 = LhsFetch();
            var lhs_next3_1 = LhsFetch();
            var lhs_next3_2 = LhsFetch();
            var lhs_next3_3 = LhsFetch();
            let rhs_at0 = depth_at(min(start + rhs_depth0, end - 1u), true);
            var rhs_next0_0 = RhsFetch();
            var rhs_next0_1 = RhsFetch();
            var rhs_next0_2 = RhsFetch();
            var rhs_next0_3 = RhsFetch();
            let rhs_at1 = depth_at(min(start + rhs_depth1, end - 1u), true);
            var rhs_next1_0 = RhsFetch();
            var rhs_next1_1 = RhsFetch();
            var rhs_next1_2 = RhsFetch();
            var rhs_next1_3 = RhsFetch();
            if (start < end) {
                lhs_next0_0 = fetch_lhs(batch, locate_row(top + lhs_quad0 + 0u), lhs_at0);
                lhs_next0_1 = fetch_lhs(batch, locate_row(top + lhs_quad0 + 32u), lhs_at0);
                lhs_next0_2 = fetch_lhs(batch, locate_row(top + lhs_quad0 + 64u), lhs_at0);
                lhs_next0_3 = fetch_lhs(batch, locate_row(top + lhs_quad0 + 96u), lhs_at0);
                lhs_next1_0 = fetch_lhs(batch, locate_row(top + lhs_quad1 + 0u), lhs_at1);
                lhs_next1_1 = fetch_lhs(batch, locate_row(top + lhs_quad1 + 32u), lhs_at1);
                lhs_next1_2 = fetch_lhs(batch, locate_row(top + lhs_quad1 + 64u), lhs_at1);
                lhs_next1_3 = fetch_lhs(batch, locate_row(top + lhs_quad1 + 96u), lhs_at1);
                lhs_next2_0 = fetch_lhs(batch, locate_row(top + lhs_quad2 + 0u), lhs_at2);
                lhs_next2_1 = fetch_lhs(batch, locate_row(top + lhs_quad2 + 32u), lhs_at2);
                lhs_next2_2 = fetch_lhs(batch, locate_row(top + lhs_quad2 + 64u), lhs_at2);
                lhs_next2_3 = fetch_lhs(batch, locate_row(top + lhs_quad2 + 96u), lhs_at2);
                lhs_next3_0 = fetch_lhs(batch, locate_row(top + lhs_quad3 + 0u), lhs_at3);
                lhs_next3_1 = fetch_lhs(batch, locate_row(top + lhs_quad3 + 32u), lhs_at3);
                lhs_next3_2 = fetch_lhs(batch, locate_row(top + lhs_quad3 + 64u), lhs_at3);
                lhs_next3_3 = fetch_lhs(batch, locate_row(top + lhs_quad3 + 96u), lhs_at3);
                rhs_next0_0 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 0u, right), rhs_at0);
                rhs_next0_1 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 16u, right), rhs_at0);
                rhs_next0_2 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 32u, right), rhs_at0);
                rhs_next0_3 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 48u, right), rhs_at0);
                rhs_next1_0 = fetch_rhs(batch, locate_column(left + rhs_quad1 + 0u, right), rhs_at1);
                rhs_next1_1 = fetch_rhs(batch, locate_column(left + rhs_quad1 + 16u, right), rhs_at1);
                rhs_next1_2 = fetch_rhs(batch, locate_column(left + rhs_quad1 + 32u, right), rhs_at1);
                rhs_next1_3 = fetch_rhs(batch, locate_column(left + rhs_quad1 + 48u, right), rhs_at1);
            }
            var done = 0u;
            if (count == DEPTH) {
                {
                    let lhs0_0 = lhs0[0][seat + 0u];
                    let lhs0_1 = lhs0[0][seat + 16u];
                    let rhs0_0 = rhs0[0][lane + 0u];
                    let rhs0_1 = rhs0[0][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[1][seat + 0u];
                    let lhs0_1 = lhs0[1][seat + 16u];
                    let rhs0_0 = rhs0[1][lane + 0u];
                    let rhs0_1 = rhs0[1][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[2][seat + 0u];
                    let lhs0_1 = lhs0[2][seat + 16u];
                    let rhs0_0 = rhs0[2][lane + 0u];
                    let rhs0_1 = rhs0[2][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[3][seat + 0u];
                    let lhs0_1 = lhs0[3][seat + 16u];
                    let rhs0_0 = rhs0[3][lane + 0u];
                    let rhs0_1 = rhs0[3][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[4][seat + 0u];
                    let lhs0_1 = lhs0[4][seat + 16u];
                    let rhs0_0 = rhs0[4][lane + 0u];
                    let rhs0_1 = rhs0[4][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[5][seat + 0u];
                    let lhs0_1 = lhs0[5][seat + 16u];
                    let rhs0_0 = rhs0[5][lane + 0u];
                    let rhs0_1 = rhs0[5][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[6][seat + 0u];
                    let lhs0_1 = lhs0[6][seat + 16u];
                    let rhs0_0 = rhs0[6][lane + 0u];
                    let rhs0_1 = rhs0[6][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[7][seat + 0u];
                    let lhs0_1 = lhs0[7][seat + 16u];
                    let rhs0_0 = rhs0[7][lane + 0u];
                    let rhs0_1 = rhs0[7][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[8][seat + 0u];
                    let lhs0_1 = lhs0[8][seat + 16u];
                    let rhs0_0 = rhs0[8][lane + 0u];
                    let rhs0_1 = rhs0[8][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[9][seat + 0u];
                    let lhs0_1 = lhs0[9][seat + 16u];
                    let rhs0_0 = rhs0[9][lane + 0u];
                    let rhs0_1 = rhs0[9][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[10][seat + 0u];
                    let lhs0_1 = lhs0[10][seat + 16u];
                    let rhs0_0 = rhs0[10][lane + 0u];
                    let rhs0_1 = rhs0[10][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[11][seat + 0u];
                    let lhs0_1 = lhs0[11][seat + 16u];
                    let rhs0_0 = rhs0[11][lane + 0u];
                    let rhs0_1 = rhs0[11][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[12][seat + 0u];
                    let lhs0_1 = lhs0[12][seat + 16u];
                    let rhs0_0 = rhs0[12][lane + 0u];
                    let rhs0_1 = rhs0[12][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[13][seat + 0u];
                    let lhs0_1 = lhs0[13][seat + 16u];
                    let rhs0_0 = rhs0[13][lane + 0u];
                    let rhs0_1 = rhs0[13][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[14][seat + 0u];
                    let lhs0_1 = lhs0[14][seat + 16u];
                    let rhs0_0 = rhs0[14][lane + 0u];
                    let rhs0_1 = rhs0[14][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                {
                    let lhs0_0 = lhs0[15][seat + 0u];
                    let lhs0_1 = lhs0[15][seat + 16u];
                    let rhs0_0 = rhs0[15][lane + 0u];
                    let rhs0_1 = rhs0[15][lane + 8u];
                    let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                    let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                    let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                    let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                    let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                    let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                    let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                    let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                    let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                    let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                    let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                    let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                    let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                    let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                    let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                    let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                    let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                    let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                    let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                    let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                    let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                    let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                    let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                    let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                    let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                    let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                    let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                    let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                    let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                    let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                    let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                    let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                    let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                    let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                    let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                    let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                    let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                    let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                    let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                    let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                    let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                    let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                    let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                    let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                    let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                    let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                    let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                    let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                    let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                    let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                    let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                    let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                    let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                    let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                    let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                    let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                    let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                    let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                    let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                    let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                    let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                    let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                    let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                    let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                    sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                    sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                    sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                    sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                    sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                    sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                    sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                    sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                    sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                    sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                    sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                    sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                    sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                    sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                    sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                    sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                    sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                    sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                    sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                    sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                    sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                    sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                    sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                    sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                    sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                    sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                    sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                    sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                    sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                    sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                    sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                    sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                    sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                    sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                    sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                    sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                    sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                    sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                    sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                    sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                    sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                    sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                    sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                    sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                    sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                    sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                    sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                    sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                    sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                    sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                    sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                    sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                    sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                    sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                    sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                    sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                    sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                    sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                    sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                    sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                    sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                    sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                    sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                    sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
                }
                done = DEPTH;
            }
            workgroupBarrier();
            if (start < end) {
                let part0 = finish_lhs(batch, locate_row(top + lhs_quad0 + 0u), lhs_at0, lhs_next0_0);
                let part1 = finish_lhs(batch, locate_row(top + lhs_quad0 + 32u), lhs_at0, lhs_next0_1);
                let part2 = finish_lhs(batch, locate_row(top + lhs_quad0 + 64u), lhs_at0, lhs_next0_2);
                let part3 = finish_lhs(batch, locate_row(top + lhs_quad0 + 96u), lhs_at0, lhs_next0_3);
                lhs0[lhs_depth0][lhs_quad0] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
            }
            if (start < end) {
                let part0 = finish_lhs(batch, locate_row(top + lhs_quad1 + 0u), lhs_at1, lhs_next1_0);
                let part1 = finish_lhs(batch, locate_row(top + lhs_quad1 + 32u), lhs_at1, lhs_next1_1);
                let part2 = finish_lhs(batch, locate_row(top + lhs_quad1 + 64u), lhs_at1, lhs_next1_2);
                let part3 = finish_lhs(batch, locate_row(top + lhs_quad1 + 96u), lhs_at1, lhs_next1_3);
                lhs0[lhs_depth1][lhs_quad1] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
            }
            if (start < end) {
                let part0 = finish_lhs(batch, locate_row(top + lhs_quad2 + 0u), lhs_at2, lhs_next2_0);
                let part1 = finish_lhs(batch, locate_row(top + lhs_quad2 + 32u), lhs_at2, lhs_next2_1);
                let part2 = finish_lhs(batch, locate_row(top + lhs_quad2 + 64u), lhs_at2, lhs_next2_2);
                let part3 = finish_lhs(batch, locate_row(top + lhs_quad2 + 96u), lhs_at2, lhs_next2_3);
                lhs0[lhs_depth2][lhs_quad2] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
            }
            if (start < end) {
                let part0 = finish_lhs(batch, locate_row(top + lhs_quad3 + 0u), lhs_at3, lhs_next3_0);
                let part1 = finish_lhs(batch, locate_row(top + lhs_quad3 + 32u), lhs_at3, lhs_next3_1);
                let part2 = finish_lhs(batch, locate_row(top + lhs_quad3 + 64u), lhs_at3, lhs_next3_2);
                let part3 = finish_lhs(batch, locate_row(top + lhs_quad3 + 96u), lhs_at3, lhs_next3_3);
                lhs0[lhs_depth3][lhs_quad3] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
            }
            if (start < end) {
                let part0 = finish_rhs(batch, locate_column(left + rhs_quad0 + 0u, right), rhs_at0, rhs_next0_0);
                let part1 = finish_rhs(batch, locate_column(left + rhs_quad0 + 16u, right), rhs_at0, rhs_next0_1);
                let part2 = finish_rhs(batch, locate_column(left + rhs_quad0 + 32u, right), rhs_at0, rhs_next0_2);
                let part3 = finish_rhs(batch, locate_column(left + rhs_quad0 + 48u, right), rhs_at0, rhs_next0_3);
                rhs0[rhs_depth0][rhs_quad0] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
            }
            if (start < end) {
                let part0 = finish_rhs(batch, locate_column(left + rhs_quad1 + 0u, right), rhs_at1, rhs_next1_0);
                let part1 = finish_rhs(batch, locate_column(left + rhs_quad1 + 16u, right), rhs_at1, rhs_next1_1);
                let part2 = finish_rhs(batch, locate_column(left + rhs_quad1 + 32u, right), rhs_at1, rhs_next1_2);
                let part3 = finish_rhs(batch, locate_column(left + rhs_quad1 + 48u, right), rhs_at1, rhs_next1_3);
                rhs0[rhs_depth1][rhs_quad1] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
            }
            workgroupBarrier();
            count = min(DEPTH, end - min(start, end));
        }
        {
            let v7 = f32(1.0);
            for (var turn = 0u; turn < 8u; turn += 2u) {
                let row0 = locate_row(top + seat + (turn + 0u) * 16u);
                let row1 = locate_row(top + seat + (turn + 1u) * 16u);
                let v5_0_0 = fence_f32(sum_0_0.f0);
                let v5_0_1 = fence_f32(sum_0_1.f0);
                let v5_0_2 = fence_f32(sum_0_2.f0);
                let v5_0_3 = fence_f32(sum_0_3.f0);
                let v5_0_4 = fence_f32(sum_0_4.f0);
                let v5_0_5 = fence_f32(sum_0_5.f0);
                let v5_0_6 = fence_f32(sum_0_6.f0);
                let v5_0_7 = fence_f32(sum_0_7.f0);
                let v5_1_0 = fence_f32(sum_1_0.f0);
                let v5_1_1 = fence_f32(sum_1_1.f0);
                let v5_1_2 = fence_f32(sum_1_2.f0);
                let v5_1_3 = fence_f32(sum_1_3.f0);
                let v5_1_4 = fence_f32(sum_1_4.f0);
                let v5_1_5 = fence_f32(sum_1_5.f0);
                let v5_1_6 = fence_f32(sum_1_6.f0);
                let v5_1_7 = fence_f32(sum_1_7.f0);
                let v6_0_0 = is_nan_f32(v5_0_0);
                let v6_0_1 = is_nan_f32(v5_0_1);
                let v6_0_2 = is_nan_f32(v5_0_2);
                let v6_0_3 = is_nan_f32(v5_0_3);
                let v6_0_4 = is_nan_f32(v5_0_4);
                let v6_0_5 = is_nan_f32(v5_0_5);
                let v6_0_6 = is_nan_f32(v5_0_6);
                let v6_0_7 = is_nan_f32(v5_0_7);
                let v6_1_0 = is_nan_f32(v5_1_0);
                let v6_1_1 = is_nan_f32(v5_1_1);
                let v6_1_2 = is_nan_f32(v5_1_2);
                let v6_1_3 = is_nan_f32(v5_1_3);
                let v6_1_4 = is_nan_f32(v5_1_4);
                let v6_1_5 = is_nan_f32(v5_1_5);
                let v6_1_6 = is_nan_f32(v5_1_6);
                let v6_1_7 = is_nan_f32(v5_1_7);
                let v8_0_0 = select(v7, v5_0_0, v6_0_0);
                let v8_0_1 = select(v7, v5_0_1, v6_0_1);
                let v8_0_2 = select(v7, v5_0_2, v6_0_2);
                let v8_0_3 = select(v7, v5_0_3, v6_0_3);
                let v8_0_4 = select(v7, v5_0_4, v6_0_4);
                let v8_0_5 = select(v7, v5_0_5, v6_0_5);
                let v8_0_6 = select(v7, v5_0_6, v6_0_6);
                let v8_0_7 = select(v7, v5_0_7, v6_0_7);
                let v8_1_0 = select(v7, v5_1_0, v6_1_0);
                let v8_1_1 = select(v7, v5_1_1, v6_1_1);
                let v8_1_2 = select(v7, v5_1_2, v6_1_2);
                let v8_1_3 = select(v7, v5_1_3, v6_1_3);
                let v8_1_4 = select(v7, v5_1_4, v6_1_4);
                let v8_1_5 = select(v7, v5_1_5, v6_1_5);
                let v8_1_6 = select(v7, v5_1_6, v6_1_6);
                let v8_1_7 = select(v7, v5_1_7, v6_1_7);
                let state0_0_0 = State0(v5_0_0, v8_0_0);
                let state0_0_1 = State0(v5_0_1, v8_0_1);
                let state0_0_2 = State0(v5_0_2, v8_0_2);
                let state0_0_3 = State0(v5_0_3, v8_0_3);
                let state0_0_4 = State0(v5_0_4, v8_0_4);
                let state0_0_5 = State0(v5_0_5, v8_0_5);
                let state0_0_6 = State0(v5_0_6, v8_0_6);
                let state0_0_7 = State0(v5_0_7, v8_0_7);
                let state0_1_0 = State0(v5_1_0, v8_1_0);
                let state0_1_1 = State0(v5_1_1, v8_1_1);
                let state0_1_2 = State0(v5_1_2, v8_1_2);
                let state0_1_3 = State0(v5_1_3, v8_1_3);
                let state0_1_4 = State0(v5_1_4, v8_1_4);
                let state0_1_5 = State0(v5_1_5, v8_1_5);
                let state0_1_6 = State0(v5_1_6, v8_1_6);
                let state0_1_7 = State0(v5_1_7, v8_1_7);
                total0_0 = gather0(total0_0, keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_0_1), keep0(column2.inside, state0_0_2), keep0(column3.inside, state0_0_3), keep0(column4.inside, state0_0_4), keep0(column5.inside, state0_0_5), keep0(column6.inside, state0_0_6), keep0(column7.inside, state0_0_7));
                total0_1 = gather0(total0_1, keep0(column0.inside, state0_1_0), keep0(column1.inside, state0_1_1), keep0(column2.inside, state0_1_2), keep0(column3.inside, state0_1_3), keep0(column4.inside, state0_1_4), keep0(column5.inside, state0_1_5), keep0(column6.inside, state0_1_6), keep0(column7.inside, state0_1_7));
                sum_0_0 = sum_2_0;
                sum_1_0 = sum_3_0;
                sum_2_0 = sum_4_0;
                sum_3_0 = sum_5_0;
                sum_4_0 = sum_6_0;
                sum_5_0 = sum_7_0;
                sum_0_1 = sum_2_1;
                sum_1_1 = sum_3_1;
                sum_2_1 = sum_4_1;
                sum_3_1 = sum_5_1;
                sum_4_1 = sum_6_1;
                sum_5_1 = sum_7_1;
                sum_0_2 = sum_2_2;
                sum_1_2 = sum_3_2;
                sum_2_2 = sum_4_2;
                sum_3_2 = sum_5_2;
                sum_4_2 = sum_6_2;
                sum_5_2 = sum_7_2;
                sum_0_3 = sum_2_3;
                sum_1_3 = sum_3_3;
                sum_2_3 = sum_4_3;
                sum_3_3 = sum_5_3;
                sum_4_3 = sum_6_3;
                sum_5_3 = sum_7_3;
                sum_0_4 = sum_2_4;
                sum_1_4 = sum_3_4;
                sum_2_4 = sum_4_4;
                sum_3_4 = sum_5_4;
                sum_4_4 = sum_6_4;
                sum_5_4 = sum_7_4;
                sum_0_5 = sum_2_5;
                sum_1_5 = sum_3_5;
                sum_2_5 = sum_4_5;
                sum_3_5 = sum_5_5;
                sum_4_5 = sum_6_5;
                sum_5_5 = sum_7_5;
                sum_0_6 = sum_2_6;
                sum_1_6 = sum_3_6;
                sum_2_6 = sum_4_6;
                sum_3_6 = sum_5_6;
                sum_4_6 = sum_6_6;
                sum_5_6 = sum_7_6;
                sum_0_7 = sum_2_7;
                sum_1_7 = sum_3_7;
                sum_2_7 = sum_4_7;
                sum_3_7 = sum_5_7;
                sum_4_7 = sum_6_7;
                sum_5_7 = sum_7_7;
                let turned0 = total0_2;
                let turned1 = total0_3;
                let turned2 = total0_4;
                let turned3 = total0_5;
                let turned4 = total0_6;
                let turned5 = total0_7;
                let turned6 = total0_0;
                let turned7 = total0_1;
                total0_0 = turned0;
                total0_1 = turned1;
                total0_2 = turned2;
                total0_3 = turned3;
                total0_4 = turned4;
                total0_5 = turned5;
                total0_6 = turned6;
                total0_7 = turned7;
            }
        }
    }
    for (var turn = 0u; turn < 8u; turn += 2u) {
        let row0 = locate_row(top + seat + (turn + 0u) * 16u);
        let row1 = locate_row(top + seat + (turn + 1u) * 16u);
        total0_0 = fold0(total0_0, thread, lane);
        total0_1 = fold0(total0_1, thread, lane);
        if (row0.inside && lane == 0u) { out2[part * size.store0_part + row0.r0 + size.store0_offset] = total0_0.f0; }
        if (row1.inside && lane == 0u) { out2[part * size.store0_part + row1.r0 + size.store0_offset] = total0_1.f0; }
        if (row0.inside && lane == 0u) { out2[part * size.store1_part + row0.r0 + size.store1_offset] = total0_0.f1; }
        if (row1.inside && lane == 0u) { out2[part * size.store1_part + row1.r0 + size.store1_offset] = total0_1.f1; }
        let turned0 = total0_2;
        let turned1 = total0_3;
        let turned2 = total0_4;
        let turned3 = total0_5;
        let turned4 = total0_6;
        let turned5 = total0_7;
        let turned6 = total0_0;
        let turned7 = total0_1;
        total0_0 = turned0;
        total0_1 = turned1;
        total0_2 = turned2;
        total0_3 = turned3;
        total0_4 = turned4;
        total0_5 = turned5;
        total0_6 = turned6;
        total0_7 = turned7;
    }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// `exp` of what is neither NaN nor +inf. As unsigned integers, all below -256 have higher bits.
// The product comes first, so that the driver can fold an earlier factor into it.
fn decay_f32(x: f32) -> f32 {
    return exp2(bitcast<f32>(min(bitcast<u32>(x * 1.4426950408889634), 0xc3800000u)));
}

fn is_finite_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) < 0x7f800000u;
}

fn is_nan_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) > 0x7f800000u;
}

// Fast-math would take a test of these bits for a test of the float, and answer it itself.
fn hidden_magnitude_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & ((~u32(0) >> 1u) ^ u32(size.zero));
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
    m2_none0: u32,
    v0_c0: u32,
    v0_offset: u32,
    v1_c0: u32,
    v1_offset: u32,
    v6: u32,
    v13: u32,
    store0_offset: u32,
    store1_offset: u32,
    store2_offset: u32,
    store3_offset: u32,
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
const LANES = 1u;
const LANE_STRIDE = 256u;

struct State0 { f0: f32, f1: f32, }

fn identity0() -> State0 {
    return State0(bitcast<f32>(size.m2_none0), f32(0.0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m2_2 = a.f0 < b.f0;
    let m2_3 = select(a.f0, b.f0, m2_2);
    let m2_6 = select(a.f1, b.f1, m2_2);
    let m2_7 = select(b.f1, a.f1, m2_2);
    let m2_8 = bitcast<u32>(a.f0);
    let m2_9 = bitcast<u32>(b.f0);
    let m2_10 = m2_8 == m2_9;
    let m2_11 = f32(0.0);
    let m2_12 = select(b.f0, a.f0, m2_2);
    let m2_13 = m2_12 - m2_3;
    let m2_14 = fence_f32(m2_13);
    let m2_15 = select(m2_14, m2_11, m2_10);
    let m2_16 = decay_f32(m2_15);
    let m2_17 = m2_7 * m2_16;
    let m2_18 = m2_6 + m2_17;
    return State0(m2_3, m2_18);
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep0(inside: bool, state: State0) -> State0 {
    let none = identity0();
    return State0(
        select(none.f0, state.f0, inside),
        select(none.f1, state.f1, inside),
    );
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
    let first_row = select(size.rows, tile * 1024u + seat * 4u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);

    var total0_0_0 = identity0();
    var total0_0_1 = identity0();
    var total0_0_2 = identity0();
    var total0_0_3 = identity0();
    {
        // Masking each single element is dear, and hides its state's constants, so whole steps don't.
        var start = begin;
        for (; start + 4u <= end; start += 4u) {
            let column0 = column_at(start + lane * 1u + 0u, true);
            let column1 = column_at(start + lane * 1u + 1u, true);
            let column2 = column_at(start + lane * 1u + 2u, true);
            let column3 = column_at(start + lane * 1u + 3u, true);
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
            let v1_0_0 = in0[(column0.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_0_0 = v1_0_0.x;
            let v1_0_0_1 = v1_0_0.y;
            let v1_0_0_2 = v1_0_0.z;
            let v1_0_0_3 = v1_0_0.w;
            let v1_0_1 = in0[(column1.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_1_0 = v1_0_1.x;
            let v1_0_1_1 = v1_0_1.y;
            let v1_0_1_2 = v1_0_1.z;
            let v1_0_1_3 = v1_0_1.w;
            let v1_0_2 = in0[(column2.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_2_0 = v1_0_2.x;
            let v1_0_2_1 = v1_0_2.y;
            let v1_0_2_2 = v1_0_2.z;
            let v1_0_2_3 = v1_0_2.w;
            let v1_0_3 = in0[(column3.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_3_0 = v1_0_3.x;
            let v1_0_3_1 = v1_0_3.y;
            let v1_0_3_2 = v1_0_3.z;
            let v1_0_3_3 = v1_0_3.w;
            let state0_0_0_0 = State0(v0_0_0_0, v1_0_0_0);
            let state0_0_1_0 = State0(v0_0_1_0, v1_0_1_0);
            let state0_0_2_0 = State0(v0_0_2_0, v1_0_2_0);
            let state0_0_3_0 = State0(v0_0_3_0, v1_0_3_0);
            let state0_0_0_1 = State0(v0_0_0_1, v1_0_0_1);
            let state0_0_1_1 = State0(v0_0_1_1, v1_0_1_1);
            let state0_0_2_1 = State0(v0_0_2_1, v1_0_2_1);
            let state0_0_3_1 = State0(v0_0_3_1, v1_0_3_1);
            let state0_0_0_2 = State0(v0_0_0_2, v1_0_0_2);
            let state0_0_1_2 = State0(v0_0_1_2, v1_0_1_2);
            let state0_0_2_2 = State0(v0_0_2_2, v1_0_2_2);
            let state0_0_3_2 = State0(v0_0_3_2, v1_0_3_2);
            let state0_0_0_3 = State0(v0_0_0_3, v1_0_0_3);
            let state0_0_1_3 = State0(v0_0_1_3, v1_0_1_3);
            let state0_0_2_3 = State0(v0_0_2_3, v1_0_2_3);
            let state0_0_3_3 = State0(v0_0_3_3, v1_0_3_3);
            total0_0_0 = merge0(total0_0_0, merge0(merge0(state0_0_0_0, state0_0_1_0), merge0(state0_0_2_0, state0_0_3_0)));
            total0_0_1 = merge0(total0_0_1, merge0(merge0(state0_0_0_1, state0_0_1_1), merge0(state0_0_2_1, state0_0_3_1)));
            total0_0_2 = merge0(total0_0_2, merge0(merge0(state0_0_0_2, state0_0_1_2), merge0(state0_0_2_2, state0_0_3_2)));
            total0_0_3 = merge0(total0_0_3, merge0(merge0(state0_0_0_3, state0_0_1_3), merge0(state0_0_2_3, state0_0_3_3)));
        }
        if (start < end) {
            let column0 = locate_column(start + lane * 1u + 0u, end);
            let column1 = locate_column(start + lane * 1u + 1u, end);
            let column2 = locate_column(start + lane * 1u + 2u, end);
            let column3 = locate_column(start + lane * 1u + 3u, end);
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
            let v1_0_0 = in0[(column0.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_0_0 = v1_0_0.x;
            let v1_0_0_1 = v1_0_0.y;
            let v1_0_0_2 = v1_0_0.z;
            let v1_0_0_3 = v1_0_0.w;
            let v1_0_1 = in0[(column1.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_1_0 = v1_0_1.x;
            let v1_0_1_1 = v1_0_1.y;
            let v1_0_1_2 = v1_0_1.z;
            let v1_0_1_3 = v1_0_1.w;
            let v1_0_2 = in0[(column2.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_2_0 = v1_0_2.x;
            let v1_0_2_1 = v1_0_2.y;
            let v1_0_2_2 = v1_0_2.z;
            let v1_0_2_3 = v1_0_2.w;
            let v1_0_3 = in0[(column3.c0 * size.v1_c0 + row0.r0 + size.v1_offset) >> 2u];
            let v1_0_3_0 = v1_0_3.x;
            let v1_0_3_1 = v1_0_3.y;
            let v1_0_3_2 = v1_0_3.z;
            let v1_0_3_3 = v1_0_3.w;
            let state0_0_0_0 = State0(v0_0_0_0, v1_0_0_0);
            let state0_0_1_0 = State0(v0_0_1_0, v1_0_1_0);
            let state0_0_2_0 = State0(v0_0_2_0, v1_0_2_0);
            let state0_0_3_0 = State0(v0_0_3_0, v1_0_3_0);
            let state0_0_0_1 = State0(v0_0_0_1, v1_0_0_1);
            let state0_0_1_1 = State0(v0_0_1_1, v1_0_1_1);
            let state0_0_2_1 = State0(v0_0_2_1, v1_0_2_1);
            let state0_0_3_1 = State0(v0_0_3_1, v1_0_3_1);
            let state0_0_0_2 = State0(v0_0_0_2, v1_0_0_2);
            let state0_0_1_2 = State0(v0_0_1_2, v1_0_1_2);
            let state0_0_2_2 = State0(v0_0_2_2, v1_0_2_2);
            let state0_0_3_2 = State0(v0_0_3_2, v1_0_3_2);
            let state0_0_0_3 = State0(v0_0_0_3, v1_0_0_3);
            let state0_0_1_3 = State0(v0_0_1_3, v1_0_1_3);
            let state0_0_2_3 = State0(v0_0_2_3, v1_0_2_3);
            let state0_0_3_3 = State0(v0_0_3_3, v1_0_3_3);
            total0_0_0 = merge0(total0_0_0, merge0(merge0(keep0(column0.inside, state0_0_0_0), keep0(column1.inside, state0_0_1_0)), merge0(keep0(column2.inside, state0_0_2_0), keep0(column3.inside, state0_0_3_0))));
            total0_0_1 = merge0(total0_0_1, merge0(merge0(keep0(column0.inside, state0_0_0_1), keep0(column1.inside, state0_0_1_1)), merge0(keep0(column2.inside, state0_0_2_1), keep0(column3.inside, state0_0_3_1))));
            total0_0_2 = merge0(total0_0_2, merge0(merge0(keep0(column0.inside, state0_0_0_2), keep0(column1.inside, state0_0_1_2)), merge0(keep0(column2.inside, state0_0_2_2), keep0(column3.inside, state0_0_3_2))));
            total0_0_3 = merge0(total0_0_3, merge0(merge0(keep0(column0.inside, state0_0_0_3), keep0(column1.inside, state0_0_1_3)), merge0(keep0(column2.inside, state0_0_2_3), keep0(column3.inside, state0_0_3_3))));
        }
    }
    if (lane == 0u) {
        let v5 = f32(1.0);
        let v6 = bitcast<f32>(size.v6);
        let v7_0_0 = is_finite_f32(total0_0_0.f0);
        let v7_0_1 = is_finite_f32(total0_0_1.f0);
        let v7_0_2 = is_finite_f32(total0_0_2.f0);
        let v7_0_3 = is_finite_f32(total0_0_3.f0);
        let v8_0_0 = exp_f32(total0_0_0.f0);
        let v8_0_1 = exp_f32(total0_0_1.f0);
        let v8_0_2 = exp_f32(total0_0_2.f0);
        let v8_0_3 = exp_f32(total0_0_3.f0);
        let v9_0_0 = fence_f32(v8_0_0);
        let v9_0_1 = fence_f32(v8_0_1);
        let v9_0_2 = fence_f32(v8_0_2);
        let v9_0_3 = fence_f32(v8_0_3);
        let v10_0_0 = total0_0_0.f1 * v9_0_0;
        let v10_0_1 = total0_0_1.f1 * v9_0_1;
        let v10_0_2 = total0_0_2.f1 * v9_0_2;
        let v10_0_3 = total0_0_3.f1 * v9_0_3;
        let v11_0_0 = select(v10_0_0, total0_0_0.f1, v7_0_0);
        let v11_0_1 = select(v10_0_1, total0_0_1.f1, v7_0_1);
        let v11_0_2 = select(v10_0_2, total0_0_2.f1, v7_0_2);
        let v11_0_3 = select(v10_0_3, total0_0_3.f1, v7_0_3);
        let v12_0_0 = is_nan_f32(v11_0_0);
        let v12_0_1 = is_nan_f32(v11_0_1);
        let v12_0_2 = is_nan_f32(v11_0_2);
        let v12_0_3 = is_nan_f32(v11_0_3);
        let v13 = bitcast<f32>(size.v13);
        let v14_0_0 = select(total0_0_0.f0, v13, v12_0_0);
        let v14_0_1 = select(total0_0_1.f0, v13, v12_0_1);
        let v14_0_2 = select(total0_0_2.f0, v13, v12_0_2);
        let v14_0_3 = select(total0_0_3.f0, v13, v12_0_3);
        let v15_0_0 = max_f32(v6, v14_0_0);
        let v15_0_1 = max_f32(v6, v14_0_1);
        let v15_0_2 = max_f32(v6, v14_0_2);
        let v15_0_3 = max_f32(v6, v14_0_3);
        let v16_0_0 = other_fence_f32(v15_0_0);
        let v16_0_1 = other_fence_f32(v15_0_1);
        let v16_0_2 = other_fence_f32(v15_0_2);
        let v16_0_3 = other_fence_f32(v15_0_3);
        let v17 = u32(1870659584);
        let v18_0_0 = fence_f32(total0_0_0.f0);
        let v18_0_1 = fence_f32(total0_0_1.f0);
        let v18_0_2 = fence_f32(total0_0_2.f0);
        let v18_0_3 = fence_f32(total0_0_3.f0);
        let v19_0_0 = v18_0_0 - v16_0_0;
        let v19_0_1 = v18_0_1 - v16_0_1;
        let v19_0_2 = v18_0_2 - v16_0_2;
        let v19_0_3 = v18_0_3 - v16_0_3;
        let v20_0_0 = fence_f32(v19_0_0);
        let v20_0_1 = fence_f32(v19_0_1);
        let v20_0_2 = fence_f32(v19_0_2);
        let v20_0_3 = fence_f32(v19_0_3);
        let v21_0_0 = exp_f32(v20_0_0);
        let v21_0_1 = exp_f32(v20_0_1);
        let v21_0_2 = exp_f32(v20_0_2);
        let v21_0_3 = exp_f32(v20_0_3);
        let v22_0_0 = v11_0_0 * v21_0_0;
        let v22_0_1 = v11_0_1 * v21_0_1;
        let v22_0_2 = v11_0_2 * v21_0_2;
        let v22_0_3 = v11_0_3 * v21_0_3;
        let v23_0_0 = abs_f32(v22_0_0);
        let v23_0_1 = abs_f32(v22_0_1);
        let v23_0_2 = abs_f32(v22_0_2);
        let v23_0_3 = abs_f32(v22_0_3);
        let v24_0_0 = bitcast<u32>(v23_0_0);
        let v24_0_1 = bitcast<u32>(v23_0_1);
        let v24_0_2 = bitcast<u32>(v23_0_2);
        let v24_0_3 = bitcast<u32>(v23_0_3);
        let v25_0_0 = v17 < v24_0_0;
        let v25_0_1 = v17 < v24_0_1;
        let v25_0_2 = v17 < v24_0_2;
        let v25_0_3 = v17 < v24_0_3;
        let v26 = f32(2.3283064365386963e-10);
        let v27 = u32(260046848);
        let v28_0_0 = v24_0_0 < v27;
        let v28_0_1 = v24_0_1 < v27;
        let v28_0_2 = v24_0_2 < v27;
        let v28_0_3 = v24_0_3 < v27;
        let v29 = f32(4294967296.0);
        let v30_0_0 = select(v5, v29, v28_0_0);
        let v30_0_1 = select(v5, v29, v28_0_1);
        let v30_0_2 = select(v5, v29, v28_0_2);
        let v30_0_3 = select(v5, v29, v28_0_3);
        let v31_0_0 = select(v30_0_0, v26, v25_0_0);
        let v31_0_1 = select(v30_0_1, v26, v25_0_1);
        let v31_0_2 = select(v30_0_2, v26, v25_0_2);
        let v31_0_3 = select(v30_0_3, v26, v25_0_3);
        let v32_0_0 = v22_0_0 * v31_0_0;
        let v32_0_1 = v22_0_1 * v31_0_1;
        let v32_0_2 = v22_0_2 * v31_0_2;
        let v32_0_3 = v22_0_3 * v31_0_3;
        let v33_0_0 = fence_f32(v32_0_0);
        let v33_0_1 = fence_f32(v32_0_1);
        let v33_0_2 = fence_f32(v32_0_2);
        let v33_0_3 = fence_f32(v32_0_3);
        let v34_0_0 = 1.0 / v33_0_0;
        let v34_0_1 = 1.0 / v33_0_1;
        let v34_0_2 = 1.0 / v33_0_2;
        let v34_0_3 = 1.0 / v33_0_3;
        let v35_0_0 = fence_f32(v34_0_0);
        let v35_0_1 = fence_f32(v34_0_1);
        let v35_0_2 = fence_f32(v34_0_2);
        let v35_0_3 = fence_f32(v34_0_3);
        let v36_0_0 = is_finite_f32(v35_0_0);
        let v36_0_1 = is_finite_f32(v35_0_1);
        let v36_0_2 = is_finite_f32(v35_0_2);
        let v36_0_3 = is_finite_f32(v35_0_3);
        let v37_0_0 = is_finite_f32(v33_0_0);
        let v37_0_1 = is_finite_f32(v33_0_1);
        let v37_0_2 = is_finite_f32(v33_0_2);
        let v37_0_3 = is_finite_f32(v33_0_3);
        let v38_0_0 = v36_0_0 & v37_0_0;
        let v38_0_1 = v36_0_1 & v37_0_1;
        let v38_0_2 = v36_0_2 & v37_0_2;
        let v38_0_3 = v36_0_3 & v37_0_3;
        let v39_0_0 = bitcast<u32>(v35_0_0);
        let v39_0_1 = bitcast<u32>(v35_0_1);
        let v39_0_2 = bitcast<u32>(v35_0_2);
        let v39_0_3 = bitcast<u32>(v35_0_3);
        let v40 = u32(3);
        let v41_0_0 = v39_0_0 - v40;
        let v41_0_1 = v39_0_1 - v40;
        let v41_0_2 = v39_0_2 - v40;
        let v41_0_3 = v39_0_3 - v40;
        let v42_0_0 = bitcast<f32>(v41_0_0);
        let v42_0_1 = bitcast<f32>(v41_0_1);
        let v42_0_2 = bitcast<f32>(v41_0_2);
        let v42_0_3 = bitcast<f32>(v41_0_3);
        let v43_0_0 = select(v35_0_0, v42_0_0, v38_0_0);
        let v43_0_1 = select(v35_0_1, v42_0_1, v38_0_1);
        let v43_0_2 = select(v35_0_2, v42_0_2, v38_0_2);
        let v43_0_3 = select(v35_0_3, v42_0_3, v38_0_3);
        let v44_0_0 = bitcast<u32>(v43_0_0);
        let v44_0_1 = bitcast<u32>(v43_0_1);
        let v44_0_2 = bitcast<u32>(v43_0_2);
        let v44_0_3 = bitcast<u32>(v43_0_3);
        let v45 = u32(4294963200);
        let v46_0_0 = v44_0_0 & v45;
        let v46_0_1 = v44_0_1 & v45;
        let v46_0_2 = v44_0_2 & v45;
        let v46_0_3 = v44_0_3 & v45;
        let v47_0_0 = bitcast<f32>(v46_0_0);
        let v47_0_1 = bitcast<f32>(v46_0_1);
        let v47_0_2 = bitcast<f32>(v46_0_2);
        let v47_0_3 = bitcast<f32>(v46_0_3);
        let v48_0_0 = bitcast<u32>(v33_0_0);
        let v48_0_1 = bitcast<u32>(v33_0_1);
        let v48_0_2 = bitcast<u32>(v33_0_2);
        let v48_0_3 = bitcast<u32>(v33_0_3);
        let v49_0_0 = v48_0_0 & v45;
        let v49_0_1 = v48_0_1 & v45;
        let v49_0_2 = v48_0_2 & v45;
        let v49_0_3 = v48_0_3 & v45;
        let v50_0_0 = bitcast<f32>(v49_0_0);
        let v50_0_1 = bitcast<f32>(v49_0_1);
        let v50_0_2 = bitcast<f32>(v49_0_2);
        let v50_0_3 = bitcast<f32>(v49_0_3);
        let v51_0_0 = v47_0_0 * v50_0_0;
        let v51_0_1 = v47_0_1 * v50_0_1;
        let v51_0_2 = v47_0_2 * v50_0_2;
        let v51_0_3 = v47_0_3 * v50_0_3;
        let v52_0_0 = v5 - v51_0_0;
        let v52_0_1 = v5 - v51_0_1;
        let v52_0_2 = v5 - v51_0_2;
        let v52_0_3 = v5 - v51_0_3;
        let v53_0_0 = fence_f32(v52_0_0);
        let v53_0_1 = fence_f32(v52_0_1);
        let v53_0_2 = fence_f32(v52_0_2);
        let v53_0_3 = fence_f32(v52_0_3);
        let v54_0_0 = v33_0_0 - v50_0_0;
        let v54_0_1 = v33_0_1 - v50_0_1;
        let v54_0_2 = v33_0_2 - v50_0_2;
        let v54_0_3 = v33_0_3 - v50_0_3;
        let v55_0_0 = fence_f32(v54_0_0);
        let v55_0_1 = fence_f32(v54_0_1);
        let v55_0_2 = fence_f32(v54_0_2);
        let v55_0_3 = fence_f32(v54_0_3);
        let v56_0_0 = v47_0_0 * v55_0_0;
        let v56_0_1 = v47_0_1 * v55_0_1;
        let v56_0_2 = v47_0_2 * v55_0_2;
        let v56_0_3 = v47_0_3 * v55_0_3;
        let v57_0_0 = v53_0_0 - v56_0_0;
        let v57_0_1 = v53_0_1 - v56_0_1;
        let v57_0_2 = v53_0_2 - v56_0_2;
        let v57_0_3 = v53_0_3 - v56_0_3;
        let v58_0_0 = fence_f32(v57_0_0);
        let v58_0_1 = fence_f32(v57_0_1);
        let v58_0_2 = fence_f32(v57_0_2);
        let v58_0_3 = fence_f32(v57_0_3);
        let v59_0_0 = v43_0_0 - v47_0_0;
        let v59_0_1 = v43_0_1 - v47_0_1;
        let v59_0_2 = v43_0_2 - v47_0_2;
        let v59_0_3 = v43_0_3 - v47_0_3;
        let v60_0_0 = fence_f32(v59_0_0);
        let v60_0_1 = fence_f32(v59_0_1);
        let v60_0_2 = fence_f32(v59_0_2);
        let v60_0_3 = fence_f32(v59_0_3);
        let v61_0_0 = v60_0_0 * v50_0_0;
        let v61_0_1 = v60_0_1 * v50_0_1;
        let v61_0_2 = v60_0_2 * v50_0_2;
        let v61_0_3 = v60_0_3 * v50_0_3;
        let v62_0_0 = v58_0_0 - v61_0_0;
        let v62_0_1 = v58_0_1 - v61_0_1;
        let v62_0_2 = v58_0_2 - v61_0_2;
        let v62_0_3 = v58_0_3 - v61_0_3;
        let v63_0_0 = fence_f32(v62_0_0);
        let v63_0_1 = fence_f32(v62_0_1);
        let v63_0_2 = fence_f32(v62_0_2);
        let v63_0_3 = fence_f32(v62_0_3);
        let v64_0_0 = v60_0_0 * v55_0_0;
        let v64_0_1 = v60_0_1 * v55_0_1;
        let v64_0_2 = v60_0_2 * v55_0_2;
        let v64_0_3 = v60_0_3 * v55_0_3;
        let v65_0_0 = v63_0_0 - v64_0_0;
        let v65_0_1 = v63_0_1 - v64_0_1;
        let v65_0_2 = v63_0_2 - v64_0_2;
        let v65_0_3 = v63_0_3 - v64_0_3;
        let v66_0_0 = fence_f32(v65_0_0);
        let v66_0_1 = fence_f32(v65_0_1);
        let v66_0_2 = fence_f32(v65_0_2);
        let v66_0_3 = fence_f32(v65_0_3);
        let v67 = f32(1.0000152587890625);
        let v68_0_0 = v66_0_0 * v67;
        let v68_0_1 = v66_0_1 * v67;
        let v68_0_2 = v66_0_2 * v67;
        let v68_0_3 = v66_0_3 * v67;
        let v69_0_0 = fence_f32(v68_0_0);
        let v69_0_1 = fence_f32(v68_0_1);
        let v69_0_2 = fence_f32(v68_0_2);
        let v69_0_3 = fence_f32(v68_0_3);
        let v70_0_0 = v69_0_0 * v35_0_0;
        let v70_0_1 = v69_0_1 * v35_0_1;
        let v70_0_2 = v69_0_2 * v35_0_2;
        let v70_0_3 = v69_0_3 * v35_0_3;
        let v71_0_0 = select(v35_0_0, v70_0_0, v38_0_0);
        let v71_0_1 = select(v35_0_1, v70_0_1, v38_0_1);
        let v71_0_2 = select(v35_0_2, v70_0_2, v38_0_2);
        let v71_0_3 = select(v35_0_3, v70_0_3, v38_0_3);
        if (row0.inside && lane == 0u) { out1[(row0.r0 + size.store0_offset) >> 2u] = vec4<f32>(v16_0_0, v16_0_1, v16_0_2, v16_0_3); }
        if (row0.inside && lane == 0u) { out1[(row0.r0 + size.store1_offset) >> 2u] = vec4<f32>(v31_0_0, v31_0_1, v31_0_2, v31_0_3); }
        if (row0.inside && lane == 0u) { out1[(row0.r0 + size.store2_offset) >> 2u] = vec4<f32>(v43_0_0, v43_0_1, v43_0_2, v43_0_3); }
        if (row0.inside && lane == 0u) { out1[(row0.r0 + size.store3_offset) >> 2u] = vec4<f32>(v71_0_0, v71_0_1, v71_0_2, v71_0_3); }
    }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// `exp` of what is neither NaN nor +inf. As unsigned integers, all below -256 have higher bits.
// The product comes first, so that the driver can fold an earlier factor into it.
fn decay_f32(x: f32) -> f32 {
    return exp2(bitcast<f32>(min(bitcast<u32>(x * 1.4426950408889634), 0xc3800000u)));
}

fn is_finite_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) < 0x7f800000u;
}

// Infinity and NaN of either sign give themselves.
fn exp_f32(x: f32) -> f32 {
    let power = x * 1.4426950408889634;
    let is_high = bitcast<i32>(power) >= i32(0x7f800000u ^ size.zero);
    return select(decay_f32(x), power, is_high | (bitcast<u32>(power) > (0xff800000u ^ size.zero)));
}

fn is_nan_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) > 0x7f800000u;
}

// As signed integers, floats are in order unless both are negative.
fn max_f32(a: f32, b: f32) -> f32 {
    let p = bitcast<i32>(a);
    let q = bitcast<i32>(b);
    let bits = bitcast<u32>(select(max(p, q), min(p, q), (p & q) < i32(0)));
    return bitcast<f32>(select(0x7fc00000u ^ u32(size.zero), bits, both_numbers_f32(a, b)));
}

// A fence that the driver cannot tell from the other, even around the same value.
fn other_fence_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) | u32(size.zero));
}

fn abs_f32(x: f32) -> f32 {
    return bitcast<f32>(magnitude_bits_f32(x));
}

fn magnitude_bits_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & (~u32(0) >> 1u);
}

fn both_numbers_f32(a: f32, b: f32) -> bool {
    return !(is_nan_f32(a) | is_nan_f32(b));
}

// Fast-math would take a test of these bits for a test of the float, and answer it itself.
fn hidden_magnitude_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & ((~u32(0) >> 1u) ^ u32(size.zero));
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
    columns: u32,
    depth: u32,
    down: u32,
    across: u32,
    tiles: u32,
    parts: u32,
    run: u32,
    v0_r0: u32,
    v0_offset: u32,
    v0_offset0: u32,
    v1_r1: u32,
    v1_offset: u32,
    v6_offset: u32,
    v6_offset0: u32,
    v9_offset: u32,
    v9_offset0: u32,
    v11_offset: u32,
    v11_offset0: u32,
    v15_offset: u32,
    v15_offset0: u32,
    store0_r0: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<f32>;
@group(0) @binding(2) var<storage, read> in1: array<f32>;
@group(0) @binding(3) var<storage, read> in2: array<f32>;
@group(0) @binding(4) var<storage, read_write> out3: array<f32>;
@group(0) @binding(5) var<uniform> counts: array<vec4<u32>, 16>;

struct Row { r0: u32, inside: bool }

fn row_at(flat: u32, inside: bool) -> Row {
    var rest = flat;
    return Row(rest, inside);
}

fn locate_row(flat: u32) -> Row {
    return row_at(min(flat, (size.rows - 1u) & ~0u), flat < size.rows);
}

struct Column { r1: u32, inside: bool }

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

struct Depth { k0: u32, inside: bool }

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

var<workgroup> lhs0: array<array<vec4<f32>, 33>, DEPTH>;

struct LhsFetch { m0: f32, }

fn fetch_lhs(batch: Batch, row0: Row, depth: Depth) -> LhsFetch {

    let k0 = depth.k0;
    let v0_0 = in0[k0 + row0.r0 * size.v0_r0 + size.v0_offset + counts[0].x * size.v0_offset0];
    return LhsFetch(v0_0);
}

struct LhsFinish { m0: f32, }

fn finish_lhs(batch: Batch, row0: Row, depth: Depth, fetched: LhsFetch) -> LhsFinish {

    let k0 = depth.k0;

    return LhsFinish(fetched.m0);
}

var<workgroup> rhs0: array<array<vec4<f32>, 33>, DEPTH>;

struct RhsFetch { m0: f32, }

fn fetch_rhs(batch: Batch, column0: Column, depth: Depth) -> RhsFetch {

    let k0 = depth.k0;
    let v1_0 = in1[k0 + column0.r1 * size.v1_r1 + size.v1_offset];
    return RhsFetch(v1_0);
}

struct RhsFinish { m0: f32, }

fn finish_rhs(batch: Batch, column0: Column, depth: Depth, fetched: RhsFetch) -> RhsFinish {

    let k0 = depth.k0;

    return RhsFinish(fetched.m0);
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let lane = thread % 16u;
    let seat = thread / 16u;
    let run = group / size.tiles;
    let part = run % size.parts;
    let tile = group % size.tiles;
    let batch = batch_at(tile / size.across / size.down, true);

    // The grid is a rectangle, so its last workgroups may have no rows, and no work.
    let is_needed = group < size.end_group;
    let top = select(size.rows, tile / size.across % size.down * 128u, is_needed);
    // Neighbouring threads fetch what lies side by side in memory.
    let lhs_depth0 = (thread + 0u) % DEPTH;
    let lhs_quad0 = (thread + 0u) / DEPTH % 32u;
    let rhs_depth0 = (thread + 0u) % DEPTH;
    let rhs_quad0 = (thread + 0u) / DEPTH % 32u;
    let begin = run * size.run;
    let end = select(begin, min(begin + size.run, size.depth), is_needed);
    let left = tile % size.across * 128u;
    let right = size.columns;
    let column0 = locate_column(left + lane + 0u, right);
    let column1 = locate_column(left + lane + 16u, right);
    let column2 = locate_column(left + lane + 32u, right);
    let column3 = locate_column(left + lane + 48u, right);
    let column4 = locate_column(left + lane + 64u, right);
    let column5 = locate_column(left + lane + 80u, right);
    let column6 = locate_column(left + lane + 96u, right);
    let column7 = locate_column(left + lane + 112u, right);
    var sum_0_0 = identity_product();
    var sum_0_1 = identity_product();
    var sum_0_2 = identity_product();
    var sum_0_3 = identity_product();
    var sum_0_4 = identity_product();
    var sum_0_5 = identity_product();
    var sum_0_6 = identity_product();
    var sum_0_7 = identity_product();
    var sum_1_0 = identity_product();
    var sum_1_1 = identity_product();
    var sum_1_2 = identity_product();
    var sum_1_3 = identity_product();
    var sum_1_4 = identity_product();
    var sum_1_5 = identity_product();
    var sum_1_6 = identity_product();
    var sum_1_7 = identity_product();
    var sum_2_0 = identity_product();
    var sum_2_1 = identity_product();
    var sum_2_2 = identity_product();
    var sum_2_3 = identity_product();
    var sum_2_4 = identity_product();
    var sum_2_5 = identity_product();
    var sum_2_6 = identity_product();
    var sum_2_7 = identity_product();
    var sum_3_0 = identity_product();
    var sum_3_1 = identity_product();
    var sum_3_2 = identity_product();
    var sum_3_3 = identity_product();
    var sum_3_4 = identity_product();
    var sum_3_5 = identity_product();
    var sum_3_6 = identity_product();
    var sum_3_7 = identity_product();
    var sum_4_0 = identity_product();
    var sum_4_1 = identity_product();
    var sum_4_2 = identity_product();
    var sum_4_3 = identity_product();
    var sum_4_4 = identity_product();
    var sum_4_5 = identity_product();
    var sum_4_6 = identity_product();
    var sum_4_7 = identity_product();
    var sum_5_0 = identity_product();
    var sum_5_1 = identity_product();
    var sum_5_2 = identity_product();
    var sum_5_3 = identity_product();
    var sum_5_4 = identity_product();
    var sum_5_5 = identity_product();
    var sum_5_6 = identity_product();
    var sum_5_7 = identity_product();
    var sum_6_0 = identity_product();
    var sum_6_1 = identity_product();
    var sum_6_2 = identity_product();
    var sum_6_3 = identity_product();
    var sum_6_4 = identity_product();
    var sum_6_5 = identity_product();
    var sum_6_6 = identity_product();
    var sum_6_7 = identity_product();
    var sum_7_0 = identity_product();
    var sum_7_1 = identity_product();
    var sum_7_2 = identity_product();
    var sum_7_3 = identity_product();
    var sum_7_4 = identity_product();
    var sum_7_5 = identity_product();
    var sum_7_6 = identity_product();
    var sum_7_7 = identity_product();
    // Each round fetches the next operands, multiplies the last while they travel, and then shares them.
    var count = 0u;
    for (var start = begin; start < end + DEPTH; start += DEPTH) {
        let lhs_at0 = depth_at(min(start + lhs_depth0, end - 1u), true);
        var lhs_next0_0 = LhsFetch();
        var lhs_next0_1 = LhsFetch();
        var lhs_next0_2 = LhsFetch();
        var lhs_next0_3 = LhsFetch();
        let rhs_at0 = depth_at(min(start + rhs_depth0, end - 1u), true);
        var rhs_next0_0 = RhsFetch();
        var rhs_next0_1 = RhsFetch();
        var rhs_next0_2 = RhsFetch();
        var rhs_next0_3 = RhsFetch();
        if (start < end) {
            lhs_next0_0 = fetch_lhs(batch, locate_row(top + lhs_quad0 + 0u), lhs_at0);
            lhs_next0_1 = fetch_lhs(batch, locate_row(top + lhs_quad0 + 32u), lhs_at0);
            lhs_next0_2 = fetch_lhs(batch, locate_row(top + lhs_quad0 + 64u), lhs_at0);
            lhs_next0_3 = fetch_lhs(batch, locate_row(top + lhs_quad0 + 96u), lhs_at0);
            rhs_next0_0 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 0u, right), rhs_at0);
            rhs_next0_1 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 32u, right), rhs_at0);
            rhs_next0_2 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 64u, right), rhs_at0);
            rhs_next0_3 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 96u, right), rhs_at0);
        }
        var done = 0u;
        if (count == DEPTH) {
            {
                let lhs0_0 = lhs0[0][seat + 0u];
                let lhs0_1 = lhs0[0][seat + 16u];
                let rhs0_0 = rhs0[0][lane + 0u];
                let rhs0_1 = rhs0[0][lane + 16u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
            }
            {
                let lhs0_0 = lhs0[1][seat + 0u];
                let lhs0_1 = lhs0[1][seat + 16u];
                let rhs0_0 = rhs0[1][lane + 0u];
                let rhs0_1 = rhs0[1][lane + 16u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
            }
            {
                let lhs0_0 = lhs0[2][seat + 0u];
                let lhs0_1 = lhs0[2][seat + 16u];
                let rhs0_0 = rhs0[2][lane + 0u];
                let rhs0_1 = rhs0[2][lane + 16u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
            }
            {
                let lhs0_0 = lhs0[3][seat + 0u];
                let lhs0_1 = lhs0[3][seat + 16u];
                let rhs0_0 = rhs0[3][lane + 0u];
                let rhs0_1 = rhs0[3][lane + 16u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
            }
            {
                let lhs0_0 = lhs0[4][seat + 0u];
                let lhs0_1 = lhs0[4][seat + 16u];
                let rhs0_0 = rhs0[4][lane + 0u];
                let rhs0_1 = rhs0[4][lane + 16u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
            }
            {
                let lhs0_0 = lhs0[5][seat + 0u];
                let lhs0_1 = lhs0[5][seat + 16u];
                let rhs0_0 = rhs0[5][lane + 0u];
                let rhs0_1 = rhs0[5][lane + 16u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
            }
            {
                let lhs0_0 = lhs0[6][seat + 0u];
                let lhs0_1 = lhs0[6][seat + 16u];
                let rhs0_0 = rhs0[6][lane + 0u];
                let rhs0_1 = rhs0[6][lane + 16u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
            }
            {
                let lhs0_0 = lhs0[7][seat + 0u];
                let lhs0_1 = lhs0[7][seat + 16u];
                let rhs0_0 = rhs0[7][lane + 0u];
                let rhs0_1 = rhs0[7][lane + 16u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_1[0];
                let v2_0_2 = lhs0_0[0] * rhs0_0[1];
                let v2_0_3 = lhs0_0[0] * rhs0_1[1];
                let v2_0_4 = lhs0_0[0] * rhs0_0[2];
                let v2_0_5 = lhs0_0[0] * rhs0_1[2];
                let v2_0_6 = lhs0_0[0] * rhs0_0[3];
                let v2_0_7 = lhs0_0[0] * rhs0_1[3];
                let v2_1_0 = lhs0_1[0] * rhs0_0[0];
                let v2_1_1 = lhs0_1[0] * rhs0_1[0];
                let v2_1_2 = lhs0_1[0] * rhs0_0[1];
                let v2_1_3 = lhs0_1[0] * rhs0_1[1];
                let v2_1_4 = lhs0_1[0] * rhs0_0[2];
                let v2_1_5 = lhs0_1[0] * rhs0_1[2];
                let v2_1_6 = lhs0_1[0] * rhs0_0[3];
                let v2_1_7 = lhs0_1[0] * rhs0_1[3];
                let v2_2_0 = lhs0_0[1] * rhs0_0[0];
                let v2_2_1 = lhs0_0[1] * rhs0_1[0];
                let v2_2_2 = lhs0_0[1] * rhs0_0[1];
                let v2_2_3 = lhs0_0[1] * rhs0_1[1];
                let v2_2_4 = lhs0_0[1] * rhs0_0[2];
                let v2_2_5 = lhs0_0[1] * rhs0_1[2];
                let v2_2_6 = lhs0_0[1] * rhs0_0[3];
                let v2_2_7 = lhs0_0[1] * rhs0_1[3];
                let v2_3_0 = lhs0_1[1] * rhs0_0[0];
                let v2_3_1 = lhs0_1[1] * rhs0_1[0];
                let v2_3_2 = lhs0_1[1] * rhs0_0[1];
                let v2_3_3 = lhs0_1[1] * rhs0_1[1];
                let v2_3_4 = lhs0_1[1] * rhs0_0[2];
                let v2_3_5 = lhs0_1[1] * rhs0_1[2];
                let v2_3_6 = lhs0_1[1] * rhs0_0[3];
                let v2_3_7 = lhs0_1[1] * rhs0_1[3];
                let v2_4_0 = lhs0_0[2] * rhs0_0[0];
                let v2_4_1 = lhs0_0[2] * rhs0_1[0];
                let v2_4_2 = lhs0_0[2] * rhs0_0[1];
                let v2_4_3 = lhs0_0[2] * rhs0_1[1];
                let v2_4_4 = lhs0_0[2] * rhs0_0[2];
                let v2_4_5 = lhs0_0[2] * rhs0_1[2];
                let v2_4_6 = lhs0_0[2] * rhs0_0[3];
                let v2_4_7 = lhs0_0[2] * rhs0_1[3];
                let v2_5_0 = lhs0_1[2] * rhs0_0[0];
                let v2_5_1 = lhs0_1[2] * rhs0_1[0];
                let v2_5_2 = lhs0_1[2] * rhs0_0[1];
                let v2_5_3 = lhs0_1[2] * rhs0_1[1];
                let v2_5_4 = lhs0_1[2] * rhs0_0[2];
                let v2_5_5 = lhs0_1[2] * rhs0_1[2];
                let v2_5_6 = lhs0_1[2] * rhs0_0[3];
                let v2_5_7 = lhs0_1[2] * rhs0_1[3];
                let v2_6_0 = lhs0_0[3] * rhs0_0[0];
                let v2_6_1 = lhs0_0[3] * rhs0_1[0];
                let v2_6_2 = lhs0_0[3] * rhs0_0[1];
                let v2_6_3 = lhs0_0[3] * rhs0_1[1];
                let v2_6_4 = lhs0_0[3] * rhs0_0[2];
                let v2_6_5 = lhs0_0[3] * rhs0_1[2];
                let v2_6_6 = lhs0_0[3] * rhs0_0[3];
                let v2_6_7 = lhs0_0[3] * rhs0_1[3];
                let v2_7_0 = lhs0_1[3] * rhs0_0[0];
                let v2_7_1 = lhs0_1[3] * rhs0_1[0];
                let v2_7_2 = lhs0_1[3] * rhs0_0[1];
                let v2_7_3 = lhs0_1[3] * rhs0_1[1];
                let v2_7_4 = lhs0_1[3] * rhs0_0[2];
                let v2_7_5 = lhs0_1[3] * rhs0_1[2];
                let v2_7_6 = lhs0_1[3] * rhs0_0[3];
                let v2_7_7 = lhs0_1[3] * rhs0_1[3];
                sum_0_0 = merge_product(sum_0_0, State_product(v2_0_0));
                sum_0_1 = merge_product(sum_0_1, State_product(v2_0_1));
                sum_0_2 = merge_product(sum_0_2, State_product(v2_0_2));
                sum_0_3 = merge_product(sum_0_3, State_product(v2_0_3));
                sum_0_4 = merge_product(sum_0_4, State_product(v2_0_4));
                sum_0_5 = merge_product(sum_0_5, State_product(v2_0_5));
                sum_0_6 = merge_product(sum_0_6, State_product(v2_0_6));
                sum_0_7 = merge_product(sum_0_7, State_product(v2_0_7));
                sum_1_0 = merge_product(sum_1_0, State_product(v2_1_0));
                sum_1_1 = merge_product(sum_1_1, State_product(v2_1_1));
                sum_1_2 = merge_product(sum_1_2, State_product(v2_1_2));
                sum_1_3 = merge_product(sum_1_3, State_product(v2_1_3));
                sum_1_4 = merge_product(sum_1_4, State_product(v2_1_4));
                sum_1_5 = merge_product(sum_1_5, State_product(v2_1_5));
                sum_1_6 = merge_product(sum_1_6, State_product(v2_1_6));
                sum_1_7 = merge_product(sum_1_7, State_product(v2_1_7));
                sum_2_0 = merge_product(sum_2_0, State_product(v2_2_0));
                sum_2_1 = merge_product(sum_2_1, State_product(v2_2_1));
                sum_2_2 = merge_product(sum_2_2, State_product(v2_2_2));
                sum_2_3 = merge_product(sum_2_3, State_product(v2_2_3));
                sum_2_4 = merge_product(sum_2_4, State_product(v2_2_4));
                sum_2_5 = merge_product(sum_2_5, State_product(v2_2_5));
                sum_2_6 = merge_product(sum_2_6, State_product(v2_2_6));
                sum_2_7 = merge_product(sum_2_7, State_product(v2_2_7));
                sum_3_0 = merge_product(sum_3_0, State_product(v2_3_0));
                sum_3_1 = merge_product(sum_3_1, State_product(v2_3_1));
                sum_3_2 = merge_product(sum_3_2, State_product(v2_3_2));
                sum_3_3 = merge_product(sum_3_3, State_product(v2_3_3));
                sum_3_4 = merge_product(sum_3_4, State_product(v2_3_4));
                sum_3_5 = merge_product(sum_3_5, State_product(v2_3_5));
                sum_3_6 = merge_product(sum_3_6, State_product(v2_3_6));
                sum_3_7 = merge_product(sum_3_7, State_product(v2_3_7));
                sum_4_0 = merge_product(sum_4_0, State_product(v2_4_0));
                sum_4_1 = merge_product(sum_4_1, State_product(v2_4_1));
                sum_4_2 = merge_product(sum_4_2, State_product(v2_4_2));
                sum_4_3 = merge_product(sum_4_3, State_product(v2_4_3));
                sum_4_4 = merge_product(sum_4_4, State_product(v2_4_4));
                sum_4_5 = merge_product(sum_4_5, State_product(v2_4_5));
                sum_4_6 = merge_product(sum_4_6, State_product(v2_4_6));
                sum_4_7 = merge_product(sum_4_7, State_product(v2_4_7));
                sum_5_0 = merge_product(sum_5_0, State_product(v2_5_0));
                sum_5_1 = merge_product(sum_5_1, State_product(v2_5_1));
                sum_5_2 = merge_product(sum_5_2, State_product(v2_5_2));
                sum_5_3 = merge_product(sum_5_3, State_product(v2_5_3));
                sum_5_4 = merge_product(sum_5_4, State_product(v2_5_4));
                sum_5_5 = merge_product(sum_5_5, State_product(v2_5_5));
                sum_5_6 = merge_product(sum_5_6, State_product(v2_5_6));
                sum_5_7 = merge_product(sum_5_7, State_product(v2_5_7));
                sum_6_0 = merge_product(sum_6_0, State_product(v2_6_0));
                sum_6_1 = merge_product(sum_6_1, State_product(v2_6_1));
                sum_6_2 = merge_product(sum_6_2, State_product(v2_6_2));
                sum_6_3 = merge_product(sum_6_3, State_product(v2_6_3));
                sum_6_4 = merge_product(sum_6_4, State_product(v2_6_4));
                sum_6_5 = merge_product(sum_6_5, State_product(v2_6_5));
                sum_6_6 = merge_product(sum_6_6, State_product(v2_6_6));
                sum_6_7 = merge_product(sum_6_7, State_product(v2_6_7));
                sum_7_0 = merge_product(sum_7_0, State_product(v2_7_0));
                sum_7_1 = merge_product(sum_7_1, State_product(v2_7_1));
                sum_7_2 = merge_product(sum_7_2, State_product(v2_7_2));
                sum_7_3 = merge_product(sum_7_3, State_product(v2_7_3));
                sum_7_4 = merge_product(sum_7_4, State_product(v2_7_4));
                sum_7_5 = merge_product(sum_7_5, State_product(v2_7_5));
                sum_7_6 = merge_product(sum_7_6, State_product(v2_7_6));
                sum_7_7 = merge_product(sum_7_7, State_product(v2_7_7));
            }
            done = DEPTH;
        }
        workgroupBarrier();
        if (start < end) {
            let part0 = finish_lhs(batch, locate_row(top + lhs_quad0 + 0u), lhs_at0, lhs_next0_0);
            let part1 = finish_lhs(batch, locate_row(top + lhs_quad0 + 32u), lhs_at0, lhs_next0_1);
            let part2 = finish_lhs(batch, locate_row(top + lhs_quad0 + 64u), lhs_at0, lhs_next0_2);
            let part3 = finish_lhs(batch, locate_row(top + lhs_quad0 + 96u), lhs_at0, lhs_next0_3);
            lhs0[lhs_depth0][lhs_quad0] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
        }
        if (start < end) {
            let part0 = finish_rhs(batch, locate_column(left + rhs_quad0 + 0u, right), rhs_at0, rhs_next0_0);
            let part1 = finish_rhs(batch, locate_column(left + rhs_quad0 + 32u, right), rhs_at0, rhs_next0_1);
            let part2 = finish_rhs(batch, locate_column(left + rhs_quad0 + 64u, right), rhs_at0, rhs_next0_2);
            let part3 = finish_rhs(batch, locate_column(left + rhs_quad0 + 96u, right), rhs_at0, rhs_next0_3);
            rhs0[rhs_depth0][rhs_quad0] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
        }
        workgroupBarrier();
        count = min(DEPTH, end - min(start, end));
    }
    {

        for (var turn = 0u; turn < 8u; turn += 2u) {
            let row0 = locate_row(top + seat + (turn + 0u) * 16u);
            let row1 = locate_row(top + seat + (turn + 1u) * 16u);
            let v5_0_0 = fence_f32(sum_0_0.f0);
            let v5_0_1 = fence_f32(sum_0_1.f0);
            let v5_0_2 = fence_f32(sum_0_2.f0);
            let v5_0_3 = fence_f32(sum_0_3.f0);
            let v5_0_4 = fence_f32(sum_0_4.f0);
            let v5_0_5 = fence_f32(sum_0_5.f0);
            let v5_0_6 = fence_f32(sum_0_6.f0);
            let v5_0_7 = fence_f32(sum_0_7.f0);
            let v5_1_0 = fence_f32(sum_1_0.f0);
            let v5_1_1 = fence_f32(sum_1_1.f0);
            let v5_1_2 = fence_f32(sum_1_2.f0);
            let v5_1_3 = fence_f32(sum_1_3.f0);
            let v5_1_4 = fence_f32(sum_1_4.f0);
            let v5_1_5 = fence_f32(sum_1_5.f0);
            let v5_1_6 = fence_f32(sum_1_6.f0);
            let v5_1_7 = fence_f32(sum_1_7.f0);
            let v6_0 = in2[row0.r0 + size.v6_offset + counts[0].x * size.v6_offset0];
            let v6_1 = in2[row1.r0 + size.v6_offset + counts[0].x * size.v6_offset0];
            let v7_0_0 = v5_0_0 - v6_0;
            let v7_0_1 = v5_0_1 - v6_0;
            let v7_0_2 = v5_0_2 - v6_0;
            let v7_0_3 = v5_0_3 - v6_0;
            let v7_0_4 = v5_0_4 - v6_0;
            let v7_0_5 = v5_0_5 - v6_0;
            let v7_0_6 = v5_0_6 - v6_0;
            let v7_0_7 = v5_0_7 - v6_0;
            let v7_1_0 = v5_1_0 - v6_1;
            let v7_1_1 = v5_1_1 - v6_1;
            let v7_1_2 = v5_1_2 - v6_1;
            let v7_1_3 = v5_1_3 - v6_1;
            let v7_1_4 = v5_1_4 - v6_1;
            let v7_1_5 = v5_1_5 - v6_1;
            let v7_1_6 = v5_1_6 - v6_1;
            let v7_1_7 = v5_1_7 - v6_1;
            let v8_0_0 = exp_f32(v7_0_0);
            let v8_0_1 = exp_f32(v7_0_1);
            let v8_0_2 = exp_f32(v7_0_2);
            let v8_0_3 = exp_f32(v7_0_3);
            let v8_0_4 = exp_f32(v7_0_4);
            let v8_0_5 = exp_f32(v7_0_5);
            let v8_0_6 = exp_f32(v7_0_6);
            let v8_0_7 = exp_f32(v7_0_7);
            let v8_1_0 = exp_f32(v7_1_0);
            let v8_1_1 = exp_f32(v7_1_1);
            let v8_1_2 = exp_f32(v7_1_2);
            let v8_1_3 = exp_f32(v7_1_3);
            let v8_1_4 = exp_f32(v7_1_4);
            let v8_1_5 = exp_f32(v7_1_5);
            let v8_1_6 = exp_f32(v7_1_6);
            let v8_1_7 = exp_f32(v7_1_7);
            let v9_0 = in2[row0.r0 + size.v9_offset + counts[0].x * size.v9_offset0];
            let v9_1 = in2[row1.r0 + size.v9_offset + counts[0].x * size.v9_offset0];
            let v10_0_0 = v8_0_0 * v9_0;
            let v10_0_1 = v8_0_1 * v9_0;
            let v10_0_2 = v8_0_2 * v9_0;
            let v10_0_3 = v8_0_3 * v9_0;
            let v10_0_4 = v8_0_4 * v9_0;
            let v10_0_5 = v8_0_5 * v9_0;
            let v10_0_6 = v8_0_6 * v9_0;
            let v10_0_7 = v8_0_7 * v9_0;
            let v10_1_0 = v8_1_0 * v9_1;
            let v10_1_1 = v8_1_1 * v9_1;
            let v10_1_2 = v8_1_2 * v9_1;
            let v10_1_3 = v8_1_3 * v9_1;
            let v10_1_4 = v8_1_4 * v9_1;
            let v10_1_5 = v8_1_5 * v9_1;
            let v10_1_6 = v8_1_6 * v9_1;
            let v10_1_7 = v8_1_7 * v9_1;
            let v11_0 = in2[row0.r0 + size.v11_offset + counts[0].x * size.v11_offset0];
            let v11_1 = in2[row1.r0 + size.v11_offset + counts[0].x * size.v11_offset0];
            let v12_0_0 = v8_0_0 * v11_0;
            let v12_0_1 = v8_0_1 * v11_0;
            let v12_0_2 = v8_0_2 * v11_0;
            let v12_0_3 = v8_0_3 * v11_0;
            let v12_0_4 = v8_0_4 * v11_0;
            let v12_0_5 = v8_0_5 * v11_0;
            let v12_0_6 = v8_0_6 * v11_0;
            let v12_0_7 = v8_0_7 * v11_0;
            let v12_1_0 = v8_1_0 * v11_1;
            let v12_1_1 = v8_1_1 * v11_1;
            let v12_1_2 = v8_1_2 * v11_1;
            let v12_1_3 = v8_1_3 * v11_1;
            let v12_1_4 = v8_1_4 * v11_1;
            let v12_1_5 = v8_1_5 * v11_1;
            let v12_1_6 = v8_1_6 * v11_1;
            let v12_1_7 = v8_1_7 * v11_1;
            let v13_0_0 = fence_f32(v12_0_0);
            let v13_0_1 = fence_f32(v12_0_1);
            let v13_0_2 = fence_f32(v12_0_2);
            let v13_0_3 = fence_f32(v12_0_3);
            let v13_0_4 = fence_f32(v12_0_4);
            let v13_0_5 = fence_f32(v12_0_5);
            let v13_0_6 = fence_f32(v12_0_6);
            let v13_0_7 = fence_f32(v12_0_7);
            let v13_1_0 = fence_f32(v12_1_0);
            let v13_1_1 = fence_f32(v12_1_1);
            let v13_1_2 = fence_f32(v12_1_2);
            let v13_1_3 = fence_f32(v12_1_3);
            let v13_1_4 = fence_f32(v12_1_4);
            let v13_1_5 = fence_f32(v12_1_5);
            let v13_1_6 = fence_f32(v12_1_6);
            let v13_1_7 = fence_f32(v12_1_7);
            let v14_0_0 = v10_0_0 + v13_0_0;
            let v14_0_1 = v10_0_1 + v13_0_1;
            let v14_0_2 = v10_0_2 + v13_0_2;
            let v14_0_3 = v10_0_3 + v13_0_3;
            let v14_0_4 = v10_0_4 + v13_0_4;
            let v14_0_5 = v10_0_5 + v13_0_5;
            let v14_0_6 = v10_0_6 + v13_0_6;
            let v14_0_7 = v10_0_7 + v13_0_7;
            let v14_1_0 = v10_1_0 + v13_1_0;
            let v14_1_1 = v10_1_1 + v13_1_1;
            let v14_1_2 = v10_1_2 + v13_1_2;
            let v14_1_3 = v10_1_3 + v13_1_3;
            let v14_1_4 = v10_1_4 + v13_1_4;
            let v14_1_5 = v10_1_5 + v13_1_5;
            let v14_1_6 = v10_1_6 + v13_1_6;
            let v14_1_7 = v10_1_7 + v13_1_7;
            let v15_0 = in2[row0.r0 + size.v15_offset + counts[0].x * size.v15_offset0];
            let v15_1 = in2[row1.r0 + size.v15_offset + counts[0].x * size.v15_offset0];
            let v16_0_0 = v14_0_0 * v15_0;
            let v16_0_1 = v14_0_1 * v15_0;
            let v16_0_2 = v14_0_2 * v15_0;
            let v16_0_3 = v14_0_3 * v15_0;
            let v16_0_4 = v14_0_4 * v15_0;
            let v16_0_5 = v14_0_5 * v15_0;
            let v16_0_6 = v14_0_6 * v15_0;
            let v16_0_7 = v14_0_7 * v15_0;
            let v16_1_0 = v14_1_0 * v15_1;
            let v16_1_1 = v14_1_1 * v15_1;
            let v16_1_2 = v14_1_2 * v15_1;
            let v16_1_3 = v14_1_3 * v15_1;
            let v16_1_4 = v14_1_4 * v15_1;
            let v16_1_5 = v14_1_5 * v15_1;
            let v16_1_6 = v14_1_6 * v15_1;
            let v16_1_7 = v14_1_7 * v15_1;
            if (row0.inside && column0.inside) { out3[row0.r0 * size.store0_r0 + column0.r1 + size.store0_offset] = v16_0_0; }
            if (row0.inside && column1.inside) { out3[row0.r0 * size.store0_r0 + column1.r1 + size.store0_offset] = v16_0_1; }
            if (row0.inside && column2.inside) { out3[row0.r0 * size.store0_r0 + column2.r1 + size.store0_offset] = v16_0_2; }
            if (row0.inside && column3.inside) { out3[row0.r0 * size.store0_r0 + column3.r1 + size.store0_offset] = v16_0_3; }
            if (row0.inside && column4.inside) { out3[row0.r0 * size.store0_r0 + column4.r1 + size.store0_offset] = v16_0_4; }
            if (row0.inside && column5.inside) { out3[row0.r0 * size.store0_r0 + column5.r1 + size.store0_offset] = v16_0_5; }
            if (row0.inside && column6.inside) { out3[row0.r0 * size.store0_r0 + column6.r1 + size.store0_offset] = v16_0_6; }
            if (row0.inside && column7.inside) { out3[row0.r0 * size.store0_r0 + column7.r1 + size.store0_offset] = v16_0_7; }
            if (row1.inside && column0.inside) { out3[row1.r0 * size.store0_r0 + column0.r1 + size.store0_offset] = v16_1_0; }
            if (row1.inside && column1.inside) { out3[row1.r0 * size.store0_r0 + column1.r1 + size.store0_offset] = v16_1_1; }
            if (row1.inside && column2.inside) { out3[row1.r0 * size.store0_r0 + column2.r1 + size.store0_offset] = v16_1_2; }
            if (row1.inside && column3.inside) { out3[row1.r0 * size.store0_r0 + column3.r1 + size.store0_offset] = v16_1_3; }
            if (row1.inside && column4.inside) { out3[row1.r0 * size.store0_r0 + column4.r1 + size.store0_offset] = v16_1_4; }
            if (row1.inside && column5.inside) { out3[row1.r0 * size.store0_r0 + column5.r1 + size.store0_offset] = v16_1_5; }
            if (row1.inside && column6.inside) { out3[row1.r0 * size.store0_r0 + column6.r1 + size.store0_offset] = v16_1_6; }
            if (row1.inside && column7.inside) { out3[row1.r0 * size.store0_r0 + column7.r1 + size.store0_offset] = v16_1_7; }
            sum_0_0 = sum_2_0;
            sum_1_0 = sum_3_0;
            sum_2_0 = sum_4_0;
            sum_3_0 = sum_5_0;
            sum_4_0 = sum_6_0;
            sum_5_0 = sum_7_0;
            sum_0_1 = sum_2_1;
            sum_1_1 = sum_3_1;
            sum_2_1 = sum_4_1;
            sum_3_1 = sum_5_1;
            sum_4_1 = sum_6_1;
            sum_5_1 = sum_7_1;
            sum_0_2 = sum_2_2;
            sum_1_2 = sum_3_2;
            sum_2_2 = sum_4_2;
            sum_3_2 = sum_5_2;
            sum_4_2 = sum_6_2;
            sum_5_2 = sum_7_2;
            sum_0_3 = sum_2_3;
            sum_1_3 = sum_3_3;
            sum_2_3 = sum_4_3;
            sum_3_3 = sum_5_3;
            sum_4_3 = sum_6_3;
            sum_5_3 = sum_7_3;
            sum_0_4 = sum_2_4;
            sum_1_4 = sum_3_4;
            sum_2_4 = sum_4_4;
            sum_3_4 = sum_5_4;
            sum_4_4 = sum_6_4;
            sum_5_4 = sum_7_4;
            sum_0_5 = sum_2_5;
            sum_1_5 = sum_3_5;
            sum_2_5 = sum_4_5;
            sum_3_5 = sum_5_5;
            sum_4_5 = sum_6_5;
            sum_5_5 = sum_7_5;
            sum_0_6 = sum_2_6;
            sum_1_6 = sum_3_6;
            sum_2_6 = sum_4_6;
            sum_3_6 = sum_5_6;
            sum_4_6 = sum_6_6;
            sum_5_6 = sum_7_6;
            sum_0_7 = sum_2_7;
            sum_1_7 = sum_3_7;
            sum_2_7 = sum_4_7;
            sum_3_7 = sum_5_7;
            sum_4_7 = sum_6_7;
            sum_5_7 = sum_7_7;
        }
    }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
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

const THREADS = 128u;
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

var<workgroup> rhs0: array<array<vec4<f32>, 2>, DEPTH>;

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
    let lane = thread % 2u;
    let seat = thread / 2u;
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
    let lhs_depth1 = (thread + 128u) % DEPTH;
    let lhs_quad1 = (thread + 128u) / DEPTH % 64u;
    let lhs_depth2 = (thread + 256u) % DEPTH;
    let lhs_quad2 = (thread + 256u) / DEPTH % 64u;
    let lhs_depth3 = (thread + 384u) % DEPTH;
    let lhs_quad3 = (thread + 384u) / DEPTH % 64u;
    let rhs_depth0 = (thread + 0u) / 2u % DEPTH;
    let rhs_quad0 = (thread + 0u) % 2u;
    let begin = run * size.run;
    let end = select(begin, min(begin + size.run, size.depth), is_needed);
    let left = tile % size.across * 8u;
    let right = size.columns;
    let column0 = locate_column(left + lane + 0u, right);
    let column1 = locate_column(left + lane + 2u, right);
    let column2 = locate_column(left + lane + 4u, right);
    let column3 = locate_column(left + lane + 6u, right);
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
        let lhs_at2 = depth_at(min(start + lhs_depth2, end - 1u), true);
        var lhs_next2_0 = LhsFetch();
        var lhs_next2_1 = LhsFetch();
        var lhs_next2_2 = LhsFetch();
        var lhs_next2_3 = LhsFetch();
        let lhs_at3 = depth_at(min(start + lhs_depth3, end - 1u), true);
        var lhs_next3_0 = LhsFetch();
        var lhs_next3_1 = LhsFetch();
        var lhs_next3_2 = LhsFetch();
        var lhs_next3_3 = LhsFetch();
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
            lhs_next2_0 = fetch_lhs(batch, locate_row(top + lhs_quad2 + 0u), lhs_at2);
            lhs_next2_1 = fetch_lhs(batch, locate_row(top + lhs_quad2 + 64u), lhs_at2);
            lhs_next2_2 = fetch_lhs(batch, locate_row(top + lhs_quad2 + 128u), lhs_at2);
            lhs_next2_3 = fetch_lhs(batch, locate_row(top + lhs_quad2 + 192u), lhs_at2);
            lhs_next3_0 = fetch_lhs(batch, locate_row(top + lhs_quad3 + 0u), lhs_at3);
            lhs_next3_1 = fetch_lhs(batch, locate_row(top + lhs_quad3 + 64u), lhs_at3);
            lhs_next3_2 = fetch_lhs(batch, locate_row(top + lhs_quad3 + 128u), lhs_at3);
            lhs_next3_3 = fetch_lhs(batch, locate_row(top + lhs_quad3 + 192u), lhs_at3);
            rhs_next0_0 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 0u, right), rhs_at0);
            rhs_next0_1 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 2u, right), rhs_at0);
            rhs_next0_2 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 4u, right), rhs_at0);
            rhs_next0_3 = fetch_rhs(batch, locate_column(left + rhs_quad0 + 6u, right), rhs_at0);
        }
        var done = 0u;
        if (count == DEPTH) {
            {
                let lhs0_0 = lhs0[0][seat + 0u];
                let rhs0_0 = rhs0[0][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_0[1] * rhs0_0[0];
                let v2_1_1 = lhs0_0[1] * rhs0_0[1];
                let v2_1_2 = lhs0_0[1] * rhs0_0[2];
                let v2_1_3 = lhs0_0[1] * rhs0_0[3];
                let v2_2_0 = lhs0_0[2] * rhs0_0[0];
                let v2_2_1 = lhs0_0[2] * rhs0_0[1];
                let v2_2_2 = lhs0_0[2] * rhs0_0[2];
                let v2_2_3 = lhs0_0[2] * rhs0_0[3];
                let v2_3_0 = lhs0_0[3] * rhs0_0[0];
                let v2_3_1 = lhs0_0[3] * rhs0_0[1];
                let v2_3_2 = lhs0_0[3] * rhs0_0[2];
                let v2_3_3 = lhs0_0[3] * rhs0_0[3];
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
            }
            {
                let lhs0_0 = lhs0[1][seat + 0u];
                let rhs0_0 = rhs0[1][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_0[1] * rhs0_0[0];
                let v2_1_1 = lhs0_0[1] * rhs0_0[1];
                let v2_1_2 = lhs0_0[1] * rhs0_0[2];
                let v2_1_3 = lhs0_0[1] * rhs0_0[3];
                let v2_2_0 = lhs0_0[2] * rhs0_0[0];
                let v2_2_1 = lhs0_0[2] * rhs0_0[1];
                let v2_2_2 = lhs0_0[2] * rhs0_0[2];
                let v2_2_3 = lhs0_0[2] * rhs0_0[3];
                let v2_3_0 = lhs0_0[3] * rhs0_0[0];
                let v2_3_1 = lhs0_0[3] * rhs0_0[1];
                let v2_3_2 = lhs0_0[3] * rhs0_0[2];
                let v2_3_3 = lhs0_0[3] * rhs0_0[3];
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
            }
            {
                let lhs0_0 = lhs0[2][seat + 0u];
                let rhs0_0 = rhs0[2][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_0[1] * rhs0_0[0];
                let v2_1_1 = lhs0_0[1] * rhs0_0[1];
                let v2_1_2 = lhs0_0[1] * rhs0_0[2];
                let v2_1_3 = lhs0_0[1] * rhs0_0[3];
                let v2_2_0 = lhs0_0[2] * rhs0_0[0];
                let v2_2_1 = lhs0_0[2] * rhs0_0[1];
                let v2_2_2 = lhs0_0[2] * rhs0_0[2];
                let v2_2_3 = lhs0_0[2] * rhs0_0[3];
                let v2_3_0 = lhs0_0[3] * rhs0_0[0];
                let v2_3_1 = lhs0_0[3] * rhs0_0[1];
                let v2_3_2 = lhs0_0[3] * rhs0_0[2];
                let v2_3_3 = lhs0_0[3] * rhs0_0[3];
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
            }
            {
                let lhs0_0 = lhs0[3][seat + 0u];
                let rhs0_0 = rhs0[3][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_0[1] * rhs0_0[0];
                let v2_1_1 = lhs0_0[1] * rhs0_0[1];
                let v2_1_2 = lhs0_0[1] * rhs0_0[2];
                let v2_1_3 = lhs0_0[1] * rhs0_0[3];
                let v2_2_0 = lhs0_0[2] * rhs0_0[0];
                let v2_2_1 = lhs0_0[2] * rhs0_0[1];
                let v2_2_2 = lhs0_0[2] * rhs0_0[2];
                let v2_2_3 = lhs0_0[2] * rhs0_0[3];
                let v2_3_0 = lhs0_0[3] * rhs0_0[0];
                let v2_3_1 = lhs0_0[3] * rhs0_0[1];
                let v2_3_2 = lhs0_0[3] * rhs0_0[2];
                let v2_3_3 = lhs0_0[3] * rhs0_0[3];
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
            }
            {
                let lhs0_0 = lhs0[4][seat + 0u];
                let rhs0_0 = rhs0[4][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_0[1] * rhs0_0[0];
                let v2_1_1 = lhs0_0[1] * rhs0_0[1];
                let v2_1_2 = lhs0_0[1] * rhs0_0[2];
                let v2_1_3 = lhs0_0[1] * rhs0_0[3];
                let v2_2_0 = lhs0_0[2] * rhs0_0[0];
                let v2_2_1 = lhs0_0[2] * rhs0_0[1];
                let v2_2_2 = lhs0_0[2] * rhs0_0[2];
                let v2_2_3 = lhs0_0[2] * rhs0_0[3];
                let v2_3_0 = lhs0_0[3] * rhs0_0[0];
                let v2_3_1 = lhs0_0[3] * rhs0_0[1];
                let v2_3_2 = lhs0_0[3] * rhs0_0[2];
                let v2_3_3 = lhs0_0[3] * rhs0_0[3];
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
            }
            {
                let lhs0_0 = lhs0[5][seat + 0u];
                let rhs0_0 = rhs0[5][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_0[1] * rhs0_0[0];
                let v2_1_1 = lhs0_0[1] * rhs0_0[1];
                let v2_1_2 = lhs0_0[1] * rhs0_0[2];
                let v2_1_3 = lhs0_0[1] * rhs0_0[3];
                let v2_2_0 = lhs0_0[2] * rhs0_0[0];
                let v2_2_1 = lhs0_0[2] * rhs0_0[1];
                let v2_2_2 = lhs0_0[2] * rhs0_0[2];
                let v2_2_3 = lhs0_0[2] * rhs0_0[3];
                let v2_3_0 = lhs0_0[3] * rhs0_0[0];
                let v2_3_1 = lhs0_0[3] * rhs0_0[1];
                let v2_3_2 = lhs0_0[3] * rhs0_0[2];
                let v2_3_3 = lhs0_0[3] * rhs0_0[3];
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
            }
            {
                let lhs0_0 = lhs0[6][seat + 0u];
                let rhs0_0 = rhs0[6][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_0[1] * rhs0_0[0];
                let v2_1_1 = lhs0_0[1] * rhs0_0[1];
                let v2_1_2 = lhs0_0[1] * rhs0_0[2];
                let v2_1_3 = lhs0_0[1] * rhs0_0[3];
                let v2_2_0 = lhs0_0[2] * rhs0_0[0];
                let v2_2_1 = lhs0_0[2] * rhs0_0[1];
                let v2_2_2 = lhs0_0[2] * rhs0_0[2];
                let v2_2_3 = lhs0_0[2] * rhs0_0[3];
                let v2_3_0 = lhs0_0[3] * rhs0_0[0];
                let v2_3_1 = lhs0_0[3] * rhs0_0[1];
                let v2_3_2 = lhs0_0[3] * rhs0_0[2];
                let v2_3_3 = lhs0_0[3] * rhs0_0[3];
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
            }
            {
                let lhs0_0 = lhs0[7][seat + 0u];
                let rhs0_0 = rhs0[7][lane + 0u];
                let v2_0_0 = lhs0_0[0] * rhs0_0[0];
                let v2_0_1 = lhs0_0[0] * rhs0_0[1];
                let v2_0_2 = lhs0_0[0] * rhs0_0[2];
                let v2_0_3 = lhs0_0[0] * rhs0_0[3];
                let v2_1_0 = lhs0_0[1] * rhs0_0[0];
                let v2_1_1 = lhs0_0[1] * rhs0_0[1];
                let v2_1_2 = lhs0_0[1] * rhs0_0[2];
                let v2_1_3 = lhs0_0[1] * rhs0_0[3];
                let v2_2_0 = lhs0_0[2] * rhs0_0[0];
                let v2_2_1 = lhs0_0[2] * rhs0_0[1];
                let v2_2_2 = lhs0_0[2] * rhs0_0[2];
                let v2_2_3 = lhs0_0[2] * rhs0_0[3];
                let v2_3_0 = lhs0_0[3] * rhs0_0[0];
                let v2_3_1 = lhs0_0[3] * rhs0_0[1];
                let v2_3_2 = lhs0_0[3] * rhs0_0[2];
                let v2_3_3 = lhs0_0[3] * rhs0_0[3];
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
        if (start < end) {
            let part0 = finish_lhs(batch, locate_row(top + lhs_quad2 + 0u), lhs_at2, lhs_next2_0);
            let part1 = finish_lhs(batch, locate_row(top + lhs_quad2 + 64u), lhs_at2, lhs_next2_1);
            let part2 = finish_lhs(batch, locate_row(top + lhs_quad2 + 128u), lhs_at2, lhs_next2_2);
            let part3 = finish_lhs(batch, locate_row(top + lhs_quad2 + 192u), lhs_at2, lhs_next2_3);
            lhs0[lhs_depth2][lhs_quad2] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
        }
        if (start < end) {
            let part0 = finish_lhs(batch, locate_row(top + lhs_quad3 + 0u), lhs_at3, lhs_next3_0);
            let part1 = finish_lhs(batch, locate_row(top + lhs_quad3 + 64u), lhs_at3, lhs_next3_1);
            let part2 = finish_lhs(batch, locate_row(top + lhs_quad3 + 128u), lhs_at3, lhs_next3_2);
            let part3 = finish_lhs(batch, locate_row(top + lhs_quad3 + 192u), lhs_at3, lhs_next3_3);
            lhs0[lhs_depth3][lhs_quad3] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
        }
        if (start < end && thread < 16u) {
            let part0 = finish_rhs(batch, locate_column(left + rhs_quad0 + 0u, right), rhs_at0, rhs_next0_0);
            let part1 = finish_rhs(batch, locate_column(left + rhs_quad0 + 2u, right), rhs_at0, rhs_next0_1);
            let part2 = finish_rhs(batch, locate_column(left + rhs_quad0 + 4u, right), rhs_at0, rhs_next0_2);
            let part3 = finish_rhs(batch, locate_column(left + rhs_quad0 + 6u, right), rhs_at0, rhs_next0_3);
            rhs0[rhs_depth0][rhs_quad0] = vec4<f32>(part0.m0, part1.m0, part2.m0, part3.m0);
        }
        workgroupBarrier();
        count = min(DEPTH, end - min(start, end));
    }
    {

        for (var turn = 0u; turn < 4u; turn += 2u) {
            let row0 = locate_row(top + seat + (turn + 0u) * 64u);
            let row1 = locate_row(top + seat + (turn + 1u) * 64u);
            if (row0.inside && column0.inside) { out2[part * size.store0_part + column0.r0 + row0.r1 * size.store0_r1 + size.store0_offset] = sum_0_0.f0; }
            if (row0.inside && column1.inside) { out2[part * size.store0_part + column1.r0 + row0.r1 * size.store0_r1 + size.store0_offset] = sum_0_1.f0; }
            if (row0.inside && column2.inside) { out2[part * size.store0_part + column2.r0 + row0.r1 * size.store0_r1 + size.store0_offset] = sum_0_2.f0; }
            if (row0.inside && column3.inside) { out2[part * size.store0_part + column3.r0 + row0.r1 * size.store0_r1 + size.store0_offset] = sum_0_3.f0; }
            if (row1.inside && column0.inside) { out2[part * size.store0_part + column0.r0 + row1.r1 * size.store0_r1 + size.store0_offset] = sum_1_0.f0; }
            if (row1.inside && column1.inside) { out2[part * size.store0_part + column1.r0 + row1.r1 * size.store0_r1 + size.store0_offset] = sum_1_1.f0; }
            if (row1.inside && column2.inside) { out2[part * size.store0_part + column2.r0 + row1.r1 * size.store0_r1 + size.store0_offset] = sum_1_2.f0; }
            if (row1.inside && column3.inside) { out2[part * size.store0_part + column3.r0 + row1.r1 * size.store0_r1 + size.store0_offset] = sum_1_3.f0; }
            sum_0_0 = sum_2_0;
            sum_1_0 = sum_3_0;
            sum_0_1 = sum_2_1;
            sum_1_1 = sum_3_1;
            sum_0_2 = sum_2_2;
            sum_1_2 = sum_3_2;
            sum_0_3 = sum_2_3;
            sum_1_3 = sum_3_3;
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
    store0_offset0: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> out1: array<vec4<f32>>;
@group(0) @binding(3) var<uniform> counts: array<vec4<u32>, 16>;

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
const LANES = 4u;
const LANE_STRIDE = 64u;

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
    let first_row = select(size.rows, tile * 256u + seat * 4u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);

    var total0_0_0 = identity0();
    var total0_0_1 = identity0();
    var total0_0_2 = identity0();
    var total0_0_3 = identity0();
    {
        // Masking each single element is dear, and hides its state's constants, so whole steps don't.
        var start = begin;
        for (; start + 16u <= end; start += 16u) {
            let column0 = column_at(start + lane * 1u + 0u, true);
            let column1 = column_at(start + lane * 1u + 4u, true);
            let column2 = column_at(start + lane * 1u + 8u, true);
            let column3 = column_at(start + lane * 1u + 12u, true);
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
            let column1 = locate_column(start + lane * 1u + 4u, end);
            let column2 = locate_column(start + lane * 1u + 8u, end);
            let column3 = locate_column(start + lane * 1u + 12u, end);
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
        if (row0.inside && lane == 0u) { out1[(row0.r0 + size.store0_offset + counts[0].x * size.store0_offset0) >> 2u] = vec4<f32>(total0_0_0.f0, total0_0_1.f0, total0_0_2.f0, total0_0_3.f0); }
    }
}
