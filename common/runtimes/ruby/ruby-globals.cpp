// SPDX-License-Identifier: MIT
#include "common/runtimes/ruby/ruby-globals.h"

namespace perfplug::cruby {

std::vector<uint64_t> Globals::words_of(std::string_view section_name) const {
    const Section* section = loaded_.elf.section(section_name);
    if (!section) fail("it has no section {}", section_name);
    const std::vector<uint8_t> bytes =
        loaded_.memory.bytes(loaded_.bias + section->header.sh_addr, section->header.sh_size);
    std::vector<uint64_t> words(bytes.size() / sizeof(uint64_t));
    for (size_t i = 0; i < words.size(); ++i)
        words[i] = load<uint64_t>(&bytes[i * sizeof(uint64_t)], std::endian::native);
    return words;
}

bool Globals::is_vm(uint64_t address) const try {
    const Object main_thread = objects_.object(loaded_.memory.word(address + vm::main_thread));
    return main_thread.at(thread::vm) == address &&
           main_thread.at(thread::ractor) == loaded_.memory.word(address + vm::main_ractor);
} catch (const Unverified&) {
    return false;
}

uint64_t Globals::vm() {
    if (vm_) return vm_;
    // Like all that malloc gives, it is aligned. That leaves out most IDs.
    constexpr uint64_t alignment = 16, lowest = 1 << 20;
    std::vector<uint64_t> words = words_of(".bss");
    std::erase_if(words, [](uint64_t word) { return word % alignment || word < lowest; });
    const auto found = std::ranges::find_if(words, [&](uint64_t word) { return is_vm(word); });
    verify(found != words.end(), "Ruby has started");
    return vm_ = *found;
}

// Pages of pairs, a string and its symbol, by serial number. An operator's ID is that number, and
// the others have four more bits.
std::string Globals::name_in(uint64_t id_table, uint64_t id) const {
    constexpr uint64_t page_size = 512, past_operators = 1024;
    const uint64_t serial = id < past_operators ? id : id >> 4;
    const uint64_t page = objects_.element(objects_.object(id_table), serial / page_size);
    return objects_.text(objects_.element(objects_.object(page), serial % page_size * 2));
}

bool Globals::is_id_table(uint64_t array) const try {
    return name_in(array, '+') == "+" && name_in(array, '~') == "~";
} catch (const Unverified&) {
    return false;
}

std::string Globals::name_of(uint64_t id) {
    if (!id_table_variable_) {
        const std::vector<uint64_t> words = words_of(".data");
        const auto found =
            std::ranges::find_if(words, [&](uint64_t word) { return is_id_table(word); });
        verify(found != words.end(), "Ruby has a table of symbols");
        id_table_variable_ = loaded_.bias + loaded_.elf.section(".data")->header.sh_addr +
                             (found - words.begin()) * sizeof(uint64_t);
    }
    return name_in(loaded_.memory.word(id_table_variable_), id);
}

} // namespace perfplug::cruby
