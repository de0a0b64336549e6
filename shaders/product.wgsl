//# A product: a reduction whose operands each lack one of the result's two sides. A workgroup takes a
//# block of rows and columns, and each thread keeps some of both in registers. The operands are
//# computed into workgroup memory a few steps of depth at a time, four rows or columns to a vector.
//#
//# What follows the product either stores each element or, given a `sweep`, reduces along the rows.
//% from "parts/coordinates.wgsl" import coordinates, unpack
//% macro thread_quad(side, k)
{{ side.thread }} + {{ k * side.spread.threads }}u
{%- endmacro %}
//% macro place(side, item, part)
{% set at = "%s_quad%d + %du" % (side.name, item, part * side.quads) -%}
batch, {{ ("locate_row(top + %s)" if side is sameas sides[0] else "locate_column(left + %s, right)") % at }}
{%- endmacro %}
//% macro given(side, item, part)
{{ place(side, item, part) }}, {{ side.name }}_at{{ item }}{{ ", %s_held%d_%d" % (side.name, item, part) if side.hold.members }}
{%- endmacro %}
//% macro function(side, name, body, parameters)
//% set Result = side.name | capitalize ~ name | capitalize

struct {{ Result }} { {% for scalar in body.types %}m{{ loop.index0 }}: {{ scalar }}, {% endfor %}}

fn {{ name }}_{{ side.name }}(batch: Batch, {{ "row0: Row" if side is sameas sides[0] else "column0: Column" }}{{ parameters }}) -> {{ Result }} {
    {{ unpack("batch", batch_axes) | lines(4) }}
    {{ unpack("depth", depth_axes if parameters else []) | lines(4) }}
    {{ body.statements | lines(4) }}
    return {{ Result }}({{ body.members | join(", ") }});
}
//% endmacro
//% macro step(depth)
{
    //% for side in sides
    //% for value in side.types
    //% set name = side.name ~ loop.index0
    //% for quad in range(side.spread.unroll // 4)
    let {{ name }}_{{ quad }} = {{ name }}[{{ depth }}][{{ thread_quad(side, quad) }}];
    //% endfor
    //% endfor
    //% endfor
    {{ terms | lines(4) }}
}
//% endmacro
//# The code for a few rows serves them all, since each turn moves the next few into their names.
//% macro over_rows(body, names, keeps)
for (var turn = 0u; turn < {{ rows.unroll }}u; turn += {{ block.turn }}u) {
    //% for r in range(block.turn)
    let row{{ r }} = locate_row(top + seat + (turn + {{ r }}u) * {{ rows.threads }}u);
    //% endfor
    {{ body | lines(4) }}
    //% if block.turn < rows.unroll
    //% for name in names
    //% for r in range(rows.unroll - block.turn)
    {{ name % r }} = {{ name % (r + block.turn) }};
    //% endfor
    //% endfor
    //% if keeps
    //% for r in range(rows.unroll)
    let turned{{ r }} = total0_{{ (r + block.turn) % rows.unroll }};
    //% endfor
    //% for r in range(rows.unroll)
    total0_{{ r }} = turned{{ r }};
    //% endfor
    //% endif
    //% endif
}
//% endmacro
//% macro multiply()
//% for c in range(columns.unroll)
let column{{ c }} = locate_column(left + lane + {{ c * columns.threads }}u, right);
//% endfor
//% for r in range(rows.unroll) if held
let row{{ r }} = locate_row(top + seat + {{ r * rows.threads }}u);
//% endfor
{{ held | lines(0) }}
//% for side in sides if side.hold.members
//% for item in range(side.items)
//% for part in range(4)
let {{ side.name }}_held{{ item }}_{{ part }} = hold_{{ side.name }}({{ place(side, item, part) }});
//% endfor
//% endfor
//% endfor
//% for name in accumulators
var sum{{ name }} = identity_product();
//% if block.is_nested
var outer{{ name }} = identity_product();
//% endif
//% endfor
// Each round fetches the next operands, multiplies the last while they travel, and then shares them.
var count = 0u;
for (var start = begin; start < end + DEPTH; start += DEPTH) {
    //% for side in sides if side.types
    //% for item in range(side.items)
    let {{ side.name }}_at{{ item }} = depth_at(min(start + {{ side.name }}_depth{{ item }}, end - 1u), true);
    //% for part in range(4)
    var {{ side.name }}_next{{ item }}_{{ part }} = {{ side.name | capitalize }}Fetch();
    //% endfor
    //% endfor
    //% endfor
    if (start < end) {
        //% for side in sides if side.types
        //% for item in range(side.items)
        //% for part in range(4)
        {{ side.name }}_next{{ item }}_{{ part }} = fetch_{{ side.name }}({{ given(side, item, part) }});
        //% endfor
        //% endfor
        //% endfor
    }
    var done = 0u;
    //% if block.unroll == block.depth
    if (count == DEPTH) {
        //% for k in range(block.depth)
        {{ step(k) | lines(8) }}
        //% endfor
        done = DEPTH;
    }
    //% else
    for (; done + {{ block.unroll }}u <= count; done += {{ block.unroll }}u) {
        //% for k in range(block.unroll)
        {{ step("done + %du" % k) | lines(8) }}
        //% endfor
    }
    //% endif
    //% if is_ragged
    for (; done < count; done++) {{ step("done") | lines(4) }}
    //% endif
    //% if block.is_nested
    if ((start - begin) % {{ block.serial }}u == 0u || start >= end) {
        //% for name in accumulators
        outer{{ name }} = merge_product(outer{{ name }}, sum{{ name }});
        sum{{ name }} = identity_product();
        //% endfor
    }
    //% endif
    workgroupBarrier();
    //% for side in sides if side.types
    //% for item in range(side.items)
    if (start < end{{ " && thread < %du" % (side.quads * block.depth) if side.quads * block.depth < threads }}) {
        //% for part in range(4)
        let part{{ part }} = finish_{{ side.name }}({{ given(side, item, part) }}, {{ side.name }}_next{{ item }}_{{ part }});
        //% endfor
        //% for member in range(side.types | length)
        {{ side.name }}{{ member }}[{{ side.name }}_depth{{ item }}][{{ side.name }}_quad{{ item }}] = {{ side.quad(member) }};
        //% endfor
    }
    //% endfor
    //% endfor
    workgroupBarrier();
    count = min(DEPTH, end - min(start, end));
}
//% endmacro
//% macro reduce_rows()
{{ sweep.per_row | lines(0) }}
{{ sweep.per_column | lines(0) }}
//% for total in sweep.totals
{{ total }} = gather0({{ total }}, {{ sweep.masked_states[loop.index0] | join(", ") }});
//% endfor
//% endmacro
//% macro store_rows()
//% for total in (sweep.totals if sweep else [])
{{ total }} = fold0({{ total }}, thread, lane);
//% endfor
//% if stored_states
if (run >= size.parts) {
    //% for total, fields in stored_states.items()
    {{ total }} = merge{{ last.id }}(State{{ last.id }}({{ fields | join(", ") }}), {{ total }});
    //% endfor
}
//% endif
{{ stores | lines(0) }}
//% endmacro
//% set threads = rows.threads * columns.threads
//% set last = sweep.state if sweep else product
//% include "parts/bindings.wgsl"
//% include "parts/locate.wgsl"
{{ coordinates("Batch", batch_axes) }}
{{ coordinates("Depth", depth_axes) }}

