// The header's navigation, the projector switch and the message corner.

const TYPE_SCALE = 1.3
const LINE_SCALE = 1.8
const PHONE = "(max-width: 599px)"
const MESSAGE_MILLISECONDS = 12000

function element(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties)
  created.append(...children)
  return created
}

function navigation(model) {
  const open = (slug) => { model.page = slug }
  const links = model.pages.map(([slug, title]) => element("a", {
    href: `?page=${slug}`,
    onclick: (event) => {
      if (event.ctrlKey || event.metaKey) return
      event.preventDefault()
      open(slug)
    },
  }, title))
  const menu = element("select", {ariaLabel: "Page", onchange: () => open(menu.value)},
    ...model.pages.map(([slug, title]) => element("option", {value: slug}, title)))
  const mark = () => {
    model.pages.forEach(([slug], index) => { links[index].ariaCurrent = slug === model.page ? "page" : null })
    menu.value = model.page
  }
  model.on("page", mark)
  mark()
  return [element("nav", {}, ...links), menu]
}

function projectorSwitch(model, view) {
  const thin = new WeakMap()
  const scaleLines = (models) => {
    for (const glyph of models) {
      const width = glyph.properties.line_width && glyph.line_width
      if (typeof width?.value !== "number") continue
      if (!thin.has(glyph)) thin.set(glyph, width.value)
      const value = thin.get(glyph) * (model.projector ? LINE_SCALE : 1)
      if (value !== width.value) glyph.setv({line_width: {value}}, {sync: false})
    }
  }
  const button = element("button", {
    title: "Large type and thick lines",
    onclick: () => { model.projector = !model.projector },
  }, "Projector")
  const bokehDocument = view.model.document
  const apply = () => {
    button.ariaPressed = String(model.projector)
    const root = document.documentElement.style
    root.fontSize = model.projector ? `${100 * TYPE_SCALE}%` : ""
    root.setProperty("--bokeh-font-size", model.projector ? "1rem" : "")
    scaleLines(bokehDocument.all_models)
    // A canvas does not notice that its type has grown.
    for (const other of Bokeh.index.all_views()) {
      if (other.canvas_view && other.invalidate_layout) other.invalidate_layout()
    }
  }
  // Plots that arrive later come as the new value of some container.
  const scaleArrivals = (event) => {
    if (!model.projector) return
    for (const {value} of event.events ?? [event]) {
      for (const child of [value].flat()) if (child?.references) scaleLines(child.references())
    }
  }
  bokehDocument.on_change(scaleArrivals, true)
  model.on("remove", () => bokehDocument.remove_on_change(scaleArrivals))
  model.on("projector", apply)
  if (model.projector) apply()
  return button
}

function messageCorner(model) {
  const corner = element("div", {className: "messages"})
  let shown = 0
  const show = () => {
    for (const [count, text] of model.messages.filter(([count]) => count > shown)) {
      const message = element("p", {role: "alert", onclick: () => message.remove()}, text)
      corner.append(message)
      setTimeout(() => message.remove(), MESSAGE_MILLISECONDS)
      shown = count
    }
  }
  model.on("messages", show)
  show()
  return corner
}

export function render({model, view}) {
  if (matchMedia(PHONE).matches) model.phone = true
  return element("div", {className: "toolbar"},
    ...navigation(model), projectorSwitch(model, view), messageCorner(model))
}
