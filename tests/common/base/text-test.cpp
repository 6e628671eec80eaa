// SPDX-License-Identifier: MIT
#include "common/base/text.h"

#include "tests/support/unit-test.h"

using namespace perfplug;

TEST(printable_disarms_terminal_controls_and_keeps_utf8) {
    ASSERT_TEXT(printable("a\x1b[2J\n\x7f"), "a\\x1b[2J\\x0a\\x7f");
    ASSERT_TEXT(printable("\xc2\x9b"), "\\xc2\\x9b");
    ASSERT_TEXT(printable("größe 火"), "größe 火");
    ASSERT_TEXT(printable("cut \xe7\x81"), "cut \\xe7\\x81");
}

TEST(no_text_can_change_its_direction) {
    // In bytes, since compilers warn of such characters.
    ASSERT_TEXT(printable("a\xe2\x80\xae"), R"(a\xe2\x80\xae)");
    ASSERT_TEXT(printable("\xe2\x81\xa6\xd8\x9c\xe2\x80\xa8"),
                R"(\xe2\x81\xa6\xd8\x9c\xe2\x80\xa8)");
    ASSERT_TEXT(xml_text("\xe2\x80\x8f"), R"(\xe2\x80\x8f)");
}

TEST(xml_text_holds_no_markup) {
    ASSERT_TEXT(xml_text("<a b='&'>\x01"), "&lt;a b=&#39;&amp;&#39;&gt;\\x01");
}

TEST(split_forgives_blanks) {
    ck_assert((split(" a, b c,,d\r\n", ',') == std::vector<std::string_view>{"a", "b c", "d"}));
}

TEST(parse_number_takes_all_or_nothing) {
    ck_assert(parse_number<int>("12") == 12);
    ck_assert(!parse_number<int>("12x") && !parse_number<int>("") && !parse_number<uint8_t>("256"));
}
