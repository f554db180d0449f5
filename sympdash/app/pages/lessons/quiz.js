// The browser half of quiz.py.

export function render({ model, view }) {
  const { letters, tag } = model.esm_constants
  const box = create("div", { className: "question" })
  const turn = (revealed, guess) => () => view.model.data.setv({ revealed, guess })
  const quietButton = (label, onclick) => create("button", { className: "quiet", onclick }, label)

  function asking({ setup, question, choices }) {
    const buttons = choices.map((choice, index) =>
      create("button", { onclick: turn(true, letters[index]) }, create("b", {}, letters[index]), " ", choice))
    return [
      create("div", { className: "head" }, create("h1", {}, model.title), quietButton("Just show me", turn(true, ""))),
      create("p", {}, setup),
      create("p", { className: "ask" }, question),
      create("div", { className: "choices" }, ...buttons),
    ]
  }

  function feedback({ choices, answer }) {
    const guess = model.guess && choices[letters.indexOf(model.guess)]
    if (!guess) return []
    const right = guess === choices[answer]
    const text = right ? `You predicted “${guess}”, which is right` : `You predicted “${guess}”. It is “${choices[answer]}”`
    return [create("p", { className: `feedback ${right ? "right" : ""}`, role: "status" }, `${text} with these settings.`)]
  }

  function answering(words) {
    const again = quietButton(model.guess ? "Ask again" : "Ask for a prediction first", turn(false, ""))
    return [
      create("div", { className: "head" }, create("h1", {}, words.headline), again),
      create("p", {}, words.setup),
      ...feedback(words),
    ]
  }

  function show() {
    const { words, revealed } = model
    box.replaceChildren(...(words.setup ? (revealed ? answering : asking)(words) : [create("h1", {}, model.title)]))
    for (const other of view.parent.parent.model.references()) {
      if (other.tags?.includes(tag)) other.setv({ visible: revealed }, { sync: false })
    }
  }

  model.on(["words", "revealed", "guess"], show)
  show()
  return box
}
