"""The registry of decoders, by the kind that a model file names."""

from __future__ import annotations

from sympdash.engine.reduction.decoders.decoder import Decoder
from sympdash.engine.reduction.decoders.linear import LinearDecoder
from sympdash.engine.reduction.decoders.network import NetworkDecoder
from sympdash.engine.reduction.decoders.regressors import NetworkRegressor, SplineRegressor

DECODERS: dict[str, type[Decoder]] = {
    decoder.kind: decoder for decoder in (LinearDecoder, NetworkDecoder, SplineRegressor, NetworkRegressor)
}
