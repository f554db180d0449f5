// The browser half of LayoutForm in widgets.py.

export function render({model}) {
  const form = create("div")
  const groups = new Map()

  function blank(name, value) {
    if (name === "dt") return create("input", {type: "number", step: "any", min: 0, value, ariaLabel: "Time step"})
    const placeholder = name === "q" ? "q: x, y" : "p: vx, vy"
    return create("input", {type: "text", value, placeholder, maxLength: 300, spellcheck: false, ariaLabel: `Names of ${name}`})
  }

  function group({topic, text, choices, chosen, typed}) {
    const fieldset = create("fieldset", {}, create("legend", {}, text))
    choices.forEach(([words, blanks], index) => {
      const radio = create("input", {type: "radio", name: topic, checked: index === chosen})
      const boxes = blanks.map((name) => blank(name, index === chosen ? typed[name] : ""))
      fieldset.append(create("label", {}, radio, words, ...boxes))
      const valueOf = (box) => (box.type === "number" && box.value ? box.valueAsNumber : box.value.trim())
      const send = () => model.send_msg([topic, index, ...boxes.map(valueOf)])
      radio.onchange = send
      radio.onclick = (event) => {
        if (event.detail) boxes[0]?.focus() // Not on an arrow key, which has no detail.
      }
      let typing
      for (const box of boxes) {
        box.oninput = () => {
          radio.checked = true
          clearTimeout(typing)
          typing = setTimeout(send, 400)
        }
      }
    })
    return fieldset
  }

  // A group that is still asked stays in place, and so keeps the focus and what is being typed.
  function fill() {
    const keys = model.questions.map(({text, choices}) => JSON.stringify([text, choices]))
    for (const [key, fieldset] of groups) {
      if (keys.includes(key)) continue
      fieldset.remove()
      groups.delete(key)
    }
    keys.forEach((key, index) => {
      if (!groups.has(key)) groups.set(key, group(model.questions[index]))
      if (form.children[index] !== groups.get(key)) form.insertBefore(groups.get(key), form.children[index] ?? null)
    })
  }
  model.on("questions", fill)
  fill()
  return form
}
