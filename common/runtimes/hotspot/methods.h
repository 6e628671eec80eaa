// SPDX-License-Identifier: MIT
// Java's methods, by the addresses of the JVM's objects for them.
#pragma once

#include "common/runtimes/hotspot/jvm.h"
#include "common/runtimes/live-name.h"

namespace perfplug::jvm {

struct Method {
    std::string name, file;
    uint64_t bytecode = 0, bytecode_size = 0; // a native method has none
    std::vector<LineStart> lines;

    LiveFunction at(std::optional<uint32_t> bci) const {
        return {name, file, bci ? line_at(lines, *bci) : 0};
    }
    bool operator==(const Method&) const = default;
};

SharedName java_name(std::vector<LiveFunction> functions);

class Methods {
public:
    explicit Methods(const Jvm& jvm);

    // A class may be unloaded, and another take its memory. So this reads the method again, unless
    // it did for a sample at or after `since`. The result lasts until the next call.
    const Method& at(uint64_t address, uint64_t since, uint64_t time);
    // For a frame that has nothing inlined. at() has just found the method.
    SharedName name(uint64_t address, uint32_t bci);

private:
    struct Entry {
        Method method;
        uint64_t read_at = 0;
        HashMap<uint32_t, SharedName> names_by_line{};
    };

    Method read(uint64_t address) const;
    std::string read_symbol(uint64_t address) const;
    std::string text_in_pool(uint64_t pool, uint64_t index) const;

    const Jvm& jvm_;
    const VmStructs& vm_ = jvm_.structs;

    const Field const_method_ = vm_.field({"Method::_constMethod"});
    const uint64_t const_method_size_ = vm_.size_of("ConstMethod");
    const Field pool_ = vm_.field({"ConstMethod::_constants"}),
                words_ = vm_.field({"ConstMethod::_constMethod_size"}),
                flags_ = vm_.field({"ConstMethod::_flags", "ConstMethod::_flags._flags"}),
                code_size_ = vm_.field({"ConstMethod::_code_size"}),
                name_index_ = vm_.field({"ConstMethod::_name_index"});
    const uint64_t has_lines_ = vm_.constant(
        {"ConstMethod::_has_linenumber_table", "ConstMethodFlags::_misc_has_linenumber_table"});

    const uint64_t pool_size_ = vm_.size_of("ConstantPool");
    const Field holder_ = vm_.field({"ConstantPool::_pool_holder"}),
                pool_length_ = vm_.field({"ConstantPool::_length"}),
                file_in_pool_ = vm_.find({"ConstantPool::_source_file_name_index"}),
                file_in_class_ = vm_.find({"InstanceKlass::_source_file_name_index"}),
                pool_of_class_ = vm_.field({"InstanceKlass::_constants"}),
                class_name_ = vm_.field({"Klass::_name"}),
                symbol_length_ = vm_.field({"Symbol::_length"}),
                symbol_body_ = vm_.field({"Symbol::_body"});

    HashMap<uint64_t, Entry> entries_;
    size_t kept_bytes_ = 0;
};

} // namespace perfplug::jvm
