const { chunk } = require("./chunk");

test("keeps the remainder", () => {
  expect(chunk([1, 2, 3], 2)).toEqual([[1, 2], [3]]);
});
