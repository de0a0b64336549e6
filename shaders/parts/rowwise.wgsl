//# A prefix or a sort of the rows that a workgroup holds end to end in its own memory. Each thread
//# works on `held` elements in registers, between barriers.
//% set id, State, fields = sweep.id, "State%d" % sweep.id, range(sweep.state.types | length)
//% set held = columns.unroll * columns.vector
//% set held_bits, row_bits = halvings(held) | length, halvings(columns.span) | length
//% macro order(a, b)
{ let both = e{{ a }}; e{{ a }} = merge{{ id }}(both, e{{ b }}); e{{ b }} = other{{ id }}(both, e{{ b }}, e{{ a }}); }
{%- endmacro %}

//% for type in sweep.state.types
var<workgroup> row{{ id }}_{{ loop.index0 }}: array<{{ "u32" if type == "bool" else type }}, {{ rows.threads * columns.span }}>;
//% endfor

fn place{{ id }}(seat: u32, column: u32) -> u32 {
    return unbanked(seat * {{ columns.span }}u + (column{{ " ^ %du" % (columns.span - 1) if sweep.rowwise.is_reversed is true }}));
}

fn read{{ id }}(at: u32) -> {{ State }} {
    return {{ State }}({% for type in sweep.state.types %}{{ type }}(row{{ id }}_{{ loop.index0 }}[at]), {% endfor %});
}

fn write{{ id }}(at: u32, state: {{ State }}) {
    //% for type in sweep.state.types
    row{{ id }}_{{ loop.index0 }}[at] = {{ "u32" if type == "bool" else type }}(state.f{{ loop.index0 }});
    //% endfor
}

//% if sweep.rowwise.is_bitonic is undefined
// Sklansky's scan: at each level, the second half of every run merges in the last prefix of the
// first. All prefixes so round along one tree, and a sum of positive terms never falls.
fn rearrange{{ id }}(thread: u32) {
    workgroupBarrier();
    let first = unbanked(thread * {{ held }}u);
    //% for e in range(held)
    var e{{ e }} = read{{ id }}(first ^ unbanked({{ e }}u));
    //% endfor
    //% for half in halvings(held) | reverse
    //% for e in range(held) if e // half % 2
    e{{ e }} = merge{{ id }}(e{{ e // half * half - 1 }}, e{{ e }});
    //% endfor
    //% endfor
    for (var half = 1u; half < LANES; half *= 2u) {
        // One barrier will do: a lane writes only at the level at which it ends a first half.
        if ((thread & (2u * half - 1u)) == half - 1u) {
            write{{ id }}(first, e{{ held - 1 }});
        }
        workgroupBarrier();
        if ((thread & half) != 0u) {
            let earlier = read{{ id }}(unbanked(((thread & ~(half - 1u)) - 1u) * {{ held }}u));
            //% for e in range(held)
            e{{ e }} = merge{{ id }}(earlier, e{{ e }});
            //% endfor
        }
    }
    workgroupBarrier();
    //% for e in range(held)
    write{{ id }}(first ^ unbanked({{ e }}u), e{{ e }});
    //% endfor
    workgroupBarrier();
}
//% else
// Whichever of `a` and `b` is not `one`.
fn other{{ id }}(a: {{ State }}, b: {{ State }}, one: {{ State }}) -> {{ State }} {
    return {{ State }}({% for f in fields %}a.f{{ f }} ^ b.f{{ f }} ^ one.f{{ f }}, {% endfor %});
}

// Inverting the bits of its elements turns a run that must fall into one that must rise.
fn turned{{ id }}(a: {{ State }}, start: u32, level: u32) -> {{ State }} {
    let falls = ((start % {{ columns.span }}u) >> level) & 1u;
    return {{ State }}({% for type in sweep.state.types %}a.f{{ loop.index0 }} ^ ({{ type }}(0) - {{ type }}(falls)), {% endfor %});
}

// Batcher's bitonic sort. A level makes runs of 2^level, by comparing elements whose positions
// differ in one bit, from the highest down. A thread takes those that differ in {{ held_bits }} bits.
fn rearrange{{ id }}(thread: u32) {
    workgroupBarrier();
    //% if not sweep.rowwise.is_bitonic
    {
        let start = thread * {{ held }}u;
        //% for e in range(held)
        var e{{ e }} = turned{{ id }}(read{{ id }}(unbanked(start) ^ unbanked({{ e }}u)), start, {{ held_bits }}u);
        //% endfor
        //% for a, b in network(held)
        {{ order(a, b) }}
        //% endfor
        //% for e in range(held)
        write{{ id }}(unbanked(start) ^ unbanked({{ e }}u), turned{{ id }}(e{{ e }}, start, {{ held_bits }}u));
        //% endfor
        workgroupBarrier();
    }
    //% endif
    for (var level = {{ row_bits if sweep.rowwise.is_bitonic else held_bits + 1 }}u; level <= {{ row_bits }}u; level++) {
        for (var bits = level; bits > 0u; bits -= min(bits, {{ held_bits }}u)) {
            let low = bits - min(bits, {{ held_bits }}u);
            let start = ((thread >> low) << (low + {{ held_bits }}u)) | (thread & ((1u << low) - 1u));
            let at0 = unbanked(start);
            //% for step in halvings(held) | reverse
            let apart{{ step }} = unbanked({{ step }}u << low);
            //% for e in range(step)
            let at{{ step + e }} = at{{ e }} ^ apart{{ step }};
            //% endfor
            //% endfor
            //% for e in range(held)
            var e{{ e }} = turned{{ id }}(read{{ id }}(at{{ e }}), start, level);
            //% endfor
            //% for step in halvings(held)
            if (bits >= {{ loop.revindex }}u) {
                //% for e in range(held) if e // step % 2 == 0
                {{ order(e, e + step) }}
                //% endfor
            }
            //% endfor
            //% for e in range(held)
            write{{ id }}(at{{ e }}, turned{{ id }}(e{{ e }}, start, level));
            //% endfor
            workgroupBarrier();
        }
    }
}
//% endif
