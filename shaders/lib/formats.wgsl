//# WGSL has no generics, so the library's float functions are written once for both of these.
//# `*_terms` is how many terms of a series reach the format's precision. `exp` is zero or
//# infinite beyond `exp_range`. A pair is a constant in two parts, the first of which has at most
//# `half` bits, so that its product with another such number is exact.
//% set formats = [
    {
        "type": "f32", "bits": "u32", "signed": "i32", "mantissa": 23, "bias": 127, "half": 12,
        "log_terms": 5, "exp_terms": 7, "sinh_terms": 5, "exp_range": 110.0,
        "infinity": "0x7f800000u", "nan": "0x7fc00000u", "root_half": "0x3f3504f3u",
        "log_two": [0.693115234375, 3.1946184945309415e-05],
        "two_over_log_two": [2.8857421875, -0.0003521057220731853],
    },
    {
        "type": "f64", "bits": "u64", "signed": "i64", "mantissa": 52, "bias": 1023, "half": 26,
        "log_terms": 11, "exp_terms": 13, "sinh_terms": 9, "exp_range": 750.0,
        "infinity": "0x7ff0000000000000lu", "nan": "0x7ff8000000000000lu", "root_half": "0x3fe6a09e667f3bcdlu",
        "log_two": [0.6931471824645996, -1.904654299957768e-09],
        "two_over_log_two": [2.8853901028633118, -2.1085384952858276e-08],
    },
]

//# An expression for a polynomial in `x`, from its constant term up.
//% macro polynomial(x, coefficients)
({{ coefficients | join(" + " ~ x ~ " * (") }}{{ ")" * coefficients | length }}
{%- endmacro %}

//# The same for the sum of x^k / n!, where n is the k-th of `orders`.
//% macro taylor(x, orders)
{%- set series = namespace(factorial=1, coefficients=[]) %}
{%- for n in range(1, orders[-1] + 1) %}
{%- set series.factorial = series.factorial * n %}
{%- set series.coefficients = series.coefficients + [1 / series.factorial] * (n in orders) %}
{%- endfor %}
{{- polynomial(x, series.coefficients) }}
{%- endmacro %}
