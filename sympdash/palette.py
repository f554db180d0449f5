"""The colour of each method, on pages and in exported figures."""

# Okabe and Ito's palette, with other colours in place of its black and its pale yellow.
METHOD_COLORS = {
    "pod": "#D55E00",
    "psd": "#1C86D1",
    "psd-complex": "#56B4E9",
    "psd-optimized": "#8172D8",
    "psd-svd-like": "#2FB5C5",
    "operator-inference": "#7F9F1F",
    "quadratic": "#B04AA8",
    "sae": "#009E73",
    "sae-paper": "#999933",
    "autoencoder": "#CC79A7",
    "autoencoder-weak": "#E69F00",
    "regression": "#D1306B",
    "auto": "#A544D9",
}
