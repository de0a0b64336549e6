//# Stockham's FFT of the rows that a workgroup holds in registers. In each pass a thread transforms
//# a few short rows by itself. Between passes the points change threads through workgroup memory,
//# first their real parts and then their imaginary ones, which halves the memory that they need.
//% set passes, held = fourier.passes, range(columns.unroll)
//% macro points(name, count)
{% for k in range(count) %}{{ name }}{{ k }}: vec2<f32>, {% endfor %}
{%- endmacro %}
//% macro exchange(move)
//% for part in "xy" if move.writes
//% for value, place, test in move.writes
{{ "if (%s) { " % test if test else "" }}spectrum[spot(seat, {{ place }})] = {{ value }}.{{ part }};{{ " }" if test else "" }}
//% endfor
workgroupBarrier();
//% for name, place in move.reads
let {{ name }}{{ part }} = spectrum[spot(seat, {{ place }})];
//% endfor
workgroupBarrier();
//% endfor
//% for name, source in move.reads
let {{ name }} = {{ "vec2(%sx, %sy)" % (name, name) if move.writes else source }};
//% endfor
//% endmacro

var<workgroup> spectrum: array<f32, {{ fourier.words }}>;

fn spot(seat: u32, place: u32) -> u32 {
    return unbanked({{ "place * %du + seat" % rows.threads if rows_fastest else "seat * %du + place" % columns.span }});
}

//% for n, height in fourier.butterflies.items()
struct Points{{ n }} { {{ points("p", n) }}}

fn dft{{ n }}({{ points("x", n) }}) -> Points{{ n }} {
    //% set width = n // height
    //% if n == 2
    return Points2(x0 + x1, x0 - x1);
    //% elif width > 1
    //% for j in range(width)
    let column{{ j }} = dft{{ height }}({% for i in range(height) %}x{{ i * width + j }}, {% endfor %});
    //% endfor
    //% for i in range(height)
    let row{{ i }} = dft{{ width }}({% for j in range(width) %}{{ fourier.turned("column%d.p%d" % (j, i), i * j, n) }}, {% endfor %});
    //% endfor
    return Points{{ n }}({% for k in range(n) %}row{{ k % height }}.p{{ k // height }}, {% endfor %});
    //% else
    //# An odd prime. Opposite points share their cosines and their sines.
    //% set half = range(1, n // 2 + 1)
    //% for j in half
    let sum{{ j }} = x{{ j }} + x{{ n - j }};
    let gap{{ j }} = vec2(x{{ n - j }}.y - x{{ j }}.y, x{{ j }}.x - x{{ n - j }}.x);
    //% endfor
    //% for k in half
    let even{{ k }} = x0{% for j in half %} + sum{{ j }} * {{ fourier.root(j * k, n).real }}f{% endfor %};
    let odd{{ k }} = {% for j in half %}{{ " + " * (j > 1) }}gap{{ j }} * {{ fourier.root(j * k, n).imag }}f{% endfor %};
    //% endfor
    return Points{{ n }}(
        x0{% for j in half %} + sum{{ j }}{% endfor %},
        {% for k in half %}even{{ k }} + odd{{ k }}, {% endfor %}
        {% for k in half | reverse %}even{{ k }} - odd{{ k }}, {% endfor %}
    );
    //% endif
}

//% endfor
struct Spectrum { {{ points("p", columns.unroll) }}}

fn transform(seat: u32, lane: u32, {{ points("p", columns.unroll) }}) -> Spectrum {
    //% for pass in passes
    //% set n, period = pass.radix, pass.done * pass.radix
    //% for turn in pass.turns
    let {{ turn }} = lane + {{ loop.index0 }}u * LANES;
    //% endfor
    {{ exchange(pass.arrival) | lines(4) }}
    //% for turn in pass.turns
    //% for k in range(1, n) if pass.done > 1
    //# Most twiddles are the product of two exact ones.
    //% if k < 4 or k % 4 == 0
    let {{ turn }}_w{{ k }} = root_of_unity({{ fourier.quarter_turn / period }}f, {{ turn }} * {{ k }}u % {{ pass.done * k }}u, {{ period }}u);
    //% else
    let {{ turn }}_w{{ k }} = multiply_complex({{ turn }}_w{{ k - k % 4 }}, {{ turn }}_w{{ k % 4 }});
    //% endif
    //% endfor
    let {{ turn }}_out = dft{{ n }}({% for k in range(n) %}{{ ("multiply_complex({0}_{1}, {0}_w{1})" if k and pass.done > 1 else "{0}_{1}").format(turn, k) }}, {% endfor %});
    //% endfor
    //% endfor
    {{ exchange(fourier.departure) | lines(4) }}
    return Spectrum({% for name, _ in fourier.departure.reads %}{{ name }}, {% endfor %});
}
