// Preact with htm templates. Whatever is put into a template is text, never markup.

import htm from "./vendor/htm/htm.js";
import { h } from "./vendor/preact/preact.js";

export const html = htm.bind(h);
export { render } from "./vendor/preact/preact.js";
export * from "./vendor/preact/hooks.js";
