# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# How the recorded programs are built. The working folder must be this one.

declare -A tool_prefix=([ppc64le]=powerpc64le-linux-gnu- [arm64]=aarch64-linux-gnu-
    [i386]=i686-linux-gnu- [s390x]=s390x-linux-gnu-)
declare -A own_flag=([i386]=-momit-leaf-frame-pointer [s390x]=-mbackchain)

# Usage: compile FOLDER OUTPUT BUILD_ID
compile() {
    "${tool_prefix[$1]}gcc" ${own_flag[$1]:+"${own_flag[$1]}"} -O2 -g -Wall -fno-omit-frame-pointer -static -nostdlib \
        -no-pie -fno-pie "-Wl,--build-id=$3" -Wl,-z,max-page-size=65536 "-ffile-prefix-map=$PWD=." \
        -o "$2" server.c
}

# Usage: identify FOLDER PROGRAM. Prints its build id, and a digest of all that it loads.
identify() {
    local image
    image=$(mktemp)
    "${tool_prefix[$1]}objcopy" -O binary "$2" "$image"
    echo "$("${tool_prefix[$1]}readelf" -n "$2" | sed -n 's/.*Build ID: //p') $(sha256sum <"$image" | cut -c -64)"
    rm "$image"
}
