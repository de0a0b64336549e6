//# A reduction by key. A workgroup takes a few rows and a run of columns, merges them into a table in
//# its own memory, and then merges that into the result. States are integers, so order is no matter.
//#
//# Threads that meet at one word take turns. So each keeps the first key that it sees in registers,
//# and a hashed table gives its slots to the keys of the first step, among which the common ones are.
//# A thread waits for what an atomic returns, so it merges the states that have no slot side by side.
//% macro merge_atomically(cells, keys, states)
//% macro at(k, test=None)
if ({{ test ~ " && " if test else "" }}{{ keys[k] }} != NO_KEY) {
    let {{ key_axis }} = {{ keys[k] }};
    {{ caller() | lines(4) }}
}
//% endmacro
//% if op != "add"
//% for state in states
var gains{{ loop.index0 }} = false;
//% call at(loop.index0)
gains{{ loop.index0 }} = {{ state }}.f0 {{ ">" if op == "max" else "<" }} atomicLoad(&{{ cells[0] }});
//% endcall
//% endfor
//% for state in states
//% call at(loop.index0, "gains%d" % loop.index0)
atomic{{ op | capitalize }}(&{{ cells[0] }}, {{ state }}.f0);
//% endcall
//% endfor
//% else
//% for state in states
var carry{{ loop.index0 }} = 0;
//% endfor
//% for d in range(cells | length)
//% for k in range(states | length)
let digit{{ d }}_{{ k }} = {{ states[k] }}.f{{ d }} + carry{{ k }};
var old{{ d }}_{{ k }} = 0;
//% call at(k, "digit%d_%d != 0" % (d, k))
old{{ d }}_{{ k }} = atomicAdd(&{{ cells[d] }}, digit{{ d }}_{{ k }});
//% endcall
//% endfor
//% for k in range(states | length) if cells[d + 1:]
carry{{ k }} = carry_of({{ states[k] }}.f{{ d }}, carry{{ k }}) + carry_of(old{{ d }}_{{ k }}, digit{{ d }}_{{ k }});
//% endfor
//% endfor
//% endif
//% endmacro
//% include "parts/bindings.wgsl"
//% include "parts/locate.wgsl"
//% for state in [state] + loops | list
//% include "parts/state.wgsl"
//% endfor

const SEATS = {{ rows.threads }}u;
const LANES = {{ columns.threads }}u;
const SLOTS = {{ table.slots }}u;
const NO_KEY = 0xffffffffu;

//% for type in state.types
var<workgroup> table{{ loop.index0 }}: array<atomic<{{ type }}>, {{ table.slots * rows.threads }}>;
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
    return {{ "((key * 0x9e3779b9u) >> 16u) % SLOTS" if table.is_hashed else "key" }} * SEATS + seat;
}

fn merge_into_result(row0: Row, own: u32, state: State0) {
    {{ merge_atomically(cells, ["own"], ["state"]) | lines(4) }}
}

// Returns the key if the table has no slot for it.
fn merge_into_table(seat: u32, own: u32, state: State0) -> u32 {
    let slot = slot_of(own, seat);
    var left = NO_KEY;
    if (own < size.keys) {
        //% if table.is_hashed
        left = select(own, NO_KEY, atomicLoad(&owners[slot]) == own);
        //% endif
        if (left == NO_KEY) {
            {{ merge_atomically(slots, ["own"], ["state"]) | lines(12) }}
        }
    }
    return left;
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
    var kept_key = NO_KEY;
    var kept = identity0();
    for (var slot = thread; slot < SLOTS * SEATS; slot += LANES * SEATS) {
        //% for cell in slots
        atomicStore(&{{ cell }}, kept.f{{ loop.index0 }});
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
        if (start == begin) {
            //# A key that holds nearly everything is very likely among any two that agree.
            kept_key = {{ "select(key0, key1, key1 == key2)" if elements[2:] else "key0" }};
            //% if table.is_hashed
            //% for _ in elements
            atomicStore(&owners[slot_of(key{{ loop.index0 }}, seat)], key{{ loop.index0 }});
            //% endfor
            workgroupBarrier();
            //% endif
        }
        //% set left, states = [], []
        //% for _, _, fields in elements
        //% set k = loop.index0
        //% set _ = left.append("left%d" % k), states.append("state%d" % k)
        let state{{ k }} = State0({{ fields }});
        var left{{ k }} = NO_KEY;
        if (key{{ k }} == kept_key) {
            kept = merge0(kept, state{{ k }});
        } else {
            left{{ k }} = merge_into_table(seat, key{{ k }}, state{{ k }});
        }
        //% endfor
        //% if table.is_hashed
        {{ merge_atomically(cells, left, states) | lines(8) }}
        //% endif
    }
    merge_into_result(row0, merge_into_table(seat, kept_key, kept), kept);
    workgroupBarrier();

    for (var own = lane; own < SLOTS; own += LANES) {
        let slot = own * SEATS + seat;
        let key = {{ "atomicLoad(&owners[slot])" if table.is_hashed else "own" }};
        if (key < size.keys && row0.inside) {
            merge_into_result(row0, key, State0({% for cell in slots %}atomicLoad(&{{ cell }}), {% endfor %}));
        }
    }
}
