/*
b0: input int32[1048576]
b1: input float32[1048576]
b2: output float32[100000]
b3: scratch int32[100000]
b4: scratch int32[300000]
kernel rows(r0:100000) columns()
  v0 = int32(-2147483648)
  b3[r0] = v0
  tiling rows: 256 threads x 4 loads x 4 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
kernel rows() columns(c0:1048576)
  v0 = b1[c0]
  v1 = fence(v0): float32
  v2 = bitcast(v1): int32
  v3 = int32(23)
  v4 = shift_right(v2, v3): int32
  v5 = int32(255)
  v6 = and(v4, v5): int32
  v7 = lt(v6, v5): bool
  v8 = is_nan(v0): bool
  v9 = int32(257)
  v10 = int32(0)
  v11 = lt(v2, v10): bool
  v12 = not(v11): bool
  v13 = convert(v12): int32
  v14 = add(v13, v5): int32
  v15 = select(v8, v9, v14): int32
  v16 = select(v7, v6, v15): int32
  v17 = b0[c0]
  v18 = max(v17, v10): int32
  v19 = opaque int32(99999)
  v20 = min(v18, v19): int32
  v21 = eq(v20, v17): bool
  v22 = bitcast(v20): uint32
  v23 = uint32(4294967295)
  v24 = select(v21, v22, v23): uint32
  v25 = reduce max(v16) by v24 into key:100000
  v26 = v25.0
  b3[key] = v26
  tiling rows: 1 threads x 1 loads x 1 wide; columns: 256 threads x 2 loads x 4 wide; columns fastest; 2048 hashed slots
kernel rows(r0:100000) columns()
  v0 = int32(0)
  b4[r0] = v0
  b4[r0 + 100000] = v0
  b4[r0 + 200000] = v0
  tiling rows: 256 threads x 4 loads x 4 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
kernel rows() columns(c0:1048576)
  v0 = b0[c0]
  v1 = int32(0)
  v2 = max(v0, v1): int32
  v3 = opaque int32(99999)
  v4 = min(v2, v3): int32
  v5 = eq(v4, v0): bool
  v6 = bitcast(v4): uint32
  v7 = uint32(4294967295)
  v8 = select(v5, v6, v7): uint32
  v9 = opaque uint32(99999)
  v10 = min(v8, v9): uint32
  v11 = b3[0 + v10 below 100000]
  v12 = max(v11, v1): int32
  v13 = int32(255)
  v14 = lt(v12, v13): bool
  v15 = b1[c0]
  v16 = fence(v15): float32
  v17 = int32(154)
  v18 = sub(v17, v12): int32
  v19 = int32(126)
  v20 = min(v18, v19): int32
  v21 = int32(1)
  v22 = mul(v20, v21): int32
  v23 = int32(127)
  v24 = add(v22, v23): int32
  v25 = int32(23)
  v26 = shift_left(v24, v25): int32
  v27 = bitcast(v26): float32
  v28 = mul(v16, v27): float32
  v29 = bitcast(v16): int32
  v30 = shift_right(v29, v25): int32
  v31 = and(v30, v13): int32
  v32 = lt(v31, v13): bool
  v33 = is_nan(v15): bool
  v34 = int32(257)
  v35 = lt(v29, v1): bool
  v36 = not(v35): bool
  v37 = convert(v36): int32
  v38 = add(v37, v13): int32
  v39 = select(v33, v34, v38): int32
  v40 = select(v32, v31, v39): int32
  v41 = eq(v40, v13): bool
  v42 = convert(v41): float32
  v43 = fence(v42): float32
  v44 = select(v14, v28, v43): float32
  v45 = float32(-2.6843546e+08)
  v46 = quick_max(v44, v45): float32
  v47 = float32(2.6843546e+08)
  v48 = quick_min(v46, v47): float32
  v49 = round(v48): float32
  v50 = sub(v48, v49): float32
  v51 = fence(v50): float32
  v52 = float32(0.5)
  v53 = quick_lt(v51, v52): bool
  v54 = float32(1.0)
  v55 = sub(v51, v54): float32
  v56 = select(v53, v51, v55): float32
  v57 = float32(4.2949673e+09)
  v58 = mul(v56, v57): float32
  v59 = convert(v58): int32
  v60 = convert(v49): int32
  v61 = not(v53): bool
  v62 = convert(v61): int32
  v63 = add(v60, v62): int32
  v64 = reduce sum(v59, v63, v1) by v8 into key:100000
  v65 = v64.0
  v66 = v64.1
  v67 = v64.2
  b4[key] = v65
  b4[key + 100000] = v66
  b4[key + 200000] = v67
  tiling rows: 1 threads x 1 loads x 1 wide; columns: 256 threads x 2 loads x 4 wide; columns fastest; 1024 hashed slots
kernel rows(r0:100000) columns()
  v0 = opaque float32(0.0)
  v1 = b3[r0]
  v2 = int32(0)
  v3 = max(v1, v2): int32
  v4 = int32(255)
  v5 = lt(v3, v4): bool
  v6 = b4[r0]
  v7 = b4[r0 + 100000]
  v8 = or(v6, v7): int32
  v9 = b4[r0 + 200000]
  v10 = or(v8, v9): int32
  v11 = eq(v10, v2): bool
  v12 = and(v5, v11): bool
  v13 = opaque float32(-0.0)
  v14 = convert(v9): float32
  v15 = fence(v14): float32
  v16 = float32(4.2949673e+09)
  v17 = mul(v15, v16): float32
  v18 = convert(v7): float32
  v19 = fence(v18): float32
  v20 = add(v17, v19): float32
  v21 = fence(v20): float32
  v22 = mul(v21, v16): float32
  v23 = convert(v6): float32
  v24 = fence(v23): float32
  v25 = add(v22, v24): float32
  v26 = fence(v25): float32
  v27 = float32(2.3283064e-10)
  v28 = mul(v26, v27): float32
  v29 = fence(v28): float32
  v30 = int32(154)
  v31 = sub(v30, v3): int32
  v32 = int32(126)
  v33 = min(v31, v32): int32
  v34 = int32(-1)
  v35 = mul(v33, v34): int32
  v36 = int32(127)
  v37 = add(v35, v36): int32
  v38 = int32(23)
  v39 = shift_left(v37, v38): int32
  v40 = bitcast(v39): float32
  v41 = mul(v29, v40): float32
  v42 = eq(v3, v4): bool
  v43 = float32(-inf)
  v44 = int32(256)
  v45 = eq(v3, v44): bool
  v46 = and(v45, v11): bool
  v47 = float32(inf)
  v48 = float32(nan)
  v49 = select(v46, v47, v48): float32
  v50 = select(v42, v43, v49): float32
  v51 = select(v5, v41, v50): float32
  v52 = select(v12, v13, v51): float32
  v53 = add(v0, v52): float32
  b2[r0] = v53
  tiling rows: 256 threads x 4 loads x 4 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
*/

