// The browser half of Beacon in notebook_output.py.

// Panel 1.9 sends each of the kernel's changes back to it. A late echo undoes a newer change there, and the
// kernel then takes the browser to show what it does not.
function stopEchoes() {
  const manager = Bokeh.Models["panel.models.comm_manager.CommManager"].prototype
  if (manager.sympdashChanged) return
  manager.sympdashChanged = manager._document_changed
  manager._document_changed = function (event) {
    if (event.sync) this.sympdashChanged(event)
  }
}

export function render({model}) {
  stopEchoes()
  model.send_msg(true)
}
