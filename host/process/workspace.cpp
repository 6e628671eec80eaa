// SPDX-License-Identifier: MIT
#include "host/process/workspace.h"

#include <sys/stat.h>

#include "common/base/text.h"

namespace perfplug {
namespace {

SearchOptions search_options(const Options& options, Messages& messages, Memory& memory) {
    for (const char* name : {"kallsyms", "vmlinux", "guestkallsyms", "guestvmlinux"})
        if (struct stat status{}; options.has(name) && stat(options.last(name), &status) != 0)
            fail("--{} {}: {}", name, options.last(name), std::strerror(errno));
    SearchOptions search;
    search.places = SearchPlaces::from_options([&](const char* name) {
        std::vector<std::string> values;
        while (const char* value = options.at(name, values.size())) values.emplace_back(value);
        return values;
    });
    search.kallsyms = options.text("kallsyms");
    search.vmlinux = options.text("vmlinux");
    search.warn = [&messages](const std::string& text) { messages.say(PERFPLUG_WARNING, text); };
    search.trace = [&messages](const std::string& text) { messages.say(PERFPLUG_DEBUG, text); };
    search.reserve_memory = [&memory](uint64_t size) { return memory.reserve(size); };
    search.demangle = !options.overrides("no-demangle", "demangle");
    return search;
}

unsigned job_count(const Options& options) {
    if (!options.has("jobs")) return usable_cpus();
    const unsigned jobs = parse_number<unsigned>(trim(options.last("jobs"))).value_or(0);
    if (jobs == 0) fail_usage("-j {}: give a number of threads, 1 or more", options.last("jobs"));
    return jobs;
}

uint64_t memory_limit(const Options& options) {
    constexpr uint32_t default_mebibytes = 4096;
    const char* given = options.last("max-memory");
    const uint32_t mebibytes =
        given ? parse_number<uint32_t>(trim(given)).value_or(0) : default_mebibytes;
    if (mebibytes == 0) fail_usage("--max-memory {}: give a number of MiB, 1 or more", given);
    return uint64_t{mebibytes} << 20;
}

} // namespace

Workspace::Workspace(const Options& options, Messages& messages)
    : options(options),
      messages(messages),
      workers(job_count(options) - 1),
      memory(memory_limit(options), &workers),
      search(search_options(options, messages, memory)) {}

void Workspace::close_binaries_but(const HashSet<const perfplug_module*>& in_use) {
    HashSet<const Binary*> kept;
    for (Module& module : modules.all()) {
        if (module.kind != PERFPLUG_MODULE_USER || !module.binary.value_or(nullptr)) continue;
        if (in_use.contains(&module))
            kept.insert(*module.binary);
        else
            module.binary.reset();
    }
    link_maps.clear();
    memory.release(binaries.close_all_but(kept));
}

} // namespace perfplug
