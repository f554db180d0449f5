// The browser half of links.py.

// The components now in the page. One that leaves takes its keys out of the address.
const present = new Set()
let retry

const entriesOf = (model) => (model.entries instanceof Map ? [...model.entries] : Object.entries(model.entries))

function writeAddress(retired = []) {
  const address = new URL(location.href)
  for (const [key] of retired) address.searchParams.delete(key)
  for (const [key, value] of [...present].flatMap(entriesOf)) {
    if (value === null) address.searchParams.delete(key)
    else address.searchParams.set(key, value)
  }
  if (address.href === location.href) return
  try {
    history.replaceState(history.state, "", address)
  } catch {
    // Safari and Firefox allow only so many changes in ten seconds, and a held arrow key makes more.
    clearTimeout(retry)
    retry = setTimeout(() => writeAddress(retired), 1000)
  }
}

export function render({ model }) {
  const text = create("div", { role: "alert" })
  const dismiss = create("button", { type: "button", onclick: () => { model.problems = [] } }, "Dismiss")
  const notice = create("div", { className: "link-problems" }, text, dismiss)

  function showProblems() {
    text.textContent = model.problems.join("\n")
    notice.hidden = model.problems.length === 0
  }

  model.on("problems", showProblems)
  model.on("entries", () => writeAddress())
  model.on("remove", () => {
    present.delete(model)
    writeAddress(entriesOf(model))
  })
  present.add(model)
  showProblems()
  writeAddress()
  return notice
}
