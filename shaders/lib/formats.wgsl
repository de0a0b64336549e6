//# WGSL has no generics, so the library's float functions are written once for both of these.
//# `log_terms` is how many terms of the series in `log_*` reach the format's precision.
//% set formats = [
    {
        "type": "f32", "bits": "u32", "mantissa": 23, "bias": 127, "log_terms": 5,
        "infinity": "0x7f800000u", "nan": "0x7fc00000u", "root_half": "0x3f3504f3u",
    },
    {
        "type": "f64", "bits": "u64", "mantissa": 52, "bias": 1023, "log_terms": 11,
        "infinity": "0x7ff0000000000000lu", "nan": "0x7ff8000000000000lu", "root_half": "0x3fe6a09e667f3bcdlu",
    },
]
