// Run a figure's view on a plain state object. The site, its static pictures and notebooks all start here.

const nest = (flat, [length, ...rest]) => {
  if (rest.length === 0) return flat;
  const size = flat.length / length;
  return Array.from({ length }, (_, i) => nest(flat.slice(i * size, (i + 1) * size), rest));
};

/** Undo `shipping.packed` wherever it occurs in `value`. */
export function unpack(value) {
  if (Array.isArray(value)) return value.map(unpack);
  if (value === null || typeof value !== "object") return value;
  if (typeof value.packed !== "string") {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unpack(item)]));
  }
  const bytes = Uint8Array.from(atob(value.packed), (character) => character.charCodeAt(0));
  const codes = value.bits === 16 ? new Uint16Array(bytes.buffer) : bytes;
  const [low, step] = [Number(value.low), Number(value.step)];
  return nest(
    Array.from(codes, (code) => low + code * step),
    value.shape,
  );
}

export async function mount(element, draw, { data, state: initial, save, assets = null, live = true }) {
  const root = element.querySelector(".figure-body");
  const watchers = [];
  const removal = new AbortController();
  const state = new Proxy(initial, {
    set(target, key, value) {
      if (target[key] === value) return true;
      target[key] = value;
      save?.(key, value);
      for (const { update, keys } of watchers) if (!keys || keys.includes(key)) update();
      return true;
    },
  });
  const watch = (update, keys) => {
    watchers.push({ update, keys });
    update();
  };

  // JupyterLab and the site's theme both act on keys that were meant for a control.
  root.dataset.lmSuppressShortcuts = "true";
  root.addEventListener("keydown", (event) => event.key.startsWith("Arrow") && event.stopPropagation());

  root.replaceChildren();
  await draw({ root, data: unpack(data), state, watch, assets, live, signal: removal.signal });
  if (live) element.dataset.mounted = "";
  return { state, remove: () => removal.abort() };
}
