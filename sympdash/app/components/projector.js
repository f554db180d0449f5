// The browser half of projector.py.

const TYPE_SCALE = 1.3
const LINE_SCALE = 1.8

const LENGTH = /^([\d.]+)(em|px|pt)$/

function enlarged(size) {
  if (typeof size === "string") return size.replace(LENGTH, (_, length, unit) => length * TYPE_SCALE + unit)
  if (typeof size === "number") return size * LINE_SCALE
  return size?.value === undefined ? size : {value: enlarged(size.value)}
}

export function render({model, view}) {
  const bokehDocument = view.model.document
  const originals = new WeakMap()

  // Text on a canvas ignores the page's type size, unlike a legend, which is HTML.
  function resize(models) {
    for (const item of models) {
      if (item.type === "Legend") continue
      for (const property of item) {
        if (property.attr !== "line_width" && !property.attr.endsWith("font_size")) continue
        const size = property.get_value()
        const known = originals.get(property)
        const original = known?.shown === size ? known.original : size
        const shown = model.value ? enlarged(original) : original
        if (JSON.stringify(shown) !== JSON.stringify(size)) item.setv({[property.attr]: shown}, {sync: false})
        originals.set(property, {original, shown: property.get_value()})
      }
    }
  }

  // New plots arrive as a container's value, and the theme switch sets type sizes anew.
  let pending = false
  function resizeAgain(batch) {
    const matters = ({attr, value, sync}) =>
      [value].flat().some((child) => child?.references) || (sync && attr?.endsWith("font_size"))
    if (!model.value || pending || !(batch.events ?? [batch]).some(matters)) return
    pending = true
    setTimeout(() => {
      pending = false
      resize(bokehDocument.all_models)
    })
  }

  const toggle = () => { model.value = !model.value }
  const button = create("button", {className: "pill", title: "Large type and thick lines", onclick: toggle}, "Projector")

  function apply() {
    button.setAttribute("aria-pressed", model.value)
    document.documentElement.style.setProperty("--projector", model.value ? "1" : "")
    document.documentElement.style.fontSize = model.value ? `${100 * TYPE_SCALE}%` : ""
    document.documentElement.style.setProperty("--bokeh-font-size", model.value ? "1rem" : "")
    resize(bokehDocument.all_models)
  }

  bokehDocument.on_change(resizeAgain, true)
  model.on("remove", () => bokehDocument.remove_on_change(resizeAgain))
  model.on("value", apply)
  if (model.value) apply()
  return button
}
