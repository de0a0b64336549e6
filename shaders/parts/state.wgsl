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
// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep{{ state.id }}(inside: bool, state: {{ State }}) -> {{ State }} {
    let none = identity{{ state.id }}();
    return {{ State }}(
        //% for _ in state.types
        select(none.f{{ loop.index0 }}, state.f{{ loop.index0 }}, inside),
        //% endfor
    );
}
