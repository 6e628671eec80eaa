// SPDX-License-Identifier: MIT
#include "common/terminal/fit.h"

#include "tests/support/unit-test.h"

using namespace perfplug;

TEST(width_is_in_columns) {
    ck_assert_uint_eq(width_of("größe"), 5);
    ck_assert_uint_eq(width_of("火🔥"), 4);
    ck_assert_uint_eq(width_of("e\xcc\x81"), 1);
}

TEST(no_cut_splits_a_character_or_passes_the_width) {
    ASSERT_TEXT(cut_end("火火火火", 6), "火...");
    ASSERT_TEXT(cut_middle("一二三四五六七八", 10), "一...七八");
    for (size_t width = 0; width < 30; ++width)
        for (const auto cut : {cut_end, cut_middle, cut_name})
            ck_assert_uint_le(width_of(cut("火<a<火>, b>::größe<<>>>::火", width)), width);
}

TEST(the_deepest_arguments_go_first_and_then_the_middle) {
    constexpr const char* name = "std::map<int, std::vector<std::string>>::find<long>";
    ASSERT_TEXT(cut_name(name, 51), name);
    ASSERT_TEXT(cut_name(name, 50), "std::map<int, std::vector<...>>::find<long>");
    ASSERT_TEXT(cut_name(name, 30), "std::map<...>::find<...>");
    ASSERT_TEXT(cut_name(name, 20), "std::...>::find<...>");
}

TEST(operators_are_no_brackets) {
    ASSERT_TEXT(without_arguments("a<b>::operator<", 0, ""), "a::operator<");
    ASSERT_TEXT(without_arguments("operator<< <char>", 0, "<>"), "operator<< <>");
    ASSERT_TEXT(without_arguments("a<&b::operator>>, c>::operator->", 0, ""), "a::operator->");
    ASSERT_TEXT(without_arguments("a<b>::operator<=><c>", 0, ""), "a::operator<=>");
}

TEST(rust_keeps_the_type_of_a_method) {
    ASSERT_TEXT(without_arguments("<Vec<T,A> as Drop>::drop", 0, ""), "<Vec as Drop>::drop");
    ASSERT_TEXT(without_arguments("fmt::<impl Debug for Box<T>>::fmt", 0, ""),
                "fmt::<impl Debug for Box>::fmt");
    ASSERT_TEXT(without_arguments("call<fn(u8) -> u8>::go", 0, ""), "call::go");
}
