# SPDX-License-Identifier: MIT
# Turns a page into a C++ string literal, with its style sheets and scripts written into it.

function copy(tag, name,    path, line, status) {
    path = FILENAME
    sub(/[^\/]*$/, name, path)
    print "<" tag ">"
    while ((status = (getline line < path)) > 0) print line
    if (status < 0) {
        print "embed.awk: cannot read " path > "/dev/stderr"
        exit 1
    }
    print "</" tag ">"
}

BEGIN { FS = "\""; printf "R\"embedded(" }
/^<link rel="stylesheet" href=/ { copy("style", $4); next }
/^<script src=/ { copy("script", $2); next }
{ print }
END { print ")embedded\"" }
