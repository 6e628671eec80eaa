EXTRA_DIST += scripts/build scripts/install-packages scripts/test debian/control
