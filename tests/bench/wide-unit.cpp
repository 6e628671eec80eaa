// SPDX-License-Identifier: MIT
// 500 functions with inlined calls, and the debug information of many headers. Linked many times
// over, it makes a large library, which runs each function in turn while it is loaded.
#include <algorithm>
#include <filesystem>
#include <future>
#include <numeric>
#include <random>
#include <regex>
#include <utility>

namespace {

volatile unsigned sink;

template <unsigned N>
[[gnu::noinline]] void work() {
    std::minstd_rand random(sink + N);
    unsigned highest = 0;
    for (int i = 0; i < 20000; ++i) highest = std::max<unsigned>(highest, random() ^ N);
    sink = highest;
}

template <unsigned... N>
bool run_all(std::integer_sequence<unsigned, N...>) {
    for (const auto function : {work<N>...}) function();
    return true;
}

[[maybe_unused]] const bool has_run = run_all(std::make_integer_sequence<unsigned, 500>());

} // namespace
