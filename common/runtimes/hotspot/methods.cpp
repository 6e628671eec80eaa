// SPDX-License-Identifier: MIT
#include "common/runtimes/hotspot/methods.h"

#include "common/runtimes/hotspot/java-names.h"

namespace perfplug::jvm {
namespace {

constexpr size_t most_method_bytes = 8 << 20;

size_t bytes_for_name(const Method& method) {
    constexpr size_t overhead = 256;
    return overhead + method.name.size() + method.file.size();
}

} // namespace

SharedName java_name(std::vector<LiveFunction> functions) {
    return std::make_shared<LiveName>("[java]", PERFPLUG_MODULE_LANGUAGE, std::move(functions));
}

Methods::Methods(const Jvm& jvm) : jvm_(jvm) {}

std::string Methods::read_symbol(uint64_t address) const {
    constexpr size_t usual_size = 128, longest_name = 1024;
    address &= ~uint64_t{1}; // a tag in Java 8's pools
    std::vector<uint8_t> symbol(usual_size);
    symbol.resize(jvm_.memory.read_some(address, symbol));
    const uint64_t length = std::min<uint64_t>(symbol_length_.in(symbol), longest_name);
    if (symbol_body_.offset + length > symbol.size())
        symbol = jvm_.memory.bytes(address, symbol_body_.offset + length);
    const std::string_view text =
        text_of(Cursor(symbol, std::endian::native, symbol_body_.offset).take(length));
    verify(!text.empty() && text.find('\0') == text.npos, "a symbol is text");
    return std::string(text);
}

// A pool is followed by its entries.
std::string Methods::text_in_pool(uint64_t pool, uint64_t index) const {
    verify(index > 0 && index < pool_length_.of(jvm_.memory, pool), "a name is in its pool");
    return read_symbol(jvm_.memory.word(pool + pool_size_ + index * sizeof(uint64_t)));
}

// A ConstMethod is followed by its bytecode, and that by its lines.
Method Methods::read(uint64_t address) const {
    constexpr uint64_t word = sizeof(uint64_t), longest_line_table = 256 << 10;
    const ProcessMemory& memory = jvm_.memory;
    const uint64_t const_method = const_method_.of(memory, address);
    const std::vector<uint8_t> header = memory.bytes(const_method, const_method_size_);
    const uint64_t pool = pool_.in(header), holder = holder_.of(memory, pool);
    // A method that the JVM has made up, or that was redefined, has a pool of its own.
    const uint64_t holders_pool = pool_of_class_.of(memory, holder);
    verify(holders_pool == pool || holder_.of(memory, holders_pool) == holder,
           "a method belongs to a class");

    Method method;
    const std::string class_name = read_symbol(class_name_.of(memory, holder));
    method.name = method_name(class_name, text_in_pool(pool, name_index_.in(header)));
    method.bytecode = const_method + const_method_size_;
    method.bytecode_size = code_size_.in(header);
    const uint64_t end = const_method + words_.in(header)*word;
    const uint64_t lines = method.bytecode + method.bytecode_size;
    verify(lines <= end, "a method holds its bytecode");
    if (flags_.in(header)&has_lines_)
        method.lines = decode_lines(memory.bytes(lines, std::min(end - lines, longest_line_table)),
                                    jvm_.number_code);
    const uint64_t file = file_in_pool_    ? file_in_pool_.of(memory, holders_pool)
                          : file_in_class_ ? file_in_class_.of(memory, holder)
                                           : 0;
    if (file) method.file = source_path(class_name, text_in_pool(holders_pool, file));
    // A generated class has a made-up file, such as LambdaForm$MH.
    if (method.lines.empty() && method.file.find('.') == std::string::npos) method.file.clear();
    return method;
}

const Method& Methods::at(uint64_t address, uint64_t since, uint64_t time) {
    if (kept_bytes_ > most_method_bytes) {
        entries_.clear();
        kept_bytes_ = 0;
    }
    const auto found = entries_.find(address);
    Entry* known = found == entries_.end() ? nullptr : &found->second;
    if (known && known->read_at >= since) return known->method;
    if (known) known->read_at = time;
    // If it has gone, or the whole process has, that was after the sample.
    std::optional<Method> method = unless_unverified([&] { return read(address); });
    if (known && (!method || *method == known->method)) return known->method;
    verify(method.has_value(), "a frame has a method");
    kept_bytes_ += bytes_for_name(*method) + method->lines.size() * sizeof(LineStart);
    return (entries_[address] = {std::move(*method), time}).method;
}

SharedName Methods::name(uint64_t address, uint32_t bci) {
    Entry& known = entries_.at(address);
    SharedName& name = known.names_by_line[line_at(known.method.lines, bci)];
    if (!name) {
        name = java_name({known.method.at(bci)});
        kept_bytes_ += bytes_for_name(known.method);
    }
    return name;
}

} // namespace perfplug::jvm
