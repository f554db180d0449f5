"""A drawing of the chosen network, with its dimensions and its number of weights."""

from __future__ import annotations

import math
from collections.abc import Sequence

from sympdash.app.components import markup, theme
from sympdash.app.components.markup import as_text
from sympdash.app.state.workbench.bench import Workbench
from sympdash.engine.networks.autoencoder import LayerSummary
from sympdash.engine.reduction.methods import METHODS
from sympdash.engine.reduction.model import ReducedModel
from sympdash.notation import number

_LAYER, _FUNNEL, _GAP, _HEIGHT, _LOWEST = 30, 84, 5, 130, 34
_CSS = """
svg { width: 100%; max-height: max(11.5rem, 50vh - 13rem); font-size: 13px; fill: currentColor; text-anchor: middle; }
text { dominant-baseline: central; }
.dim { font-weight: 700; font-size: 14px; }
.drawing { overflow-x: auto; }
"""


class Network:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._shown: object = ()
        self.layout = markup.prose(css=_CSS)

    def update(self) -> None:
        network = self._bench.network
        # The checkpoints of a run have the same drawing, unless a spline takes a network's place.
        subject = network if isinstance(network, str | None) else (network.origin, network.decoder.kind)
        if subject == self._shown:
            return
        self._shown = subject
        if isinstance(network, str | None):
            self.layout.object = markup.notice(network) if network else "<p>Building the network…</p>"
        else:
            self.layout.object = f'{_description(network)}<div class="drawing">{drawing(network)}</div>'


def drawing(model: ReducedModel) -> str:
    """An SVG picture of the encoder and the decoder. A layer's height grows with its dimension."""
    encoder, decoder = model.layers()
    color, middle = theme.color(model.method), 28 + _HEIGHT / 2

    widest = max(layer.dim_out for layer in decoder)

    def reach(dim: int) -> float:
        share = math.log(dim / model.dimension) / (math.log(widest / model.dimension) or 1)
        return (_LOWEST + share * (_HEIGHT - _LOWEST)) / 2

    def half(layers: Sequence[LayerSummary], name: str, left: float) -> tuple[str, float]:
        shapes, x = [], left
        for layer in layers:
            width = _LAYER if layer.dim_in == layer.dim_out else _FUNNEL
            a, b = reach(layer.dim_in), reach(layer.dim_out)
            corners = [(x, middle - a), (x + width, middle - b), (x + width, middle + b), (x, middle + a)]
            fill = theme.FULL_COLOR if layer.kind == "stage" else color
            turn = f'transform="rotate(-90 {x + width / 2} {middle})"' if width == _LAYER else ""
            label = layer.label if not turn or a > 36 else layer.label.split()[-1][:3]
            shapes.append(
                f'<g><title>{as_text(_hint(layer))}</title><polygon points="'
                f'{" ".join(f"{px:.0f},{py:.0f}" for px, py in corners)}" fill="{fill}" stroke="{fill}" '
                f'fill-opacity="{0.45 if layer.weights else 0.15}"/>'
                f'<text x="{x + width / 2}" y="{middle}" {turn}>{as_text(label)}</text></g>'
            )
            if width == _FUNNEL:
                dims = f"{layer.dim_in:,} → {layer.dim_out:,}"
                shapes.append(
                    f'<text class="dim" x="{x + width / 2}" y="{middle + max(a, b) + 14}">{dims}</text>'
                )
            x += width + _GAP
        weights = sum(layer.weights for layer in layers)
        tied = name == "Encoder" and not weights and not model.decoder.linear
        caption = (
            "the decoder's layers, inverted"
            if tied
            else f"{weights:,} weights"
            if weights
            else "linear"
            if model.has_dynamics
            else "a spline"
        )
        return f'<text class="dim" x="{(left + x) / 2}" y="12">{name}: {caption}</text>{"".join(shapes)}', x

    first, waist = half(encoder, "Encoder", 30) if encoder else ("", 0.0)
    inputs = "latent" if model.has_dynamics else "t, θ" if model.parameters else "t"
    second, end = half(decoder, "Decoder", waist + 2 * _LOWEST)
    latent = waist + _LOWEST - _GAP / 2
    return (
        f'<svg viewBox="0 0 {end + 30} {_HEIGHT + 54}" style="min-width:{0.55 * end:.0f}px" role="img" '
        f'aria-label="The network">{first}{second}'
        f'<circle cx="{latent}" cy="{middle}" r="22" fill="none" stroke="{color}" stroke-width="3"/>'
        f'<text class="dim" x="{latent}" y="{middle}">{model.dimension}</text>'
        f'<text x="{latent}" y="{middle + 38}">{inputs}</text></svg>'
    )


def _hint(layer: LayerSummary) -> str:
    width = f", width {layer.width}" if layer.width else ""
    return f"{layer.label}: {layer.dim_in} → {layer.dim_out}{width}, {layer.weights:,} weights"


def _description(model: ReducedModel) -> str:
    method = METHODS[model.method]
    widths = sorted({layer.width for half in model.layers() for layer in half if layer.width})
    facts = [f"<b>{model.weight_count:,} trained weights.</b>", as_text(method.summary)]
    if widths:
        facts.append(f"Layer width: {', '.join(map(str, widths))}.")
    if model.dynamics.weights:
        facts.append("The count includes a learned latent Hamiltonian.")
    if model.linear_error is not None and not model.decoder.linear:
        facts.append(
            f"The linear stage comes from an SVD. Its own error, {number(model.linear_error)}, "
            "is a floor on the model's."
        )
    return f"<p>{' '.join(facts)}</p>"
