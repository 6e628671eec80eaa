// SPDX-License-Identifier: MIT
// Runs a copy of orders.js in each of V8's tiers, and one in a worker. A copy's file name says which.
const fs = require("fs"), v8 = require("v8"), vm = require("vm");
const { Worker, isMainThread, parentPort } = require("worker_threads");

const flags = ["--allow-natives-syntax", "--baseline-batch-compilation-threshold=1000000000"];
const has_maglev = process.config.variables.v8_enable_maglev;
if (has_maglev) flags.push("--maglev", "--invocation-count-for-turbofan=10000000");
if (isMainThread) flags.forEach(flag => v8.setFlagsFromString(flag));

// (func (export "spin") (param i32) (result i32) that counts down to 0)
const { spin } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(
  "0061736d0100000001060160017f017f03020100070801047370696e00000a1201100003402000" +
  "41016b22000d000b20000b", "hex"))).exports;

function copy(tier, before, after) {
  const source = fs.readFileSync(`${__dirname}/orders.js`, "utf8");
  const all = vm.compileFunction(source, ["spin"], { filename: `${tier}-orders.js` })(spin);
  all.forEach(new Function("f", before));
  for (let i = 0; i < 100; i++) all[0](i);
  all.forEach(new Function("f", after));
  return all[0];
}

// So that the closures stay where they are, however late a busy machine lets them be read.
function settle() {
  new Function("%CollectGarbage(0); %CollectGarbage(0)")();
}

function run(copies) {
  for (let x = 0; ;)
    for (const serve of copies)
      for (const end = Date.now() + 3; Date.now() < end;)
        for (let i = 0; i < 20; i++) x = serve(x);
}

if (isMainThread) {
  const never = "%NeverOptimizeFunction(f)", prepare = "%PrepareFunctionForOptimization(f)";
  const copies = [copy("interpreted", never, ""), copy("baseline", never, "%CompileBaseline(f)"),
                  copy("turbofan", prepare, "%OptimizeFunctionOnNextCall(f)")];
  if (has_maglev) copies.push(copy("maglev", prepare, "%OptimizeMaglevOnNextCall(f)"));
  new Worker(__filename).once("message", () => {
    settle();
    fs.writeSync(1, "ready\n");
    run(copies);
  });
} else {
  const serve = copy("worker", "", "");
  settle();
  parentPort.postMessage("ready");
  run([serve]);
}
