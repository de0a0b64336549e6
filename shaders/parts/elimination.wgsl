//# Gaussian elimination of the matrices that a workgroup holds in registers. A thread has every few
//# elements of one column, and the threads with the same rows are a band. Each step passes a column,
//# and one or two rows, through workgroup memory. Steps take turns at two copies of that memory,
//# which saves a barrier.
//% set id, method, width = sweep.id, sweep.rowwise.method, sweep.rowwise.width
//% set type, height, bands = sweep.state.types[0], length // width, columns.threads // width
//% set is_complex, all_held = type.startswith("vec"), range(columns.unroll)
//% set real, steps = "f32" if is_complex else type, [height, width] | min
//% macro times(a, b)
{{ ("multiply_complex(%s, %s)" if is_complex else "%s * %s") % (a, b) }}
{%- endmacro %}
//% macro reciprocal(a)
{{ "reciprocal_complex(%s)" % a if is_complex else "divide_%s(1.0, %s)" % (type, a) }}
{%- endmacro %}
//% macro magnitude(a)
{{ ("abs({0}.x) + abs({0}.y)" if is_complex else "abs({0})").format(a) }}
{%- endmacro %}
//% macro in_column(i)
columns{{ id }}[first_band + {{ i }} % {{ bands }}u][{{ i }} / {{ bands }}u]
{%- endmacro %}

var<workgroup> columns{{ id }}: array<array<{{ type }}, {{ columns.unroll }}>, {{ 2 * rows.threads * bands }}>;
//% if method != "cholesky"
var<workgroup> rows{{ id }}: array<{{ type }}, {{ 2 * rows.threads * width }}>;
var<workgroup> pivots{{ id }}: array<{{ type }}, {{ rows.threads * width }}>;
//% endif

struct Matrix{{ id }} { {% for e in all_held %}e{{ e }}: State{{ id }}, {% endfor %}}

fn eliminate{{ id }}(seat: u32, lane: u32, {% for e in all_held %}given{{ e }}: State{{ id }}, {% endfor %}) -> Matrix{{ id }} {
    let band = lane / {{ width }}u;
    let j = lane % {{ width }}u;
    let place = seat * {{ width }}u + j;
    //% for e in all_held
    let i{{ e }} = band + {{ e * bands }}u;
    var e{{ e }} = given{{ e }}.f0;
    //% if method == "lu"
    var swapped{{ e }} = 0u;
    //% endif
    //% endfor
    //% if method == "substitution"
    var diagonal = given0.f1;
    //% for e in all_held[1:]
    diagonal = select(diagonal, given{{ e }}.f1, i{{ e }} == j);
    //% endfor
    if (j % {{ bands }}u == band) { pivots{{ id }}[place] = {{ reciprocal("diagonal") }}; }
    //% endif
    //# Each loop leaves out the elements that are finished. It finishes those that are `due`.
    //% for first in all_held[::stage] if first * bands < steps
    //% set held, due = all_held[first:], all_held[first : first + stage]
    for (var k = {{ first * bands }}u; k < {{ [steps, (first + stage) * bands] | min }}u; k++) {
        let copy = k * {{ rows.threads }}u % {{ 2 * rows.threads }}u + seat;
        let first_band = copy * {{ bands }}u;
        let own = first_band + band;
        if (j == k) {
            //% for e in held
            columns{{ id }}[own][{{ e }}] = {{ ("given%d.f1" if method == "substitution" else "e%d") % e }};
            //% endfor
        }
        //% if method != "cholesky"
        let row = copy * {{ width }}u + j;
        var current = e{{ first }};
        //% for e in due[1:]
        current = select(current, e{{ e }}, i{{ e }} == k);
        //% endfor
        if (k % {{ bands }}u == band) { rows{{ id }}[row] = current; }
        //% endif
        workgroupBarrier();
        //% if method == "substitution"
        let x = {{ times("rows%d[row]" % id, "pivots%d[seat * %du + k]" % (id, width)) }};
        //% for e in held
        let less{{ e }} = e{{ e }} - {{ times("columns%d[own][%d]" % (id, e), "x") }};
        e{{ e }} = {{ ("select(select(e{0}, x, i{0} == k), less{0}, i{0} > k)" if e in due else "less{0}").format(e) }};
        //% endfor
        //% elif method == "cholesky"
        // Every step waits for this, so it is one of Newton's steps and not a root and a quotient.
        let square = {{ in_column("k") }}{{ ".x" * is_complex }};
        let rough = rsqrt_{{ real }}(square);
        let scale = rough + 0.5 * rough * fence_{{ real }}(1.0 - fence_{{ real }}(square * rough) * rough);
        let above = {{ in_column("j") }} * {{ "vec2(scale, -scale)" if is_complex else "scale" }};
        if (j >= k) {
            //% for e in held
            let left{{ e }} = columns{{ id }}[own][{{ e }}] * scale;
            e{{ e }} = select(e{{ e }} - {{ times("left%d" % e, "above") }}, left{{ e }}, j == k);
            //% endfor
        }
        //% else
        let corner = {{ in_column("k") }};
        var best = k;
        var pivot = corner;
        for (var i = k + 1u; i < {{ height }}u; i++) {
            let other = {{ in_column("i") }};
            if ({{ magnitude("other") }} > {{ magnitude("pivot") }}) { best = i; pivot = other; }
        }
        //% for e in held
        current = select(current, e{{ e }}, i{{ e }} == best);
        //% endfor
        if (best % {{ bands }}u == band) { pivots{{ id }}[place] = current; }
        workgroupBarrier();
        // As in LAPACK, a column of zeros is left as it is.
        let is_zero = ({{ magnitude("pivot") }} == 0.0) & !is_nan_{{ real }}({{ magnitude("pivot") }});
        let scale = select({{ reciprocal("pivot") }}, {{ type }}(), is_zero);
        let above = pivots{{ id }}[place];
        let displaced = rows{{ id }}[row];
        //% for e in held
        let moved{{ e }} = select(e{{ e }}, displaced, i{{ e }} == best);
        let left{{ e }} = {{ times("select(columns%d[own][%d], corner, i%d == best)" % (id, e, e), "scale") }};
        let less{{ e }} = moved{{ e }} - {{ times("left%d" % e, "above") }};
        let below{{ e }} = select(select(moved{{ e }}, left{{ e }}, j == k), less{{ e }}, j > k);
        //% if e in due
        swapped{{ e }} = select(swapped{{ e }}, best, i{{ e }} == k);
        e{{ e }} = select(select(e{{ e }}, above, i{{ e }} == k), below{{ e }}, i{{ e }} > k);
        //% else
        e{{ e }} = below{{ e }};
        //% endif
        //% endfor
        //% endif
    }
    //% endfor
    //% set second = {"cholesky": "", "substitution": ", given{0}.f1", "lu": ", swapped{0}"}[method]
    return Matrix{{ id }}({% for e in all_held %}State{{ id }}(e{{ e }}{{ second.format(e) }}), {% endfor %});
}
