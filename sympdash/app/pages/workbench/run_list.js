// The browser half of RunList in runs.py.

export function render({model}) {
  const box = create("div")
  function fill() {
    box.innerHTML = model.table
    box.querySelectorAll("tbody tr").forEach((row, index) => {
      row.onclick = () => model.send_msg(index)
      row.onkeydown = (event) => { if (event.key === "Enter") row.click() }
    })
  }
  model.on("table", fill)
  fill()
  return box
}
