// The browser half of toolbar.py.

const PHONE = "(max-width: 599px)"
const MESSAGE_MILLISECONDS = 12000

// Gives the function that opens a page. Each is an entry in the history, whose address links.js keeps up to date.
function pageOpener(model) {
  if (!model.served) return (slug) => { model.page = slug }
  const built = new Set([model.page])
  history.replaceState({page: model.page}, "")
  addEventListener("popstate", ({state}) => {
    if (!state?.page) return history.replaceState({page: model.page}, "")
    // An entry from before a reload: only its address knows the view.
    if (!built.has(state.page)) return location.reload()
    model.page = state.page
  })
  return (slug) => {
    if (slug === model.page) return
    history.pushState({page: slug}, "")
    built.add(slug)
    model.page = slug
  }
}

function navigation(model) {
  const open = pageOpener(model)
  const links = model.pages.map(([slug, title]) => create("a", {
    href: `?page=${slug}`,
    onclick: (event) => {
      if (event.ctrlKey || event.metaKey) return
      event.preventDefault()
      open(slug)
    },
  }, title))
  const menu = create("select", {}, ...model.pages.map(([slug, title]) => create("option", {value: slug}, title)))
  menu.setAttribute("aria-label", "Page")
  let clicked = false
  menu.onpointerdown = () => { clicked = true }
  menu.onblur = () => { clicked = false }
  menu.onchange = () => {
    open(menu.value)
    if (clicked) menu.blur() // hands Space back to the player
  }
  const mark = () => {
    model.pages.forEach(([slug], index) => {
      if (slug === model.page) links[index].setAttribute("aria-current", "page")
      else links[index].removeAttribute("aria-current")
    })
    menu.value = model.page
  }
  model.on("page", mark)
  mark()
  return [create("nav", {}, ...links), menu]
}

function messageCorner(model) {
  const corner = create("div", {className: "messages"})
  let shown = 0
  const show = () => {
    for (const [count, text] of model.messages.filter(([count]) => count > shown)) {
      const message = create("p", {role: "alert", onclick: () => message.remove()}, text)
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
  const [links, menu] = navigation(model)
  const toolbar = create("div", {className: "toolbar"}, links, menu, messageCorner(model))
  // The room is not the window's in a notebook, and the links' width depends on the font.
  const sizes = new ResizeObserver(() => requestAnimationFrame(() => {
    toolbar.classList.toggle("cramped", links.offsetWidth > toolbar.clientWidth)
  }))
  for (const part of [toolbar, links]) sizes.observe(part)
  model.on("remove", () => sizes.disconnect())
  return toolbar
}
