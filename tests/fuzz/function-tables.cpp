// SPDX-License-Identifier: MIT
// The input is an ELF file with a runtime's table of functions.
#include <cstdlib>

#include "common/runtimes/runtime.h"

using namespace perfplug;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
    const ElfFile file = ElfFile::from_memory({data, data + size}, "input");
    runtime_in(file.view());
    const std::unique_ptr<FunctionTable> table = read_function_table(file.view());
    if (!table) return 0;
    for (const TabledFunction& function : table->functions()) {
        if (std::strlen(function.name.data()) != function.name.size()) std::abort();
        for (const uint64_t address : {function.start, function.end - 1}) {
            table->role_at(address);
            table->shape_at(address);
            for (const TabledSource& source : table->source_at(address))
                if (std::strlen(source.function.data()) != source.function.size()) std::abort();
        }
    }
    return 0;
} catch (const Error&) {
    return 0;
}
