// SPDX-License-Identifier: MIT
#include "common/disassembly/capstone.h"

#include <dlfcn.h>

#include "common/base/text.h"

namespace perfplug {
namespace {

struct Capstone {
    template <class Function>
    Function* find(const char* function) {
        void* address = library ? dlsym(library, function) : nullptr;
        is_loaded = is_loaded && address;
        return reinterpret_cast<Function*>(address);
    }

    std::string name = fmt::format("libcapstone.so.{}", CS_API_MAJOR);
    void* library = dlopen(name.c_str(), RTLD_NOW);
    bool is_loaded = true;
    decltype(&cs_open) open = find<decltype(cs_open)>("cs_open");
    decltype(&cs_close) close = find<decltype(cs_close)>("cs_close");
    decltype(&cs_disasm_iter) read = find<decltype(cs_disasm_iter)>("cs_disasm_iter");
};

const Capstone& capstone() {
    static const Capstone loaded;
    return loaded;
}

// It remembers what it has read, since Thumb's `it` changes the instructions that follow.
class CapstoneReader {
public:
    CapstoneReader(const InstructionSet& set, std::endian order) {
        const cs_mode mode =
            order == std::endian::big ? cs_mode(set.mode | CS_MODE_BIG_ENDIAN) : set.mode;
        if (set.arch && capstone().is_loaded) capstone().open(*set.arch, mode, &handle_);
    }
    CapstoneReader(const CapstoneReader&) = delete;
    ~CapstoneReader() {
        if (handle_) capstone().close(&handle_);
    }

    // Empty unless all the bytes are one instruction.
    std::string text_of(Bytes bytes, uint64_t address) const {
        const uint8_t* start = bytes.data();
        size_t left = bytes.size();
        cs_insn read{};
        if (!handle_ || !capstone().read(handle_, &start, &left, &address, &read) || left != 0)
            return "";
        return std::string(trim(fmt::format("{} {}", &read.mnemonic[0], trim(read.op_str))));
    }

private:
    csh handle_ = 0;
};

} // namespace

Disassembly disassemble_as(const InstructionSet& set, const Text& text) {
    const CapstoneReader reader(set, text.order);
    Disassembly all;
    for (size_t at = 0; at < text.bytes.size(); at += all.back().bytes.size()) {
        const uint64_t address = text.address + at;
        Bytes bytes = text.bytes.subspan(at);
        std::string read;
        if (bytes.size() >= set.unit) {
            const uint32_t first = set.unit == sizeof(uint16_t)
                                       ? load<uint16_t>(bytes.data(), text.order)
                                       : load<uint32_t>(bytes.data(), text.order);
            const size_t size = set.size_of(first);
            bytes = bytes.first(std::min(size, bytes.size()));
            if (bytes.size() == size && !set.is_misread(first))
                read = reader.text_of(bytes, address);
        }
        all.push_back(read.empty() ? encoding_of(address, bytes, text.order, set.unit)
                                   : InstructionText{address, bytes, std::move(read)});
    }
    return all;
}

InstructionText encoding_of(uint64_t address, Bytes bytes, std::endian order, size_t unit) {
    std::vector<uint8_t> digits(bytes.begin(), bytes.end());
    for (size_t at = 0; order == std::endian::little && at < digits.size(); at += unit)
        std::reverse(&digits[at], digits.data() + std::min(at + unit, digits.size()));
    return {address, bytes, ".inst 0x" + to_hex(digits), false};
}

Disassembly data_words(const Text& text) {
    Disassembly words = disassemble_as({}, text);
    for (InstructionText& word : words) {
        word.text.replace(0, word.text.find(' '), ".word");
        word.is_known = true;
    }
    return words;
}

std::string explain_encodings(size_t count) {
    return fmt::format(
        "only the encoding (.inst) is shown of {}{}", counted(count, "instruction"),
        capstone().is_loaded
            ? fmt::format(" that Capstone {}.{} can't read; try `objdump -d`", CS_API_MAJOR,
                          CS_API_MINOR)
            : fmt::format(", since {} can't be loaded; install it", capstone().name));
}

} // namespace perfplug
