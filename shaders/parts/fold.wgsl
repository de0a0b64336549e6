//% set State = "State%d" % sweep.id
//% set states = "shelf%d" % sweep.id

var<workgroup> {{ states }}: array<{{ State }}, THREADS>;

// Merges the lanes of a row in a fixed order, so every run gives the same bits.
// All lanes get the total. Every thread must call this: it holds barriers.
fn fold{{ sweep.id }}(own: {{ State }}, thread: u32, lane: u32) -> {{ State }} {
    var state = own;
    {{ states }}[thread] = state;
    workgroupBarrier();
    //% set is_long = sweep.state.merges[0].statements | length > 128
    //% if is_long
    for (var half = LANES / 2u; half > 0u; half /= 2u) {
        if (lane < half) {
            state = merge{{ sweep.id }}(state, {{ states }}[thread + half * LANE_STRIDE]);
            {{ states }}[thread] = state;
        }
        workgroupBarrier();
    }
    //% endif
    //% for half in halvings(columns.threads) if not is_long
    if (lane < {{ half }}u) {
        state = merge{{ sweep.id }}(state, {{ states }}[thread + {{ half }}u * LANE_STRIDE]);
        {{ states }}[thread] = state;
    }
    workgroupBarrier();
    //% endfor
    state = {{ states }}[thread - lane * LANE_STRIDE];
    //% if sweep.totals | length > 1 or block
    workgroupBarrier(); // The next row's fold overwrites the shelf.
    //% endif
    return state;
}