const THREADS = {{ threads }}u;
const DEPTH = {{ block.depth }}u;
//% set state = product
//% include "parts/state.wgsl"
//% if sweep
const LANE_STRIDE = 1u;
//% set state = sweep.state
//% include "parts/state.wgsl"
//% include "parts/fold.wgsl"
//% endif
//% for side in sides if side.types
//% set Name = side.name | capitalize
//% set parameters = ", depth: Depth" ~ (", held: %sHold" % Name if side.hold.members else "")

//% for type in side.types
var<workgroup> {{ side.name }}{{ loop.index0 }}: array<array<{{ type }}, {{ side.pitch }}>, DEPTH>;
//% endfor
{{ function(side, "hold", side.hold, "") if side.hold.members }}
{{ function(side, "fetch", side.fetch, parameters) }}
{{ function(side, "finish", side.finish, "%s, fetched: %sFetch" % (parameters, Name)) }}
//% endfor

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let lane = thread % {{ columns.threads }}u;
    let seat = thread / {{ columns.threads }}u;
    let run = group / size.tiles;
    let part = run % size.parts;
    let tile = group % size.tiles;
    let batch = batch_at(tile / size.across / size.down, true);
    {{ unpack("batch", batch_axes) | lines(4) }}
    // The grid is a rectangle, so its last workgroups may have no rows, and no work.
    let is_needed = group < size.end_group;
    let top = select(size.rows, tile / size.across % size.down * {{ rows.span }}u, is_needed);
    // Neighbouring threads fetch what lies side by side in memory.
    //% for side in sides if side.types
    //% for item in range(side.items)
    //% set number = "(thread + %du)" % (item * threads)
    let {{ side.name }}_depth{{ item }} = {{ number }} {{ "% DEPTH" if side.is_deep else "/ %du %% DEPTH" % side.quads }};
    let {{ side.name }}_quad{{ item }} = {{ number }} {{ "/ DEPTH " if side.is_deep }}% {{ side.quads }}u;
    //% endfor
    //% endfor
    //% if sweep
    let begin = 0u;
    let end = size.depth;
    let right = select(0u, min((run + 1u) * size.run, size.columns), is_needed);
    //% for r in range(rows.unroll)
    var total0_{{ r }} = identity0();
    //% endfor
    for (var left = run * size.run; left < right; left += {{ columns.span }}u) {
        {{ multiply() | lines(8) }}
        {
            {{ for_columns | lines(12) }}
            {{ over_rows(reduce_rows(), results, True) | lines(12) }}
        }
    }
    {{ over_rows(store_rows(), [], True) | lines(4) }}
    //% else
    let begin = run * size.run;
    let end = select(begin, min(begin + size.run, size.depth), is_needed);
    let left = tile % size.across * {{ columns.span }}u;
    let right = size.columns;
    {{ multiply() | lines(4) }}
    {
        {{ for_columns | lines(8) }}
        {{ over_rows(store_rows(), results, False) | lines(8) }}
    }
    //% endif
}
