// The browser half of toolbar.py.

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
  // On a phone the page's drawer would cover it.
  if (matchMedia(PHONE).matches) view.parent.model.data.sidebar_open = false
  return element("div", {className: "toolbar"}, ...navigation(model), messageCorner(model))
}
