//# A reduction over all pairs. Each thread keeps a few rows in registers. Its workgroup takes a run
//# of columns a tile at a time: each thread prepares one column, and then every thread reads all.
//#
//# Runs take turns at merging into a few parts, so memory stays linear however many there are.
//% set sweep = sweeps[0]
//% macro step(states)
//% for c in range(columns.unroll)
let column{{ c }} = locate_column(start + at + {{ c }}u, end);
//% if staged.types
let shared{{ c }} = shelf[at + {{ c }}u];
//% endif
//% endfor
{{ sweep.per_column | lines(0) }}
//% for total in sweep.totals
{{ total }} = gather0({{ total }}, {{ states[loop.index0] | join(", ") }});
//% endfor
//% endmacro
//% include "parts/bindings.wgsl"
//% include "parts/locate.wgsl"
//% for state in [sweep.state] + loops | list
//% include "parts/state.wgsl"
//% endfor

const TILE = {{ staging.columns }}u;
//% if staged.types

struct Shared { {% for type in staged.types %}m{{ loop.index0 }}: {{ type }}, {% endfor %}}

var<workgroup> shelf: array<Shared, TILE>;
//% endif

@compute @workgroup_size({{ rows.threads }})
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
    let stretch_tiles = (size.spread + {{ rows.span - 1 }}u) / {{ rows.span }}u;
    let stretch = group % size.tiles / stretch_tiles * size.spread;
    let seat = group % stretch_tiles * {{ rows.span }}u + thread;
    //% for r in range(rows.unroll)
    //% set place = "seat + %du" % (r * rows.threads)
    let row{{ r }} = row_at(stretch + min({{ place }}, size.spread - 1u), is_needed && {{ place }} < size.spread);
    //% endfor
    {{ sweep.per_row | lines(4) }}
    //% for total in sweep.totals
    var {{ total }} = identity0();
    //% endfor
    //% if sweep.state.shortlist
    if (run >= size.parts) { // What earlier runs found turns most elements away.
        //% for total in sweep.totals
        {{ total }} = State0({{ stored_states[loop.index0] | join(", ") }});
        //% endfor
    }
    //% endif

    for (var start = begin; start < end; start += TILE) {
        //% if staged.types
        workgroupBarrier(); // Everyone has finished with the last tile.
        if (thread < TILE) {
            let column0 = locate_column(start + thread, end);
            {{ staged.statements | lines(12) }}
            shelf[thread] = Shared({{ staged.members | join(", ") }});
        }
        workgroupBarrier();
        //% endif
        let count = min(TILE, end - start);
        var at = 0u;
        for (; at + {{ columns.unroll }}u <= count; at += {{ columns.unroll }}u) {
            {{ step(sweep.whole_states) | lines(12) }}
        }
        //% if columns.unroll > 1
        if (at < count) {
            {{ step(sweep.masked_states) | lines(12) }}
        }
        //% endif
    }

    //% if not sweep.state.shortlist
    if (run >= size.parts) {
        //% for total in sweep.totals
        {{ total }} = merge0(State0({{ stored_states[loop.index0] | join(", ") }}), {{ total }});
        //% endfor
    }
    //% endif
    {{ per_row | lines(4) }}
}
