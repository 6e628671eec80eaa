// SPDX-License-Identifier: MIT
// Has the call graph of edges.txt, in two threads. The argument is how many seconds it runs.
const { Worker, isMainThread, workerData } = require("worker_threads");

let kept = null;

function checksum(x) {
  for (let i = 0; i < 3000; i++) x = (Math.imul(x, 1103515245) + (x >>> 7)) | 0;
  return x;
}
function parse(x) { return checksum(x) ^ checksum(x + 1); }
function descend(x, depth) { return (depth === 1 ? checksum(x) : descend(x, depth - 1)) ^ 1; }
function store(x) {
  let list = null;
  for (let i = 0; i < 100; i++) list = { next: list, data: [x, i, x, i] };
  kept = list;
  return kept.data[1];
}
function weigh(x) {
  for (let i = 0; i < 400; i++) x = (Math.imul(x, 31) + (x >> 3)) | 0;
  return x;
}
function compare(key, value) { return key === "" ? value : weigh(value) & 1; }
// V8's C++ calls the replacer.
function sort_all(x) { return JSON.stringify([x, x >> 1, x >> 2, x >> 3, x >> 4], compare).length; }
function serve(x) { return parse(x) ^ store(x) ^ sort_all(x) ^ descend(x, 3); }
function worker(end) {
  let x = 1;
  while (Date.now() < end) for (let i = 0; i < 200; i++) x = (x + serve(x)) | 0;
}

const end = isMainThread ? Date.now() + 1000 * Number(process.argv[2]) : workerData;
if (isMainThread) new Worker(__filename, { workerData: end });
worker(end);
