//# The states of one sweep's reductions, side by side in one struct.
//% set State = "State%d" % sweep.id

struct {{ State }} { {% for type in sweep.types %}f{{ loop.index0 }}: {{ type }}, {% endfor %}}

fn identity{{ sweep.id }}() -> {{ State }} {
    return {{ State }}({{ sweep.identity | join(", ") }});
}

fn merge{{ sweep.id }}(a: {{ State }}, b: {{ State }}) -> {{ State }} {
    {{ sweep.merge | lines(4) }}
    return {{ State }}({{ sweep.merged | join(", ") }});
}

// Masking by `select`, since multiplying by zero would keep a NaN.
fn keep{{ sweep.id }}(inside: bool, state: {{ State }}) -> {{ State }} {
    let none = identity{{ sweep.id }}();
    return {{ State }}(
        //% for _ in sweep.types
        select(none.f{{ loop.index0 }}, state.f{{ loop.index0 }}, inside),
        //% endfor
    );
}
