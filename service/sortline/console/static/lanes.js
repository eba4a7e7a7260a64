// Which classes share a lane.

/** The lane of each class and then of rejects, under a request. "" stands for none. */
export const lanesByClass = (classes, { lanes }) =>
  [...classes, null].map(
    (name) => Object.entries(lanes ?? {}).find(([, members]) => members.includes(name))?.[0] ?? "",
  );

export const laneCount = ({ lanes }) => Object.keys(lanes ?? {}).length;

export const laneNames = (lanes) => [...new Set(lanes.map((lane) => lane.trim()).filter(Boolean))];

/** The classes, and the lanes that take one. */
export const subjectsOf = ({ classes, lanes }) => [
  ...new Set([...classes, ...laneNames(lanes.slice(0, -1))]),
];

/** What the service assumes: 0 within a class's own lane, and 1 for any other. */
export function defaultCosts(classes, lanes) {
  const place = (at) => lanes[at].trim() || at;
  return classes.map((_, down) =>
    classes.map((_, across) => Number(place(down) !== place(across))),
  );
}
