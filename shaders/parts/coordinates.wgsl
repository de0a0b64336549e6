//# A struct with a coordinate for each axis, and the function that finds them from a flat position.
//% macro coordinates(name, axes)
struct {{ name }} { {% for axis in axes %}{{ axis }}: u32, {% endfor %}inside: bool }

fn {{ name | lower }}_at(flat: u32, inside: bool) -> {{ name }} {
    var rest = flat;
    //% for axis in axes[1:] | reverse
    let {{ axis }} = rest % size.{{ axis }};
    rest /= size.{{ axis }};
    //% endfor
    return {{ name }}({% for axis in axes %}{{ "rest" if loop.first else axis }}, {% endfor %}inside);
}
//% endmacro

//% macro unpack(name, axes)
//% for axis in axes
let {{ axis }} = {{ name }}.{{ axis }};
//% endfor
//% endmacro
