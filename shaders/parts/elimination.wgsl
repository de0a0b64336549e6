//# Gaussian elimination of the matrices that a workgroup holds in registers. Each step passes one
//# column, and one or two rows, through workgroup memory. Steps take turns at the two halves of that
//# memory, which saves a barrier.
//% set id, method, width = sweep.id, sweep.rowwise.method, sweep.rowwise.width
//% set type, held, height = sweep.state.types[0], range(columns.unroll), length // width
//% set is_complex, shared = type.startswith("vec"), "edges%d" % id
//% set real, padded_height = "f32" if is_complex else type, (columns.span + width - 1) // width
//% set half = padded_height + 2 * width
//% macro times(a, b)
{{ ("multiply_complex(%s, %s)" if is_complex else "%s * %s") % (a, b) }}
{%- endmacro %}
//% macro reciprocal(a)
{{ "reciprocal_complex(%s)" % a if is_complex else "divide_%s(1.0, %s)" % (type, a) }}
{%- endmacro %}
//% macro magnitude(a)
{{ ("abs({0}.x) + abs({0}.y)" if is_complex else "abs({0})").format(a) }}
{%- endmacro %}

var<workgroup> {{ shared }}: array<{{ type }}, {{ rows.threads * (2 * half + 1) }}>;

struct Matrix{{ id }} { {% for e in held %}e{{ e }}: State{{ id }}, {% endfor %}}

fn eliminate{{ id }}(seat: u32, lane: u32, {% for e in held %}given{{ e }}: State{{ id }}, {% endfor %}) -> Matrix{{ id }} {
    //% for e in held
    //% if columns.threads % width
    let i{{ e }} = (lane + {{ e }}u * LANES) / {{ width }}u;
    let j{{ e }} = (lane + {{ e }}u * LANES) % {{ width }}u;
    //% else
    let i{{ e }} = lane / {{ width }}u + {{ e * columns.threads // width }}u;
    let j{{ e }} = lane % {{ width }}u;
    //% endif
    var e{{ e }} = given{{ e }}.f0;
    //% if method == "lu"
    var swapped{{ e }} = 0u;
    //% endif
    //% endfor
    //% if method == "substitution"
    // The diagonal's reciprocals are found side by side, where LU would keep its second row.
    let diagonal = seat * {{ 2 * half + 1 }}u + {{ padded_height + width }}u;
    //% for e in held
    if (i{{ e }} == j{{ e }}) { {{ shared }}[diagonal + j{{ e }}] = given{{ e }}.f1; }
    //% endfor
    workgroupBarrier();
    for (var k = diagonal + lane; k < diagonal + {{ width }}u; k += LANES) {
        {{ shared }}[k] = {{ reciprocal(shared ~ "[k]") }};
    }
    //% endif
    //# A thread's elements lie ever further down. Each loop leaves out those that are finished.
    //% set steps, ends = [height, width] | min, [0]
    //% for last in held
    //% set start, end = ends[-1], [steps, ((last + 1) * columns.threads - 1) // width + 1] | min
    //% if end > start and (last + 1 == held | length or (last + 1) % stage == 0)
    //% set _, held = ends.append(end), range(start * width // columns.threads, columns.unroll)
    //% set mixed = range((end * width - 1) // columns.threads + 1)
    for (var k = {{ start }}u; k < {{ end }}u; k++) {
        let column = seat * {{ 2 * half + 1 }}u + (k & 1u) * {{ half }}u;
        let row = column + {{ padded_height }}u;
        //% for e in held
        //% if method == "substitution"
        if (j{{ e }} == k) { {{ shared }}[column + i{{ e }}] = given{{ e }}.f1; }
        //% if e in mixed
        if (i{{ e }} == k) { {{ shared }}[row + j{{ e }}] = e{{ e }}; }
        //% endif
        //% else
        if (j{{ e }} == k) { {{ shared }}[column + i{{ e }}] = e{{ e }}; }
        //% endif
        //% endfor
        workgroupBarrier();
        let corner = {{ shared }}[{{ "diagonal" if method == "substitution" else "column" }} + k];
        //% if method == "substitution"
        //% for e in held
        let x{{ e }} = {{ times("%s[row + j%d]" % (shared, e), "corner") }};
        let less{{ e }} = e{{ e }} - {{ times("%s[column + i%d]" % (shared, e), "x%d" % e) }};
        e{{ e }} = {{ ("select(select(e{0}, x{0}, i{0} == k), less{0}, i{0} > k)" if e in mixed else "less{0}").format(e) }};
        //% endfor
        //% elif method == "cholesky"
        // Every step waits for this, so it is one of Newton's steps and not a root and a quotient.
        let square = corner{{ ".x" * is_complex }};
        let rough = rsqrt_{{ real }}(square);
        let scale = rough + 0.5 * rough * fma(-fence_{{ real }}(square * rough), rough, 1.0);
        //% for e in held
        let left{{ e }} = {{ shared }}[column + i{{ e }}] * scale;
        let above{{ e }} = {{ shared }}[column + j{{ e }}] * {{ "vec2(scale, -scale)" if is_complex else "scale" }};
        let less{{ e }} = e{{ e }} - {{ times("left%d" % e, "above%d" % e) }};
        e{{ e }} = select(select(e{{ e }}, left{{ e }}, j{{ e }} == k), less{{ e }}, j{{ e }} > k);
        //% endfor
        //% else
        var best = k;
        var pivot = corner;
        for (var i = k + 1u; i < {{ height }}u; i++) {
            let other = {{ shared }}[column + i];
            if ({{ magnitude("other") }} > {{ magnitude("pivot") }}) { best = i; pivot = other; }
        }
        let pivot_row = row + {{ width }}u;
        //% for e in held
        //% if e in mixed
        if (i{{ e }} == k) { {{ shared }}[row + j{{ e }}] = e{{ e }}; swapped{{ e }} = best; }
        //% endif
        if (i{{ e }} == best) { {{ shared }}[pivot_row + j{{ e }}] = e{{ e }}; }
        //% endfor
        workgroupBarrier();
        // As in LAPACK, a column of zeros is left as it is.
        let is_zero = ({{ magnitude("pivot") }} == 0.0) & !is_nan_{{ real }}({{ magnitude("pivot") }});
        let scale = select({{ reciprocal("pivot") }}, {{ type }}(), is_zero);
        //% for e in held
        let above{{ e }} = {{ shared }}[pivot_row + j{{ e }}];
        let moved{{ e }} = select(e{{ e }}, {{ shared }}[row + j{{ e }}], i{{ e }} == best);
        let left{{ e }} = {{ times("select(%s[column + i%d], corner, i%d == best)" % (shared, e, e), "scale") }};
        let less{{ e }} = moved{{ e }} - {{ times("left%d" % e, "above%d" % e) }};
        let below{{ e }} = select(select(moved{{ e }}, left{{ e }}, j{{ e }} == k), less{{ e }}, j{{ e }} > k);
        e{{ e }} = {{ ("select(select(e{0}, above{0}, i{0} == k), below{0}, i{0} > k)" if e in mixed else "below{0}").format(e) }};
        //% endfor
        //% endif
    }
    //% endif
    //% endfor
    //% set second = {"cholesky": "", "substitution": ", given{0}.f1", "lu": ", swapped{0}"}[method]
    return Matrix{{ id }}({% for e in held %}State{{ id }}(e{{ e }}{{ second.format(e) }}), {% endfor %});
}
