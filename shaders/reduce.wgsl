//# A kernel that reduces. A workgroup takes some rows, and a row's lanes share its columns.
//#
//# Each sweep passes over the columns once: every lane merges its elements as a tree, then the
//# lanes fold their totals together. A last pass may store something for every column.
//# When one step covers the row there is no loop, and later passes reuse the first one's loads.
//# Only then can a sweep be a prefix, a sort, an FFT or an elimination, which need the whole row.
//% macro rearrange(sweep)
{{ sweep.per_column | lines(0) }}
//% set places = []
//% for c in range(columns.unroll)
//% for e in range(columns.vector)
//% set _ = places.append("place%d(seat, lane * %du + %du)" % (sweep.id, columns.vector, c * columns.threads * columns.vector + e))
write{{ sweep.id }}({{ places[-1] }}, {{ sweep.masked_states[places | length - 1][0] }});
//% endfor
//% endfor
rearrange{{ sweep.id }}(thread);
//% for total in sweep.totals
let {{ total }} = read{{ sweep.id }}({{ places[loop.index0] }});
//% endfor
//% endmacro
//% macro run_routine(sweep)
{{ sweep.per_column | lines(0) }}
//% set states, is_matrix = sweep.masked_states | map("first"), sweep.rowwise.method is defined
//% if is_matrix
let results{{ sweep.id }} = eliminate{{ sweep.id }}(seat, lane, {{ states | join(", ") }});
//% else
let results{{ sweep.id }} = transform(seat, lane, {{ states | join(".f0, ") }}.f0);
//% endif
//% for total in sweep.totals
let {{ total }} = {{ ("results{0}.e{1}" if is_matrix else "State{0}(results{0}.p{1})").format(sweep.id, loop.index0) }};
//% endfor
//% endmacro
//% macro locate_columns(start, is_whole=False)
//% for c in range(columns.unroll)
//% set flat = "%s + lane * %du + %du" % (start, columns.vector, c * columns.threads * columns.vector)
//% for e in range(columns.vector if row_start else 1)
//% set position = "%s + %du - shift" % (flat, e) if row_start else flat
let column{{ c }}{{ "_%d" % e if e else "" }} = {{ ("column_at(%s, true)" if is_whole or c in whole_loads else "locate_column(%s, end)") % position }};
//% endfor
//% endfor
//% endmacro
//% macro accumulate(sweep, states)
{{ sweep.per_column | lines(0) }}
//% for total in sweep.totals
//% if sweep.state.shortlist
{{ total }} = gather{{ sweep.id }}({{ total }}, {{ sweep.masked_states[loop.index0] | join(", ") }});
//% else
//% set step = sweep.tree(states[loop.index0])
{{ total }} = {{ "merge%d(%s, %s)" % (sweep.id, total, step) if looped else step }};
//% endif
//% endfor
//% endmacro
//% macro over_columns(body)
//% if looped
for (var start = begin; start < end; start += {{ columns.span }}u) {
    {{ locate_columns("start") | lines(4) }}
    {{ body | lines(4) }}
}
//% else
{{ body | lines(0) }}
//% endif
//% endmacro
//% include "parts/bindings.wgsl"
//% include "parts/locate.wgsl"

const THREADS = {{ rows.threads * columns.threads }}u;
const LANES = {{ columns.threads }}u;
const LANE_STRIDE = {{ rows.threads if rows_fastest else 1 }}u;
//% if fourier
//% include "parts/fourier.wgsl"
//% endif
//% for sweep in sweeps
//% set state = sweep.state
//% include "parts/state.wgsl"
//% if sweep.rowwise.method is defined
//% include "parts/elimination.wgsl"
//% elif sweep.rowwise
//% if not fourier
//% include "parts/rowwise.wgsl"
//% endif
//% elif columns.threads > 1
//% include "parts/fold.wgsl"
//% endif
//% endfor
//% for state in loops
//% include "parts/state.wgsl"
//% endfor

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let lane = thread / LANE_STRIDE % LANES;
    //% if rows_fastest
    let seat = thread % LANE_STRIDE;
    //% else
    let seat = thread / LANES;
    //% endif
    //% if not is_split
    let tile = group;
    let begin = 0u;
    let end = size.columns;
    //% else
    //# Neighbouring workgroups read neighbouring memory.
    //% if rows_fastest
    let tile = group % size.tiles;
    let part = group / size.tiles;
    //% else
    let tile = group / size.parts;
    let part = group % size.parts;
    //% endif
    let begin = part * size.run;
    let end = min(begin + size.run, size.columns);
    //% endif

    // The grid is a rectangle, so its last workgroups may have no rows.
    let first_row = select(size.rows, tile * {{ rows.span }}u + seat * {{ rows.vector }}u, group < size.end_group);
    //% include "parts/rows.wgsl"
    //% if row_start
    let shift = ({{ row_start }}) % {{ columns.vector }}u; // The row starts this far into a word.
    //% endif
    //% if not looped
    {{ locate_columns("begin") | lines(4) }}
    //% endif
    //% for sweep in sweeps

    {{ sweep.per_row | lines(4) }}
    //% for total in sweep.totals if not sweep.rowwise
    var {{ total }} = identity{{ sweep.id }}();
    //% endfor
    //% if sweep.rowwise
    {{ (run_routine if kind == "routine" else rearrange)(sweep) | lines(4) }}
    //% elif looped and columns.vector == 1 and not sweep.state.shortlist
    {
        // Masking each single element is dear, and hides its state's constants, so whole steps don't.
        var start = begin;
        for (; start + {{ columns.span }}u <= end; start += {{ columns.span }}u) {
            {{ locate_columns("start", is_whole=True) | lines(12) }}
            {{ accumulate(sweep, sweep.whole_states) | lines(12) }}
        }
        if (start < end) {
            {{ locate_columns("start") | lines(12) }}
            {{ accumulate(sweep, sweep.masked_states) | lines(12) }}
        }
    }
    //% else
    {{ over_columns(accumulate(sweep, sweep.masked_states)) | lines(4) }}
    //% endif
    //% for total in sweep.totals if columns.threads > 1 and not sweep.rowwise
    {{ total }} = fold{{ sweep.id }}({{ total }}, thread, lane);
    //% endfor
    //% endfor

    //% if per_column
    {{ per_row | lines(4) }}
    {{ over_columns(per_column) | lines(4) }}
    //% else
    if (lane == 0u) {
        {{ per_row | lines(8) }}
    }
    //% endif
}
