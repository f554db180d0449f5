// The browser half of quiz.py.

function element(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties)
  created.append(...children)
  return created
}

export function render({ model, view }) {
  const { letters, tag } = model.esm_constants
  const box = element("div", { className: "question" })
  const turn = (revealed, guess) => () => view.model.data.setv({ revealed, guess })
  const quietButton = (label, onclick) => element("button", { className: "quiet", onclick }, label)

  function asking({ setup, question, choices }) {
    const buttons = choices.map((choice, index) =>
      element("button", { onclick: turn(true, letters[index]) }, element("b", {}, letters[index]), " ", choice))
    return [
      element("div", { className: "head" }, element("h1", {}, model.title), quietButton("Just show me", turn(true, ""))),
      element("p", {}, setup),
      element("p", { className: "ask" }, question),
      element("div", { className: "choices" }, ...buttons),
    ]
  }

  function feedback({ choices, answer }) {
    const guess = model.guess && choices[letters.indexOf(model.guess)]
    if (!guess) return []
    const right = guess === choices[answer]
    const text = right ? `You predicted “${guess}”, which is right` : `You predicted “${guess}”. It is “${choices[answer]}”`
    return [element("p", { className: `feedback ${right ? "right" : ""}`, role: "status" }, `${text} with these settings.`)]
  }

  function answering(words) {
    const again = quietButton(model.guess ? "Ask again" : "Ask for a prediction first", turn(false, ""))
    return [
      element("div", { className: "head" }, element("h1", {}, words.headline), again),
      element("p", {}, words.setup),
      ...feedback(words),
    ]
  }

  function show() {
    const { words, revealed } = model
    box.replaceChildren(...(words.setup ? (revealed ? answering : asking)(words) : [element("h1", {}, model.title)]))
    for (const other of view.parent.parent.model.references()) {
      if (other.tags?.includes(tag)) other.setv({ visible: revealed }, { sync: false })
    }
  }

  model.on(["words", "revealed", "guess"], show)
  show()
  return box
}
