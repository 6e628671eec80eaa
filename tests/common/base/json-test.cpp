// SPDX-License-Identifier: MIT
#include "common/base/json.h"

#include <cmath>

#include "tests/support/unit-test.h"

using namespace perfplug;

static std::string array_of(std::initializer_list<JsonValue> values) {
    JsonWriter json(JsonWriter::Root::array);
    for (const JsonValue& value : values) json.add({}, value);
    return json.finish();
}

TEST(json_cannot_close_a_script_element) {
    ASSERT_TEXT(array_of({"</script><!--"}), "[\"\\u003c/script>\\u003c!--\"]\n");
}

TEST(json_takes_any_bytes) {
    ASSERT_TEXT(array_of({std::string_view("\"\\\n\0\xff\xe7\x81", 7)}),
                R"(["\"\\\n\u0000\\xff\\xe7\\x81"])"
                "\n");
    ASSERT_TEXT(array_of({"\xe2\x80\xae\xc2\x9b\x7f"}), "[\"\\u202e\\u009b\\u007f\"]\n");
    ASSERT_TEXT(array_of({"שלום … 🔥"}), "[\"שלום … 🔥\"]\n");
}

TEST(json_numbers_are_exact_or_rounded_or_null) {
    ASSERT_TEXT(array_of({UINT64_MAX, -1, 200.0 / 3, 25.0, double(NAN), true, json_null}),
                "[18446744073709551615,-1,66.6667,25.0,null,true,null]\n");
}

TEST(json_may_be_taken_in_pieces) {
    JsonWriter json;
    json.begin_array("rows");
    json.add_object({}, {{"a", 1}});
    ASSERT_TEXT(json.take(), "{\"rows\":[\n{\"a\":1}");
    json.add_object({}, {{"a", 2}});
    json.end();
    json.add_document("more", array_of({"<"}));
    ASSERT_TEXT(json.finish(), ",\n{\"a\":2}],\"more\":[\"\\u003c\"]}\n");
}
