// The browser half of FileDrop in widgets.py.

// Well under the websocket's limit for one message, and short enough not to hold up the rest of the page.
const PIECE_BYTES = 2 * 1024 * 1024

export function render({model, view}) {
  const input = create("input", {type: "file", accept: model.accept, ariaLabel: "Snapshots or model file"})
  const progress = create("progress", {hidden: true})
  const words = [create("b", {}, "Choose a file"), " or drop it here", create("small", {}, model.hint)]
  const zone = create("label", {className: "drop"}, input, ...words, progress)

  let file, turn
  async function announce(chosen) {
    if (!chosen) return
    // Until the page has reported that it is ready, Panel drops the server's changes to components.
    const page = view.model.document
    if (!page.is_idle) await new Promise((resolve) => page.idle.connect(resolve))
    file = chosen
    turn = String(Math.random())
    model.send_msg({turn, name: file.name, size: file.size})
  }
  input.onchange = () => {
    announce(input.files[0])
    input.value = "" // The same file may be chosen again.
  }
  zone.ondragover = (event) => {
    event.preventDefault()
    zone.classList.add("over")
  }
  zone.ondragleave = () => zone.classList.remove("over")
  zone.ondrop = (event) => {
    event.preventDefault()
    zone.classList.remove("over")
    announce(event.dataTransfer.files[0])
  }

  model.on("msg:custom", async (request) => {
    if (request.turn !== turn) return
    progress.hidden = request.offset === null
    if (progress.hidden) return
    progress.value = request.offset / file.size
    const piece = await file.slice(request.offset, request.offset + PIECE_BYTES).arrayBuffer().catch(() => null)
    model.send_msg({turn: request.turn, piece})
  })
  return zone
}
