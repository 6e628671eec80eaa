// SPDX-License-Identifier: MIT
// The loop itself is not exported, but hosts run their scripts through a protected call.
#include "common/runtimes/plain-interpreter.h"

namespace perfplug {

constexpr std::string_view lua_interpreter = "lua_pcallk", lua51_interpreter = "lua_pcall";
extern constexpr Runtime lua = plain_interpreter<lua_interpreter>("lua", "Lua");
extern constexpr Runtime lua51 = plain_interpreter<lua51_interpreter>("lua51", "Lua 5.1");

} // namespace perfplug
