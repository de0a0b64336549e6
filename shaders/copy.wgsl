//# The benchmark's yardstick: nothing that reads and writes these bytes can be much faster.
@group(0) @binding(0) var<uniform> grid_width: vec4<u32>;
@group(0) @binding(1) var<storage, read> source: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> copied: array<vec4<u32>>;

@compute @workgroup_size({{ threads }})
fn main(
    @builtin(workgroup_id) cell: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let at = (cell.y * grid_width.x + cell.x) * {{ threads }}u + thread;
    if (at < arrayLength(&source)) {
        copied[at] = source[at];
    }
}
