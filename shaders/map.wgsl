//# A kernel with no reduction. Each element is a row of its own.
//% include "parts/bindings.wgsl"
//% include "parts/locate.wgsl"
//% for state in loops
//% include "parts/state.wgsl"
//% endfor

@compute @workgroup_size({{ rows.threads }})
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = size.first_group + cell.y * size.grid_width + cell.x;
    //% if is_in_place
    // A spare cell of the grid would update rows that the next slice updates again.
    if (group >= size.end_group) { return; }
    //% endif
    let first_row = group * {{ rows.span }}u + thread * {{ rows.vector }}u;
    //% include "parts/rows.wgsl"
    {{ per_row | lines(4) }}
}
