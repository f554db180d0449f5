// Reload once the server answers again. The address restores the view and the cookie finds the runs, which
// also works after a restart or a long sleep, when the session that Bokeh would rejoin is gone.
export default async function () {
  if (document.getElementById("connection-lost")) return
  const banner = document.createElement("div")
  banner.id = "connection-lost"
  banner.role = "alert"
  banner.textContent = "The connection to the server is lost. This page comes back as soon as the server answers."
  banner.style.cssText = `position: fixed; inset: auto 0 0; z-index: 9999; padding: 14px; text-align: center;
    font: 600 17px system-ui, sans-serif; color: #fff; background: #9c3d00`
  document.body.append(banner)
  for (;;) {
    // The random part keeps a whole class from coming back in the same instant.
    await new Promise((resolve) => setTimeout(resolve, 1000 + 2000 * Math.random()))
    const reply = await fetch("static/js/bokeh.min.js", {method: "HEAD", cache: "no-store"}).catch(() => null)
    if (reply && reply.status < 500) return location.reload()
  }
}
