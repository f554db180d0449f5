// The browser half of camera.py.

const EYE_DISTANCE = 5
const BANDS = 6
const DEGREES_PER_PIXEL = 0.45
const DEGREES_PER_KEY = 6
// The least of the projected plane that a canvas shows, either side of its centre.
const HALF_WIDTH = 1.45
const HALF_HEIGHT = 1.0
// Perspective and the floor make a drawing reach further down than up.
const CENTRE_HEIGHT = -0.08

function project(source, azimuth, elevation) {
  const [a, e] = [azimuth, elevation].map((degrees) => (degrees * Math.PI) / 180)
  const [cosA, sinA, cosE, sinE] = [Math.cos(a), Math.sin(a), Math.cos(e), Math.sin(e)]
  const [xs, ys, zs] = ["x", "y", "z"].map((name) => source.get(name))
  const [x, y, near, scale] = [0, 0, 0, 0].map(() => new Float32Array(xs.length))
  for (let i = 0; i < xs.length; i++) {
    const away = xs[i] * sinA + ys[i] * cosA
    near[i] = zs[i] * sinE - away * cosE
    scale[i] = EYE_DISTANCE / Math.max(EYE_DISTANCE - near[i], 0.1)
    x[i] = (xs[i] * cosA - ys[i] * sinA) * scale[i]
    y[i] = (zs[i] * cosE + away * sinE) * scale[i]
  }
  return { x, y, near, scale }
}

// A canvas strokes a path in one opacity, so a line is dealt out among a few paths from faint to strong.
function banded({ x, y }, strength, levelOf) {
  const [xs, ys] = [0, 0].map(() => Array.from({ length: BANDS }, () => []))
  let previous = -1
  for (let i = 1; i < x.length; i++) {
    const band = Math.min(BANDS - 1, Math.max(0, Math.floor(levelOf(i) * BANDS)))
    if (band >= 0) {
      if (band !== previous) {
        xs[band].push(NaN, x[i - 1])
        ys[band].push(NaN, y[i - 1])
      }
      xs[band].push(x[i])
      ys[band].push(y[i])
    }
    previous = band
  }
  return { xs, ys, alpha: xs.map((_, band) => strength * (0.25 + (0.75 * band) / (BANDS - 1))) }
}

const COLUMNS = {
  curve: (seen, strength) => banded(seen, strength, (i) => 0.5 + 0.6 * seen.near[i]),
  trail: (seen, strength) => banded(seen, strength, (i) => i / seen.x.length),
  points({ x, y, scale }, size) {
    // Points grow with the page's type, as on a projector.
    const zoom = parseFloat(getComputedStyle(document.documentElement).fontSize) / 16
    return { x, y, size: scale.map((factor) => size * zoom * factor) }
  },
  labels: ({ x, y }, _, source) => ({ x, y, text: source.get("text") }),
}

export function render({ model, view }) {
  const plots = view.model.tags.filter((tag) => tag.x_range)
  const screens = view.model.tags.filter((tag) => !tag.x_range)
  let { azimuth, elevation } = model
  const connections = []

  function connect(signal, slot) {
    signal.connect(slot)
    connections.push([signal, slot])
  }

  function draw(screen) {
    const [source, kind, strength] = screen.tags
    const columns = COLUMNS[kind](project(source, azimuth, elevation), strength, source)
    for (const [name, column] of Object.entries(columns)) screen.set(name, column)
    screen.change.emit()
  }

  // Equal scales on both axes. Bokeh's match_aspect would repaint everything for each frame of a trail.
  function fit(plot) {
    const { width, height } = Bokeh.index.find_one(plot)?.el.getBoundingClientRect() ?? {}
    if (!width || !height) return
    const perPixel = Math.max(HALF_WIDTH / width, HALF_HEIGHT / height)
    plot.x_range.setv({ start: -perPixel * width, end: perPixel * width }, { sync: false })
    plot.y_range.setv({ start: CENTRE_HEIGHT - perPixel * height, end: CENTRE_HEIGHT + perPixel * height }, { sync: false })
  }

  let request = null
  function turnTo(newAzimuth, newElevation) {
    azimuth = newAzimuth - 360 * Math.round(newAzimuth / 360)
    elevation = Math.min(90, Math.max(-90, newElevation))
    cancelAnimationFrame(request)
    request = requestAnimationFrame(() => screens.forEach(draw))
  }

  const report = () => view.model.data.setv({ azimuth: Math.round(azimuth), elevation: Math.round(elevation) })

  const listening = new AbortController()
  const listen = (type, listener) => document.addEventListener(type, listener, { signal: listening.signal })
  let pointer = null
  listen("pointerdown", (event) => {
    const path = event.composedPath()
    if (event.isPrimary && event.button === 0 && plots.some((plot) => path.includes(Bokeh.index.find_one(plot)?.el))) {
      pointer = event
    }
  })
  listen("pointermove", (event) => {
    if (event.pointerId !== pointer?.pointerId) return
    const [dx, dy] = [event.clientX - pointer.clientX, event.clientY - pointer.clientY]
    turnTo(azimuth + DEGREES_PER_PIXEL * dx, elevation + DEGREES_PER_PIXEL * dy)
    pointer = event
  })
  listen("pointerup", (event) => {
    if (event.pointerId !== pointer?.pointerId) return
    pointer = null
    report()
  })
  // The browser has taken the gesture for a scroll.
  listen("pointercancel", () => {
    pointer = null
    turnTo(model.azimuth, model.elevation)
  })

  const hint = create("div", { className: "camera" })
  hint.innerHTML = `Drag to rotate · <button type="button" title="While this has the focus, the arrow keys rotate">reset view</button>`
  hint.lastChild.onclick = () => {
    turnTo(...model.esm_constants.home)
    report()
  }
  hint.lastChild.onkeydown = (event) => {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key]
    if (!move) return
    event.preventDefault()
    turnTo(azimuth + DEGREES_PER_KEY * move[0], elevation + DEGREES_PER_KEY * move[1])
    report()
  }

  for (const screen of screens) {
    connect(screen.tags[0].change, () => draw(screen))
    draw(screen)
  }
  for (const plot of plots) {
    connect(plot.properties.inner_width.change, () => fit(plot))
    connect(plot.properties.inner_height.change, () => fit(plot))
    fit(plot)
  }
  model.on(["azimuth", "elevation"], () => turnTo(model.azimuth, model.elevation))
  model.on("remove", () => {
    listening.abort()
    for (const [signal, slot] of connections) signal.disconnect(slot)
  })
  return hint
}
