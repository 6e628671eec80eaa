// SPDX-License-Identifier: MIT
#include "tests/support/unit-test.h"

#include <cstdio>
#include <cstdlib>

namespace perfplug::test {
namespace {

Suite* all_tests() {
    static Suite* const suite = suite_create("perfplug");
    return suite;
}

} // namespace

// A case for each test, so that CK_RUN_CASE=name runs one.
bool add_test(const TTest* test) {
    TCase* single = tcase_create(test->name);
    tcase_set_timeout(single, 120);
    tcase_add_test(single, test);
    suite_add_tcase(all_tests(), single);
    return true;
}

bool need(const char* program) {
    if (std::system(("command -v " + std::string(program) + " >/dev/null").c_str()) == 0)
        return true;
    std::printf("1..0 # SKIP %s is not installed\n", program);
    std::exit(EXIT_SUCCESS);
}

std::string source_path(std::string_view relative) {
    const char* root = std::getenv("PERFPLUG_SOURCE_DIR");
    return std::string(root ? root : "..") + "/" + std::string(relative);
}

} // namespace perfplug::test

int main() {
    SRunner* runner = srunner_create(perfplug::test::all_tests());
    srunner_set_tap(runner, "-");
    srunner_run_all(runner, CK_SILENT);
    const int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
