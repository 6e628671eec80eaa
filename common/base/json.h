// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

namespace perfplug {

// A double is rounded to four decimals. Text may be any bytes: a stray one reads \xNN.
using JsonValue = std::variant<std::monostate, bool, int32_t, uint32_t, int64_t, uint64_t, double,
                               std::string_view>;
using JsonMembers = std::initializer_list<std::pair<std::string_view, JsonValue>>;

constexpr JsonValue json_null;

inline JsonValue text_or_null(std::string_view text) {
    return text.empty() ? json_null : text;
}

// Writes one document, which is safe on a terminal and inside <script>. Each object in an array
// starts a line, for grep and diff. Within an array, keys are ignored.
class JsonWriter {
public:
    enum class Root : uint8_t { object, array };

    explicit JsonWriter(Root root = Root::object);
    ~JsonWriter();

    void add(std::string_view key, const JsonValue& value);
    void add(JsonMembers members);
    // As a string, since a kernel's addresses are too large for JavaScript's numbers.
    void add_address(std::string_view key, uint64_t address);
    // What another writer has finished.
    void add_document(std::string_view key, std::string_view document);

    void begin_object(std::string_view key = {});
    void begin_array(std::string_view key);
    void end();

    void add_object(std::string_view key, JsonMembers members);
    void add_array(std::string_view key, const auto& values) {
        begin_array(key);
        for (const auto& value : values) add({}, value);
        end();
    }
    // An array with an object for each item.
    void add_objects(std::string_view key, const auto& items, auto add_members_of) {
        begin_array(key);
        for (const auto& item : items) {
            begin_object();
            add_members_of(item);
            end();
        }
        end();
    }

    // The text since the last call.
    std::string take();
    // Likewise, after ending all that is open, and the line.
    std::string finish();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace perfplug
