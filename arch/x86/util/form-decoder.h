// SPDX-License-Identifier: MIT
// Zydis, behind a cache. A large program has millions of instructions but few forms: the bytes
// before the displacement and immediate decide all the rest. So Zydis sees each form once, and a
// trie over those bytes answers after that, several times faster.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "arch/x86/util/form.h"

namespace perfplug::x86 {

class FormDecoder {
public:
    explicit FormDecoder(Mode mode = Mode::bits64) : mode_(mode) { forget(); }

    // This thread's own.
    static FormDecoder& shared(Mode mode);

    // `bytes` is not empty. What can't be decoded is one byte of Op::invalid.
    DecodedInstruction decode(Bytes bytes, uint64_t address) {
        uint32_t node = 0;
        for (const uint8_t byte : bytes) {
            node = nodes_[node][byte];
            if (node == absent) break;
            if (node < first_leaf) continue;
            const Form& form = forms_[node - first_leaf];
            if (form.length > bytes.size()) break;
            return {form, bytes.data(), address};
        }
        return {learn(bytes), bytes.data(), address};
    }

    // Calls visit(instruction) for each in turn.
    template <class Visit>
    void sweep(Bytes bytes, uint64_t address, const Visit& visit) {
        for (size_t offset = 0; offset < bytes.size();) {
            const DecodedInstruction instruction = decode(bytes.subspan(offset), address + offset);
            offset += instruction.length;
            visit(instruction);
        }
    }

private:
    // A link leads to a node, or from first_leaf up to a form. Short links keep the trie in cache.
    using Link = uint16_t;
    static constexpr Link absent = 0, first_leaf = 1U << 15;

    Form learn(Bytes bytes);
    void forget();

    Mode mode_;
    std::vector<std::array<Link, 256>> nodes_;
    std::vector<Form> forms_;
};

inline DecodedInstruction decode_one(Bytes bytes, uint64_t address, Mode mode = Mode::bits64) {
    return FormDecoder::shared(mode).decode(bytes, address);
}

// In AT&T syntax, with `target` in place of the address that it refers to, unless that is empty.
std::string disassemble_with_name(Bytes bytes, std::string_view target);

} // namespace perfplug::x86
