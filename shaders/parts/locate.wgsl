//# Positions past the end are moved back onto the last vector. Every load is then in bounds
//# without a branch, and `inside` masks what was loaded.
//% macro coordinates(axes, last)
//% if axes
var rest = min(flat, {{ last }});
//% endif
//% for axis in axes[1:] | reverse
let {{ axis }} = rest % size.{{ axis }};
rest /= size.{{ axis }};
//% endfor
//% if axes
let {{ axes[0] }} = rest;
//% endif
//% endmacro

struct Row { {% for axis in row_axes %}{{ axis }}: u32, {% endfor %}inside: bool }

fn locate_row(flat: u32) -> Row {
    {{ coordinates(row_axes, "size.rows - %du" % rows.vector) | lines(4) }}
    return Row({% for axis in row_axes %}{{ axis }}, {% endfor %}flat < size.rows);
}
//% if column_axes

struct Column { {% for axis in column_axes %}{{ axis }}: u32, {% endfor %}inside: bool }

fn locate_column(flat: u32, end: u32) -> Column {
    {{ coordinates(column_axes, "end - %du" % columns.vector) | lines(4) }}
    return Column({% for axis in column_axes %}{{ axis }}, {% endfor %}flat < end);
}
//% endif
