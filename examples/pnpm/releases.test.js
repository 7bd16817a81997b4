import assert from "node:assert/strict";
import test from "node:test";

import { latest } from "./releases.js";

test("orders by number, and passes over pre-releases", () => {
  assert.equal(latest(["1.9.0", "2.0.0-rc.1", "1.10.0"]), "1.10.0");
});