// Extents, strides and constants arrive at run time, so that a new shape seldom compiles.
struct Sizes {
    zero: u32,
    grid_width: u32,
    first_group: u32,
    end_group: u32,
    rows: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read_write> out0: array<vec4<i32>>;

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
    let v0 = i32(-2147483648);
    if (row0.inside) { out0[(row0.r0 + size.store0_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row1.inside) { out0[(row1.r0 + size.store0_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row2.inside) { out0[(row2.r0 + size.store0_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row3.inside) { out0[(row3.r0 + size.store0_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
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
    run: u32,
    keys: u32,
    v0_offset: u32,
    v17_offset: u32,
    v19: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> in1: array<vec4<i32>>;
@group(0) @binding(3) var<storage, read_write> out2: array<atomic<i32>>;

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

struct State0 { f0: i32, }

fn identity0() -> State0 {
    return State0(i32(-2147483648));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m0_2 = max(a.f0, b.f0);
    return State0(m0_2);
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep0(inside: bool, state: State0) -> State0 {
    let none = identity0();
    return State0(
        select(none.f0, state.f0, inside),
    );
}

const SEATS = 1u;
const LANES = 256u;
const SLOTS = 2048u;
const NO_KEY = 0xffffffffu;

var<workgroup> table0: array<atomic<i32>, 2048>;
var<workgroup> owners: array<atomic<u32>, 2048>;
fn slot_of(key: u32, seat: u32) -> u32 {
    return ((key * 0x9e3779b9u) >> 16u) % SLOTS * SEATS + seat;
}

fn merge_into_result(row0: Row, own: u32, state: State0) {
    var gains0 = false;
    if (own != NO_KEY) {
        let key = own;
        gains0 = state.f0 > atomicLoad(&out2[key + size.store0_offset]);
    }
    if (gains0 && own != NO_KEY) {
        let key = own;
        atomicMax(&out2[key + size.store0_offset], state.f0);
    }
}

// Returns the key if the table has no slot for it.
fn merge_into_table(seat: u32, own: u32, state: State0) -> u32 {
    let slot = slot_of(own, seat);
    var left = NO_KEY;
    if (own < size.keys) {
        left = select(own, NO_KEY, atomicLoad(&owners[slot]) == own);
        if (left == NO_KEY) {
            var gains0 = false;
            if (own != NO_KEY) {
                let key = own;
                gains0 = state.f0 > atomicLoad(&table0[slot]);
            }
            if (gains0 && own != NO_KEY) {
                let key = own;
                atomicMax(&table0[slot], state.f0);
            }
        }
    }
    return left;
}

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let lane = thread % LANES;
    let seat = thread / LANES;
    let row0 = locate_row(group % size.tiles * SEATS + seat);
    // The grid is a rectangle, so its last workgroups may have no columns.
    let begin = group / size.tiles * size.run;
    let end = select(begin, min(begin + size.run, size.columns), group < size.end_group);
    var kept_key = NO_KEY;
    var kept = identity0();
    for (var slot = thread; slot < SLOTS * SEATS; slot += LANES * SEATS) {
        atomicStore(&table0[slot], kept.f0);
        atomicStore(&owners[slot], NO_KEY);
    }
    workgroupBarrier();

    let v3 = i32(23);
    let v5 = i32(255);
    let v9 = i32(257);
    let v10 = i32(0);
    let v19 = bitcast<i32>(size.v19);
    let v23 = u32(4294967295);
    for (var start = begin; start < end; start += 2048u) {
        let column0 = locate_column(start + (lane + 0u * LANES) * 4u, end);
        let column1 = locate_column(start + (lane + 1u * LANES) * 4u, end);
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
        let v1_0_0 = fence_f32(v0_0_0);
        let v1_0_1 = fence_f32(v0_0_1);
        let v1_0_2 = fence_f32(v0_0_2);
        let v1_0_3 = fence_f32(v0_0_3);
        let v1_1_0 = fence_f32(v0_1_0);
        let v1_1_1 = fence_f32(v0_1_1);
        let v1_1_2 = fence_f32(v0_1_2);
        let v1_1_3 = fence_f32(v0_1_3);
        let v2_0_0 = bitcast<i32>(v1_0_0);
        let v2_0_1 = bitcast<i32>(v1_0_1);
        let v2_0_2 = bitcast<i32>(v1_0_2);
        let v2_0_3 = bitcast<i32>(v1_0_3);
        let v2_1_0 = bitcast<i32>(v1_1_0);
        let v2_1_1 = bitcast<i32>(v1_1_1);
        let v2_1_2 = bitcast<i32>(v1_1_2);
        let v2_1_3 = bitcast<i32>(v1_1_3);
        let v4_0_0 = v2_0_0 >> u32(v3);
        let v4_0_1 = v2_0_1 >> u32(v3);
        let v4_0_2 = v2_0_2 >> u32(v3);
        let v4_0_3 = v2_0_3 >> u32(v3);
        let v4_1_0 = v2_1_0 >> u32(v3);
        let v4_1_1 = v2_1_1 >> u32(v3);
        let v4_1_2 = v2_1_2 >> u32(v3);
        let v4_1_3 = v2_1_3 >> u32(v3);
        let v6_0_0 = v4_0_0 & v5;
        let v6_0_1 = v4_0_1 & v5;
        let v6_0_2 = v4_0_2 & v5;
        let v6_0_3 = v4_0_3 & v5;
        let v6_1_0 = v4_1_0 & v5;
        let v6_1_1 = v4_1_1 & v5;
        let v6_1_2 = v4_1_2 & v5;
        let v6_1_3 = v4_1_3 & v5;
        let v7_0_0 = v6_0_0 < v5;
        let v7_0_1 = v6_0_1 < v5;
        let v7_0_2 = v6_0_2 < v5;
        let v7_0_3 = v6_0_3 < v5;
        let v7_1_0 = v6_1_0 < v5;
        let v7_1_1 = v6_1_1 < v5;
        let v7_1_2 = v6_1_2 < v5;
        let v7_1_3 = v6_1_3 < v5;
        let v8_0_0 = is_nan_f32(v0_0_0);
        let v8_0_1 = is_nan_f32(v0_0_1);
        let v8_0_2 = is_nan_f32(v0_0_2);
        let v8_0_3 = is_nan_f32(v0_0_3);
        let v8_1_0 = is_nan_f32(v0_1_0);
        let v8_1_1 = is_nan_f32(v0_1_1);
        let v8_1_2 = is_nan_f32(v0_1_2);
        let v8_1_3 = is_nan_f32(v0_1_3);
        let v11_0_0 = v2_0_0 < v10;
        let v11_0_1 = v2_0_1 < v10;
        let v11_0_2 = v2_0_2 < v10;
        let v11_0_3 = v2_0_3 < v10;
        let v11_1_0 = v2_1_0 < v10;
        let v11_1_1 = v2_1_1 < v10;
        let v11_1_2 = v2_1_2 < v10;
        let v11_1_3 = v2_1_3 < v10;
        let v12_0_0 = !v11_0_0;
        let v12_0_1 = !v11_0_1;
        let v12_0_2 = !v11_0_2;
        let v12_0_3 = !v11_0_3;
        let v12_1_0 = !v11_1_0;
        let v12_1_1 = !v11_1_1;
        let v12_1_2 = !v11_1_2;
        let v12_1_3 = !v11_1_3;
        let v13_0_0 = i32(v12_0_0);
        let v13_0_1 = i32(v12_0_1);
        let v13_0_2 = i32(v12_0_2);
        let v13_0_3 = i32(v12_0_3);
        let v13_1_0 = i32(v12_1_0);
        let v13_1_1 = i32(v12_1_1);
        let v13_1_2 = i32(v12_1_2);
        let v13_1_3 = i32(v12_1_3);
        let v14_0_0 = v13_0_0 + v5;
        let v14_0_1 = v13_0_1 + v5;
        let v14_0_2 = v13_0_2 + v5;
        let v14_0_3 = v13_0_3 + v5;
        let v14_1_0 = v13_1_0 + v5;
        let v14_1_1 = v13_1_1 + v5;
        let v14_1_2 = v13_1_2 + v5;
        let v14_1_3 = v13_1_3 + v5;
        let v15_0_0 = select(v14_0_0, v9, v8_0_0);
        let v15_0_1 = select(v14_0_1, v9, v8_0_1);
        let v15_0_2 = select(v14_0_2, v9, v8_0_2);
        let v15_0_3 = select(v14_0_3, v9, v8_0_3);
        let v15_1_0 = select(v14_1_0, v9, v8_1_0);
        let v15_1_1 = select(v14_1_1, v9, v8_1_1);
        let v15_1_2 = select(v14_1_2, v9, v8_1_2);
        let v15_1_3 = select(v14_1_3, v9, v8_1_3);
        let v16_0_0 = select(v15_0_0, v6_0_0, v7_0_0);
        let v16_0_1 = select(v15_0_1, v6_0_1, v7_0_1);
        let v16_0_2 = select(v15_0_2, v6_0_2, v7_0_2);
        let v16_0_3 = select(v15_0_3, v6_0_3, v7_0_3);
        let v16_1_0 = select(v15_1_0, v6_1_0, v7_1_0);
        let v16_1_1 = select(v15_1_1, v6_1_1, v7_1_1);
        let v16_1_2 = select(v15_1_2, v6_1_2, v7_1_2);
        let v16_1_3 = select(v15_1_3, v6_1_3, v7_1_3);
        let v17_0 = in1[(column0.c0 + size.v17_offset) >> 2u];
        let v17_0_0 = v17_0.x;
        let v17_0_1 = v17_0.y;
        let v17_0_2 = v17_0.z;
        let v17_0_3 = v17_0.w;
        let v17_1 = in1[(column1.c0 + size.v17_offset) >> 2u];
        let v17_1_0 = v17_1.x;
        let v17_1_1 = v17_1.y;
        let v17_1_2 = v17_1.z;
        let v17_1_3 = v17_1.w;
        let v18_0_0 = max(v17_0_0, v10);
        let v18_0_1 = max(v17_0_1, v10);
        let v18_0_2 = max(v17_0_2, v10);
        let v18_0_3 = max(v17_0_3, v10);
        let v18_1_0 = max(v17_1_0, v10);
        let v18_1_1 = max(v17_1_1, v10);
        let v18_1_2 = max(v17_1_2, v10);
        let v18_1_3 = max(v17_1_3, v10);
        let v20_0_0 = min(v18_0_0, v19);
        let v20_0_1 = min(v18_0_1, v19);
        let v20_0_2 = min(v18_0_2, v19);
        let v20_0_3 = min(v18_0_3, v19);
        let v20_1_0 = min(v18_1_0, v19);
        let v20_1_1 = min(v18_1_1, v19);
        let v20_1_2 = min(v18_1_2, v19);
        let v20_1_3 = min(v18_1_3, v19);
        let v21_0_0 = v20_0_0 == v17_0_0;
        let v21_0_1 = v20_0_1 == v17_0_1;
        let v21_0_2 = v20_0_2 == v17_0_2;
        let v21_0_3 = v20_0_3 == v17_0_3;
        let v21_1_0 = v20_1_0 == v17_1_0;
        let v21_1_1 = v20_1_1 == v17_1_1;
        let v21_1_2 = v20_1_2 == v17_1_2;
        let v21_1_3 = v20_1_3 == v17_1_3;
        let v22_0_0 = bitcast<u32>(v20_0_0);
        let v22_0_1 = bitcast<u32>(v20_0_1);
        let v22_0_2 = bitcast<u32>(v20_0_2);
        let v22_0_3 = bitcast<u32>(v20_0_3);
        let v22_1_0 = bitcast<u32>(v20_1_0);
        let v22_1_1 = bitcast<u32>(v20_1_1);
        let v22_1_2 = bitcast<u32>(v20_1_2);
        let v22_1_3 = bitcast<u32>(v20_1_3);
        let v24_0_0 = select(v23, v22_0_0, v21_0_0);
        let v24_0_1 = select(v23, v22_0_1, v21_0_1);
        let v24_0_2 = select(v23, v22_0_2, v21_0_2);
        let v24_0_3 = select(v23, v22_0_3, v21_0_3);
        let v24_1_0 = select(v23, v22_1_0, v21_1_0);
        let v24_1_1 = select(v23, v22_1_1, v21_1_1);
        let v24_1_2 = select(v23, v22_1_2, v21_1_2);
        let v24_1_3 = select(v23, v22_1_3, v21_1_3);
        let key0 = select(NO_KEY, v24_0_0, row0.inside && column0.inside);
        let key1 = select(NO_KEY, v24_0_1, row0.inside && column0.inside);
        let key2 = select(NO_KEY, v24_0_2, row0.inside && column0.inside);
        let key3 = select(NO_KEY, v24_0_3, row0.inside && column0.inside);
        let key4 = select(NO_KEY, v24_1_0, row0.inside && column1.inside);
        let key5 = select(NO_KEY, v24_1_1, row0.inside && column1.inside);
        let key6 = select(NO_KEY, v24_1_2, row0.inside && column1.inside);
        let key7 = select(NO_KEY, v24_1_3, row0.inside && column1.inside);
        if (start == begin) {

            kept_key = select(key0, key1, key1 == key2);
            atomicStore(&owners[slot_of(key0, seat)], key0);
            atomicStore(&owners[slot_of(key1, seat)], key1);
            atomicStore(&owners[slot_of(key2, seat)], key2);
            atomicStore(&owners[slot_of(key3, seat)], key3);
            atomicStore(&owners[slot_of(key4, seat)], key4);
            atomicStore(&owners[slot_of(key5, seat)], key5);
            atomicStore(&owners[slot_of(key6, seat)], key6);
            atomicStore(&owners[slot_of(key7, seat)], key7);
            workgroupBarrier();
        }
        let state0 = State0(v16_0_0);
        var left0 = NO_KEY;
        if (key0 == kept_key) {
            kept = merge0(kept, state0);
        } else {
            left0 = merge_into_table(seat, key0, state0);
        }
        let state1 = State0(v16_0_1);
        var left1 = NO_KEY;
        if (key1 == kept_key) {
            kept = merge0(kept, state1);
        } else {
            left1 = merge_into_table(seat, key1, state1);
        }
        let state2 = State0(v16_0_2);
        var left2 = NO_KEY;
        if (key2 == kept_key) {
            kept = merge0(kept, state2);
        } else {
            left2 = merge_into_table(seat, key2, state2);
        }
        let state3 = State0(v16_0_3);
        var left3 = NO_KEY;
        if (key3 == kept_key) {
            kept = merge0(kept, state3);
        } else {
            left3 = merge_into_table(seat, key3, state3);
        }
        let state4 = State0(v16_1_0);
        var left4 = NO_KEY;
        if (key4 == kept_key) {
            kept = merge0(kept, state4);
        } else {
            left4 = merge_into_table(seat, key4, state4);
        }
        let state5 = State0(v16_1_1);
        var left5 = NO_KEY;
        if (key5 == kept_key) {
            kept = merge0(kept, state5);
        } else {
            left5 = merge_into_table(seat, key5, state5);
        }
        let state6 = State0(v16_1_2);
        var left6 = NO_KEY;
        if (key6 == kept_key) {
            kept = merge0(kept, state6);
        } else {
            left6 = merge_into_table(seat, key6, state6);
        }
        let state7 = State0(v16_1_3);
        var left7 = NO_KEY;
        if (key7 == kept_key) {
            kept = merge0(kept, state7);
        } else {
            left7 = merge_into_table(seat, key7, state7);
        }
        var gains0 = false;
        if (left0 != NO_KEY) {
            let key = left0;
            gains0 = state0.f0 > atomicLoad(&out2[key + size.store0_offset]);
        }
        var gains1 = false;
        if (left1 != NO_KEY) {
            let key = left1;
            gains1 = state1.f0 > atomicLoad(&out2[key + size.store0_offset]);
        }
        var gains2 = false;
        if (left2 != NO_KEY) {
            let key = left2;
            gains2 = state2.f0 > atomicLoad(&out2[key + size.store0_offset]);
        }
        var gains3 = false;
        if (left3 != NO_KEY) {
            let key = left3;
            gains3 = state3.f0 > atomicLoad(&out2[key + size.store0_offset]);
        }
        var gains4 = false;
        if (left4 != NO_KEY) {
            let key = left4;
            gains4 = state4.f0 > atomicLoad(&out2[key + size.store0_offset]);
        }
        var gains5 = false;
        if (left5 != NO_KEY) {
            let key = left5;
            gains5 = state5.f0 > atomicLoad(&out2[key + size.store0_offset]);
        }
        var gains6 = false;
        if (left6 != NO_KEY) {
            let key = left6;
            gains6 = state6.f0 > atomicLoad(&out2[key + size.store0_offset]);
        }
        var gains7 = false;
        if (left7 != NO_KEY) {
            let key = left7;
            gains7 = state7.f0 > atomicLoad(&out2[key + size.store0_offset]);
        }
        if (gains0 && left0 != NO_KEY) {
            let key = left0;
            atomicMax(&out2[key + size.store0_offset], state0.f0);
        }
        if (gains1 && left1 != NO_KEY) {
            let key = left1;
            atomicMax(&out2[key + size.store0_offset], state1.f0);
        }
        if (gains2 && left2 != NO_KEY) {
            let key = left2;
            atomicMax(&out2[key + size.store0_offset], state2.f0);
        }
        if (gains3 && left3 != NO_KEY) {
            let key = left3;
            atomicMax(&out2[key + size.store0_offset], state3.f0);
        }
        if (gains4 && left4 != NO_KEY) {
            let key = left4;
            atomicMax(&out2[key + size.store0_offset], state4.f0);
        }
        if (gains5 && left5 != NO_KEY) {
            let key = left5;
            atomicMax(&out2[key + size.store0_offset], state5.f0);
        }
        if (gains6 && left6 != NO_KEY) {
            let key = left6;
            atomicMax(&out2[key + size.store0_offset], state6.f0);
        }
        if (gains7 && left7 != NO_KEY) {
            let key = left7;
            atomicMax(&out2[key + size.store0_offset], state7.f0);
        }
    }
    merge_into_result(row0, merge_into_table(seat, kept_key, kept), kept);
    workgroupBarrier();

    for (var own = lane; own < SLOTS; own += LANES) {
        let slot = own * SEATS + seat;
        let key = atomicLoad(&owners[slot]);
        if (key < size.keys && row0.inside) {
            merge_into_result(row0, key, State0(atomicLoad(&table0[slot]), ));
        }
    }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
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
    store0_offset: u32,
    store1_offset: u32,
    store2_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read_write> out0: array<vec4<i32>>;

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
    let v0 = i32(0);
    if (row0.inside) { out0[(row0.r0 + size.store0_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row1.inside) { out0[(row1.r0 + size.store0_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row2.inside) { out0[(row2.r0 + size.store0_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row3.inside) { out0[(row3.r0 + size.store0_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row0.inside) { out0[(row0.r0 + size.store1_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row1.inside) { out0[(row1.r0 + size.store1_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row2.inside) { out0[(row2.r0 + size.store1_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row3.inside) { out0[(row3.r0 + size.store1_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row0.inside) { out0[(row0.r0 + size.store2_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row1.inside) { out0[(row1.r0 + size.store2_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row2.inside) { out0[(row2.r0 + size.store2_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
    if (row3.inside) { out0[(row3.r0 + size.store2_offset) >> 2u] = vec4<i32>(v0, v0, v0, v0); }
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
    run: u32,
    keys: u32,
    v0_offset: u32,
    v3: u32,
    v9: u32,
    v11_last: u32,
    v11_offset: u32,
    v15_offset: u32,
    store0_offset: u32,
    store1_offset: u32,
    store2_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<i32>>;
@group(0) @binding(2) var<storage, read> in1: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> in2: array<i32>;
@group(0) @binding(4) var<storage, read_write> out3: array<atomic<i32>>;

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

struct State0 { f0: i32, f1: i32, f2: i32, }

fn identity0() -> State0 {
    return State0(i32(0), i32(0), i32(0));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m0_2 = i32(0);
    let m0_3 = b.f0 + m0_2;
    let m0_4 = a.f0 + m0_3;
    let m0_7 = b.f0 ^ m0_3;
    let m0_8 = m0_2 ^ m0_3;
    let m0_9 = m0_7 & m0_8;
    let m0_10 = m0_9 < m0_2;
    let m0_11 = i32(1);
    let m0_12 = select(m0_2, m0_11, m0_10);
    let m0_13 = a.f0 ^ m0_4;
    let m0_14 = m0_3 ^ m0_4;
    let m0_15 = m0_13 & m0_14;
    let m0_16 = m0_15 < m0_2;
    let m0_17 = i32(31);
    let m0_18 = m0_3 >> u32(m0_17);
    let m0_19 = m0_18 | m0_11;
    let m0_20 = select(m0_2, m0_19, m0_16);
    let m0_21 = m0_12 + m0_20;
    let m0_22 = b.f1 + m0_21;
    let m0_23 = a.f1 + m0_22;
    let m0_26 = b.f1 ^ m0_22;
    let m0_27 = m0_21 ^ m0_22;
    let m0_28 = m0_26 & m0_27;
    let m0_29 = m0_28 < m0_2;
    let m0_30 = m0_21 >> u32(m0_17);
    let m0_31 = m0_30 | m0_11;
    let m0_32 = select(m0_2, m0_31, m0_29);
    let m0_33 = a.f1 ^ m0_23;
    let m0_34 = m0_22 ^ m0_23;
    let m0_35 = m0_33 & m0_34;
    let m0_36 = m0_35 < m0_2;
    let m0_37 = m0_22 >> u32(m0_17);
    let m0_38 = m0_37 | m0_11;
    let m0_39 = select(m0_2, m0_38, m0_36);
    let m0_40 = m0_32 + m0_39;
    let m0_41 = b.f2 + m0_40;
    let m0_42 = a.f2 + m0_41;
    return State0(m0_4, m0_23, m0_42);
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep0(inside: bool, state: State0) -> State0 {
    let none = identity0();
    return State0(
        select(none.f0, state.f0, inside),
        select(none.f1, state.f1, inside),
        select(none.f2, state.f2, inside),
    );
}

const SEATS = 1u;
const LANES = 256u;
const SLOTS = 1024u;
const NO_KEY = 0xffffffffu;

var<workgroup> table0: array<atomic<i32>, 1024>;
var<workgroup> table1: array<atomic<i32>, 1024>;
var<workgroup> table2: array<atomic<i32>, 1024>;
var<workgroup> owners: array<atomic<u32>, 1024>;
fn carry_of(a: i32, b: i32) -> i32 {
    return select(0, (b >> 31u) | 1, ((a ^ (a + b)) & (b ^ (a + b))) < 0);
}

fn slot_of(key: u32, seat: u32) -> u32 {
    return ((key * 0x9e3779b9u) >> 16u) % SLOTS * SEATS + seat;
}

fn merge_into_result(row0: Row, own: u32, state: State0) {
    var carry0 = 0;
    let digit0_0 = state.f0 + carry0;
    var old0_0 = 0;
    if (digit0_0 != 0 && own != NO_KEY) {
        let key = own;
        old0_0 = atomicAdd(&out3[key + size.store0_offset], digit0_0);
    }
    carry0 = carry_of(state.f0, carry0) + carry_of(old0_0, digit0_0);
    let digit1_0 = state.f1 + carry0;
    var old1_0 = 0;
    if (digit1_0 != 0 && own != NO_KEY) {
        let key = own;
        old1_0 = atomicAdd(&out3[key + size.store1_offset], digit1_0);
    }
    carry0 = carry_of(state.f1, carry0) + carry_of(old1_0, digit1_0);
    let digit2_0 = state.f2 + carry0;
    var old2_0 = 0;
    if (digit2_0 != 0 && own != NO_KEY) {
        let key = own;
        old2_0 = atomicAdd(&out3[key + size.store2_offset], digit2_0);
    }
}

// Returns the key if the table has no slot for it.
fn merge_into_table(seat: u32, own: u32, state: State0) -> u32 {
    let slot = slot_of(own, seat);
    var left = NO_KEY;
    if (own < size.keys) {
        left = select(own, NO_KEY, atomicLoad(&owners[slot]) == own);
        if (left == NO_KEY) {
            var carry0 = 0;
            let digit0_0 = state.f0 + carry0;
            var old0_0 = 0;
            if (digit0_0 != 0 && own != NO_KEY) {
                let key = own;
                old0_0 = atomicAdd(&table0[slot], digit0_0);
            }
            carry0 = carry_of(state.f0, carry0) + carry_of(old0_0, digit0_0);
            let digit1_0 = state.f1 + carry0;
            var old1_0 = 0;
            if (digit1_0 != 0 && own != NO_KEY) {
                let key = own;
                old1_0 = atomicAdd(&table1[slot], digit1_0);
            }
            carry0 = carry_of(state.f1, carry0) + carry_of(old1_0, digit1_0);
            let digit2_0 = state.f2 + carry0;
            var old2_0 = 0;
            if (digit2_0 != 0 && own != NO_KEY) {
                let key = own;
                old2_0 = atomicAdd(&table2[slot], digit2_0);
            }
        }
    }
    return left;
}

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let lane = thread % LANES;
    let seat = thread / LANES;
    let row0 = locate_row(group % size.tiles * SEATS + seat);
    // The grid is a rectangle, so its last workgroups may have no columns.
    let begin = group / size.tiles * size.run;
    let end = select(begin, min(begin + size.run, size.columns), group < size.end_group);
    var kept_key = NO_KEY;
    var kept = identity0();
    for (var slot = thread; slot < SLOTS * SEATS; slot += LANES * SEATS) {
        atomicStore(&table0[slot], kept.f0);
        atomicStore(&table1[slot], kept.f1);
        atomicStore(&table2[slot], kept.f2);
        atomicStore(&owners[slot], NO_KEY);
    }
    workgroupBarrier();

    let v1 = i32(0);
    let v3 = bitcast<i32>(size.v3);
    let v7 = u32(4294967295);
    let v9 = bitcast<u32>(size.v9);
    let v13 = i32(255);
    let v17 = i32(154);
    let v19 = i32(126);
    let v21 = i32(1);
    let v23 = i32(127);
    let v25 = i32(23);
    let v34 = i32(257);
    let v45 = f32(-268435456.0);
    let v47 = f32(268435456.0);
    let v52 = f32(0.5);
    let v54 = f32(1.0);
    let v57 = f32(4294967296.0);
    for (var start = begin; start < end; start += 2048u) {
        let column0 = locate_column(start + (lane + 0u * LANES) * 4u, end);
        let column1 = locate_column(start + (lane + 1u * LANES) * 4u, end);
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
        let v2_0_0 = max(v0_0_0, v1);
        let v2_0_1 = max(v0_0_1, v1);
        let v2_0_2 = max(v0_0_2, v1);
        let v2_0_3 = max(v0_0_3, v1);
        let v2_1_0 = max(v0_1_0, v1);
        let v2_1_1 = max(v0_1_1, v1);
        let v2_1_2 = max(v0_1_2, v1);
        let v2_1_3 = max(v0_1_3, v1);
        let v4_0_0 = min(v2_0_0, v3);
        let v4_0_1 = min(v2_0_1, v3);
        let v4_0_2 = min(v2_0_2, v3);
        let v4_0_3 = min(v2_0_3, v3);
        let v4_1_0 = min(v2_1_0, v3);
        let v4_1_1 = min(v2_1_1, v3);
        let v4_1_2 = min(v2_1_2, v3);
        let v4_1_3 = min(v2_1_3, v3);
        let v5_0_0 = v4_0_0 == v0_0_0;
        let v5_0_1 = v4_0_1 == v0_0_1;
        let v5_0_2 = v4_0_2 == v0_0_2;
        let v5_0_3 = v4_0_3 == v0_0_3;
        let v5_1_0 = v4_1_0 == v0_1_0;
        let v5_1_1 = v4_1_1 == v0_1_1;
        let v5_1_2 = v4_1_2 == v0_1_2;
        let v5_1_3 = v4_1_3 == v0_1_3;
        let v6_0_0 = bitcast<u32>(v4_0_0);
        let v6_0_1 = bitcast<u32>(v4_0_1);
        let v6_0_2 = bitcast<u32>(v4_0_2);
        let v6_0_3 = bitcast<u32>(v4_0_3);
        let v6_1_0 = bitcast<u32>(v4_1_0);
        let v6_1_1 = bitcast<u32>(v4_1_1);
        let v6_1_2 = bitcast<u32>(v4_1_2);
        let v6_1_3 = bitcast<u32>(v4_1_3);
        let v8_0_0 = select(v7, v6_0_0, v5_0_0);
        let v8_0_1 = select(v7, v6_0_1, v5_0_1);
        let v8_0_2 = select(v7, v6_0_2, v5_0_2);
        let v8_0_3 = select(v7, v6_0_3, v5_0_3);
        let v8_1_0 = select(v7, v6_1_0, v5_1_0);
        let v8_1_1 = select(v7, v6_1_1, v5_1_1);
        let v8_1_2 = select(v7, v6_1_2, v5_1_2);
        let v8_1_3 = select(v7, v6_1_3, v5_1_3);
        let v10_0_0 = min(v8_0_0, v9);
        let v10_0_1 = min(v8_0_1, v9);
        let v10_0_2 = min(v8_0_2, v9);
        let v10_0_3 = min(v8_0_3, v9);
        let v10_1_0 = min(v8_1_0, v9);
        let v10_1_1 = min(v8_1_1, v9);
        let v10_1_2 = min(v8_1_2, v9);
        let v10_1_3 = min(v8_1_3, v9);
        let v11_0_0 = in2[size.v11_offset + min(v10_0_0, size.v11_last)];
        let v11_0_1 = in2[size.v11_offset + min(v10_0_1, size.v11_last)];
        let v11_0_2 = in2[size.v11_offset + min(v10_0_2, size.v11_last)];
        let v11_0_3 = in2[size.v11_offset + min(v10_0_3, size.v11_last)];
        let v11_1_0 = in2[size.v11_offset + min(v10_1_0, size.v11_last)];
        let v11_1_1 = in2[size.v11_offset + min(v10_1_1, size.v11_last)];
        let v11_1_2 = in2[size.v11_offset + min(v10_1_2, size.v11_last)];
        let v11_1_3 = in2[size.v11_offset + min(v10_1_3, size.v11_last)];
        let v12_0_0 = max(v11_0_0, v1);
        let v12_0_1 = max(v11_0_1, v1);
        let v12_0_2 = max(v11_0_2, v1);
        let v12_0_3 = max(v11_0_3, v1);
        let v12_1_0 = max(v11_1_0, v1);
        let v12_1_1 = max(v11_1_1, v1);
        let v12_1_2 = max(v11_1_2, v1);
        let v12_1_3 = max(v11_1_3, v1);
        let v14_0_0 = v12_0_0 < v13;
        let v14_0_1 = v12_0_1 < v13;
        let v14_0_2 = v12_0_2 < v13;
        let v14_0_3 = v12_0_3 < v13;
        let v14_1_0 = v12_1_0 < v13;
        let v14_1_1 = v12_1_1 < v13;
        let v14_1_2 = v12_1_2 < v13;
        let v14_1_3 = v12_1_3 < v13;
        let v15_0 = in1[(column0.c0 + size.v15_offset) >> 2u];
        let v15_0_0 = v15_0.x;
        let v15_0_1 = v15_0.y;
        let v15_0_2 = v15_0.z;
        let v15_0_3 = v15_0.w;
        let v15_1 = in1[(column1.c0 + size.v15_offset) >> 2u];
        let v15_1_0 = v15_1.x;
        let v15_1_1 = v15_1.y;
        let v15_1_2 = v15_1.z;
        let v15_1_3 = v15_1.w;
        let v16_0_0 = fence_f32(v15_0_0);
        let v16_0_1 = fence_f32(v15_0_1);
        let v16_0_2 = fence_f32(v15_0_2);
        let v16_0_3 = fence_f32(v15_0_3);
        let v16_1_0 = fence_f32(v15_1_0);
        let v16_1_1 = fence_f32(v15_1_1);
        let v16_1_2 = fence_f32(v15_1_2);
        let v16_1_3 = fence_f32(v15_1_3);
        let v18_0_0 = v17 - v12_0_0;
        let v18_0_1 = v17 - v12_0_1;
        let v18_0_2 = v17 - v12_0_2;
        let v18_0_3 = v17 - v12_0_3;
        let v18_1_0 = v17 - v12_1_0;
        let v18_1_1 = v17 - v12_1_1;
        let v18_1_2 = v17 - v12_1_2;
        let v18_1_3 = v17 - v12_1_3;
        let v20_0_0 = min(v18_0_0, v19);
        let v20_0_1 = min(v18_0_1, v19);
        let v20_0_2 = min(v18_0_2, v19);
        let v20_0_3 = min(v18_0_3, v19);
        let v20_1_0 = min(v18_1_0, v19);
        let v20_1_1 = min(v18_1_1, v19);
        let v20_1_2 = min(v18_1_2, v19);
        let v20_1_3 = min(v18_1_3, v19);
        let v22_0_0 = v20_0_0 * v21;
        let v22_0_1 = v20_0_1 * v21;
        let v22_0_2 = v20_0_2 * v21;
        let v22_0_3 = v20_0_3 * v21;
        let v22_1_0 = v20_1_0 * v21;
        let v22_1_1 = v20_1_1 * v21;
        let v22_1_2 = v20_1_2 * v21;
        let v22_1_3 = v20_1_3 * v21;
        let v24_0_0 = v22_0_0 + v23;
        let v24_0_1 = v22_0_1 + v23;
        let v24_0_2 = v22_0_2 + v23;
        let v24_0_3 = v22_0_3 + v23;
        let v24_1_0 = v22_1_0 + v23;
        let v24_1_1 = v22_1_1 + v23;
        let v24_1_2 = v22_1_2 + v23;
        let v24_1_3 = v22_1_3 + v23;
        let v26_0_0 = v24_0_0 << u32(v25);
        let v26_0_1 = v24_0_1 << u32(v25);
        let v26_0_2 = v24_0_2 << u32(v25);
        let v26_0_3 = v24_0_3 << u32(v25);
        let v26_1_0 = v24_1_0 << u32(v25);
        let v26_1_1 = v24_1_1 << u32(v25);
        let v26_1_2 = v24_1_2 << u32(v25);
        let v26_1_3 = v24_1_3 << u32(v25);
        let v27_0_0 = bitcast<f32>(v26_0_0);
        let v27_0_1 = bitcast<f32>(v26_0_1);
        let v27_0_2 = bitcast<f32>(v26_0_2);
        let v27_0_3 = bitcast<f32>(v26_0_3);
        let v27_1_0 = bitcast<f32>(v26_1_0);
        let v27_1_1 = bitcast<f32>(v26_1_1);
        let v27_1_2 = bitcast<f32>(v26_1_2);
        let v27_1_3 = bitcast<f32>(v26_1_3);
        let v28_0_0 = v16_0_0 * v27_0_0;
        let v28_0_1 = v16_0_1 * v27_0_1;
        let v28_0_2 = v16_0_2 * v27_0_2;
        let v28_0_3 = v16_0_3 * v27_0_3;
        let v28_1_0 = v16_1_0 * v27_1_0;
        let v28_1_1 = v16_1_1 * v27_1_1;
        let v28_1_2 = v16_1_2 * v27_1_2;
        let v28_1_3 = v16_1_3 * v27_1_3;
        let v29_0_0 = bitcast<i32>(v16_0_0);
        let v29_0_1 = bitcast<i32>(v16_0_1);
        let v29_0_2 = bitcast<i32>(v16_0_2);
        let v29_0_3 = bitcast<i32>(v16_0_3);
        let v29_1_0 = bitcast<i32>(v16_1_0);
        let v29_1_1 = bitcast<i32>(v16_1_1);
        let v29_1_2 = bitcast<i32>(v16_1_2);
        let v29_1_3 = bitcast<i32>(v16_1_3);
        let v30_0_0 = v29_0_0 >> u32(v25);
        let v30_0_1 = v29_0_1 >> u32(v25);
        let v30_0_2 = v29_0_2 >> u32(v25);
        let v30_0_3 = v29_0_3 >> u32(v25);
        let v30_1_0 = v29_1_0 >> u32(v25);
        let v30_1_1 = v29_1_1 >> u32(v25);
        let v30_1_2 = v29_1_2 >> u32(v25);
        let v30_1_3 = v29_1_3 >> u32(v25);
        let v31_0_0 = v30_0_0 & v13;
        let v31_0_1 = v30_0_1 & v13;
        let v31_0_2 = v30_0_2 & v13;
        let v31_0_3 = v30_0_3 & v13;
        let v31_1_0 = v30_1_0 & v13;
        let v31_1_1 = v30_1_1 & v13;
        let v31_1_2 = v30_1_2 & v13;
        let v31_1_3 = v30_1_3 & v13;
        let v32_0_0 = v31_0_0 < v13;
        let v32_0_1 = v31_0_1 < v13;
        let v32_0_2 = v31_0_2 < v13;
        let v32_0_3 = v31_0_3 < v13;
        let v32_1_0 = v31_1_0 < v13;
        let v32_1_1 = v31_1_1 < v13;
        let v32_1_2 = v31_1_2 < v13;
        let v32_1_3 = v31_1_3 < v13;
        let v33_0_0 = is_nan_f32(v15_0_0);
        let v33_0_1 = is_nan_f32(v15_0_1);
        let v33_0_2 = is_nan_f32(v15_0_2);
        let v33_0_3 = is_nan_f32(v15_0_3);
        let v33_1_0 = is_nan_f32(v15_1_0);
        let v33_1_1 = is_nan_f32(v15_1_1);
        let v33_1_2 = is_nan_f32(v15_1_2);
        let v33_1_3 = is_nan_f32(v15_1_3);
        let v35_0_0 = v29_0_0 < v1;
        let v35_0_1 = v29_0_1 < v1;
        let v35_0_2 = v29_0_2 < v1;
        let v35_0_3 = v29_0_3 < v1;
        let v35_1_0 = v29_1_0 < v1;
        let v35_1_1 = v29_1_1 < v1;
        let v35_1_2 = v29_1_2 < v1;
        let v35_1_3 = v29_1_3 < v1;
        let v36_0_0 = !v35_0_0;
        let v36_0_1 = !v35_0_1;
        let v36_0_2 = !v35_0_2;
        let v36_0_3 = !v35_0_3;
        let v36_1_0 = !v35_1_0;
        let v36_1_1 = !v35_1_1;
        let v36_1_2 = !v35_1_2;
        let v36_1_3 = !v35_1_3;
        let v37_0_0 = i32(v36_0_0);
        let v37_0_1 = i32(v36_0_1);
        let v37_0_2 = i32(v36_0_2);
        let v37_0_3 = i32(v36_0_3);
        let v37_1_0 = i32(v36_1_0);
        let v37_1_1 = i32(v36_1_1);
        let v37_1_2 = i32(v36_1_2);
        let v37_1_3 = i32(v36_1_3);
        let v38_0_0 = v37_0_0 + v13;
        let v38_0_1 = v37_0_1 + v13;
        let v38_0_2 = v37_0_2 + v13;
        let v38_0_3 = v37_0_3 + v13;
        let v38_1_0 = v37_1_0 + v13;
        let v38_1_1 = v37_1_1 + v13;
        let v38_1_2 = v37_1_2 + v13;
        let v38_1_3 = v37_1_3 + v13;
        let v39_0_0 = select(v38_0_0, v34, v33_0_0);
        let v39_0_1 = select(v38_0_1, v34, v33_0_1);
        let v39_0_2 = select(v38_0_2, v34, v33_0_2);
        let v39_0_3 = select(v38_0_3, v34, v33_0_3);
        let v39_1_0 = select(v38_1_0, v34, v33_1_0);
        let v39_1_1 = select(v38_1_1, v34, v33_1_1);
        let v39_1_2 = select(v38_1_2, v34, v33_1_2);
        let v39_1_3 = select(v38_1_3, v34, v33_1_3);
        let v40_0_0 = select(v39_0_0, v31_0_0, v32_0_0);
        let v40_0_1 = select(v39_0_1, v31_0_1, v32_0_1);
        let v40_0_2 = select(v39_0_2, v31_0_2, v32_0_2);
        let v40_0_3 = select(v39_0_3, v31_0_3, v32_0_3);
        let v40_1_0 = select(v39_1_0, v31_1_0, v32_1_0);
        let v40_1_1 = select(v39_1_1, v31_1_1, v32_1_1);
        let v40_1_2 = select(v39_1_2, v31_1_2, v32_1_2);
        let v40_1_3 = select(v39_1_3, v31_1_3, v32_1_3);
        let v41_0_0 = v40_0_0 == v13;
        let v41_0_1 = v40_0_1 == v13;
        let v41_0_2 = v40_0_2 == v13;
        let v41_0_3 = v40_0_3 == v13;
        let v41_1_0 = v40_1_0 == v13;
        let v41_1_1 = v40_1_1 == v13;
        let v41_1_2 = v40_1_2 == v13;
        let v41_1_3 = v40_1_3 == v13;
        let v42_0_0 = f32(v41_0_0);
        let v42_0_1 = f32(v41_0_1);
        let v42_0_2 = f32(v41_0_2);
        let v42_0_3 = f32(v41_0_3);
        let v42_1_0 = f32(v41_1_0);
        let v42_1_1 = f32(v41_1_1);
        let v42_1_2 = f32(v41_1_2);
        let v42_1_3 = f32(v41_1_3);
        let v43_0_0 = fence_f32(v42_0_0);
        let v43_0_1 = fence_f32(v42_0_1);
        let v43_0_2 = fence_f32(v42_0_2);
        let v43_0_3 = fence_f32(v42_0_3);
        let v43_1_0 = fence_f32(v42_1_0);
        let v43_1_1 = fence_f32(v42_1_1);
        let v43_1_2 = fence_f32(v42_1_2);
        let v43_1_3 = fence_f32(v42_1_3);
        let v44_0_0 = select(v43_0_0, v28_0_0, v14_0_0);
        let v44_0_1 = select(v43_0_1, v28_0_1, v14_0_1);
        let v44_0_2 = select(v43_0_2, v28_0_2, v14_0_2);
        let v44_0_3 = select(v43_0_3, v28_0_3, v14_0_3);
        let v44_1_0 = select(v43_1_0, v28_1_0, v14_1_0);
        let v44_1_1 = select(v43_1_1, v28_1_1, v14_1_1);
        let v44_1_2 = select(v43_1_2, v28_1_2, v14_1_2);
        let v44_1_3 = select(v43_1_3, v28_1_3, v14_1_3);
        let v46_0_0 = max(v44_0_0, v45);
        let v46_0_1 = max(v44_0_1, v45);
        let v46_0_2 = max(v44_0_2, v45);
        let v46_0_3 = max(v44_0_3, v45);
        let v46_1_0 = max(v44_1_0, v45);
        let v46_1_1 = max(v44_1_1, v45);
        let v46_1_2 = max(v44_1_2, v45);
        let v46_1_3 = max(v44_1_3, v45);
        let v48_0_0 = min(v46_0_0, v47);
        let v48_0_1 = min(v46_0_1, v47);
        let v48_0_2 = min(v46_0_2, v47);
        let v48_0_3 = min(v46_0_3, v47);
        let v48_1_0 = min(v46_1_0, v47);
        let v48_1_1 = min(v46_1_1, v47);
        let v48_1_2 = min(v46_1_2, v47);
        let v48_1_3 = min(v46_1_3, v47);
        let v49_0_0 = round_f32(v48_0_0);
        let v49_0_1 = round_f32(v48_0_1);
        let v49_0_2 = round_f32(v48_0_2);
        let v49_0_3 = round_f32(v48_0_3);
        let v49_1_0 = round_f32(v48_1_0);
        let v49_1_1 = round_f32(v48_1_1);
        let v49_1_2 = round_f32(v48_1_2);
        let v49_1_3 = round_f32(v48_1_3);
        let v50_0_0 = v48_0_0 - v49_0_0;
        let v50_0_1 = v48_0_1 - v49_0_1;
        let v50_0_2 = v48_0_2 - v49_0_2;
        let v50_0_3 = v48_0_3 - v49_0_3;
        let v50_1_0 = v48_1_0 - v49_1_0;
        let v50_1_1 = v48_1_1 - v49_1_1;
        let v50_1_2 = v48_1_2 - v49_1_2;
        let v50_1_3 = v48_1_3 - v49_1_3;
        let v51_0_0 = fence_f32(v50_0_0);
        let v51_0_1 = fence_f32(v50_0_1);
        let v51_0_2 = fence_f32(v50_0_2);
        let v51_0_3 = fence_f32(v50_0_3);
        let v51_1_0 = fence_f32(v50_1_0);
        let v51_1_1 = fence_f32(v50_1_1);
        let v51_1_2 = fence_f32(v50_1_2);
        let v51_1_3 = fence_f32(v50_1_3);
        let v53_0_0 = v51_0_0 < v52;
        let v53_0_1 = v51_0_1 < v52;
        let v53_0_2 = v51_0_2 < v52;
        let v53_0_3 = v51_0_3 < v52;
        let v53_1_0 = v51_1_0 < v52;
        let v53_1_1 = v51_1_1 < v52;
        let v53_1_2 = v51_1_2 < v52;
        let v53_1_3 = v51_1_3 < v52;
        let v55_0_0 = v51_0_0 - v54;
        let v55_0_1 = v51_0_1 - v54;
        let v55_0_2 = v51_0_2 - v54;
        let v55_0_3 = v51_0_3 - v54;
        let v55_1_0 = v51_1_0 - v54;
        let v55_1_1 = v51_1_1 - v54;
        let v55_1_2 = v51_1_2 - v54;
        let v55_1_3 = v51_1_3 - v54;
        let v56_0_0 = select(v55_0_0, v51_0_0, v53_0_0);
        let v56_0_1 = select(v55_0_1, v51_0_1, v53_0_1);
        let v56_0_2 = select(v55_0_2, v51_0_2, v53_0_2);
        let v56_0_3 = select(v55_0_3, v51_0_3, v53_0_3);
        let v56_1_0 = select(v55_1_0, v51_1_0, v53_1_0);
        let v56_1_1 = select(v55_1_1, v51_1_1, v53_1_1);
        let v56_1_2 = select(v55_1_2, v51_1_2, v53_1_2);
        let v56_1_3 = select(v55_1_3, v51_1_3, v53_1_3);
        let v58_0_0 = v56_0_0 * v57;
        let v58_0_1 = v56_0_1 * v57;
        let v58_0_2 = v56_0_2 * v57;
        let v58_0_3 = v56_0_3 * v57;
        let v58_1_0 = v56_1_0 * v57;
        let v58_1_1 = v56_1_1 * v57;
        let v58_1_2 = v56_1_2 * v57;
        let v58_1_3 = v56_1_3 * v57;
        let v59_0_0 = i32(v58_0_0);
        let v59_0_1 = i32(v58_0_1);
        let v59_0_2 = i32(v58_0_2);
        let v59_0_3 = i32(v58_0_3);
        let v59_1_0 = i32(v58_1_0);
        let v59_1_1 = i32(v58_1_1);
        let v59_1_2 = i32(v58_1_2);
        let v59_1_3 = i32(v58_1_3);
        let v60_0_0 = i32(v49_0_0);
        let v60_0_1 = i32(v49_0_1);
        let v60_0_2 = i32(v49_0_2);
        let v60_0_3 = i32(v49_0_3);
        let v60_1_0 = i32(v49_1_0);
        let v60_1_1 = i32(v49_1_1);
        let v60_1_2 = i32(v49_1_2);
        let v60_1_3 = i32(v49_1_3);
        let v61_0_0 = !v53_0_0;
        let v61_0_1 = !v53_0_1;
        let v61_0_2 = !v53_0_2;
        let v61_0_3 = !v53_0_3;
        let v61_1_0 = !v53_1_0;
        let v61_1_1 = !v53_1_1;
        let v61_1_2 = !v53_1_2;
        let v61_1_3 = !v53_1_3;
        let v62_0_0 = i32(v61_0_0);
        let v62_0_1 = i32(v61_0_1);
        let v62_0_2 = i32(v61_0_2);
        let v62_0_3 = i32(v61_0_3);
        let v62_1_0 = i32(v61_1_0);
        let v62_1_1 = i32(v61_1_1);
        let v62_1_2 = i32(v61_1_2);
        let v62_1_3 = i32(v61_1_3);
        let v63_0_0 = v60_0_0 + v62_0_0;
        let v63_0_1 = v60_0_1 + v62_0_1;
        let v63_0_2 = v60_0_2 + v62_0_2;
        let v63_0_3 = v60_0_3 + v62_0_3;
        let v63_1_0 = v60_1_0 + v62_1_0;
        let v63_1_1 = v60_1_1 + v62_1_1;
        let v63_1_2 = v60_1_2 + v62_1_2;
        let v63_1_3 = v60_1_3 + v62_1_3;
        let key0 = select(NO_KEY, v8_0_0, row0.inside && column0.inside);
        let key1 = select(NO_KEY, v8_0_1, row0.inside && column0.inside);
        let key2 = select(NO_KEY, v8_0_2, row0.inside && column0.inside);
        let key3 = select(NO_KEY, v8_0_3, row0.inside && column0.inside);
        let key4 = select(NO_KEY, v8_1_0, row0.inside && column1.inside);
        let key5 = select(NO_KEY, v8_1_1, row0.inside && column1.inside);
        let key6 = select(NO_KEY, v8_1_2, row0.inside && column1.inside);
        let key7 = select(NO_KEY, v8_1_3, row0.inside && column1.inside);
        if (start == begin) {

            kept_key = select(key0, key1, key1 == key2);
            atomicStore(&owners[slot_of(key0, seat)], key0);
            atomicStore(&owners[slot_of(key1, seat)], key1);
            atomicStore(&owners[slot_of(key2, seat)], key2);
            atomicStore(&owners[slot_of(key3, seat)], key3);
            atomicStore(&owners[slot_of(key4, seat)], key4);
            atomicStore(&owners[slot_of(key5, seat)], key5);
            atomicStore(&owners[slot_of(key6, seat)], key6);
            atomicStore(&owners[slot_of(key7, seat)], key7);
            workgroupBarrier();
        }
        let state0 = State0(v59_0_0, v63_0_0, v1);
        var left0 = NO_KEY;
        if (key0 == kept_key) {
            kept = merge0(kept, state0);
        } else {
            left0 = merge_into_table(seat, key0, state0);
        }
        let state1 = State0(v59_0_1, v63_0_1, v1);
        var left1 = NO_KEY;
        if (key1 == kept_key) {
            kept = merge0(kept, state1);
        } else {
            left1 = merge_into_table(seat, key1, state1);
        }
        let state2 = State0(v59_0_2, v63_0_2, v1);
        var left2 = NO_KEY;
        if (key2 == kept_key) {
            kept = merge0(kept, state2);
        } else {
            left2 = merge_into_table(seat, key2, state2);
        }
        let state3 = State0(v59_0_3, v63_0_3, v1);
        var left3 = NO_KEY;
        if (key3 == kept_key) {
            kept = merge0(kept, state3);
        } else {
            left3 = merge_into_table(seat, key3, state3);
        }
        let state4 = State0(v59_1_0, v63_1_0, v1);
        var left4 = NO_KEY;
        if (key4 == kept_key) {
            kept = merge0(kept, state4);
        } else {
            left4 = merge_into_table(seat, key4, state4);
        }
        let state5 = State0(v59_1_1, v63_1_1, v1);
        var left5 = NO_KEY;
        if (key5 == kept_key) {
            kept = merge0(kept, state5);
        } else {
            left5 = merge_into_table(seat, key5, state5);
        }
        let state6 = State0(v59_1_2, v63_1_2, v1);
        var left6 = NO_KEY;
        if (key6 == kept_key) {
            kept = merge0(kept, state6);
        } else {
            left6 = merge_into_table(seat, key6, state6);
        }
        let state7 = State0(v59_1_3, v63_1_3, v1);
        var left7 = NO_KEY;
        if (key7 == kept_key) {
            kept = merge0(kept, state7);
        } else {
            left7 = merge_into_table(seat, key7, state7);
        }
        var carry0 = 0;
        var carry1 = 0;
        var carry2 = 0;
        var carry3 = 0;
        var carry4 = 0;
        var carry5 = 0;
        var carry6 = 0;
        var carry7 = 0;
        let digit0_0 = state0.f0 + carry0;
        var old0_0 = 0;
        if (digit0_0 != 0 && left0 != NO_KEY) {
            let key = left0;
            old0_0 = atomicAdd(&out3[key + size.store0_offset], digit0_0);
        }
        let digit0_1 = state1.f0 + carry1;
        var old0_1 = 0;
        if (digit0_1 != 0 && left1 != NO_KEY) {
            let key = left1;
            old0_1 = atomicAdd(&out3[key + size.store0_offset], digit0_1);
        }
        let digit0_2 = state2.f0 + carry2;
        var old0_2 = 0;
        if (digit0_2 != 0 && left2 != NO_KEY) {
            let key = left2;
            old0_2 = atomicAdd(&out3[key + size.store0_offset], digit0_2);
        }
        let digit0_3 = state3.f0 + carry3;
        var old0_3 = 0;
        if (digit0_3 != 0 && left3 != NO_KEY) {
            let key = left3;
            old0_3 = atomicAdd(&out3[key + size.store0_offset], digit0_3);
        }
        let digit0_4 = state4.f0 + carry4;
        var old0_4 = 0;
        if (digit0_4 != 0 && left4 != NO_KEY) {
            let key = left4;
            old0_4 = atomicAdd(&out3[key + size.store0_offset], digit0_4);
        }
        let digit0_5 = state5.f0 + carry5;
        var old0_5 = 0;
        if (digit0_5 != 0 && left5 != NO_KEY) {
            let key = left5;
            old0_5 = atomicAdd(&out3[key + size.store0_offset], digit0_5);
        }
        let digit0_6 = state6.f0 + carry6;
        var old0_6 = 0;
        if (digit0_6 != 0 && left6 != NO_KEY) {
            let key = left6;
            old0_6 = atomicAdd(&out3[key + size.store0_offset], digit0_6);
        }
        let digit0_7 = state7.f0 + carry7;
        var old0_7 = 0;
        if (digit0_7 != 0 && left7 != NO_KEY) {
            let key = left7;
            old0_7 = atomicAdd(&out3[key + size.store0_offset], digit0_7);
        }
        carry0 = carry_of(state0.f0, carry0) + carry_of(old0_0, digit0_0);
        carry1 = carry_of(state1.f0, carry1) + carry_of(old0_1, digit0_1);
        carry2 = carry_of(state2.f0, carry2) + carry_of(old0_2, digit0_2);
        carry3 = carry_of(state3.f0, carry3) + carry_of(old0_3, digit0_3);
        carry4 = carry_of(state4.f0, carry4) + carry_of(old0_4, digit0_4);
        carry5 = carry_of(state5.f0, carry5) + carry_of(old0_5, digit0_5);
        carry6 = carry_of(state6.f0, carry6) + carry_of(old0_6, digit0_6);
        carry7 = carry_of(state7.f0, carry7) + carry_of(old0_7, digit0_7);
        let digit1_0 = state0.f1 + carry0;
        var old1_0 = 0;
        if (digit1_0 != 0 && left0 != NO_KEY) {
            let key = left0;
            old1_0 = atomicAdd(&out3[key + size.store1_offset], digit1_0);
        }
        let digit1_1 = state1.f1 + carry1;
        var old1_1 = 0;
        if (digit1_1 != 0 && left1 != NO_KEY) {
            let key = left1;
            old1_1 = atomicAdd(&out3[key + size.store1_offset], digit1_1);
        }
        let digit1_2 = state2.f1 + carry2;
        var old1_2 = 0;
        if (digit1_2 != 0 && left2 != NO_KEY) {
            let key = left2;
            old1_2 = atomicAdd(&out3[key + size.store1_offset], digit1_2);
        }
        let digit1_3 = state3.f1 + carry3;
        var old1_3 = 0;
        if (digit1_3 != 0 && left3 != NO_KEY) {
            let key = left3;
            old1_3 = atomicAdd(&out3[key + size.store1_offset], digit1_3);
        }
        let digit1_4 = state4.f1 + carry4;
        var old1_4 = 0;
        if (digit1_4 != 0 && left4 != NO_KEY) {
            let key = left4;
            old1_4 = atomicAdd(&out3[key + size.store1_offset], digit1_4);
        }
        let digit1_5 = state5.f1 + carry5;
        var old1_5 = 0;
        if (digit1_5 != 0 && left5 != NO_KEY) {
            let key = left5;
            old1_5 = atomicAdd(&out3[key + size.store1_offset], digit1_5);
        }
        let digit1_6 = state6.f1 + carry6;
        var old1_6 = 0;
        if (digit1_6 != 0 && left6 != NO_KEY) {
            let key = left6;
            old1_6 = atomicAdd(&out3[key + size.store1_offset], digit1_6);
        }
        let digit1_7 = state7.f1 + carry7;
        var old1_7 = 0;
        if (digit1_7 != 0 && left7 != NO_KEY) {
            let key = left7;
            old1_7 = atomicAdd(&out3[key + size.store1_offset], digit1_7);
        }
        carry0 = carry_of(state0.f1, carry0) + carry_of(old1_0, digit1_0);
        carry1 = carry_of(state1.f1, carry1) + carry_of(old1_1, digit1_1);
        carry2 = carry_of(state2.f1, carry2) + carry_of(old1_2, digit1_2);
        carry3 = carry_of(state3.f1, carry3) + carry_of(old1_3, digit1_3);
        carry4 = carry_of(state4.f1, carry4) + carry_of(old1_4, digit1_4);
        carry5 = carry_of(state5.f1, carry5) + carry_of(old1_5, digit1_5);
        carry6 = carry_of(state6.f1, carry6) + carry_of(old1_6, digit1_6);
        carry7 = carry_of(state7.f1, carry7) + carry_of(old1_7, digit1_7);
        let digit2_0 = state0.f2 + carry0;
        var old2_0 = 0;
        if (digit2_0 != 0 && left0 != NO_KEY) {
            let key = left0;
            old2_0 = atomicAdd(&out3[key + size.store2_offset], digit2_0);
        }
        let digit2_1 = state1.f2 + carry1;
        var old2_1 = 0;
        if (digit2_1 != 0 && left1 != NO_KEY) {
            let key = left1;
            old2_1 = atomicAdd(&out3[key + size.store2_offset], digit2_1);
        }
        let digit2_2 = state2.f2 + carry2;
        var old2_2 = 0;
        if (digit2_2 != 0 && left2 != NO_KEY) {
            let key = left2;
            old2_2 = atomicAdd(&out3[key + size.store2_offset], digit2_2);
        }
        let digit2_3 = state3.f2 + carry3;
        var old2_3 = 0;
        if (digit2_3 != 0 && left3 != NO_KEY) {
            let key = left3;
            old2_3 = atomicAdd(&out3[key + size.store2_offset], digit2_3);
        }
        let digit2_4 = state4.f2 + carry4;
        var old2_4 = 0;
        if (digit2_4 != 0 && left4 != NO_KEY) {
            let key = left4;
            old2_4 = atomicAdd(&out3[key + size.store2_offset], digit2_4);
        }
        let digit2_5 = state5.f2 + carry5;
        var old2_5 = 0;
        if (digit2_5 != 0 && left5 != NO_KEY) {
            let key = left5;
            old2_5 = atomicAdd(&out3[key + size.store2_offset], digit2_5);
        }
        let digit2_6 = state6.f2 + carry6;
        var old2_6 = 0;
        if (digit2_6 != 0 && left6 != NO_KEY) {
            let key = left6;
            old2_6 = atomicAdd(&out3[key + size.store2_offset], digit2_6);
        }
        let digit2_7 = state7.f2 + carry7;
        var old2_7 = 0;
        if (digit2_7 != 0 && left7 != NO_KEY) {
            let key = left7;
            old2_7 = atomicAdd(&out3[key + size.store2_offset], digit2_7);
        }
    }
    merge_into_result(row0, merge_into_table(seat, kept_key, kept), kept);
    workgroupBarrier();

    for (var own = lane; own < SLOTS; own += LANES) {
        let slot = own * SEATS + seat;
        let key = atomicLoad(&owners[slot]);
        if (key < size.keys && row0.inside) {
            merge_into_result(row0, key, State0(atomicLoad(&table0[slot]), atomicLoad(&table1[slot]), atomicLoad(&table2[slot]), ));
        }
    }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

fn is_nan_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) > 0x7f800000u;
}

fn round_f32(x: f32) -> f32 {
    return select(x, round(x), is_finite_f32(x));
}

fn is_finite_f32(x: f32) -> bool {
    return hidden_magnitude_f32(x) < 0x7f800000u;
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
    v0: u32,
    v1_offset: u32,
    v6_offset: u32,
    v7_offset: u32,
    v9_offset: u32,
    v13: u32,
    v43: u32,
    v47: u32,
    v48: u32,
    store0_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<vec4<i32>>;
@group(0) @binding(2) var<storage, read> in1: array<vec4<i32>>;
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
    let v0 = bitcast<f32>(size.v0);
    let v1_0 = in0[(row0.r0 + size.v1_offset) >> 2u];
    let v1_0_0 = v1_0.x;
    let v1_0_1 = v1_0.y;
    let v1_0_2 = v1_0.z;
    let v1_0_3 = v1_0.w;
    let v1_1 = in0[(row1.r0 + size.v1_offset) >> 2u];
    let v1_1_0 = v1_1.x;
    let v1_1_1 = v1_1.y;
    let v1_1_2 = v1_1.z;
    let v1_1_3 = v1_1.w;
    let v1_2 = in0[(row2.r0 + size.v1_offset) >> 2u];
    let v1_2_0 = v1_2.x;
    let v1_2_1 = v1_2.y;
    let v1_2_2 = v1_2.z;
    let v1_2_3 = v1_2.w;
    let v1_3 = in0[(row3.r0 + size.v1_offset) >> 2u];
    let v1_3_0 = v1_3.x;
    let v1_3_1 = v1_3.y;
    let v1_3_2 = v1_3.z;
    let v1_3_3 = v1_3.w;
    let v2 = i32(0);
    let v3_0_0 = max(v1_0_0, v2);
    let v3_0_1 = max(v1_0_1, v2);
    let v3_0_2 = max(v1_0_2, v2);
    let v3_0_3 = max(v1_0_3, v2);
    let v3_1_0 = max(v1_1_0, v2);
    let v3_1_1 = max(v1_1_1, v2);
    let v3_1_2 = max(v1_1_2, v2);
    let v3_1_3 = max(v1_1_3, v2);
    let v3_2_0 = max(v1_2_0, v2);
    let v3_2_1 = max(v1_2_1, v2);
    let v3_2_2 = max(v1_2_2, v2);
    let v3_2_3 = max(v1_2_3, v2);
    let v3_3_0 = max(v1_3_0, v2);
    let v3_3_1 = max(v1_3_1, v2);
    let v3_3_2 = max(v1_3_2, v2);
    let v3_3_3 = max(v1_3_3, v2);
    let v4 = i32(255);
    let v5_0_0 = v3_0_0 < v4;
    let v5_0_1 = v3_0_1 < v4;
    let v5_0_2 = v3_0_2 < v4;
    let v5_0_3 = v3_0_3 < v4;
    let v5_1_0 = v3_1_0 < v4;
    let v5_1_1 = v3_1_1 < v4;
    let v5_1_2 = v3_1_2 < v4;
    let v5_1_3 = v3_1_3 < v4;
    let v5_2_0 = v3_2_0 < v4;
    let v5_2_1 = v3_2_1 < v4;
    let v5_2_2 = v3_2_2 < v4;
    let v5_2_3 = v3_2_3 < v4;
    let v5_3_0 = v3_3_0 < v4;
    let v5_3_1 = v3_3_1 < v4;
    let v5_3_2 = v3_3_2 < v4;
    let v5_3_3 = v3_3_3 < v4;
    let v6_0 = in1[(row0.r0 + size.v6_offset) >> 2u];
    let v6_0_0 = v6_0.x;
    let v6_0_1 = v6_0.y;
    let v6_0_2 = v6_0.z;
    let v6_0_3 = v6_0.w;
    let v6_1 = in1[(row1.r0 + size.v6_offset) >> 2u];
    let v6_1_0 = v6_1.x;
    let v6_1_1 = v6_1.y;
    let v6_1_2 = v6_1.z;
    let v6_1_3 = v6_1.w;
    let v6_2 = in1[(row2.r0 + size.v6_offset) >> 2u];
    let v6_2_0 = v6_2.x;
    let v6_2_1 = v6_2.y;
    let v6_2_2 = v6_2.z;
    let v6_2_3 = v6_2.w;
    let v6_3 = in1[(row3.r0 + size.v6_offset) >> 2u];
    let v6_3_0 = v6_3.x;
    let v6_3_1 = v6_3.y;
    let v6_3_2 = v6_3.z;
    let v6_3_3 = v6_3.w;
    let v7_0 = in1[(row0.r0 + size.v7_offset) >> 2u];
    let v7_0_0 = v7_0.x;
    let v7_0_1 = v7_0.y;
    let v7_0_2 = v7_0.z;
    let v7_0_3 = v7_0.w;
    let v7_1 = in1[(row1.r0 + size.v7_offset) >> 2u];
    let v7_1_0 = v7_1.x;
    let v7_1_1 = v7_1.y;
    let v7_1_2 = v7_1.z;
    let v7_1_3 = v7_1.w;
    let v7_2 = in1[(row2.r0 + size.v7_offset) >> 2u];
    let v7_2_0 = v7_2.x;
    let v7_2_1 = v7_2.y;
    let v7_2_2 = v7_2.z;
    let v7_2_3 = v7_2.w;
    let v7_3 = in1[(row3.r0 + size.v7_offset) >> 2u];
    let v7_3_0 = v7_3.x;
    let v7_3_1 = v7_3.y;
    let v7_3_2 = v7_3.z;
    let v7_3_3 = v7_3.w;
    let v8_0_0 = v6_0_0 | v7_0_0;
    let v8_0_1 = v6_0_1 | v7_0_1;
    let v8_0_2 = v6_0_2 | v7_0_2;
    let v8_0_3 = v6_0_3 | v7_0_3;
    let v8_1_0 = v6_1_0 | v7_1_0;
    let v8_1_1 = v6_1_1 | v7_1_1;
    let v8_1_2 = v6_1_2 | v7_1_2;
    let v8_1_3 = v6_1_3 | v7_1_3;
    let v8_2_0 = v6_2_0 | v7_2_0;
    let v8_2_1 = v6_2_1 | v7_2_1;
    let v8_2_2 = v6_2_2 | v7_2_2;
    let v8_2_3 = v6_2_3 | v7_2_3;
    let v8_3_0 = v6_3_0 | v7_3_0;
    let v8_3_1 = v6_3_1 | v7_3_1;
    let v8_3_2 = v6_3_2 | v7_3_2;
    let v8_3_3 = v6_3_3 | v7_3_3;
    let v9_0 = in1[(row0.r0 + size.v9_offset) >> 2u];
    let v9_0_0 = v9_0.x;
    let v9_0_1 = v9_0.y;
    let v9_0_2 = v9_0.z;
    let v9_0_3 = v9_0.w;
    let v9_1 = in1[(row1.r0 + size.v9_offset) >> 2u];
    let v9_1_0 = v9_1.x;
    let v9_1_1 = v9_1.y;
    let v9_1_2 = v9_1.z;
    let v9_1_3 = v9_1.w;
    let v9_2 = in1[(row2.r0 + size.v9_offset) >> 2u];
    let v9_2_0 = v9_2.x;
    let v9_2_1 = v9_2.y;
    let v9_2_2 = v9_2.z;
    let v9_2_3 = v9_2.w;
    let v9_3 = in1[(row3.r0 + size.v9_offset) >> 2u];
    let v9_3_0 = v9_3.x;
    let v9_3_1 = v9_3.y;
    let v9_3_2 = v9_3.z;
    let v9_3_3 = v9_3.w;
    let v10_0_0 = v8_0_0 | v9_0_0;
    let v10_0_1 = v8_0_1 | v9_0_1;
    let v10_0_2 = v8_0_2 | v9_0_2;
    let v10_0_3 = v8_0_3 | v9_0_3;
    let v10_1_0 = v8_1_0 | v9_1_0;
    let v10_1_1 = v8_1_1 | v9_1_1;
    let v10_1_2 = v8_1_2 | v9_1_2;
    let v10_1_3 = v8_1_3 | v9_1_3;
    let v10_2_0 = v8_2_0 | v9_2_0;
    let v10_2_1 = v8_2_1 | v9_2_1;
    let v10_2_2 = v8_2_2 | v9_2_2;
    let v10_2_3 = v8_2_3 | v9_2_3;
    let v10_3_0 = v8_3_0 | v9_3_0;
    let v10_3_1 = v8_3_1 | v9_3_1;
    let v10_3_2 = v8_3_2 | v9_3_2;
    let v10_3_3 = v8_3_3 | v9_3_3;
    let v11_0_0 = v10_0_0 == v2;
    let v11_0_1 = v10_0_1 == v2;
    let v11_0_2 = v10_0_2 == v2;
    let v11_0_3 = v10_0_3 == v2;
    let v11_1_0 = v10_1_0 == v2;
    let v11_1_1 = v10_1_1 == v2;
    let v11_1_2 = v10_1_2 == v2;
    let v11_1_3 = v10_1_3 == v2;
    let v11_2_0 = v10_2_0 == v2;
    let v11_2_1 = v10_2_1 == v2;
    let v11_2_2 = v10_2_2 == v2;
    let v11_2_3 = v10_2_3 == v2;
    let v11_3_0 = v10_3_0 == v2;
    let v11_3_1 = v10_3_1 == v2;
    let v11_3_2 = v10_3_2 == v2;
    let v11_3_3 = v10_3_3 == v2;
    let v12_0_0 = v5_0_0 & v11_0_0;
    let v12_0_1 = v5_0_1 & v11_0_1;
    let v12_0_2 = v5_0_2 & v11_0_2;
    let v12_0_3 = v5_0_3 & v11_0_3;
    let v12_1_0 = v5_1_0 & v11_1_0;
    let v12_1_1 = v5_1_1 & v11_1_1;
    let v12_1_2 = v5_1_2 & v11_1_2;
    let v12_1_3 = v5_1_3 & v11_1_3;
    let v12_2_0 = v5_2_0 & v11_2_0;
    let v12_2_1 = v5_2_1 & v11_2_1;
    let v12_2_2 = v5_2_2 & v11_2_2;
    let v12_2_3 = v5_2_3 & v11_2_3;
    let v12_3_0 = v5_3_0 & v11_3_0;
    let v12_3_1 = v5_3_1 & v11_3_1;
    let v12_3_2 = v5_3_2 & v11_3_2;
    let v12_3_3 = v5_3_3 & v11_3_3;
    let v13 = bitcast<f32>(size.v13);
    let v14_0_0 = f32(v9_0_0);
    let v14_0_1 = f32(v9_0_1);
    let v14_0_2 = f32(v9_0_2);
    let v14_0_3 = f32(v9_0_3);
    let v14_1_0 = f32(v9_1_0);
    let v14_1_1 = f32(v9_1_1);
    let v14_1_2 = f32(v9_1_2);
    let v14_1_3 = f32(v9_1_3);
    let v14_2_0 = f32(v9_2_0);
    let v14_2_1 = f32(v9_2_1);
    let v14_2_2 = f32(v9_2_2);
    let v14_2_3 = f32(v9_2_3);
    let v14_3_0 = f32(v9_3_0);
    let v14_3_1 = f32(v9_3_1);
    let v14_3_2 = f32(v9_3_2);
    let v14_3_3 = f32(v9_3_3);
    let v15_0_0 = fence_f32(v14_0_0);
    let v15_0_1 = fence_f32(v14_0_1);
    let v15_0_2 = fence_f32(v14_0_2);
    let v15_0_3 = fence_f32(v14_0_3);
    let v15_1_0 = fence_f32(v14_1_0);
    let v15_1_1 = fence_f32(v14_1_1);
    let v15_1_2 = fence_f32(v14_1_2);
    let v15_1_3 = fence_f32(v14_1_3);
    let v15_2_0 = fence_f32(v14_2_0);
    let v15_2_1 = fence_f32(v14_2_1);
    let v15_2_2 = fence_f32(v14_2_2);
    let v15_2_3 = fence_f32(v14_2_3);
    let v15_3_0 = fence_f32(v14_3_0);
    let v15_3_1 = fence_f32(v14_3_1);
    let v15_3_2 = fence_f32(v14_3_2);
    let v15_3_3 = fence_f32(v14_3_3);
    let v16 = f32(4294967296.0);
    let v17_0_0 = v15_0_0 * v16;
    let v17_0_1 = v15_0_1 * v16;
    let v17_0_2 = v15_0_2 * v16;
    let v17_0_3 = v15_0_3 * v16;
    let v17_1_0 = v15_1_0 * v16;
    let v17_1_1 = v15_1_1 * v16;
    let v17_1_2 = v15_1_2 * v16;
    let v17_1_3 = v15_1_3 * v16;
    let v17_2_0 = v15_2_0 * v16;
    let v17_2_1 = v15_2_1 * v16;
    let v17_2_2 = v15_2_2 * v16;
    let v17_2_3 = v15_2_3 * v16;
    let v17_3_0 = v15_3_0 * v16;
    let v17_3_1 = v15_3_1 * v16;
    let v17_3_2 = v15_3_2 * v16;
    let v17_3_3 = v15_3_3 * v16;
    let v18_0_0 = f32(v7_0_0);
    let v18_0_1 = f32(v7_0_1);
    let v18_0_2 = f32(v7_0_2);
    let v18_0_3 = f32(v7_0_3);
    let v18_1_0 = f32(v7_1_0);
    let v18_1_1 = f32(v7_1_1);
    let v18_1_2 = f32(v7_1_2);
    let v18_1_3 = f32(v7_1_3);
    let v18_2_0 = f32(v7_2_0);
    let v18_2_1 = f32(v7_2_1);
    let v18_2_2 = f32(v7_2_2);
    let v18_2_3 = f32(v7_2_3);
    let v18_3_0 = f32(v7_3_0);
    let v18_3_1 = f32(v7_3_1);
    let v18_3_2 = f32(v7_3_2);
    let v18_3_3 = f32(v7_3_3);
    let v19_0_0 = fence_f32(v18_0_0);
    let v19_0_1 = fence_f32(v18_0_1);
    let v19_0_2 = fence_f32(v18_0_2);
    let v19_0_3 = fence_f32(v18_0_3);
    let v19_1_0 = fence_f32(v18_1_0);
    let v19_1_1 = fence_f32(v18_1_1);
    let v19_1_2 = fence_f32(v18_1_2);
    let v19_1_3 = fence_f32(v18_1_3);
    let v19_2_0 = fence_f32(v18_2_0);
    let v19_2_1 = fence_f32(v18_2_1);
    let v19_2_2 = fence_f32(v18_2_2);
    let v19_2_3 = fence_f32(v18_2_3);
    let v19_3_0 = fence_f32(v18_3_0);
    let v19_3_1 = fence_f32(v18_3_1);
    let v19_3_2 = fence_f32(v18_3_2);
    let v19_3_3 = fence_f32(v18_3_3);
    let v20_0_0 = v17_0_0 + v19_0_0;
    let v20_0_1 = v17_0_1 + v19_0_1;
    let v20_0_2 = v17_0_2 + v19_0_2;
    let v20_0_3 = v17_0_3 + v19_0_3;
    let v20_1_0 = v17_1_0 + v19_1_0;
    let v20_1_1 = v17_1_1 + v19_1_1;
    let v20_1_2 = v17_1_2 + v19_1_2;
    let v20_1_3 = v17_1_3 + v19_1_3;
    let v20_2_0 = v17_2_0 + v19_2_0;
    let v20_2_1 = v17_2_1 + v19_2_1;
    let v20_2_2 = v17_2_2 + v19_2_2;
    let v20_2_3 = v17_2_3 + v19_2_3;
    let v20_3_0 = v17_3_0 + v19_3_0;
    let v20_3_1 = v17_3_1 + v19_3_1;
    let v20_3_2 = v17_3_2 + v19_3_2;
    let v20_3_3 = v17_3_3 + v19_3_3;
    let v21_0_0 = fence_f32(v20_0_0);
    let v21_0_1 = fence_f32(v20_0_1);
    let v21_0_2 = fence_f32(v20_0_2);
    let v21_0_3 = fence_f32(v20_0_3);
    let v21_1_0 = fence_f32(v20_1_0);
    let v21_1_1 = fence_f32(v20_1_1);
    let v21_1_2 = fence_f32(v20_1_2);
    let v21_1_3 = fence_f32(v20_1_3);
    let v21_2_0 = fence_f32(v20_2_0);
    let v21_2_1 = fence_f32(v20_2_1);
    let v21_2_2 = fence_f32(v20_2_2);
    let v21_2_3 = fence_f32(v20_2_3);
    let v21_3_0 = fence_f32(v20_3_0);
    let v21_3_1 = fence_f32(v20_3_1);
    let v21_3_2 = fence_f32(v20_3_2);
    let v21_3_3 = fence_f32(v20_3_3);
    let v22_0_0 = v21_0_0 * v16;
    let v22_0_1 = v21_0_1 * v16;
    let v22_0_2 = v21_0_2 * v16;
    let v22_0_3 = v21_0_3 * v16;
    let v22_1_0 = v21_1_0 * v16;
    let v22_1_1 = v21_1_1 * v16;
    let v22_1_2 = v21_1_2 * v16;
    let v22_1_3 = v21_1_3 * v16;
    let v22_2_0 = v21_2_0 * v16;
    let v22_2_1 = v21_2_1 * v16;
    let v22_2_2 = v21_2_2 * v16;
    let v22_2_3 = v21_2_3 * v16;
    let v22_3_0 = v21_3_0 * v16;
    let v22_3_1 = v21_3_1 * v16;
    let v22_3_2 = v21_3_2 * v16;
    let v22_3_3 = v21_3_3 * v16;
    let v23_0_0 = f32(v6_0_0);
    let v23_0_1 = f32(v6_0_1);
    let v23_0_2 = f32(v6_0_2);
    let v23_0_3 = f32(v6_0_3);
    let v23_1_0 = f32(v6_1_0);
    let v23_1_1 = f32(v6_1_1);
    let v23_1_2 = f32(v6_1_2);
    let v23_1_3 = f32(v6_1_3);
    let v23_2_0 = f32(v6_2_0);
    let v23_2_1 = f32(v6_2_1);
    let v23_2_2 = f32(v6_2_2);
    let v23_2_3 = f32(v6_2_3);
    let v23_3_0 = f32(v6_3_0);
    let v23_3_1 = f32(v6_3_1);
    let v23_3_2 = f32(v6_3_2);
    let v23_3_3 = f32(v6_3_3);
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
    let v25_0_0 = v22_0_0 + v24_0_0;
    let v25_0_1 = v22_0_1 + v24_0_1;
    let v25_0_2 = v22_0_2 + v24_0_2;
    let v25_0_3 = v22_0_3 + v24_0_3;
    let v25_1_0 = v22_1_0 + v24_1_0;
    let v25_1_1 = v22_1_1 + v24_1_1;
    let v25_1_2 = v22_1_2 + v24_1_2;
    let v25_1_3 = v22_1_3 + v24_1_3;
    let v25_2_0 = v22_2_0 + v24_2_0;
    let v25_2_1 = v22_2_1 + v24_2_1;
    let v25_2_2 = v22_2_2 + v24_2_2;
    let v25_2_3 = v22_2_3 + v24_2_3;
    let v25_3_0 = v22_3_0 + v24_3_0;
    let v25_3_1 = v22_3_1 + v24_3_1;
    let v25_3_2 = v22_3_2 + v24_3_2;
    let v25_3_3 = v22_3_3 + v24_3_3;
    let v26_0_0 = fence_f32(v25_0_0);
    let v26_0_1 = fence_f32(v25_0_1);
    let v26_0_2 = fence_f32(v25_0_2);
    let v26_0_3 = fence_f32(v25_0_3);
    let v26_1_0 = fence_f32(v25_1_0);
    let v26_1_1 = fence_f32(v25_1_1);
    let v26_1_2 = fence_f32(v25_1_2);
    let v26_1_3 = fence_f32(v25_1_3);
    let v26_2_0 = fence_f32(v25_2_0);
    let v26_2_1 = fence_f32(v25_2_1);
    let v26_2_2 = fence_f32(v25_2_2);
    let v26_2_3 = fence_f32(v25_2_3);
    let v26_3_0 = fence_f32(v25_3_0);
    let v26_3_1 = fence_f32(v25_3_1);
    let v26_3_2 = fence_f32(v25_3_2);
    let v26_3_3 = fence_f32(v25_3_3);
    let v27 = f32(2.3283064365386963e-10);
    let v28_0_0 = v26_0_0 * v27;
    let v28_0_1 = v26_0_1 * v27;
    let v28_0_2 = v26_0_2 * v27;
    let v28_0_3 = v26_0_3 * v27;
    let v28_1_0 = v26_1_0 * v27;
    let v28_1_1 = v26_1_1 * v27;
    let v28_1_2 = v26_1_2 * v27;
    let v28_1_3 = v26_1_3 * v27;
    let v28_2_0 = v26_2_0 * v27;
    let v28_2_1 = v26_2_1 * v27;
    let v28_2_2 = v26_2_2 * v27;
    let v28_2_3 = v26_2_3 * v27;
    let v28_3_0 = v26_3_0 * v27;
    let v28_3_1 = v26_3_1 * v27;
    let v28_3_2 = v26_3_2 * v27;
    let v28_3_3 = v26_3_3 * v27;
    let v29_0_0 = fence_f32(v28_0_0);
    let v29_0_1 = fence_f32(v28_0_1);
    let v29_0_2 = fence_f32(v28_0_2);
    let v29_0_3 = fence_f32(v28_0_3);
    let v29_1_0 = fence_f32(v28_1_0);
    let v29_1_1 = fence_f32(v28_1_1);
    let v29_1_2 = fence_f32(v28_1_2);
    let v29_1_3 = fence_f32(v28_1_3);
    let v29_2_0 = fence_f32(v28_2_0);
    let v29_2_1 = fence_f32(v28_2_1);
    let v29_2_2 = fence_f32(v28_2_2);
    let v29_2_3 = fence_f32(v28_2_3);
    let v29_3_0 = fence_f32(v28_3_0);
    let v29_3_1 = fence_f32(v28_3_1);
    let v29_3_2 = fence_f32(v28_3_2);
    let v29_3_3 = fence_f32(v28_3_3);
    let v30 = i32(154);
    let v31_0_0 = v30 - v3_0_0;
    let v31_0_1 = v30 - v3_0_1;
    let v31_0_2 = v30 - v3_0_2;
    let v31_0_3 = v30 - v3_0_3;
    let v31_1_0 = v30 - v3_1_0;
    let v31_1_1 = v30 - v3_1_1;
    let v31_1_2 = v30 - v3_1_2;
    let v31_1_3 = v30 - v3_1_3;
    let v31_2_0 = v30 - v3_2_0;
    let v31_2_1 = v30 - v3_2_1;
    let v31_2_2 = v30 - v3_2_2;
    let v31_2_3 = v30 - v3_2_3;
    let v31_3_0 = v30 - v3_3_0;
    let v31_3_1 = v30 - v3_3_1;
    let v31_3_2 = v30 - v3_3_2;
    let v31_3_3 = v30 - v3_3_3;
    let v32 = i32(126);
    let v33_0_0 = min(v31_0_0, v32);
    let v33_0_1 = min(v31_0_1, v32);
    let v33_0_2 = min(v31_0_2, v32);
    let v33_0_3 = min(v31_0_3, v32);
    let v33_1_0 = min(v31_1_0, v32);
    let v33_1_1 = min(v31_1_1, v32);
    let v33_1_2 = min(v31_1_2, v32);
    let v33_1_3 = min(v31_1_3, v32);
    let v33_2_0 = min(v31_2_0, v32);
    let v33_2_1 = min(v31_2_1, v32);
    let v33_2_2 = min(v31_2_2, v32);
    let v33_2_3 = min(v31_2_3, v32);
    let v33_3_0 = min(v31_3_0, v32);
    let v33_3_1 = min(v31_3_1, v32);
    let v33_3_2 = min(v31_3_2, v32);
    let v33_3_3 = min(v31_3_3, v32);
    let v34 = i32(-1);
    let v35_0_0 = v33_0_0 * v34;
    let v35_0_1 = v33_0_1 * v34;
    let v35_0_2 = v33_0_2 * v34;
    let v35_0_3 = v33_0_3 * v34;
    let v35_1_0 = v33_1_0 * v34;
    let v35_1_1 = v33_1_1 * v34;
    let v35_1_2 = v33_1_2 * v34;
    let v35_1_3 = v33_1_3 * v34;
    let v35_2_0 = v33_2_0 * v34;
    let v35_2_1 = v33_2_1 * v34;
    let v35_2_2 = v33_2_2 * v34;
    let v35_2_3 = v33_2_3 * v34;
    let v35_3_0 = v33_3_0 * v34;
    let v35_3_1 = v33_3_1 * v34;
    let v35_3_2 = v33_3_2 * v34;
    let v35_3_3 = v33_3_3 * v34;
    let v36 = i32(127);
    let v37_0_0 = v35_0_0 + v36;
    let v37_0_1 = v35_0_1 + v36;
    let v37_0_2 = v35_0_2 + v36;
    let v37_0_3 = v35_0_3 + v36;
    let v37_1_0 = v35_1_0 + v36;
    let v37_1_1 = v35_1_1 + v36;
    let v37_1_2 = v35_1_2 + v36;
    let v37_1_3 = v35_1_3 + v36;
    let v37_2_0 = v35_2_0 + v36;
    let v37_2_1 = v35_2_1 + v36;
    let v37_2_2 = v35_2_2 + v36;
    let v37_2_3 = v35_2_3 + v36;
    let v37_3_0 = v35_3_0 + v36;
    let v37_3_1 = v35_3_1 + v36;
    let v37_3_2 = v35_3_2 + v36;
    let v37_3_3 = v35_3_3 + v36;
    let v38 = i32(23);
    let v39_0_0 = v37_0_0 << u32(v38);
    let v39_0_1 = v37_0_1 << u32(v38);
    let v39_0_2 = v37_0_2 << u32(v38);
    let v39_0_3 = v37_0_3 << u32(v38);
    let v39_1_0 = v37_1_0 << u32(v38);
    let v39_1_1 = v37_1_1 << u32(v38);
    let v39_1_2 = v37_1_2 << u32(v38);
    let v39_1_3 = v37_1_3 << u32(v38);
    let v39_2_0 = v37_2_0 << u32(v38);
    let v39_2_1 = v37_2_1 << u32(v38);
    let v39_2_2 = v37_2_2 << u32(v38);
    let v39_2_3 = v37_2_3 << u32(v38);
    let v39_3_0 = v37_3_0 << u32(v38);
    let v39_3_1 = v37_3_1 << u32(v38);
    let v39_3_2 = v37_3_2 << u32(v38);
    let v39_3_3 = v37_3_3 << u32(v38);
    let v40_0_0 = bitcast<f32>(v39_0_0);
    let v40_0_1 = bitcast<f32>(v39_0_1);
    let v40_0_2 = bitcast<f32>(v39_0_2);
    let v40_0_3 = bitcast<f32>(v39_0_3);
    let v40_1_0 = bitcast<f32>(v39_1_0);
    let v40_1_1 = bitcast<f32>(v39_1_1);
    let v40_1_2 = bitcast<f32>(v39_1_2);
    let v40_1_3 = bitcast<f32>(v39_1_3);
    let v40_2_0 = bitcast<f32>(v39_2_0);
    let v40_2_1 = bitcast<f32>(v39_2_1);
    let v40_2_2 = bitcast<f32>(v39_2_2);
    let v40_2_3 = bitcast<f32>(v39_2_3);
    let v40_3_0 = bitcast<f32>(v39_3_0);
    let v40_3_1 = bitcast<f32>(v39_3_1);
    let v40_3_2 = bitcast<f32>(v39_3_2);
    let v40_3_3 = bitcast<f32>(v39_3_3);
    let v41_0_0 = v29_0_0 * v40_0_0;
    let v41_0_1 = v29_0_1 * v40_0_1;
    let v41_0_2 = v29_0_2 * v40_0_2;
    let v41_0_3 = v29_0_3 * v40_0_3;
    let v41_1_0 = v29_1_0 * v40_1_0;
    let v41_1_1 = v29_1_1 * v40_1_1;
    let v41_1_2 = v29_1_2 * v40_1_2;
    let v41_1_3 = v29_1_3 * v40_1_3;
    let v41_2_0 = v29_2_0 * v40_2_0;
    let v41_2_1 = v29_2_1 * v40_2_1;
    let v41_2_2 = v29_2_2 * v40_2_2;
    let v41_2_3 = v29_2_3 * v40_2_3;
    let v41_3_0 = v29_3_0 * v40_3_0;
    let v41_3_1 = v29_3_1 * v40_3_1;
    let v41_3_2 = v29_3_2 * v40_3_2;
    let v41_3_3 = v29_3_3 * v40_3_3;
    let v42_0_0 = v3_0_0 == v4;
    let v42_0_1 = v3_0_1 == v4;
    let v42_0_2 = v3_0_2 == v4;
    let v42_0_3 = v3_0_3 == v4;
    let v42_1_0 = v3_1_0 == v4;
    let v42_1_1 = v3_1_1 == v4;
    let v42_1_2 = v3_1_2 == v4;
    let v42_1_3 = v3_1_3 == v4;
    let v42_2_0 = v3_2_0 == v4;
    let v42_2_1 = v3_2_1 == v4;
    let v42_2_2 = v3_2_2 == v4;
    let v42_2_3 = v3_2_3 == v4;
    let v42_3_0 = v3_3_0 == v4;
    let v42_3_1 = v3_3_1 == v4;
    let v42_3_2 = v3_3_2 == v4;
    let v42_3_3 = v3_3_3 == v4;
    let v43 = bitcast<f32>(size.v43);
    let v44 = i32(256);
    let v45_0_0 = v3_0_0 == v44;
    let v45_0_1 = v3_0_1 == v44;
    let v45_0_2 = v3_0_2 == v44;
    let v45_0_3 = v3_0_3 == v44;
    let v45_1_0 = v3_1_0 == v44;
    let v45_1_1 = v3_1_1 == v44;
    let v45_1_2 = v3_1_2 == v44;
    let v45_1_3 = v3_1_3 == v44;
    let v45_2_0 = v3_2_0 == v44;
    let v45_2_1 = v3_2_1 == v44;
    let v45_2_2 = v3_2_2 == v44;
    let v45_2_3 = v3_2_3 == v44;
    let v45_3_0 = v3_3_0 == v44;
    let v45_3_1 = v3_3_1 == v44;
    let v45_3_2 = v3_3_2 == v44;
    let v45_3_3 = v3_3_3 == v44;
    let v46_0_0 = v45_0_0 & v11_0_0;
    let v46_0_1 = v45_0_1 & v11_0_1;
    let v46_0_2 = v45_0_2 & v11_0_2;
    let v46_0_3 = v45_0_3 & v11_0_3;
    let v46_1_0 = v45_1_0 & v11_1_0;
    let v46_1_1 = v45_1_1 & v11_1_1;
    let v46_1_2 = v45_1_2 & v11_1_2;
    let v46_1_3 = v45_1_3 & v11_1_3;
    let v46_2_0 = v45_2_0 & v11_2_0;
    let v46_2_1 = v45_2_1 & v11_2_1;
    let v46_2_2 = v45_2_2 & v11_2_2;
    let v46_2_3 = v45_2_3 & v11_2_3;
    let v46_3_0 = v45_3_0 & v11_3_0;
    let v46_3_1 = v45_3_1 & v11_3_1;
    let v46_3_2 = v45_3_2 & v11_3_2;
    let v46_3_3 = v45_3_3 & v11_3_3;
    let v47 = bitcast<f32>(size.v47);
    let v48 = bitcast<f32>(size.v48);
    let v49_0_0 = select(v48, v47, v46_0_0);
    let v49_0_1 = select(v48, v47, v46_0_1);
    let v49_0_2 = select(v48, v47, v46_0_2);
    let v49_0_3 = select(v48, v47, v46_0_3);
    let v49_1_0 = select(v48, v47, v46_1_0);
    let v49_1_1 = select(v48, v47, v46_1_1);
    let v49_1_2 = select(v48, v47, v46_1_2);
    let v49_1_3 = select(v48, v47, v46_1_3);
    let v49_2_0 = select(v48, v47, v46_2_0);
    let v49_2_1 = select(v48, v47, v46_2_1);
    let v49_2_2 = select(v48, v47, v46_2_2);
    let v49_2_3 = select(v48, v47, v46_2_3);
    let v49_3_0 = select(v48, v47, v46_3_0);
    let v49_3_1 = select(v48, v47, v46_3_1);
    let v49_3_2 = select(v48, v47, v46_3_2);
    let v49_3_3 = select(v48, v47, v46_3_3);
    let v50_0_0 = select(v49_0_0, v43, v42_0_0);
    let v50_0_1 = select(v49_0_1, v43, v42_0_1);
    let v50_0_2 = select(v49_0_2, v43, v42_0_2);
    let v50_0_3 = select(v49_0_3, v43, v42_0_3);
    let v50_1_0 = select(v49_1_0, v43, v42_1_0);
    let v50_1_1 = select(v49_1_1, v43, v42_1_1);
    let v50_1_2 = select(v49_1_2, v43, v42_1_2);
    let v50_1_3 = select(v49_1_3, v43, v42_1_3);
    let v50_2_0 = select(v49_2_0, v43, v42_2_0);
    let v50_2_1 = select(v49_2_1, v43, v42_2_1);
    let v50_2_2 = select(v49_2_2, v43, v42_2_2);
    let v50_2_3 = select(v49_2_3, v43, v42_2_3);
    let v50_3_0 = select(v49_3_0, v43, v42_3_0);
    let v50_3_1 = select(v49_3_1, v43, v42_3_1);
    let v50_3_2 = select(v49_3_2, v43, v42_3_2);
    let v50_3_3 = select(v49_3_3, v43, v42_3_3);
    let v51_0_0 = select(v50_0_0, v41_0_0, v5_0_0);
    let v51_0_1 = select(v50_0_1, v41_0_1, v5_0_1);
    let v51_0_2 = select(v50_0_2, v41_0_2, v5_0_2);
    let v51_0_3 = select(v50_0_3, v41_0_3, v5_0_3);
    let v51_1_0 = select(v50_1_0, v41_1_0, v5_1_0);
    let v51_1_1 = select(v50_1_1, v41_1_1, v5_1_1);
    let v51_1_2 = select(v50_1_2, v41_1_2, v5_1_2);
    let v51_1_3 = select(v50_1_3, v41_1_3, v5_1_3);
    let v51_2_0 = select(v50_2_0, v41_2_0, v5_2_0);
    let v51_2_1 = select(v50_2_1, v41_2_1, v5_2_1);
    let v51_2_2 = select(v50_2_2, v41_2_2, v5_2_2);
    let v51_2_3 = select(v50_2_3, v41_2_3, v5_2_3);
    let v51_3_0 = select(v50_3_0, v41_3_0, v5_3_0);
    let v51_3_1 = select(v50_3_1, v41_3_1, v5_3_1);
    let v51_3_2 = select(v50_3_2, v41_3_2, v5_3_2);
    let v51_3_3 = select(v50_3_3, v41_3_3, v5_3_3);
    let v52_0_0 = select(v51_0_0, v13, v12_0_0);
    let v52_0_1 = select(v51_0_1, v13, v12_0_1);
    let v52_0_2 = select(v51_0_2, v13, v12_0_2);
    let v52_0_3 = select(v51_0_3, v13, v12_0_3);
    let v52_1_0 = select(v51_1_0, v13, v12_1_0);
    let v52_1_1 = select(v51_1_1, v13, v12_1_1);
    let v52_1_2 = select(v51_1_2, v13, v12_1_2);
    let v52_1_3 = select(v51_1_3, v13, v12_1_3);
    let v52_2_0 = select(v51_2_0, v13, v12_2_0);
    let v52_2_1 = select(v51_2_1, v13, v12_2_1);
    let v52_2_2 = select(v51_2_2, v13, v12_2_2);
    let v52_2_3 = select(v51_2_3, v13, v12_2_3);
    let v52_3_0 = select(v51_3_0, v13, v12_3_0);
    let v52_3_1 = select(v51_3_1, v13, v12_3_1);
    let v52_3_2 = select(v51_3_2, v13, v12_3_2);
    let v52_3_3 = select(v51_3_3, v13, v12_3_3);
    let v53_0_0 = v0 + v52_0_0;
    let v53_0_1 = v0 + v52_0_1;
    let v53_0_2 = v0 + v52_0_2;
    let v53_0_3 = v0 + v52_0_3;
    let v53_1_0 = v0 + v52_1_0;
    let v53_1_1 = v0 + v52_1_1;
    let v53_1_2 = v0 + v52_1_2;
    let v53_1_3 = v0 + v52_1_3;
    let v53_2_0 = v0 + v52_2_0;
    let v53_2_1 = v0 + v52_2_1;
    let v53_2_2 = v0 + v52_2_2;
    let v53_2_3 = v0 + v52_2_3;
    let v53_3_0 = v0 + v52_3_0;
    let v53_3_1 = v0 + v52_3_1;
    let v53_3_2 = v0 + v52_3_2;
    let v53_3_3 = v0 + v52_3_3;
    if (row0.inside) { out2[(row0.r0 + size.store0_offset) >> 2u] = vec4<f32>(v53_0_0, v53_0_1, v53_0_2, v53_0_3); }
    if (row1.inside) { out2[(row1.r0 + size.store0_offset) >> 2u] = vec4<f32>(v53_1_0, v53_1_1, v53_1_2, v53_1_3); }
    if (row2.inside) { out2[(row2.r0 + size.store0_offset) >> 2u] = vec4<f32>(v53_2_0, v53_2_1, v53_2_2, v53_2_3); }
    if (row3.inside) { out2[(row3.r0 + size.store0_offset) >> 2u] = vec4<f32>(v53_3_0, v53_3_1, v53_3_2, v53_3_3); }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
}

// The driver cannot know that `size.zero` is zero, so its algebra stops here.
fn from_bits_f32(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ u32(size.zero));
}
