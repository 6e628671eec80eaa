// SPDX-License-Identifier: MIT
#pragma once

#include <memory>
#include <string>

namespace perfplug {

// A client of the servers in $DEBUGINFOD_URLS. Without that variable it does nothing.
class Debuginfod {
public:
    enum class Part { executable, debug_info };

    Debuginfod();
    ~Debuginfod();

    // The path of the file in the client's cache; empty if there is no server or no id to ask for.
    // Throws an Error that says why a request failed.
    std::string fetch(Part part, const std::string& build_id);

private:
    struct Client;
    std::unique_ptr<Client> client_;
    bool has_timed_out_ = false; // each further request would wait as long
};

} // namespace perfplug
