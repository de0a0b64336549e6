/*
b0: input float32[200]
b1: input float32[3000]
b2: output float32[400]
b3: output int32[400]
b4: scratch uint32[19200]
b5: scratch uint32[832]
kernel rows(r0:200) columns(c0:3000) in 24 parts, by runs of 128
  v0 = b0[r0]
  v1 = fence(v0): float32
  v2 = b1[c0]
  v3 = other_fence(v2): float32
  v4 = sub(v1, v3): float32
  v5 = fence(v4): float32
  v6 = abs(v5): float32
  v7 = bitcast(v6): int32
  v8 = int32(31)
  v9 = shift_right(v7, v8): int32
  v10 = int32(2147483647)
  v11 = and(v9, v10): int32
  v12 = xor(v7, v11): int32
  v13 = bitcast(v12): uint32
  v14 = uint32(2147483648)
  v15 = xor(v13, v14): uint32
  v16 = not(v15): uint32
  v17 = not(v16): uint32
  v18 = c0
  v19 = uint32(4294967295)
  v20 = reduce least 2(v17, v18, v19, v19)
  v21 = v20.0
  v22 = v20.1
  v23 = v20.2
  v24 = v20.3
  b4[200*part + r0] = v21
  b4[200*part + r0 + 4800] = v22
  b4[200*part + r0 + 9600] = v23
  b4[200*part + r0 + 14400] = v24
  tiling rows: 128 threads x 1 loads x 1 wide; columns: 1 threads x 16 loads x 1 wide; 128 columns staged
kernel rows(r0:200) columns(c0:24)
  v0 = b4[200*c0 + r0]
  v1 = b4[200*c0 + r0 + 4800]
  v2 = b4[200*c0 + r0 + 9600]
  v3 = b4[200*c0 + r0 + 14400]
  v4 = reduce least 2(v0, v1, v2, v3)
  v5 = v4.0
  v6 = v4.1
  v7 = v4.2
  v8 = v4.3
  b5[r0] = v5
  b5[r0 + 208] = v6
  b5[r0 + 416] = v7
  b5[r0 + 624] = v8
  tiling rows: 32 threads x 1 loads x 1 wide; columns: 4 threads x 1 loads x 1 wide; rows fastest
kernel rows(r0:200, r1:2) columns()
  v0 = r1
  v1 = uint32(1)
  v2 = lt(v0, v1): bool
  v3 = b5[r0]
  v4 = b5[r0 + 416]
  v5 = select(v2, v3, v4): uint32
  v6 = not(v5): uint32
  v7 = uint32(2147483648)
  v8 = xor(v6, v7): uint32
  v9 = bitcast(v8): int32
  v10 = int32(31)
  v11 = shift_right(v9, v10): int32
  v12 = int32(2147483647)
  v13 = and(v11, v12): int32
  v14 = xor(v9, v13): int32
  v15 = bitcast(v14): float32
  v16 = b5[r0 + 208]
  v17 = b5[r0 + 624]
  v18 = select(v2, v16, v17): uint32
  v19 = bitcast(v18): int32
  b2[2*r0 + r1] = v15
  b3[2*r0 + r1] = v19
  tiling flat rows: 256 threads x 4 loads x 4 wide; columns: 1 threads x 1 loads x 1 wide; rows fastest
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
    v2_offset: u32,
    v18_offset: u32,
    v0_offset: u32,
    store0_part: u32,
    store0_offset: u32,
    store1_part: u32,
    store1_offset: u32,
    store2_part: u32,
    store2_offset: u32,
    store3_part: u32,
    store3_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<f32>;
@group(0) @binding(2) var<storage, read> in1: array<f32>;
@group(0) @binding(3) var<storage, read_write> out2: array<u32>;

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

struct State0 { f0: u32, f1: u32, f2: u32, f3: u32, }

fn identity0() -> State0 {
    return State0(u32(4294967295), u32(4294967295), u32(4294967295), u32(4294967295));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m20_2 = b.f0 < a.f2;
    let m20_3 = b.f0 == a.f2;
    let m20_6 = b.f1 < a.f3;
    let m20_7 = m20_3 & m20_6;
    let m20_8 = m20_2 | m20_7;
    let m20_9 = select(a.f2, b.f0, m20_8);
    let m20_12 = b.f2 < a.f0;
    let m20_13 = b.f2 == a.f0;
    let m20_16 = b.f3 < a.f1;
    let m20_17 = m20_13 & m20_16;
    let m20_18 = m20_12 | m20_17;
    let m20_19 = select(a.f0, b.f2, m20_18);
    let m20_20 = m20_9 < m20_19;
    let m20_21 = m20_9 == m20_19;
    let m20_22 = select(a.f3, b.f1, m20_8);
    let m20_23 = select(a.f1, b.f3, m20_18);
    let m20_24 = m20_22 < m20_23;
    let m20_25 = m20_21 & m20_24;
    let m20_26 = m20_20 | m20_25;
    let m20_27 = select(m20_19, m20_9, m20_26);
    let m20_28 = select(m20_23, m20_22, m20_26);
    let m20_29 = select(m20_9, m20_19, m20_26);
    let m20_30 = select(m20_22, m20_23, m20_26);
    return State0(m20_27, m20_28, m20_29, m20_30);
}

fn insert0(total: State0, one: State0) -> State0 {
    let g20_2 = one.f0 < total.f0;
    let g20_3 = one.f0 == total.f0;
    let g20_6 = one.f1 < total.f1;
    let g20_7 = g20_3 & g20_6;
    let g20_8 = g20_2 | g20_7;
    let g20_9 = select(total.f0, one.f0, g20_8);
    let g20_10 = select(total.f1, one.f1, g20_8);
    let g20_12 = one.f0 < total.f2;
    let g20_13 = one.f0 == total.f2;
    let g20_15 = one.f1 < total.f3;
    let g20_16 = g20_13 & g20_15;
    let g20_17 = g20_12 | g20_16;
    let g20_18 = select(one.f0, total.f0, g20_8);
    let g20_19 = select(total.f2, g20_18, g20_17);
    let g20_20 = select(one.f1, total.f1, g20_8);
    let g20_21 = select(total.f3, g20_20, g20_17);
    return State0(g20_9, g20_10, g20_19, g20_21);
}

// Threads that run in step each take their own next contender, so few turns serve them all.
fn gather0(start: State0, s0: State0, s1: State0, s2: State0, s3: State0, s4: State0, s5: State0, s6: State0, s7: State0, s8: State0, s9: State0, s10: State0, s11: State0, s12: State0, s13: State0, s14: State0, s15: State0) -> State0 {
    var total = start;
    var pending = 0u;
    pending |= select(0u, 1u, s0.f0 <= total.f2);
    pending |= select(0u, 2u, s1.f0 <= total.f2);
    pending |= select(0u, 4u, s2.f0 <= total.f2);
    pending |= select(0u, 8u, s3.f0 <= total.f2);
    pending |= select(0u, 16u, s4.f0 <= total.f2);
    pending |= select(0u, 32u, s5.f0 <= total.f2);
    pending |= select(0u, 64u, s6.f0 <= total.f2);
    pending |= select(0u, 128u, s7.f0 <= total.f2);
    pending |= select(0u, 256u, s8.f0 <= total.f2);
    pending |= select(0u, 512u, s9.f0 <= total.f2);
    pending |= select(0u, 1024u, s10.f0 <= total.f2);
    pending |= select(0u, 2048u, s11.f0 <= total.f2);
    pending |= select(0u, 4096u, s12.f0 <= total.f2);
    pending |= select(0u, 8192u, s13.f0 <= total.f2);
    pending |= select(0u, 16384u, s14.f0 <= total.f2);
    pending |= select(0u, 32768u, s15.f0 <= total.f2);
    while (pending != 0u) {
        let lowest = pending & (0u - pending);
        var next = s0;
        if (lowest == 2u) { next = s1; }
        if (lowest == 4u) { next = s2; }
        if (lowest == 8u) { next = s3; }
        if (lowest == 16u) { next = s4; }
        if (lowest == 32u) { next = s5; }
        if (lowest == 64u) { next = s6; }
        if (lowest == 128u) { next = s7; }
        if (lowest == 256u) { next = s8; }
        if (lowest == 512u) { next = s9; }
        if (lowest == 1024u) { next = s10; }
        if (lowest == 2048u) { next = s11; }
        if (lowest == 4096u) { next = s12; }
        if (lowest == 8192u) { next = s13; }
        if (lowest == 16384u) { next = s14; }
        if (lowest == 32768u) { next = s15; }
        total = insert0(total, next);
        pending ^= lowest;
    }
    return total;
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep0(inside: bool, state: State0) -> State0 {
    let none = identity0();
    return State0(
        select(none.f0, state.f0, inside),
        select(none.f1, state.f1, inside),
        select(none.f2, state.f2, inside),
        select(none.f3, state.f3, inside),
    );
}

const TILE = 128u;
struct Shared { m0: f32, m1: u32, }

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
    let v0_0 = in0[row0.r0 + size.v0_offset];
    let v1_0 = fence_f32(v0_0);
    let v8 = i32(31);
    let v10 = i32(2147483647);
    let v14 = u32(2147483648);
    let v19 = u32(4294967295);
    var total0_0 = identity0();
    if (run >= size.parts) { // What earlier runs found turns most elements away.
        total0_0 = State0(out2[part * size.store0_part + row0.r0 + size.store0_offset], out2[part * size.store1_part + row0.r0 + size.store1_offset], out2[part * size.store2_part + row0.r0 + size.store2_offset], out2[part * size.store3_part + row0.r0 + size.store3_offset]);
    }
    for (var start = begin; start < end; start += TILE) {
        workgroupBarrier(); // Everyone has finished with the last tile.
        if (thread < TILE) {
            let column0 = locate_column(start + thread, end);
            let v2_0 = in1[column0.c0 + size.v2_offset];
            let v3_0 = other_fence_f32(v2_0);
            let v18_0 = column0.c0 + size.v18_offset;
            shelf[thread] = Shared(f32(v3_0), u32(v18_0));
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
            let v4_0_0 = v1_0 - shared0.m0;
            let v4_0_1 = v1_0 - shared1.m0;
            let v4_0_2 = v1_0 - shared2.m0;
            let v4_0_3 = v1_0 - shared3.m0;
            let v4_0_4 = v1_0 - shared4.m0;
            let v4_0_5 = v1_0 - shared5.m0;
            let v4_0_6 = v1_0 - shared6.m0;
            let v4_0_7 = v1_0 - shared7.m0;
            let v4_0_8 = v1_0 - shared8.m0;
            let v4_0_9 = v1_0 - shared9.m0;
            let v4_0_10 = v1_0 - shared10.m0;
            let v4_0_11 = v1_0 - shared11.m0;
            let v4_0_12 = v1_0 - shared12.m0;
            let v4_0_13 = v1_0 - shared13.m0;
            let v4_0_14 = v1_0 - shared14.m0;
            let v4_0_15 = v1_0 - shared15.m0;
            let v5_0_0 = fence_f32(v4_0_0);
            let v5_0_1 = fence_f32(v4_0_1);
            let v5_0_2 = fence_f32(v4_0_2);
            let v5_0_3 = fence_f32(v4_0_3);
            let v5_0_4 = fence_f32(v4_0_4);
            let v5_0_5 = fence_f32(v4_0_5);
            let v5_0_6 = fence_f32(v4_0_6);
            let v5_0_7 = fence_f32(v4_0_7);
            let v5_0_8 = fence_f32(v4_0_8);
            let v5_0_9 = fence_f32(v4_0_9);
            let v5_0_10 = fence_f32(v4_0_10);
            let v5_0_11 = fence_f32(v4_0_11);
            let v5_0_12 = fence_f32(v4_0_12);
            let v5_0_13 = fence_f32(v4_0_13);
            let v5_0_14 = fence_f32(v4_0_14);
            let v5_0_15 = fence_f32(v4_0_15);
            let v6_0_0 = abs_f32(v5_0_0);
            let v6_0_1 = abs_f32(v5_0_1);
            let v6_0_2 = abs_f32(v5_0_2);
            let v6_0_3 = abs_f32(v5_0_3);
            let v6_0_4 = abs_f32(v5_0_4);
            let v6_0_5 = abs_f32(v5_0_5);
            let v6_0_6 = abs_f32(v5_0_6);
            let v6_0_7 = abs_f32(v5_0_7);
            let v6_0_8 = abs_f32(v5_0_8);
            let v6_0_9 = abs_f32(v5_0_9);
            let v6_0_10 = abs_f32(v5_0_10);
            let v6_0_11 = abs_f32(v5_0_11);
            let v6_0_12 = abs_f32(v5_0_12);
            let v6_0_13 = abs_f32(v5_0_13);
            let v6_0_14 = abs_f32(v5_0_14);
            let v6_0_15 = abs_f32(v5_0_15);
            let v7_0_0 = bitcast<i32>(v6_0_0);
            let v7_0_1 = bitcast<i32>(v6_0_1);
            let v7_0_2 = bitcast<i32>(v6_0_2);
            let v7_0_3 = bitcast<i32>(v6_0_3);
            let v7_0_4 = bitcast<i32>(v6_0_4);
            let v7_0_5 = bitcast<i32>(v6_0_5);
            let v7_0_6 = bitcast<i32>(v6_0_6);
            let v7_0_7 = bitcast<i32>(v6_0_7);
            let v7_0_8 = bitcast<i32>(v6_0_8);
            let v7_0_9 = bitcast<i32>(v6_0_9);
            let v7_0_10 = bitcast<i32>(v6_0_10);
            let v7_0_11 = bitcast<i32>(v6_0_11);
            let v7_0_12 = bitcast<i32>(v6_0_12);
            let v7_0_13 = bitcast<i32>(v6_0_13);
            let v7_0_14 = bitcast<i32>(v6_0_14);
            let v7_0_15 = bitcast<i32>(v6_0_15);
            let v9_0_0 = v7_0_0 >> u32(v8);
            let v9_0_1 = v7_0_1 >> u32(v8);
            let v9_0_2 = v7_0_2 >> u32(v8);
            let v9_0_3 = v7_0_3 >> u32(v8);
            let v9_0_4 = v7_0_4 >> u32(v8);
            let v9_0_5 = v7_0_5 >> u32(v8);
            let v9_0_6 = v7_0_6 >> u32(v8);
            let v9_0_7 = v7_0_7 >> u32(v8);
            let v9_0_8 = v7_0_8 >> u32(v8);
            let v9_0_9 = v7_0_9 >> u32(v8);
            let v9_0_10 = v7_0_10 >> u32(v8);
            let v9_0_11 = v7_0_11 >> u32(v8);
            let v9_0_12 = v7_0_12 >> u32(v8);
            let v9_0_13 = v7_0_13 >> u32(v8);
            let v9_0_14 = v7_0_14 >> u32(v8);
            let v9_0_15 = v7_0_15 >> u32(v8);
            let v11_0_0 = v9_0_0 & v10;
            let v11_0_1 = v9_0_1 & v10;
            let v11_0_2 = v9_0_2 & v10;
            let v11_0_3 = v9_0_3 & v10;
            let v11_0_4 = v9_0_4 & v10;
            let v11_0_5 = v9_0_5 & v10;
            let v11_0_6 = v9_0_6 & v10;
            let v11_0_7 = v9_0_7 & v10;
            let v11_0_8 = v9_0_8 & v10;
            let v11_0_9 = v9_0_9 & v10;
            let v11_0_10 = v9_0_10 & v10;
            let v11_0_11 = v9_0_11 & v10;
            let v11_0_12 = v9_0_12 & v10;
            let v11_0_13 = v9_0_13 & v10;
            let v11_0_14 = v9_0_14 & v10;
            let v11_0_15 = v9_0_15 & v10;
            let v12_0_0 = v7_0_0 ^ v11_0_0;
            let v12_0_1 = v7_0_1 ^ v11_0_1;
            let v12_0_2 = v7_0_2 ^ v11_0_2;
            let v12_0_3 = v7_0_3 ^ v11_0_3;
            let v12_0_4 = v7_0_4 ^ v11_0_4;
            let v12_0_5 = v7_0_5 ^ v11_0_5;
            let v12_0_6 = v7_0_6 ^ v11_0_6;
            let v12_0_7 = v7_0_7 ^ v11_0_7;
            let v12_0_8 = v7_0_8 ^ v11_0_8;
            let v12_0_9 = v7_0_9 ^ v11_0_9;
            let v12_0_10 = v7_0_10 ^ v11_0_10;
            let v12_0_11 = v7_0_11 ^ v11_0_11;
            let v12_0_12 = v7_0_12 ^ v11_0_12;
            let v12_0_13 = v7_0_13 ^ v11_0_13;
            let v12_0_14 = v7_0_14 ^ v11_0_14;
            let v12_0_15 = v7_0_15 ^ v11_0_15;
            let v13_0_0 = bitcast<u32>(v12_0_0);
            let v13_0_1 = bitcast<u32>(v12_0_1);
            let v13_0_2 = bitcast<u32>(v12_0_2);
            let v13_0_3 = bitcast<u32>(v12_0_3);
            let v13_0_4 = bitcast<u32>(v12_0_4);
            let v13_0_5 = bitcast<u32>(v12_0_5);
            let v13_0_6 = bitcast<u32>(v12_0_6);
            let v13_0_7 = bitcast<u32>(v12_0_7);
            let v13_0_8 = bitcast<u32>(v12_0_8);
            let v13_0_9 = bitcast<u32>(v12_0_9);
            let v13_0_10 = bitcast<u32>(v12_0_10);
            let v13_0_11 = bitcast<u32>(v12_0_11);
            let v13_0_12 = bitcast<u32>(v12_0_12);
            let v13_0_13 = bitcast<u32>(v12_0_13);
            let v13_0_14 = bitcast<u32>(v12_0_14);
            let v13_0_15 = bitcast<u32>(v12_0_15);
            let v15_0_0 = v13_0_0 ^ v14;
            let v15_0_1 = v13_0_1 ^ v14;
            let v15_0_2 = v13_0_2 ^ v14;
            let v15_0_3 = v13_0_3 ^ v14;
            let v15_0_4 = v13_0_4 ^ v14;
            let v15_0_5 = v13_0_5 ^ v14;
            let v15_0_6 = v13_0_6 ^ v14;
            let v15_0_7 = v13_0_7 ^ v14;
            let v15_0_8 = v13_0_8 ^ v14;
            let v15_0_9 = v13_0_9 ^ v14;
            let v15_0_10 = v13_0_10 ^ v14;
            let v15_0_11 = v13_0_11 ^ v14;
            let v15_0_12 = v13_0_12 ^ v14;
            let v15_0_13 = v13_0_13 ^ v14;
            let v15_0_14 = v13_0_14 ^ v14;
            let v15_0_15 = v13_0_15 ^ v14;
            let v16_0_0 = ~v15_0_0;
            let v16_0_1 = ~v15_0_1;
            let v16_0_2 = ~v15_0_2;
            let v16_0_3 = ~v15_0_3;
            let v16_0_4 = ~v15_0_4;
            let v16_0_5 = ~v15_0_5;
            let v16_0_6 = ~v15_0_6;
            let v16_0_7 = ~v15_0_7;
            let v16_0_8 = ~v15_0_8;
            let v16_0_9 = ~v15_0_9;
            let v16_0_10 = ~v15_0_10;
            let v16_0_11 = ~v15_0_11;
            let v16_0_12 = ~v15_0_12;
            let v16_0_13 = ~v15_0_13;
            let v16_0_14 = ~v15_0_14;
            let v16_0_15 = ~v15_0_15;
            let v17_0_0 = ~v16_0_0;
            let v17_0_1 = ~v16_0_1;
            let v17_0_2 = ~v16_0_2;
            let v17_0_3 = ~v16_0_3;
            let v17_0_4 = ~v16_0_4;
            let v17_0_5 = ~v16_0_5;
            let v17_0_6 = ~v16_0_6;
            let v17_0_7 = ~v16_0_7;
            let v17_0_8 = ~v16_0_8;
            let v17_0_9 = ~v16_0_9;
            let v17_0_10 = ~v16_0_10;
            let v17_0_11 = ~v16_0_11;
            let v17_0_12 = ~v16_0_12;
            let v17_0_13 = ~v16_0_13;
            let v17_0_14 = ~v16_0_14;
            let v17_0_15 = ~v16_0_15;
            let state0_0_0 = State0(v17_0_0, shared0.m1, v19, v19);
            let state0_0_1 = State0(v17_0_1, shared1.m1, v19, v19);
            let state0_0_2 = State0(v17_0_2, shared2.m1, v19, v19);
            let state0_0_3 = State0(v17_0_3, shared3.m1, v19, v19);
            let state0_0_4 = State0(v17_0_4, shared4.m1, v19, v19);
            let state0_0_5 = State0(v17_0_5, shared5.m1, v19, v19);
            let state0_0_6 = State0(v17_0_6, shared6.m1, v19, v19);
            let state0_0_7 = State0(v17_0_7, shared7.m1, v19, v19);
            let state0_0_8 = State0(v17_0_8, shared8.m1, v19, v19);
            let state0_0_9 = State0(v17_0_9, shared9.m1, v19, v19);
            let state0_0_10 = State0(v17_0_10, shared10.m1, v19, v19);
            let state0_0_11 = State0(v17_0_11, shared11.m1, v19, v19);
            let state0_0_12 = State0(v17_0_12, shared12.m1, v19, v19);
            let state0_0_13 = State0(v17_0_13, shared13.m1, v19, v19);
            let state0_0_14 = State0(v17_0_14, shared14.m1, v19, v19);
            let state0_0_15 = State0(v17_0_15, shared15.m1, v19, v19);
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
            let v4_0_0 = v1_0 - shared0.m0;
            let v4_0_1 = v1_0 - shared1.m0;
            let v4_0_2 = v1_0 - shared2.m0;
            let v4_0_3 = v1_0 - shared3.m0;
            let v4_0_4 = v1_0 - shared4.m0;
            let v4_0_5 = v1_0 - shared5.m0;
            let v4_0_6 = v1_0 - shared6.m0;
            let v4_0_7 = v1_0 - shared7.m0;
            let v4_0_8 = v1_0 - shared8.m0;
            let v4_0_9 = v1_0 - shared9.m0;
            let v4_0_10 = v1_0 - shared10.m0;
            let v4_0_11 = v1_0 - shared11.m0;
            let v4_0_12 = v1_0 - shared12.m0;
            let v4_0_13 = v1_0 - shared13.m0;
            let v4_0_14 = v1_0 - shared14.m0;
            let v4_0_15 = v1_0 - shared15.m0;
            let v5_0_0 = fence_f32(v4_0_0);
            let v5_0_1 = fence_f32(v4_0_1);
            let v5_0_2 = fence_f32(v4_0_2);
            let v5_0_3 = fence_f32(v4_0_3);
            let v5_0_4 = fence_f32(v4_0_4);
            let v5_0_5 = fence_f32(v4_0_5);
            let v5_0_6 = fence_f32(v4_0_6);
            let v5_0_7 = fence_f32(v4_0_7);
            let v5_0_8 = fence_f32(v4_0_8);
            let v5_0_9 = fence_f32(v4_0_9);
            let v5_0_10 = fence_f32(v4_0_10);
            let v5_0_11 = fence_f32(v4_0_11);
            let v5_0_12 = fence_f32(v4_0_12);
            let v5_0_13 = fence_f32(v4_0_13);
            let v5_0_14 = fence_f32(v4_0_14);
            let v5_0_15 = fence_f32(v4_0_15);
            let v6_0_0 = abs_f32(v5_0_0);
            let v6_0_1 = abs_f32(v5_0_1);
            let v6_0_2 = abs_f32(v5_0_2);
            let v6_0_3 = abs_f32(v5_0_3);
            let v6_0_4 = abs_f32(v5_0_4);
            let v6_0_5 = abs_f32(v5_0_5);
            let v6_0_6 = abs_f32(v5_0_6);
            let v6_0_7 = abs_f32(v5_0_7);
            let v6_0_8 = abs_f32(v5_0_8);
            let v6_0_9 = abs_f32(v5_0_9);
            let v6_0_10 = abs_f32(v5_0_10);
            let v6_0_11 = abs_f32(v5_0_11);
            let v6_0_12 = abs_f32(v5_0_12);
            let v6_0_13 = abs_f32(v5_0_13);
            let v6_0_14 = abs_f32(v5_0_14);
            let v6_0_15 = abs_f32(v5_0_15);
            let v7_0_0 = bitcast<i32>(v6_0_0);
            let v7_0_1 = bitcast<i32>(v6_0_1);
            let v7_0_2 = bitcast<i32>(v6_0_2);
            let v7_0_3 = bitcast<i32>(v6_0_3);
            let v7_0_4 = bitcast<i32>(v6_0_4);
            let v7_0_5 = bitcast<i32>(v6_0_5);
            let v7_0_6 = bitcast<i32>(v6_0_6);
            let v7_0_7 = bitcast<i32>(v6_0_7);
            let v7_0_8 = bitcast<i32>(v6_0_8);
            let v7_0_9 = bitcast<i32>(v6_0_9);
            let v7_0_10 = bitcast<i32>(v6_0_10);
            let v7_0_11 = bitcast<i32>(v6_0_11);
            let v7_0_12 = bitcast<i32>(v6_0_12);
            let v7_0_13 = bitcast<i32>(v6_0_13);
            let v7_0_14 = bitcast<i32>(v6_0_14);
            let v7_0_15 = bitcast<i32>(v6_0_15);
            let v9_0_0 = v7_0_0 >> u32(v8);
            let v9_0_1 = v7_0_1 >> u32(v8);
            let v9_0_2 = v7_0_2 >> u32(v8);
            let v9_0_3 = v7_0_3 >> u32(v8);
            let v9_0_4 = v7_0_4 >> u32(v8);
            let v9_0_5 = v7_0_5 >> u32(v8);
            let v9_0_6 = v7_0_6 >> u32(v8);
            let v9_0_7 = v7_0_7 >> u32(v8);
            let v9_0_8 = v7_0_8 >> u32(v8);
            let v9_0_9 = v7_0_9 >> u32(v8);
            let v9_0_10 = v7_0_10 >> u32(v8);
            let v9_0_11 = v7_0_11 >> u32(v8);
            let v9_0_12 = v7_0_12 >> u32(v8);
            let v9_0_13 = v7_0_13 >> u32(v8);
            let v9_0_14 = v7_0_14 >> u32(v8);
            let v9_0_15 = v7_0_15 >> u32(v8);
            let v11_0_0 = v9_0_0 & v10;
            let v11_0_1 = v9_0_1 & v10;
            let v11_0_2 = v9_0_2 & v10;
            let v11_0_3 = v9_0_3 & v10;
            let v11_0_4 = v9_0_4 & v10;
            let v11_0_5 = v9_0_5 & v10;
            let v11_0_6 = v9_0_6 & v10;
            let v11_0_7 = v9_0_7 & v10;
            let v11_0_8 = v9_0_8 & v10;
            let v11_0_9 = v9_0_9 & v10;
            let v11_0_10 = v9_0_10 & v10;
            let v11_0_11 = v9_0_11 & v10;
            let v11_0_12 = v9_0_12 & v10;
            let v11_0_13 = v9_0_13 & v10;
            let v11_0_14 = v9_0_14 & v10;
            let v11_0_15 = v9_0_15 & v10;
            let v12_0_0 = v7_0_0 ^ v11_0_0;
            let v12_0_1 = v7_0_1 ^ v11_0_1;
            let v12_0_2 = v7_0_2 ^ v11_0_2;
            let v12_0_3 = v7_0_3 ^ v11_0_3;
            let v12_0_4 = v7_0_4 ^ v11_0_4;
            let v12_0_5 = v7_0_5 ^ v11_0_5;
            let v12_0_6 = v7_0_6 ^ v11_0_6;
            let v12_0_7 = v7_0_7 ^ v11_0_7;
            let v12_0_8 = v7_0_8 ^ v11_0_8;
            let v12_0_9 = v7_0_9 ^ v11_0_9;
            let v12_0_10 = v7_0_10 ^ v11_0_10;
            let v12_0_11 = v7_0_11 ^ v11_0_11;
            let v12_0_12 = v7_0_12 ^ v11_0_12;
            let v12_0_13 = v7_0_13 ^ v11_0_13;
            let v12_0_14 = v7_0_14 ^ v11_0_14;
            let v12_0_15 = v7_0_15 ^ v11_0_15;
            let v13_0_0 = bitcast<u32>(v12_0_0);
            let v13_0_1 = bitcast<u32>(v12_0_1);
            let v13_0_2 = bitcast<u32>(v12_0_2);
            let v13_0_3 = bitcast<u32>(v12_0_3);
            let v13_0_4 = bitcast<u32>(v12_0_4);
            let v13_0_5 = bitcast<u32>(v12_0_5);
            let v13_0_6 = bitcast<u32>(v12_0_6);
            let v13_0_7 = bitcast<u32>(v12_0_7);
            let v13_0_8 = bitcast<u32>(v12_0_8);
            let v13_0_9 = bitcast<u32>(v12_0_9);
            let v13_0_10 = bitcast<u32>(v12_0_10);
            let v13_0_11 = bitcast<u32>(v12_0_11);
            let v13_0_12 = bitcast<u32>(v12_0_12);
            let v13_0_13 = bitcast<u32>(v12_0_13);
            let v13_0_14 = bitcast<u32>(v12_0_14);
            let v13_0_15 = bitcast<u32>(v12_0_15);
            let v15_0_0 = v13_0_0 ^ v14;
            let v15_0_1 = v13_0_1 ^ v14;
            let v15_0_2 = v13_0_2 ^ v14;
            let v15_0_3 = v13_0_3 ^ v14;
            let v15_0_4 = v13_0_4 ^ v14;
            let v15_0_5 = v13_0_5 ^ v14;
            let v15_0_6 = v13_0_6 ^ v14;
            let v15_0_7 = v13_0_7 ^ v14;
            let v15_0_8 = v13_0_8 ^ v14;
            let v15_0_9 = v13_0_9 ^ v14;
            let v15_0_10 = v13_0_10 ^ v14;
            let v15_0_11 = v13_0_11 ^ v14;
            let v15_0_12 = v13_0_12 ^ v14;
            let v15_0_13 = v13_0_13 ^ v14;
            let v15_0_14 = v13_0_14 ^ v14;
            let v15_0_15 = v13_0_15 ^ v14;
            let v16_0_0 = ~v15_0_0;
            let v16_0_1 = ~v15_0_1;
            let v16_0_2 = ~v15_0_2;
            let v16_0_3 = ~v15_0_3;
            let v16_0_4 = ~v15_0_4;
            let v16_0_5 = ~v15_0_5;
            let v16_0_6 = ~v15_0_6;
            let v16_0_7 = ~v15_0_7;
            let v16_0_8 = ~v15_0_8;
            let v16_0_9 = ~v15_0_9;
            let v16_0_10 = ~v15_0_10;
            let v16_0_11 = ~v15_0_11;
            let v16_0_12 = ~v15_0_12;
            let v16_0_13 = ~v15_0_13;
            let v16_0_14 = ~v15_0_14;
            let v16_0_15 = ~v15_0_15;
            let v17_0_0 = ~v16_0_0;
            let v17_0_1 = ~v16_0_1;
            let v17_0_2 = ~v16_0_2;
            let v17_0_3 = ~v16_0_3;
            let v17_0_4 = ~v16_0_4;
            let v17_0_5 = ~v16_0_5;
            let v17_0_6 = ~v16_0_6;
            let v17_0_7 = ~v16_0_7;
            let v17_0_8 = ~v16_0_8;
            let v17_0_9 = ~v16_0_9;
            let v17_0_10 = ~v16_0_10;
            let v17_0_11 = ~v16_0_11;
            let v17_0_12 = ~v16_0_12;
            let v17_0_13 = ~v16_0_13;
            let v17_0_14 = ~v16_0_14;
            let v17_0_15 = ~v16_0_15;
            let state0_0_0 = State0(v17_0_0, shared0.m1, v19, v19);
            let state0_0_1 = State0(v17_0_1, shared1.m1, v19, v19);
            let state0_0_2 = State0(v17_0_2, shared2.m1, v19, v19);
            let state0_0_3 = State0(v17_0_3, shared3.m1, v19, v19);
            let state0_0_4 = State0(v17_0_4, shared4.m1, v19, v19);
            let state0_0_5 = State0(v17_0_5, shared5.m1, v19, v19);
            let state0_0_6 = State0(v17_0_6, shared6.m1, v19, v19);
            let state0_0_7 = State0(v17_0_7, shared7.m1, v19, v19);
            let state0_0_8 = State0(v17_0_8, shared8.m1, v19, v19);
            let state0_0_9 = State0(v17_0_9, shared9.m1, v19, v19);
            let state0_0_10 = State0(v17_0_10, shared10.m1, v19, v19);
            let state0_0_11 = State0(v17_0_11, shared11.m1, v19, v19);
            let state0_0_12 = State0(v17_0_12, shared12.m1, v19, v19);
            let state0_0_13 = State0(v17_0_13, shared13.m1, v19, v19);
            let state0_0_14 = State0(v17_0_14, shared14.m1, v19, v19);
            let state0_0_15 = State0(v17_0_15, shared15.m1, v19, v19);
            total0_0 = gather0(total0_0, keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_0_1), keep0(column2.inside, state0_0_2), keep0(column3.inside, state0_0_3), keep0(column4.inside, state0_0_4), keep0(column5.inside, state0_0_5), keep0(column6.inside, state0_0_6), keep0(column7.inside, state0_0_7), keep0(column8.inside, state0_0_8), keep0(column9.inside, state0_0_9), keep0(column10.inside, state0_0_10), keep0(column11.inside, state0_0_11), keep0(column12.inside, state0_0_12), keep0(column13.inside, state0_0_13), keep0(column14.inside, state0_0_14), keep0(column15.inside, state0_0_15));
        }
    }

    if (row0.inside) { out2[part * size.store0_part + row0.r0 + size.store0_offset] = total0_0.f0; }
    if (row0.inside) { out2[part * size.store1_part + row0.r0 + size.store1_offset] = total0_0.f1; }
    if (row0.inside) { out2[part * size.store2_part + row0.r0 + size.store2_offset] = total0_0.f2; }
    if (row0.inside) { out2[part * size.store3_part + row0.r0 + size.store3_offset] = total0_0.f3; }
}

fn fence_f32(x: f32) -> f32 {
    return from_bits_f32(bitcast<u32>(x));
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
    v1_c0: u32,
    v1_offset: u32,
    v2_c0: u32,
    v2_offset: u32,
    v3_c0: u32,
    v3_offset: u32,
    store0_offset: u32,
    store1_offset: u32,
    store2_offset: u32,
    store3_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<u32>;
@group(0) @binding(2) var<storage, read_write> out1: array<u32>;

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

const THREADS = 128u;
const LANES = 4u;
const LANE_STRIDE = 32u;

struct State0 { f0: u32, f1: u32, f2: u32, f3: u32, }

fn identity0() -> State0 {
    return State0(u32(4294967295), u32(4294967295), u32(4294967295), u32(4294967295));
}

fn merge0(a: State0, b: State0) -> State0 {
    let m4_2 = b.f0 < a.f2;
    let m4_3 = b.f0 == a.f2;
    let m4_6 = b.f1 < a.f3;
    let m4_7 = m4_3 & m4_6;
    let m4_8 = m4_2 | m4_7;
    let m4_9 = select(a.f2, b.f0, m4_8);
    let m4_12 = b.f2 < a.f0;
    let m4_13 = b.f2 == a.f0;
    let m4_16 = b.f3 < a.f1;
    let m4_17 = m4_13 & m4_16;
    let m4_18 = m4_12 | m4_17;
    let m4_19 = select(a.f0, b.f2, m4_18);
    let m4_20 = m4_9 < m4_19;
    let m4_21 = m4_9 == m4_19;
    let m4_22 = select(a.f3, b.f1, m4_8);
    let m4_23 = select(a.f1, b.f3, m4_18);
    let m4_24 = m4_22 < m4_23;
    let m4_25 = m4_21 & m4_24;
    let m4_26 = m4_20 | m4_25;
    let m4_27 = select(m4_19, m4_9, m4_26);
    let m4_28 = select(m4_23, m4_22, m4_26);
    let m4_29 = select(m4_9, m4_19, m4_26);
    let m4_30 = select(m4_22, m4_23, m4_26);
    return State0(m4_27, m4_28, m4_29, m4_30);
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep0(inside: bool, state: State0) -> State0 {
    let none = identity0();
    return State0(
        select(none.f0, state.f0, inside),
        select(none.f1, state.f1, inside),
        select(none.f2, state.f2, inside),
        select(none.f3, state.f3, inside),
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
    let seat = thread % LANE_STRIDE;
    let tile = group;
    let begin = 0u;
    let end = size.columns;
    // The grid is a rectangle, so its last workgroups may have no rows.
    let first_row = select(size.rows, tile * 32u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);

    var total0_0 = identity0();
    {
        // Masking each single element is dear, and hides its state's constants, so whole steps don't.
        var start = begin;
        for (; start + 4u <= end; start += 4u) {
            let column0 = column_at(start + lane * 1u + 0u, true);
            let v0_0_0 = in0[column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v1_0_0 = in0[column0.c0 * size.v1_c0 + row0.r0 + size.v1_offset];
            let v2_0_0 = in0[column0.c0 * size.v2_c0 + row0.r0 + size.v2_offset];
            let v3_0_0 = in0[column0.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let state0_0_0 = State0(v0_0_0, v1_0_0, v2_0_0, v3_0_0);
            total0_0 = merge0(total0_0, state0_0_0);
        }
        if (start < end) {
            let column0 = locate_column(start + lane * 1u + 0u, end);
            let v0_0_0 = in0[column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset];
            let v1_0_0 = in0[column0.c0 * size.v1_c0 + row0.r0 + size.v1_offset];
            let v2_0_0 = in0[column0.c0 * size.v2_c0 + row0.r0 + size.v2_offset];
            let v3_0_0 = in0[column0.c0 * size.v3_c0 + row0.r0 + size.v3_offset];
            let state0_0_0 = State0(v0_0_0, v1_0_0, v2_0_0, v3_0_0);
            total0_0 = merge0(total0_0, keep0(column0.inside, state0_0_0));
        }
    }
    total0_0 = fold0(total0_0, thread, lane);
    if (lane == 0u) {
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store0_offset] = total0_0.f0; }
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store1_offset] = total0_0.f1; }
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store2_offset] = total0_0.f2; }
        if (row0.inside && lane == 0u) { out1[row0.r0 + size.store3_offset] = total0_0.f3; }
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
    r1: u32,
    v0_offset: u32,
    v3_offset: u32,
    v4_offset: u32,
    v16_offset: u32,
    v17_offset: u32,
    store0_r0: u32,
    store0_offset: u32,
    store1_r0: u32,
    store1_offset: u32,
}

@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> in0: array<u32>;
@group(0) @binding(2) var<storage, read_write> out1: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> out2: array<vec4<i32>>;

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
    let v3_0_0 = in0[row0.r0 + size.v3_offset];
    let v3_0_1 = in0[row0_1.r0 + size.v3_offset];
    let v3_0_2 = in0[row0_2.r0 + size.v3_offset];
    let v3_0_3 = in0[row0_3.r0 + size.v3_offset];
    let v3_1_0 = in0[row1.r0 + size.v3_offset];
    let v3_1_1 = in0[row1_1.r0 + size.v3_offset];
    let v3_1_2 = in0[row1_2.r0 + size.v3_offset];
    let v3_1_3 = in0[row1_3.r0 + size.v3_offset];
    let v3_2_0 = in0[row2.r0 + size.v3_offset];
    let v3_2_1 = in0[row2_1.r0 + size.v3_offset];
    let v3_2_2 = in0[row2_2.r0 + size.v3_offset];
    let v3_2_3 = in0[row2_3.r0 + size.v3_offset];
    let v3_3_0 = in0[row3.r0 + size.v3_offset];
    let v3_3_1 = in0[row3_1.r0 + size.v3_offset];
    let v3_3_2 = in0[row3_2.r0 + size.v3_offset];
    let v3_3_3 = in0[row3_3.r0 + size.v3_offset];
    let v4_0_0 = in0[row0.r0 + size.v4_offset];
    let v4_0_1 = in0[row0_1.r0 + size.v4_offset];
    let v4_0_2 = in0[row0_2.r0 + size.v4_offset];
    let v4_0_3 = in0[row0_3.r0 + size.v4_offset];
    let v4_1_0 = in0[row1.r0 + size.v4_offset];
    let v4_1_1 = in0[row1_1.r0 + size.v4_offset];
    let v4_1_2 = in0[row1_2.r0 + size.v4_offset];
    let v4_1_3 = in0[row1_3.r0 + size.v4_offset];
    let v4_2_0 = in0[row2.r0 + size.v4_offset];
    let v4_2_1 = in0[row2_1.r0 + size.v4_offset];
    let v4_2_2 = in0[row2_2.r0 + size.v4_offset];
    let v4_2_3 = in0[row2_3.r0 + size.v4_offset];
    let v4_3_0 = in0[row3.r0 + size.v4_offset];
    let v4_3_1 = in0[row3_1.r0 + size.v4_offset];
    let v4_3_2 = in0[row3_2.r0 + size.v4_offset];
    let v4_3_3 = in0[row3_3.r0 + size.v4_offset];
    let v5_0_0 = select(v4_0_0, v3_0_0, v2_0_0);
    let v5_0_1 = select(v4_0_1, v3_0_1, v2_0_1);
    let v5_0_2 = select(v4_0_2, v3_0_2, v2_0_2);
    let v5_0_3 = select(v4_0_3, v3_0_3, v2_0_3);
    let v5_1_0 = select(v4_1_0, v3_1_0, v2_1_0);
    let v5_1_1 = select(v4_1_1, v3_1_1, v2_1_1);
    let v5_1_2 = select(v4_1_2, v3_1_2, v2_1_2);
    let v5_1_3 = select(v4_1_3, v3_1_3, v2_1_3);
    let v5_2_0 = select(v4_2_0, v3_2_0, v2_2_0);
    let v5_2_1 = select(v4_2_1, v3_2_1, v2_2_1);
    let v5_2_2 = select(v4_2_2, v3_2_2, v2_2_2);
    let v5_2_3 = select(v4_2_3, v3_2_3, v2_2_3);
    let v5_3_0 = select(v4_3_0, v3_3_0, v2_3_0);
    let v5_3_1 = select(v4_3_1, v3_3_1, v2_3_1);
    let v5_3_2 = select(v4_3_2, v3_3_2, v2_3_2);
    let v5_3_3 = select(v4_3_3, v3_3_3, v2_3_3);
    let v6_0_0 = ~v5_0_0;
    let v6_0_1 = ~v5_0_1;
    let v6_0_2 = ~v5_0_2;
    let v6_0_3 = ~v5_0_3;
    let v6_1_0 = ~v5_1_0;
    let v6_1_1 = ~v5_1_1;
    let v6_1_2 = ~v5_1_2;
    let v6_1_3 = ~v5_1_3;
    let v6_2_0 = ~v5_2_0;
    let v6_2_1 = ~v5_2_1;
    let v6_2_2 = ~v5_2_2;
    let v6_2_3 = ~v5_2_3;
    let v6_3_0 = ~v5_3_0;
    let v6_3_1 = ~v5_3_1;
    let v6_3_2 = ~v5_3_2;
    let v6_3_3 = ~v5_3_3;
    let v7 = u32(2147483648);
    let v8_0_0 = v6_0_0 ^ v7;
    let v8_0_1 = v6_0_1 ^ v7;
    let v8_0_2 = v6_0_2 ^ v7;
    let v8_0_3 = v6_0_3 ^ v7;
    let v8_1_0 = v6_1_0 ^ v7;
    let v8_1_1 = v6_1_1 ^ v7;
    let v8_1_2 = v6_1_2 ^ v7;
    let v8_1_3 = v6_1_3 ^ v7;
    let v8_2_0 = v6_2_0 ^ v7;
    let v8_2_1 = v6_2_1 ^ v7;
    let v8_2_2 = v6_2_2 ^ v7;
    let v8_2_3 = v6_2_3 ^ v7;
    let v8_3_0 = v6_3_0 ^ v7;
    let v8_3_1 = v6_3_1 ^ v7;
    let v8_3_2 = v6_3_2 ^ v7;
    let v8_3_3 = v6_3_3 ^ v7;
    let v9_0_0 = bitcast<i32>(v8_0_0);
    let v9_0_1 = bitcast<i32>(v8_0_1);
    let v9_0_2 = bitcast<i32>(v8_0_2);
    let v9_0_3 = bitcast<i32>(v8_0_3);
    let v9_1_0 = bitcast<i32>(v8_1_0);
    let v9_1_1 = bitcast<i32>(v8_1_1);
    let v9_1_2 = bitcast<i32>(v8_1_2);
    let v9_1_3 = bitcast<i32>(v8_1_3);
    let v9_2_0 = bitcast<i32>(v8_2_0);
    let v9_2_1 = bitcast<i32>(v8_2_1);
    let v9_2_2 = bitcast<i32>(v8_2_2);
    let v9_2_3 = bitcast<i32>(v8_2_3);
    let v9_3_0 = bitcast<i32>(v8_3_0);
    let v9_3_1 = bitcast<i32>(v8_3_1);
    let v9_3_2 = bitcast<i32>(v8_3_2);
    let v9_3_3 = bitcast<i32>(v8_3_3);
    let v10 = i32(31);
    let v11_0_0 = v9_0_0 >> u32(v10);
    let v11_0_1 = v9_0_1 >> u32(v10);
    let v11_0_2 = v9_0_2 >> u32(v10);
    let v11_0_3 = v9_0_3 >> u32(v10);
    let v11_1_0 = v9_1_0 >> u32(v10);
    let v11_1_1 = v9_1_1 >> u32(v10);
    let v11_1_2 = v9_1_2 >> u32(v10);
    let v11_1_3 = v9_1_3 >> u32(v10);
    let v11_2_0 = v9_2_0 >> u32(v10);
    let v11_2_1 = v9_2_1 >> u32(v10);
    let v11_2_2 = v9_2_2 >> u32(v10);
    let v11_2_3 = v9_2_3 >> u32(v10);
    let v11_3_0 = v9_3_0 >> u32(v10);
    let v11_3_1 = v9_3_1 >> u32(v10);
    let v11_3_2 = v9_3_2 >> u32(v10);
    let v11_3_3 = v9_3_3 >> u32(v10);
    let v12 = i32(2147483647);
    let v13_0_0 = v11_0_0 & v12;
    let v13_0_1 = v11_0_1 & v12;
    let v13_0_2 = v11_0_2 & v12;
    let v13_0_3 = v11_0_3 & v12;
    let v13_1_0 = v11_1_0 & v12;
    let v13_1_1 = v11_1_1 & v12;
    let v13_1_2 = v11_1_2 & v12;
    let v13_1_3 = v11_1_3 & v12;
    let v13_2_0 = v11_2_0 & v12;
    let v13_2_1 = v11_2_1 & v12;
    let v13_2_2 = v11_2_2 & v12;
    let v13_2_3 = v11_2_3 & v12;
    let v13_3_0 = v11_3_0 & v12;
    let v13_3_1 = v11_3_1 & v12;
    let v13_3_2 = v11_3_2 & v12;
    let v13_3_3 = v11_3_3 & v12;
    let v14_0_0 = v9_0_0 ^ v13_0_0;
    let v14_0_1 = v9_0_1 ^ v13_0_1;
    let v14_0_2 = v9_0_2 ^ v13_0_2;
    let v14_0_3 = v9_0_3 ^ v13_0_3;
    let v14_1_0 = v9_1_0 ^ v13_1_0;
    let v14_1_1 = v9_1_1 ^ v13_1_1;
    let v14_1_2 = v9_1_2 ^ v13_1_2;
    let v14_1_3 = v9_1_3 ^ v13_1_3;
    let v14_2_0 = v9_2_0 ^ v13_2_0;
    let v14_2_1 = v9_2_1 ^ v13_2_1;
    let v14_2_2 = v9_2_2 ^ v13_2_2;
    let v14_2_3 = v9_2_3 ^ v13_2_3;
    let v14_3_0 = v9_3_0 ^ v13_3_0;
    let v14_3_1 = v9_3_1 ^ v13_3_1;
    let v14_3_2 = v9_3_2 ^ v13_3_2;
    let v14_3_3 = v9_3_3 ^ v13_3_3;
    let v15_0_0 = bitcast<f32>(v14_0_0);
    let v15_0_1 = bitcast<f32>(v14_0_1);
    let v15_0_2 = bitcast<f32>(v14_0_2);
    let v15_0_3 = bitcast<f32>(v14_0_3);
    let v15_1_0 = bitcast<f32>(v14_1_0);
    let v15_1_1 = bitcast<f32>(v14_1_1);
    let v15_1_2 = bitcast<f32>(v14_1_2);
    let v15_1_3 = bitcast<f32>(v14_1_3);
    let v15_2_0 = bitcast<f32>(v14_2_0);
    let v15_2_1 = bitcast<f32>(v14_2_1);
    let v15_2_2 = bitcast<f32>(v14_2_2);
    let v15_2_3 = bitcast<f32>(v14_2_3);
    let v15_3_0 = bitcast<f32>(v14_3_0);
    let v15_3_1 = bitcast<f32>(v14_3_1);
    let v15_3_2 = bitcast<f32>(v14_3_2);
    let v15_3_3 = bitcast<f32>(v14_3_3);
    let v16_0_0 = in0[row0.r0 + size.v16_offset];
    let v16_0_1 = in0[row0_1.r0 + size.v16_offset];
    let v16_0_2 = in0[row0_2.r0 + size.v16_offset];
    let v16_0_3 = in0[row0_3.r0 + size.v16_offset];
    let v16_1_0 = in0[row1.r0 + size.v16_offset];
    let v16_1_1 = in0[row1_1.r0 + size.v16_offset];
    let v16_1_2 = in0[row1_2.r0 + size.v16_offset];
    let v16_1_3 = in0[row1_3.r0 + size.v16_offset];
    let v16_2_0 = in0[row2.r0 + size.v16_offset];
    let v16_2_1 = in0[row2_1.r0 + size.v16_offset];
    let v16_2_2 = in0[row2_2.r0 + size.v16_offset];
    let v16_2_3 = in0[row2_3.r0 + size.v16_offset];
    let v16_3_0 = in0[row3.r0 + size.v16_offset];
    let v16_3_1 = in0[row3_1.r0 + size.v16_offset];
    let v16_3_2 = in0[row3_2.r0 + size.v16_offset];
    let v16_3_3 = in0[row3_3.r0 + size.v16_offset];
    let v17_0_0 = in0[row0.r0 + size.v17_offset];
    let v17_0_1 = in0[row0_1.r0 + size.v17_offset];
    let v17_0_2 = in0[row0_2.r0 + size.v17_offset];
    let v17_0_3 = in0[row0_3.r0 + size.v17_offset];
    let v17_1_0 = in0[row1.r0 + size.v17_offset];
    let v17_1_1 = in0[row1_1.r0 + size.v17_offset];
    let v17_1_2 = in0[row1_2.r0 + size.v17_offset];
    let v17_1_3 = in0[row1_3.r0 + size.v17_offset];
    let v17_2_0 = in0[row2.r0 + size.v17_offset];
    let v17_2_1 = in0[row2_1.r0 + size.v17_offset];
    let v17_2_2 = in0[row2_2.r0 + size.v17_offset];
    let v17_2_3 = in0[row2_3.r0 + size.v17_offset];
    let v17_3_0 = in0[row3.r0 + size.v17_offset];
    let v17_3_1 = in0[row3_1.r0 + size.v17_offset];
    let v17_3_2 = in0[row3_2.r0 + size.v17_offset];
    let v17_3_3 = in0[row3_3.r0 + size.v17_offset];
    let v18_0_0 = select(v17_0_0, v16_0_0, v2_0_0);
    let v18_0_1 = select(v17_0_1, v16_0_1, v2_0_1);
    let v18_0_2 = select(v17_0_2, v16_0_2, v2_0_2);
    let v18_0_3 = select(v17_0_3, v16_0_3, v2_0_3);
    let v18_1_0 = select(v17_1_0, v16_1_0, v2_1_0);
    let v18_1_1 = select(v17_1_1, v16_1_1, v2_1_1);
    let v18_1_2 = select(v17_1_2, v16_1_2, v2_1_2);
    let v18_1_3 = select(v17_1_3, v16_1_3, v2_1_3);
    let v18_2_0 = select(v17_2_0, v16_2_0, v2_2_0);
    let v18_2_1 = select(v17_2_1, v16_2_1, v2_2_1);
    let v18_2_2 = select(v17_2_2, v16_2_2, v2_2_2);
    let v18_2_3 = select(v17_2_3, v16_2_3, v2_2_3);
    let v18_3_0 = select(v17_3_0, v16_3_0, v2_3_0);
    let v18_3_1 = select(v17_3_1, v16_3_1, v2_3_1);
    let v18_3_2 = select(v17_3_2, v16_3_2, v2_3_2);
    let v18_3_3 = select(v17_3_3, v16_3_3, v2_3_3);
    let v19_0_0 = bitcast<i32>(v18_0_0);
    let v19_0_1 = bitcast<i32>(v18_0_1);
    let v19_0_2 = bitcast<i32>(v18_0_2);
    let v19_0_3 = bitcast<i32>(v18_0_3);
    let v19_1_0 = bitcast<i32>(v18_1_0);
    let v19_1_1 = bitcast<i32>(v18_1_1);
    let v19_1_2 = bitcast<i32>(v18_1_2);
    let v19_1_3 = bitcast<i32>(v18_1_3);
    let v19_2_0 = bitcast<i32>(v18_2_0);
    let v19_2_1 = bitcast<i32>(v18_2_1);
    let v19_2_2 = bitcast<i32>(v18_2_2);
    let v19_2_3 = bitcast<i32>(v18_2_3);
    let v19_3_0 = bitcast<i32>(v18_3_0);
    let v19_3_1 = bitcast<i32>(v18_3_1);
    let v19_3_2 = bitcast<i32>(v18_3_2);
    let v19_3_3 = bitcast<i32>(v18_3_3);
    if (row0.inside) { out1[(row0.r0 * size.store0_r0 + row0.r1 + size.store0_offset) >> 2u] = vec4<f32>(v15_0_0, v15_0_1, v15_0_2, v15_0_3); }
    if (row1.inside) { out1[(row1.r0 * size.store0_r0 + row1.r1 + size.store0_offset) >> 2u] = vec4<f32>(v15_1_0, v15_1_1, v15_1_2, v15_1_3); }
    if (row2.inside) { out1[(row2.r0 * size.store0_r0 + row2.r1 + size.store0_offset) >> 2u] = vec4<f32>(v15_2_0, v15_2_1, v15_2_2, v15_2_3); }
    if (row3.inside) { out1[(row3.r0 * size.store0_r0 + row3.r1 + size.store0_offset) >> 2u] = vec4<f32>(v15_3_0, v15_3_1, v15_3_2, v15_3_3); }
    if (row0.inside) { out2[(row0.r0 * size.store1_r0 + row0.r1 + size.store1_offset) >> 2u] = vec4<i32>(v19_0_0, v19_0_1, v19_0_2, v19_0_3); }
    if (row1.inside) { out2[(row1.r0 * size.store1_r0 + row1.r1 + size.store1_offset) >> 2u] = vec4<i32>(v19_1_0, v19_1_1, v19_1_2, v19_1_3); }
    if (row2.inside) { out2[(row2.r0 * size.store1_r0 + row2.r1 + size.store1_offset) >> 2u] = vec4<i32>(v19_2_0, v19_2_1, v19_2_2, v19_2_3); }
    if (row3.inside) { out2[(row3.r0 * size.store1_r0 + row3.r1 + size.store1_offset) >> 2u] = vec4<i32>(v19_3_0, v19_3_1, v19_3_2, v19_3_3); }
}
