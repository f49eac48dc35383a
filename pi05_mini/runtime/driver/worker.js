// Answer a page's questions away from its main thread, so that it stays smooth.

import { loadDriver } from "./driver.js";

let driver;

self.onmessage = async ({ data: { method, args } }) => {
  try {
    driver ??= await loadDriver();
    self.postMessage({ answer: await driver[method](args) });
  } catch (error) {
    self.postMessage({ error: error.message });
  }
};
