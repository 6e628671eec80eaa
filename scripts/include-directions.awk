# SPDX-License-Identifier: MIT
# Includes run one way: plugins, host and arch -> common -> include. Prints those that don't.

# The project's headers that a file may include, as a regular expression.
function allowed(file,    part, everywhere, layers) {
    split(file, part, "/")
    everywhere = "^(perfplug/plugin\\.h|config\\.h|common/"
    if (part[1] == "include" || part[1] == "examples") return "^perfplug/"
    if (part[1] == "common") return everywhere ")"
    if (file ~ /^arch\/[^\/]*$/) return everywhere "|arch/)"
    # A 32-bit architecture and its 64-bit sibling share a kernel, and may share instructions.
    if (file ~ /^arch\/(x86|i386)\//) return everywhere "|arch/(x86|i386)/)"
    if (file ~ /^arch\/arm64\//) return everywhere "|arch/arm(64)?/)"
    if (part[1] == "arch") return everywhere "|arch/" part[2] "/)"
    if (part[1] == "plugins") return everywhere "|plugins/" part[2] "/)"
    # The front ends are built on libperfplug's public header, like anyone's host.
    if (file ~ /^host\/(cli|dlfilter)\//) return everywhere "|perfplug/|host/" part[2] "/)"
    # Each of libperfplug's folders may include itself and those after it.
    layers = "api|session|stacks|process|loader|output|options|base"
    layers = substr(layers, index(layers, part[2]))
    if (part[1] == "host") return everywhere "|perfplug/|host/(" layers ")/)"
    return "."
}

/^ *# *include *("|<(perfplug|common|arch|host|plugins|tests)\/)/ {
    split($0, word, /["<>]/)
    if (word[2] !~ allowed(FILENAME) || word[2] ~ /\.\.\//) {
        print FILENAME ":" FNR ": may not include " word[2]
        status = 1
    }
}

END { exit status }
