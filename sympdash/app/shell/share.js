// The browser half of share.py.

const MARKUP = `
<button class="pill" title="A link and a QR code for this view">Share</button>
<dialog aria-label="Share this view"><div class="sheet">
  <img alt="QR code of the link">
  <div class="words">
    <h2>Share this view</h2>
    <p class="note" role="status"></p>
    <dl><dt>Scan the code, or open</dt><dd class="home"></dd><dt>and type the join code</dt><dd class="code"></dd></dl>
    <label class="networks">This machine's address <select></select></label>
    <textarea aria-label="Link" readonly rows="3"></textarea>
    <div class="actions"><button class="copy" autofocus></button><button class="close">Close</button></div>
  </div>
</div></dialog>`

// The browser has given the code to the login, or had no need to. Left here, it would end up in bookmarks.
if (location.hash) history.replaceState(history.state, "", location.pathname + location.search)

export function render({ model }) {
  const box = create("div", { innerHTML: MARKUP })
  const part = (selector) => box.querySelector(selector)
  const [dialog, networks, linkBox, copy] = ["dialog", "select", "textarea", ".copy"].map(part)

  function show({ link, qr = "", note = "", home = "", code = "" }) {
    part("img").src = qr
    linkBox.value = link
    for (const [name, text] of Object.entries({ note, home, code })) part(`.${name}`).textContent = text
    for (const [selector, shown] of [["img", qr], [".note", note], ["dl", code]]) part(selector).hidden = !shown
    copy.textContent = "Copy link"
  }

  model.on("msg:custom", (answer) => {
    const cards = answer.map((card) => (card instanceof Map ? Object.fromEntries(card) : card))
    const chosen = networks.value
    networks.replaceChildren(...cards.map(({ home }) => new Option(home, home, false, home === chosen)))
    part(".networks").hidden = cards.length < 2
    networks.onchange = () => show(cards[networks.selectedIndex])
    networks.onchange()
    if (!dialog.open) dialog.showModal()
  })

  part(".pill").onclick = () => {
    const address = new URL(location.href)
    address.searchParams.delete("projector") // That suits the lecturer's screen, not the view.
    model.send_msg(address.href)
  }
  copy.onclick = async () => {
    linkBox.select()
    // Plain HTTP, as in a classroom, has no navigator.clipboard.
    const copied = await (navigator.clipboard?.writeText(linkBox.value).then(() => true, () => false) ?? document.execCommand("copy"))
    copy.textContent = copied ? "Copied" : "Copy the selected link"
  }
  part(".close").onclick = () => dialog.close()
  dialog.onclick = (event) => { if (event.target === dialog) dialog.close() }
  return box
}
