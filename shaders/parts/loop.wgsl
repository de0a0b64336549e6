//# A reduction that one thread does by itself, such as the distance between two long vectors.
//% for total in totals
var {{ total }} = identity{{ state.id }}();
//% endfor
//% for axis, end in ends.items()
for (var {{ axis }} = 0u; {{ axis }} < {{ end }}; {{ axis }}++) {
//% endfor
    {{ body | lines(4) }}
    //% for total, fields in totals.items()
    {{ total }} = merge{{ state.id }}({{ total }}, State{{ state.id }}({{ fields | join(", ") }}));
    //% endfor
//% for _ in ends
}
//% endfor
