//# A reduction by key. A workgroup takes a few rows and a run of columns, merges them into a table in
//# its own memory, and then merges that into the result. States are integers, so order is no matter.
//#
//# A hashed table gives its slots to keys from the run's first step, among which the common ones are.
//% set fields = range(cells | length)
//% macro each(prefix)
{% for k in fields %}{{ prefix % k }}{{ ", " if not loop.last }}{% endfor %}
{%- endmacro %}
//% macro merge(cells)
//% if op != "add"
if (field0 {{ ">" if op == "max" else "<" }} atomicLoad(&{{ cells[0] }})) {
    atomic{{ op | capitalize }}(&{{ cells[0] }}, field0);
}
//% else
var carry = 0;
//% for cell in cells
let digit{{ loop.index0 }} = field{{ loop.index0 }} + carry;
//% if not loop.last
carry = carry_of(field{{ loop.index0 }}, carry);
//% endif
if (digit{{ loop.index0 }} != 0) {
    //% set add = "atomicAdd(&%s, digit%d)" % (cell, loop.index0)
    {{ add if loop.last else "carry += carry_of(%s, digit%d)" % (add, loop.index0) }};
}
//% endfor
//% endif
//% endmacro
//% include "parts/bindings.wgsl"
//% include "parts/locate.wgsl"
//% for state in loops
//% include "parts/state.wgsl"
//% endfor

const SEATS = {{ rows.threads }}u;
const LANES = {{ columns.threads }}u;
const SLOTS = {{ table.slots }}u;
const NO_KEY = 0xffffffffu;

//% set slots = []
//% for k in fields
var<workgroup> table{{ k }}: array<atomic<{{ type }}>, {{ table.slots * rows.threads }}>;
//% set _ = slots.append("table%d[slot]" % k)
//% endfor
//% if table.is_hashed
var<workgroup> owners: array<atomic<u32>, {{ table.slots * rows.threads }}>;
//% endif
//% if cells[1:]

fn carry_of(a: i32, b: i32) -> i32 {
    return select(0, (b >> 31u) | 1, ((a ^ (a + b)) & (b ^ (a + b))) < 0);
}
//% endif

fn slot_of(key: u32, seat: u32) -> u32 {
    return {{ "(key * 0x9e3779b9u >> 16u) % SLOTS" if table.is_hashed else "key" }} * SEATS + seat;
}

fn merge_into_result(row0: Row, {{ key_axis }}: u32, {{ each("field%d: " ~ type) }}) {
    {{ merge(cells) | lines(4) }}
}

fn merge_into_table(slot: u32, {{ each("field%d: " ~ type) }}) {
    {{ merge(slots) | lines(4) }}
}

fn merge(row: Row, seat: u32, key: u32, {{ each("field%d: " ~ type) }}) {
    if (key < size.keys) {
        let slot = slot_of(key, seat);
        //% if table.is_hashed
        if (atomicLoad(&owners[slot]) == key) {
            merge_into_table(slot, {{ each("field%d") }});
        } else {
            merge_into_result(row, key, {{ each("field%d") }});
        }
        //% else
        merge_into_table(slot, {{ each("field%d") }});
        //% endif
    }
}

@compute @workgroup_size({{ rows.threads * columns.threads }})
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    let lane = thread {{ "/ SEATS" if rows_fastest else "% LANES" }};
    let seat = thread {{ "% SEATS" if rows_fastest else "/ LANES" }};
    let row0 = locate_row(group % size.tiles * SEATS + seat);
    // The grid is a rectangle, so its last workgroups may have no columns.
    let begin = group / size.tiles * size.run;
    let end = select(begin, min(begin + size.run, size.columns), group < size.end_group);
    for (var slot = thread; slot < SLOTS * SEATS; slot += LANES * SEATS) {
        //% for cell in slots
        atomicStore(&{{ cell }}, {{ identity }});
        //% endfor
        //% if table.is_hashed
        atomicStore(&owners[slot], NO_KEY);
        //% endif
    }
    workgroupBarrier();

    {{ per_row | lines(4) }}
    for (var start = begin; start < end; start += {{ columns.span }}u) {
        //% for c in range(columns.unroll)
        let column{{ c }} = locate_column(start + (lane + {{ c }}u * LANES) * {{ columns.vector }}u, end);
        //% endfor
        {{ per_column | lines(8) }}
        //% for column, key, _ in elements
        let key{{ loop.index0 }} = select(NO_KEY, {{ key }}, row0.inside && {{ column }}.inside);
        //% endfor
        //% if table.is_hashed
        if (start == begin) {
            // The slot's last claimant keeps it, so the larger a group, the likelier it has one.
            //% for _ in elements
            atomicStore(&owners[slot_of(key{{ loop.index0 }}, seat)], key{{ loop.index0 }});
            //% endfor
            workgroupBarrier();
        }
        //% endif
        //% for _, _, values in elements
        merge(row0, seat, key{{ loop.index0 }}, {{ values }});
        //% endfor
    }
    workgroupBarrier();

    for (var own = lane; own < SLOTS; own += LANES) {
        let slot = own * SEATS + seat;
        let key = {{ "atomicLoad(&owners[slot])" if table.is_hashed else "own" }};
        if (key < size.keys && row0.inside) {
            merge_into_result(row0, key, {{ each("atomicLoad(&table%d[slot])") }});
        }
    }
}
