//# The last dispatch of every submit. The host compares the count with its own.
@group(0) @binding(0) var<storage, read_write> submits: u32;

@compute @workgroup_size(1)
fn main() {
    submits += 1u;
}
