//# Positions past the end are moved back onto the last vector. Every load is then in bounds
//# without a branch, and `inside` masks what was loaded.
//% from "parts/coordinates.wgsl" import coordinates

{{ coordinates("Row", row_axes) }}
fn locate_row(flat: u32) -> Row {
    return row_at(min(flat, (size.rows - 1u) & ~{{ rows.vector - 1 }}u), flat < size.rows);
}
//% if is_flat
// Counting on is far cheaper than dividing again.
fn next_row(row: Row, flat: u32) -> Row {
    var carry = u32(flat < size.rows);
    //% for axis in row_axes[1:] | reverse
    let {{ axis }} = row.{{ axis }} + carry;
    carry = u32({{ axis }} == size.{{ axis }});
    //% endfor
    return Row(
        row.{{ row_axes[0] }} + carry,
        //% for axis in row_axes[1:]
        select({{ axis }}, 0u, {{ axis }} == size.{{ axis }}),
        //% endfor
        flat < size.rows,
    );
}
//% endif
//% if column_axes
{{ coordinates("Column", column_axes) }}
fn locate_column(flat: u32, end: u32) -> Column {
    //% if row_start
    return column_at(u32(clamp(i32(flat), 0, i32(end) - 1)), flat < end);
    //% else
    return column_at(min(flat, end - {{ columns.vector }}u), flat < end);
    //% endif
}
//% endif
