"""From a kernel and its tiling to WGSL source. The skeletons are in `shaders/`."""
