// The browser half of TypingFirst in browser.py. A field sends its value a few of React's turns after it has lost
// the focus, which a tap on an iPhone does not even take from it. A button sends its click at once.

const TURNS = 6
const TURN_MILLISECONDS = 10

const within = (event, selector) => event.composedPath().find((node) => node.matches?.(selector))

async function turns() {
  for (let turn = 0; turn < TURNS; turn++) await new Promise((resolve) => setTimeout(resolve, TURN_MILLISECONDS))
}

function listen() {
  let typedInto = null
  document.addEventListener("input", (event) => {
    typedInto = within(event, ".MuiInputBase-input") ?? typedInto
  }, true)

  document.addEventListener("click", async (event) => {
    const button = within(event, ".MuiButton-root, tr[tabindex]")
    if (!button || !typedInto) return
    event.stopPropagation()
    event.preventDefault()
    typedInto.blur()
    typedInto = null
    await turns()
    button.click()
  }, true)

  // After Enter a number field takes itself for unfocused, and would never send what is typed next.
  document.addEventListener("keyup", (event) => {
    if (event.key !== "Enter" || event.composedPath()[0] !== typedInto) return
    typedInto.blur()
    typedInto.focus()
  }, true)
}

export function render() {
  if (!window.sympdashTypingFirst) listen()
  window.sympdashTypingFirst = true
}
