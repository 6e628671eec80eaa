# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the trials in this folder share. Each works on the committed tree, in a folder of its own
# outside the checkout: below $TRIAL_DIR, where downloads are kept for the next run, if that is set.
set -Eeuo pipefail
trap 'echo "$0: failed: $BASH_COMMAND" >&2' ERR
source=$(realpath "$(dirname "$0")/../..")
export JOBS=${JOBS:-$(nproc)}

if [[ ${TRIAL_DIR-} ]]; then
    mkdir -p "$TRIAL_DIR/${0##*/}"
    work=$(realpath "$TRIAL_DIR/${0##*/}")
else
    work=$(mktemp -d)
    trap 'rm -rf --one-file-system "$work"' EXIT
fi
cd "$work"
"$source/scripts/install-packages" release

# Usage: fresh_clone FOLDER
fresh_clone() {
    rm -rf "$1"
    git clone --quiet --no-hardlinks "$source" "$1"
}

# Usage: make_tarball. Leaves perfplug-VERSION.tar.xz in the working folder, and sets `version`.
make_tarball() {
    rm -f perfplug-*.tar.xz
    (configure_clone dist && make -s dist >/dev/null && mv perfplug-*.tar.xz ../..)
    # shellcheck disable=SC2034 # for the trials
    version=$(basename perfplug-*.tar.xz .tar.xz | cut -d- -f2)
}

# Usage: configure_clone FOLDER CONFIGURE_ARGUMENT... Leaves the shell in FOLDER/build.
configure_clone() {
    fresh_clone "$1"
    autoreconf --install "$1" >/dev/null 2>&1
    mkdir "$1/build"
    cd "$1/build"
    ../configure --quiet --enable-unity CXXFLAGS="${CXXFLAGS:--O2} -Werror" "${@:2}"
}

# Usage: unpack_packages DEBIAN_ARCHITECTURE FOLDER PACKAGE... With all that they depend on.
unpack_packages() {
    local state=$2/apt
    mkdir -p "$state"/{lists,archives}/partial
    local apt=(apt-get -qq -o APT::Architecture="$1" -o APT::Architectures="$1" -o APT::Sandbox::User=root
        -o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state")
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends --yes "${@:3}"
    for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$2"; done
}

# Usage: unpack_libraries DEBIAN_ARCHITECTURE FOLDER
unpack_libraries() {
    local libraries
    mapfile -t libraries < <(sed -nE 's/^ ([a-z0-9]+-dev|check),$/\1/p' "$source/debian/control")
    unpack_packages "$@" "${libraries[@]}" linux-perf # for its header
    find "$2" -type l -lname '/*' -printf '%l\0%p\0' | while IFS= read -rd '' target && IFS= read -rd '' link; do
        ln -sfn "$2$target" "$link"
    done
    touch "$2/complete"
}

# Usage: configure_for ppc64el|arm64. Like configure_clone; sets `triplet`, `qemu` and the libraries' `root`.
configure_for() {
    # shellcheck disable=SC2034 # for the trials
    case $1 in
    ppc64el) triplet=powerpc64le-linux-gnu qemu=qemu-ppc64le ;;
    arm64) triplet=aarch64-linux-gnu qemu=qemu-aarch64 ;;
    *) echo "$0: there is no cross build for $1" >&2 && exit 2 ;;
    esac
    root=$work/root-$1
    [[ -e $root/complete ]] || unpack_libraries "$1" "$root"
    export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/$triplet/pkgconfig:$root/usr/share/pkgconfig
    configure_clone "$work/$1" --host="$triplet" PKG_CONFIG="$(command -v pkg-config)" \
        CC="$triplet-gcc --sysroot=$root" CXX="$triplet-g++ --sysroot=$root"
}

# Usage: copy_libraries FILE FOLDER. All that it needs, from $root.
copy_libraries() {
    local name
    for name in $(readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
        [[ -e $2/$name || -e $2/perfplug/$name ]] && continue
        cp -L "$(find "$root"/{,usr/}lib/"$triplet"/ "/usr/$triplet/lib" -name "$name" -print -quit)" "$2"
        copy_libraries "$2/$name" "$2"
    done
}

# Usage: install_for_guest FOLDER. Builds what is configured here, and installs it with its libraries.
install_for_guest() {
    rm -rf "$1"
    make -s -j"$JOBS" install-strip DESTDIR="$1" >/dev/null
    for file in $(find "$1" -name '*.so*' -type f) "$1/usr/local/bin/perfplug"; do
        copy_libraries "$file" "$1/usr/local/lib"
    done
}
