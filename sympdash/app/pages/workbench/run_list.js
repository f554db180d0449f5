// The browser half of RunList in runs.py. Every cell is set as text.

export function render({model}) {
  const table = document.createElement("table")
  function fill() {
    table.replaceChildren()
    const header = table.createTHead().insertRow()
    for (const text of model.header) header.appendChild(document.createElement("th")).textContent = text
    const body = table.createTBody()
    model.rows.forEach(([color, ...cells], index) => {
      const row = body.insertRow()
      for (const text of cells) row.insertCell().textContent = text
      row.style.setProperty("--color", color)
      row.tabIndex = 0
      row.ariaSelected = String(index === model.selected)
      row.onclick = () => model.send_msg(index)
      row.onkeydown = (event) => { if (event.key === "Enter") row.click() }
    })
  }
  model.on(["header", "rows", "selected"], fill)
  fill()
  return table
}
