//# The states of the reductions that share a pass, side by side in one struct.
//% set State = "State%s" % state.id

struct {{ State }} { {% for type in state.types %}f{{ loop.index0 }}: {{ type }}, {% endfor %}}

fn identity{{ state.id }}() -> {{ State }} {
    return {{ State }}({{ state.identity | join(", ") }});
}

//% for merge in state.merges
fn {{ merge.name }}{{ state.id }}({{ merge.parameters | join(": " ~ State ~ ", ") }}: {{ State }}) -> {{ State }} {
    {{ merge.statements | lines(4) }}
    return {{ State }}({{ merge.results | join(", ") }});
}

//% endfor
//% if state.shortlist
// Threads that run in step each take their own next contender, so few turns serve them all.
fn gather{{ state.id }}(start: {{ State }}{% for k in range(state.gathered) %}, s{{ k }}: {{ State }}{% endfor %}) -> {{ State }} {
    var total = start;
    var pending = 0u;
    //% for k in range(state.gathered)
    pending |= select(0u, {{ 2 ** k }}u, s{{ k }}.f0 <= total.f{{ state.shortlist.last }});
    //% endfor
    while (pending != 0u) {
        let lowest = pending & (0u - pending);
        var next = s0;
        //% for k in range(1, state.gathered)
        if (lowest == {{ 2 ** k }}u) { next = s{{ k }}; }
        //% endfor
        total = insert{{ state.id }}(total, next);
        pending ^= lowest;
    }
    return total;
}

//% endif
// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep{{ state.id }}(inside: bool, state: {{ State }}) -> {{ State }} {
    let none = identity{{ state.id }}();
    return {{ State }}(
        //% for _ in state.types
        select(none.f{{ loop.index0 }}, state.f{{ loop.index0 }}, inside),
        //% endfor
    );
}
