/** @type {<T>(items: T[], size: number) => T[][]} */
exports.chunk = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
