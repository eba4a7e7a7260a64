// The page's address: #/PAGE, or #/models/NAME/VIEW with an optional /VERSION.

import { path } from "./api.js";
import { useEffect, useState } from "./ui.js";

export const pageLink = (page) => `#/${page}`;

export const linkTo = (model, view, version) =>
  path`#/models/${model}/${view}` + (version ? `/${version}` : "");

function read() {
  const [, section, model, view, version] = location.hash.split("/");
  if (section !== "models") return { page: section };
  try {
    return { model: model && decodeURIComponent(model), view, version: Number(version) };
  } catch {
    return { model };
  }
}

export function useRoute() {
  const [route, setRoute] = useState(read);
  useEffect(() => {
    const follow = () => setRoute(read());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
