// anywidget's entry point: load the figure's modules, and tie its state to the Python object.

export default {
  async render({ model, el }) {
    const figure = model.get("_figure");
    const urls = {};
    for (const [key, source] of figure.modules) {
      const linked = source.replace(/from "(pi05:[^"]+)"/g, (_, name) => `from "${urls[name]}"`);
      urls[key] = URL.createObjectURL(new Blob([linked], { type: "text/javascript" }));
    }
    const { mount } = await import(urls[figure.mount]);
    const { default: draw } = await import(urls[figure.view]);
    Object.values(urls).forEach((url) => URL.revokeObjectURL(url));

    el.innerHTML = '<figure class="pi05"><div class="figure-body"></div><figcaption></figcaption></figure>';
    el.firstChild.dataset.widget = figure.name;
    el.querySelector("figcaption").textContent = figure.caption;
    const { state, remove } = await mount(el.firstChild, draw, {
      data: figure.data,
      state: Object.fromEntries(figure.keys.map((key) => [key, model.get(key)])),
      save(key, value) {
        if (!figure.keys.includes(key)) return;
        model.set(key, value);
        model.save_changes();
      },
    });
    for (const key of figure.keys) model.on(`change:${key}`, () => (state[key] = model.get(key)));
    return remove;
  },
};
