//# A thread's rows, from `first_row`.
//% for r in range(rows.unroll)
//% set start = r * rows.threads * rows.vector
    let row{{ r }} = locate_row(first_row + {{ start }}u);
    //% for e in range(1, rows.vector) if is_flat
    let row{{ r }}_{{ e }} = next_row(row{{ r }}{{ "_%d" % (e - 1) if e > 1 else "" }}, first_row + {{ start + e }}u);
    //% endfor
//% endfor
