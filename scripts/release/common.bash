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
