// The browser half of player.py.

const FRAME_MS = 30
const LONGEST_WAIT_MS = 10000
const ICONS = { play: "M8 5v14l11-7z", pause: "M6 5h4v14H6zm8 0h4v14h-4z" }
const USES_EVERY_KEY = `input:not([type=range], [type=checkbox], [type=radio], [type=file]), textarea, select, dialog,
  [contenteditable], .jp-Notebook, [role=combobox], [role=listbox], [role=menu], [role=grid]`
const USES_ARROWS = "[type=range], [type=radio], [role=slider], [role=tab], [role=radio]"
const USES_SPACE = `button, summary, [type=checkbox], [type=radio], [type=file], [role=button], [role=checkbox],
  [role=switch], [role=tab], [role=radio]`

// A click leaves the focus on its button, but only a button that was reached by keyboard is meant by Space.
let focusedByClick = false

// Of several visible players, the keyboard drives the first here: the one touched last.
const players = []

function frameAt(times, time) {
  const slack = 1e-6 * (times[times.length - 1] - times[0])
  if (time > times[times.length - 1] + slack) return -1
  let [low, high] = [-1, times.length - 1]
  while (low < high) {
    const middle = (low + high + 1) >> 1
    if (times[middle] <= time + slack) low = middle
    else high = middle - 1
  }
  return low
}

// Bokeh's arrays take a shape as their second argument, which breaks subarray and slice.
const part = (array, start, length) => new Float32Array(array.buffer, array.byteOffset + 4 * start, length)

const COLUMN = {
  curves: (array, frame) => (array.dimension === 1 ? array : part(array, frame * array.shape[1], array.shape[1])),
  trail: (array, frame, first) => part(array, first, frame - first + 1),
  images(array, frame) {
    const [, rows, columns] = array.shape
    return [new array.constructor(part(array, frame * rows * columns, rows * columns), [rows, columns])]
  },
}

const timesOf = (track) => track.get("times")[0] ?? []

// Safari has had checkVisibility only since 17.4.
const isShown = (element) => element.checkVisibility?.() ?? element.getClientRects().length > 0

function onPointer() {
  focusedByClick = true
}

function onKey(event) {
  if (event.key === "Tab") focusedByClick = false
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return
  const path = event.composedPath()
  const focused = players.find((player) => path.includes(player.element))
  const within = (selector) => path.some((node) => node.matches?.(selector))
  const taken = event.key === " " ? !focusedByClick && within(USES_SPACE) : within(USES_ARROWS)
  if (!focused && (taken || within(USES_EVERY_KEY))) return
  const player = focused ?? players.find((player) => isShown(player.element))
  if (!player?.press(event)) return
  event.preventDefault()
  // Some browsers click a focused button when Space is released, even if the press was handled.
  if (!focused && event.key === " " && within(USES_SPACE)) path[0].blur()
}

export function render({ model, view }) {
  const element = create("div", { className: "player" })
  element.innerHTML = `<button type="button" title="Space plays and pauses; the arrow keys step">
    <svg viewBox="0 0 24 24" aria-hidden="true"><path/></svg></button>
    <input type="range" min="0" max="1" step="any" aria-label="Time"><span class="clock"></span>`
  const [button, slider, clock] = element.children
  if (model.counter) slider.setAttribute("aria-label", model.counter)

  let position = model.position
  let tracks = []
  let [start, span, steps] = [0, 0, 1]
  let [request, painted] = [null, null]
  const drawn = new Map()
  const rendered = performance.now()

  function draw() {
    const time = start + position * span
    for (const track of tracks) {
      const [source, kind] = track.tags
      const times = timesOf(track)
      const frame = times.length ? frameAt(times, time) : -1
      if (drawn.get(track) === frame) continue
      drawn.set(track, frame)
      const first = frame < 0 ? 0 : Math.max(0, frameAt(times, time - track.get("share")[0] * span))
      // Changing columns in place and emitting is local; assigning source.data would be a document change.
      for (const name of source.columns()) {
        const array = frame < 0 ? undefined : track.get(name)[0]
        source.set(name, array ? COLUMN[kind](array, frame, first) : [])
      }
      source.change.emit()
    }
    slider.value = position
    const digits = span > 0 ? Math.min(6, Math.max(0, 3 - Math.floor(Math.log10(span)))) : 0
    clock.textContent = model.counter ? `${model.counter} ${Math.floor(time + 1e-6)}` : `t = ${time.toFixed(digits)}`
  }

  function reload() {
    const clocks = tracks.filter(({ tags: [, , setsClock] }) => setsClock).map(timesOf).filter((times) => times.length)
    start = clocks.length ? Math.min(...clocks.map((times) => times[0])) : 0
    span = Math.max(start, ...clocks.map((times) => times[times.length - 1])) - start
    steps = Math.max(2, ...clocks.map((times) => times.length)) - 1
    drawn.clear()
    draw()
  }

  function follow(newTracks) {
    for (const track of tracks) track.properties.data.change.disconnect(reload)
    tracks = newTracks
    for (const track of tracks) track.properties.data.change.connect(reload)
    reload()
  }

  function tick(now) {
    request = requestAnimationFrame(tick)
    if (now - painted < FRAME_MS) return
    // After a stall, such as a hidden tab, go on from the same place.
    const elapsed = Math.min(now - painted, 250) / 1000
    painted = now
    // Frames drawn while the page is still being laid out would only delay it.
    const loading = !view.model.document?.is_idle && now < rendered + LONGEST_WAIT_MS
    if (loading || !isShown(element)) return
    position = (position + elapsed / model.seconds) % 1
    draw()
  }

  function showPlaying() {
    button.querySelector("path").setAttribute("d", model.playing ? ICONS.pause : ICONS.play)
    button.setAttribute("aria-label", model.playing ? "Pause" : "Play")
    cancelAnimationFrame(request)
    painted = performance.now()
    if (model.playing) request = requestAnimationFrame(tick)
  }

  function seek(target) {
    position = Math.min(1, Math.max(0, target))
    model.playing = false
    draw()
  }

  const report = () => { model.position = Number(position.toFixed(6)) }

  function toggle() {
    model.playing = !model.playing
    if (!model.playing) report()
  }

  function press(event) {
    const stride = event.shiftKey ? 10 : 1
    const move = { ArrowLeft: -stride, ArrowRight: stride, Home: -Infinity }[event.key]
    if (event.key === " ") {
      if (!event.repeat) toggle()
    } else if (move) {
      seek((Math.floor(position * steps + 0.01) + move) / steps)
      report()
    }
    return event.key === " " || Boolean(move)
  }

  const player = { element, press }
  const leave = () => players.splice(players.indexOf(player), 1)
  const onTags = () => follow(view.model.tags)

  button.addEventListener("click", toggle)
  // Firefox clicks a focused button when Space is released, even if the press was handled.
  button.addEventListener("keyup", (event) => event.key === " " && event.preventDefault())
  slider.addEventListener("input", () => seek(slider.valueAsNumber))
  slider.addEventListener("change", report)
  element.addEventListener("pointerdown", () => players.unshift(...leave()))
  document.addEventListener("pointerdown", onPointer, true)
  document.addEventListener("keydown", onKey)
  view.model.properties.tags.change.connect(onTags)
  model.on("playing", showPlaying)
  model.on("position", () => {
    if (Math.abs(model.position - position) > 1e-6) position = model.position
    draw()
  })
  model.on("remove", () => {
    cancelAnimationFrame(request)
    view.model.properties.tags.change.disconnect(onTags)
    follow([])
    leave()
  })

  players.push(player)
  onTags()
  showPlaying()
  return element
}
