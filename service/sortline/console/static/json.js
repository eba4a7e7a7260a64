// Reading and comparing the service's JSON.

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** A lookup that a class named `constructor` cannot fool. */
export const own = (record, name) => (Object.hasOwn(record, name) ? record[name] : undefined);
