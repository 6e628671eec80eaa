// SPDX-License-Identifier: MIT
// A CPU-bound C++ program with deep, varied, heavily inlined stacks, to make large recordings of.
// Usage: workload SECONDS
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

std::mt19937 rng(1);

std::string word() {
    std::string text(3 + rng() % 9, ' ');
    for (char& c : text) c = static_cast<char>('a' + rng() % 12);
    return text;
}

[[gnu::noinline]] size_t match() {
    const std::regex pattern("(a|b)+[c-f]*(g|h.)?" + word().substr(0, 1));
    size_t hits = 0;
    for (int i = 0; i < 20; ++i) hits += std::regex_search(word(), pattern);
    return hits;
}

[[gnu::noinline]] size_t tally() {
    std::map<std::string, std::unordered_map<int, int>> table;
    for (int i = 0; i < 150; ++i) ++table[word()][i % 7];
    return table.size();
}

[[gnu::noinline]] size_t order() {
    std::vector<std::string> words(200);
    std::generate(words.begin(), words.end(), word);
    std::stable_sort(words.begin(), words.end());
    return words.front().size();
}

[[gnu::noinline]] size_t write_out() {
    std::ostringstream out;
    for (int i = 0; i < 40; ++i) out << word() << ' ' << i * 0.37 << '\n';
    size_t total = 0;
    for (int i = 0; i < 20; ++i) {
        const int fd = open("/dev/null", O_WRONLY);
        total += write(fd, out.str().data(), 64);
        close(fd);
    }
    return total;
}

template <int Level>
[[gnu::noinline]] size_t descend() {
    if constexpr (Level == 0) {
        constexpr size_t (*jobs[])() = {match, tally, order, write_out};
        return jobs[rng() % 4]() + 1;
    } else if constexpr (Level == 1) {
        return descend<0>() + 1;
    } else {
        return (rng() % 4 ? descend<Level - 1>() : descend<Level - 2>()) + Level;
    }
}

} // namespace

int main(int argc, char** argv) {
    const auto end =
        std::chrono::steady_clock::now() + std::chrono::seconds(argc > 1 ? atoi(argv[1]) : 10);
    size_t sum = 0;
    while (std::chrono::steady_clock::now() < end) sum += descend<16>();
    return std::printf("%zu\n", sum) < 0;
}
