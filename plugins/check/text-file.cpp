// SPDX-License-Identifier: MIT
#include "plugins/check/text-file.h"

#include <fcntl.h>

#include <cerrno>

#include "common/base/file.h"
#include "common/base/text.h"

namespace perfplug::check {

void for_each_line(const std::string& path, uint64_t largest_size,
                   const std::function<void(unsigned, std::string_view)>& visit) {
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) fail("{}: {}", path, std::strerror(errno));
    const std::string content = read_all(file, path, largest_size);
    if (content.find('\0') != content.npos) fail("{}: not a text file; save it as UTF-8", path);

    std::string_view rest = without_byte_order_mark(content);
    for (unsigned number = 1; !rest.empty(); ++number) {
        std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
        rest.remove_prefix(line.size());
        rest.remove_prefix(rest.starts_with("\r\n") ? 2 : !rest.empty());
        line = trim(line);
        if (!line.empty() && !line.starts_with('#')) visit(number, line);
    }
}

} // namespace perfplug::check
