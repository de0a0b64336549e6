/*
b0: input bool[30030]
b1: output bool[1001]
kernel rows(r0:1001) columns(c0:30)
  v0 = b0[1001*c0 + r0]
  v1 = reduce max(v0)
  v2 = v1.0
  b1[r0] = v2
  tiling rows: 256 threads x 1 loads x 1 wide; columns: 1 threads x 16 loads x 1 wide; rows fastest
*/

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
@group(0) @binding(1) var<storage, read> in0: array<u32>;
@group(0) @binding(2) var<storage, read_write> out1: array<atomic<u32>>;
// Other threads own the rest of the word, so only this element's bits may change.
fn store_out1(at: u32, bits: u32) {
    let shift = (at) * 8u % 32u;
    atomicAnd(&out1[at / 4u], ~(255u << shift));
    atomicOr(&out1[at / 4u], bits << shift);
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
    return column_at(min(flat, end - 1u), flat < end);
}

const THREADS = 256u;
const LANES = 1u;
const LANE_STRIDE = 256u;

struct State0 { f0: bool, }

fn identity0() -> State0 {
    return State0(false);
}

fn merge0(a: State0, b: State0) -> State0 {
    let m1_2 = a.f0 | b.f0;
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
    let seat = thread % LANE_STRIDE;
    let tile = group;
    let begin = 0u;
    let end = size.columns;
    // The grid is a rectangle, so its last workgroups may have no rows.
    let first_row = select(size.rows, tile * 256u + seat * 1u, group < size.end_group);

    let row0 = locate_row(first_row + 0u);

    var total0_0 = identity0();
    {
        // Masking each single element is dear, and hides its state's constants, so whole steps don't.
        var start = begin;
        for (; start + 16u <= end; start += 16u) {
            let column0 = column_at(start + lane * 1u + 0u, true);
            let column1 = column_at(start + lane * 1u + 1u, true);
            let column2 = column_at(start + lane * 1u + 2u, true);
            let column3 = column_at(start + lane * 1u + 3u, true);
            let column4 = column_at(start + lane * 1u + 4u, true);
            let column5 = column_at(start + lane * 1u + 5u, true);
            let column6 = column_at(start + lane * 1u + 6u, true);
            let column7 = column_at(start + lane * 1u + 7u, true);
            let column8 = column_at(start + lane * 1u + 8u, true);
            let column9 = column_at(start + lane * 1u + 9u, true);
            let column10 = column_at(start + lane * 1u + 10u, true);
            let column11 = column_at(start + lane * 1u + 11u, true);
            let column12 = column_at(start + lane * 1u + 12u, true);
            let column13 = column_at(start + lane * 1u + 13u, true);
            let column14 = column_at(start + lane * 1u + 14u, true);
            let column15 = column_at(start + lane * 1u + 15u, true);
            let v0_0_0 = (extractBits(in0[(column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_1 = (extractBits(in0[(column1.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column1.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_2 = (extractBits(in0[(column2.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column2.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_3 = (extractBits(in0[(column3.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column3.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_4 = (extractBits(in0[(column4.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column4.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_5 = (extractBits(in0[(column5.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column5.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_6 = (extractBits(in0[(column6.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column6.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_7 = (extractBits(in0[(column7.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column7.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_8 = (extractBits(in0[(column8.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column8.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_9 = (extractBits(in0[(column9.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column9.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_10 = (extractBits(in0[(column10.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column10.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_11 = (extractBits(in0[(column11.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column11.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_12 = (extractBits(in0[(column12.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column12.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_13 = (extractBits(in0[(column13.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column13.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_14 = (extractBits(in0[(column14.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column14.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_15 = (extractBits(in0[(column15.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column15.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let state0_0_0 = State0(v0_0_0);
            let state0_0_1 = State0(v0_0_1);
            let state0_0_2 = State0(v0_0_2);
            let state0_0_3 = State0(v0_0_3);
            let state0_0_4 = State0(v0_0_4);
            let state0_0_5 = State0(v0_0_5);
            let state0_0_6 = State0(v0_0_6);
            let state0_0_7 = State0(v0_0_7);
            let state0_0_8 = State0(v0_0_8);
            let state0_0_9 = State0(v0_0_9);
            let state0_0_10 = State0(v0_0_10);
            let state0_0_11 = State0(v0_0_11);
            let state0_0_12 = State0(v0_0_12);
            let state0_0_13 = State0(v0_0_13);
            let state0_0_14 = State0(v0_0_14);
            let state0_0_15 = State0(v0_0_15);
            total0_0 = merge0(total0_0, merge0(merge0(merge0(merge0(state0_0_0, state0_0_1), merge0(state0_0_2, state0_0_3)), merge0(merge0(state0_0_4, state0_0_5), merge0(state0_0_6, state0_0_7))), merge0(merge0(merge0(state0_0_8, state0_0_9), merge0(state0_0_10, state0_0_11)), merge0(merge0(state0_0_12, state0_0_13), merge0(state0_0_14, state0_0_15)))));
        }
        if (start < end) {
            let column0 = locate_column(start + lane * 1u + 0u, end);
            let column1 = locate_column(start + lane * 1u + 1u, end);
            let column2 = locate_column(start + lane * 1u + 2u, end);
            let column3 = locate_column(start + lane * 1u + 3u, end);
            let column4 = locate_column(start + lane * 1u + 4u, end);
            let column5 = locate_column(start + lane * 1u + 5u, end);
            let column6 = locate_column(start + lane * 1u + 6u, end);
            let column7 = locate_column(start + lane * 1u + 7u, end);
            let column8 = locate_column(start + lane * 1u + 8u, end);
            let column9 = locate_column(start + lane * 1u + 9u, end);
            let column10 = locate_column(start + lane * 1u + 10u, end);
            let column11 = locate_column(start + lane * 1u + 11u, end);
            let column12 = locate_column(start + lane * 1u + 12u, end);
            let column13 = locate_column(start + lane * 1u + 13u, end);
            let column14 = locate_column(start + lane * 1u + 14u, end);
            let column15 = locate_column(start + lane * 1u + 15u, end);
            let v0_0_0 = (extractBits(in0[(column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column0.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_1 = (extractBits(in0[(column1.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column1.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_2 = (extractBits(in0[(column2.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column2.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_3 = (extractBits(in0[(column3.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column3.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_4 = (extractBits(in0[(column4.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column4.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_5 = (extractBits(in0[(column5.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column5.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_6 = (extractBits(in0[(column6.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column6.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_7 = (extractBits(in0[(column7.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column7.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_8 = (extractBits(in0[(column8.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column8.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_9 = (extractBits(in0[(column9.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column9.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_10 = (extractBits(in0[(column10.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column10.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_11 = (extractBits(in0[(column11.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column11.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_12 = (extractBits(in0[(column12.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column12.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_13 = (extractBits(in0[(column13.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column13.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_14 = (extractBits(in0[(column14.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column14.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let v0_0_15 = (extractBits(in0[(column15.c0 * size.v0_c0 + row0.r0 + size.v0_offset) >> 2u], (column15.c0 * size.v0_c0 + row0.r0 + size.v0_offset) * 8u % 32u, 8u) != 0u);
            let state0_0_0 = State0(v0_0_0);
            let state0_0_1 = State0(v0_0_1);
            let state0_0_2 = State0(v0_0_2);
            let state0_0_3 = State0(v0_0_3);
            let state0_0_4 = State0(v0_0_4);
            let state0_0_5 = State0(v0_0_5);
            let state0_0_6 = State0(v0_0_6);
            let state0_0_7 = State0(v0_0_7);
            let state0_0_8 = State0(v0_0_8);
            let state0_0_9 = State0(v0_0_9);
            let state0_0_10 = State0(v0_0_10);
            let state0_0_11 = State0(v0_0_11);
            let state0_0_12 = State0(v0_0_12);
            let state0_0_13 = State0(v0_0_13);
            let state0_0_14 = State0(v0_0_14);
            let state0_0_15 = State0(v0_0_15);
            total0_0 = merge0(total0_0, merge0(merge0(merge0(merge0(keep0(column0.inside, state0_0_0), keep0(column1.inside, state0_0_1)), merge0(keep0(column2.inside, state0_0_2), keep0(column3.inside, state0_0_3))), merge0(merge0(keep0(column4.inside, state0_0_4), keep0(column5.inside, state0_0_5)), merge0(keep0(column6.inside, state0_0_6), keep0(column7.inside, state0_0_7)))), merge0(merge0(merge0(keep0(column8.inside, state0_0_8), keep0(column9.inside, state0_0_9)), merge0(keep0(column10.inside, state0_0_10), keep0(column11.inside, state0_0_11))), merge0(merge0(keep0(column12.inside, state0_0_12), keep0(column13.inside, state0_0_13)), merge0(keep0(column14.inside, state0_0_14), keep0(column15.inside, state0_0_15))))));
        }
    }
    if (lane == 0u) {
        if (row0.inside && lane == 0u) { store_out1(row0.r0 + size.store0_offset, u32(total0_0.f0)); }
    }
}
