// SPDX-License-Identifier: MIT
#include "common/symbols/symbol-lines.h"
#include "plugins/record/jit/code-list.h"

namespace perfplug::record {
namespace {

// A line that is not "START SIZE name" is skipped.
class PerfMapFormat final : public ListFormat {
public:
    void scan(const GrowingFile& file, uint64_t& position, GrowingFile::Growth growth,
              bool is_finished, const Visit& visit) override {
        constexpr uint64_t longest_line = 1 << 20;
        while (position < growth.size) {
            std::string text = file.read(position, std::min(growth.size - position, longest_line));
            const size_t whole = text.rfind('\n') + 1;
            if (!whole && text.size() == longest_line) fail("a line is too long");
            if (!is_finished || position + text.size() < growth.size) text.resize(whole);
            if (text.empty()) return;
            scan_lines(text, position, growth.after, visit);
            position += text.size();
        }
    }

    LiveFunction function_at(const GrowingFile& file, const ListedCode& code,
                             uint64_t) const override {
        const std::string name = file.read(code.entry.position, code.entry.size);
        return {name.substr(0, name.find('\0'))};
    }

private:
    static void scan_lines(std::string& text, uint64_t position, uint64_t since,
                           const Visit& visit) {
        for (SymbolLines lines(text); lines.next();) {
            const auto start = lines.hex_number(), size = lines.hex_number();
            const std::string_view name = lines.rest();
            if (start && size && !name.empty())
                visit({*start,
                       std::max<uint64_t>(*size, 1),
                       since,
                       {position + (name.data() - text.data()), name.size()}});
        }
    }
};

} // namespace

std::unique_ptr<ListFormat> perf_map_format() {
    return std::make_unique<PerfMapFormat>();
}

} // namespace perfplug::record
