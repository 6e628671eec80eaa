// SPDX-License-Identifier: MIT
// Spends its time in outer -> middle -> leaf.
function leaf(x) {
  for (let i = 0; i < 2000; i++) x = (Math.imul(x, 1103515245) + (x >>> 7)) | 0;
  return x;
}
function middle(x) { return leaf(x) + 1; }
function outer(x) { return middle(x) + 1; }
for (let i = 0; i < 200000; i++) globalThis.sink = outer(i);
