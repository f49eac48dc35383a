// Reach the policy from a figure: through a worker on the site, and through the kernel in a notebook.
// pi05_mini/runtime/driver/answers.py lists the questions.

/** Each channel is a function from a question to a promise of `{ answer }` or `{ error }`. */
function workerChannel({ assets, signal }) {
  const worker = new Worker(new URL("runtime/worker.js", assets), { type: "module" });
  signal.addEventListener("abort", () => worker.terminate());
  const send = (question) =>
    new Promise((resolve) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = () => resolve({ error: "Its code did not start." });
      worker.postMessage(question);
    });
  return Object.assign(send, { close: () => worker.terminate() });
}

function kernelChannel({ state, watch }) {
  let waiting = null;
  watch(() => waiting && state.reply.id === waiting.id && waiting.resolve(state.reply), ["reply"]);
  return (question) =>
    new Promise((resolve) => {
      waiting = { id: String(Math.random()), resolve }; // several views may share one Python object
      state.question = { id: waiting.id, ...question };
    });
}

async function open(figure) {
  const send = figure.assets ? workerChannel(figure) : kernelChannel(figure);
  const { answer, error } = await send({ method: "identity", args: {} });
  if (!error && (!figure.assets || answer === figure.data.policyIdentity)) return send;
  send.close?.();
  throw new Error(
    `The model could not be loaded. ${error ?? "This figure's policy runs only in its notebook."}`,
  );
}

/**
 * Returns `ask(method, args)`. Questions are answered one at a time, in order. Nothing loads before the first,
 * and a load that failed is tried again at the next. `ask.ready` says whether the model has loaded.
 */
export function connect(figure) {
  figure.root.classList.add("live"); // see live.css
  let channel;
  let queue = Promise.resolve();
  function ask(method, args = {}) {
    const turn = queue.then(async () => {
      channel ??= await open(figure);
      ask.ready = true;
      const { answer, error } = await channel({ method, args });
      if (error) throw new Error(error);
      return answer;
    });
    queue = turn.catch(() => {});
    return turn;
  }
  ask.ready = false;
  ask.waiting = figure.assets ? "Loading the model into this page…" : "Waiting for the notebook's kernel…";
  return ask;
}

/** A prompt's pieces as tokens for tokens.js. The numbers after the last "State:" are the state. */
export function withRoles(pieces) {
  const cue = pieces.lastIndexOf("State:");
  return pieces.map((text, i) => ({ text, role: i > cue && /\d/.test(text) ? "state" : "text" }));
}
