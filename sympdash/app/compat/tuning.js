// The browser half of Tuning in browser.py. This runs when the module loads, which is before the page first renders.

const { InlineStyleSheet } = Bokeh.require("core/dom")
const { VisualProperties } = Bokeh.require("core/visuals/visual")
const { LayoutDOMView } = Bokeh.require("models/layouts/layout_dom")
const { PlotView } = Bokeh.require("models/plots/plot_canvas")
const { GlyphRendererView } = Bokeh.require("models/renderers/glyph_renderer")

// Every line and label asks for `--bk-*` overrides, each time forcing the page's styles. We set none.
VisualProperties.prototype._get_css_value = () => ""

// Every paint writes each renderer's position again, and even the same text makes the page restyle.
const { replace } = InlineStyleSheet.prototype
InlineStyleSheet.prototype.replace = function (css, styles) {
  if (styles !== undefined || css !== this.el.textContent) replace.call(this, css, styles)
}

// It also moves an empty element over each glyph, for attachments that we never make.
GlyphRendererView.prototype.update_position = () => {}

// And it measures the axes again, though a frame of an animation changes only overlays.
const { _invalidate_layout_if_needed: checkLayout } = PlotView.prototype
PlotView.prototype._invalidate_layout_if_needed = function () {
  const overlaysOnly = [...this._invalidated_painters].every(({ model }) => model.level === "overlay")
  if (this._needs_layout || this._invalidate_all || !overlaysOnly) checkLayout.call(this)
}

// Anything that changes size lays out every plot on the page, though each plot watches its own size.
// A plot must then ask every time: its container may have noted the new size already, and laid nothing out.
LayoutDOMView.prototype._after_resize = () => {}
const { after_resize: afterResize } = PlotView.prototype
PlotView.prototype.after_resize = function () {
  if (this.layout && this.el.isConnected) this.compute_layout()
  afterResize.call(this)
}

export function render() {}
