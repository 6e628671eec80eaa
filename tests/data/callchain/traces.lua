-- SPDX-License-Identifier: MIT
-- Traces that call the collector and the interpreter's helpers, some of them in a coroutine.
local function work()
    local kept, sum = {}, 0
    for i = 1, 20000 do kept[i % 1000 + 1] = { i, tostring(i) } end
    for i = 1, 200000 do sum = (sum + i * 3.5) % 1009 + i % (i % 7 + 1) end
    return sum
end
while os.clock() < 0.4 do
    work()
    coroutine.wrap(work)()
end
