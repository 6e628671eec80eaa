// SPDX-License-Identifier: MIT
#include "common/runtimes/live-name.h"

namespace perfplug {

FrameId LiveName::frame(const Host& host, uint64_t address, perfplug_role role) const {
    if (!id_) {
        std::vector<perfplug_symbol> symbols(functions_.size());
        for (size_t i = 0; i < symbols.size(); ++i) {
            symbols[i].size = sizeof(perfplug_symbol);
            symbols[i].name = functions_[i].name.c_str();
            symbols[i].file = functions_[i].file.empty() ? nullptr : functions_[i].file.c_str();
            symbols[i].line = functions_[i].line;
            symbols[i].offset = offset_;
            if (i > 0) symbols[i - 1].inlined_into = &symbols[i];
        }
        id_ = host.add_live_name(module_.c_str(), kind_, symbols.at(0));
    }
    return host.live_frame(*id_, address, role);
}

} // namespace perfplug
