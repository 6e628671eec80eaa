// SPDX-License-Identifier: MIT
#include "common/base/json.h"

// RapidJSON 1.1 adds to a null pointer to see whether an empty buffer has room.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#include <rapidjson/writer.h>
#pragma clang attribute pop
#else
#include <rapidjson/writer.h>
#endif

#include <cmath>

#include "common/base/text.h"

namespace perfplug {

struct JsonWriter::State {
    rapidjson::StringBuffer text;
    rapidjson::Writer<rapidjson::StringBuffer> writer{text};
    std::vector<Root> open;

    void write_key(std::string_view key) {
        if (open.back() == Root::object) write(key);
    }
    void begin(Root kind) {
        kind == Root::object ? writer.StartObject() : writer.StartArray();
        open.push_back(kind);
    }

    void write(std::monostate) { writer.Null(); }
    void write(bool flag) { writer.Bool(flag); }
    void write(std::signed_integral auto number) { writer.Int64(number); }
    void write(std::unsigned_integral auto number) { writer.Uint64(number); }
    void write(double number) {
        const double rounded = std::round(number * 1e4) / 1e4;
        std::isfinite(rounded) ? writer.Double(rounded) : writer.Null();
    }
    void write(std::string_view bytes) {
        const std::string valid = valid_utf8(bytes);
        writer.String(valid.data(), valid.size());
    }
};

JsonWriter::JsonWriter(Root root) : state_(std::make_unique<State>()) {
    state_->begin(root);
}

JsonWriter::~JsonWriter() = default;

void JsonWriter::add(std::string_view key, const JsonValue& value) {
    state_->write_key(key);
    std::visit([&](auto held) { state_->write(held); }, value);
}

void JsonWriter::add(JsonMembers members) {
    for (const auto& [key, value] : members) add(key, value);
}

void JsonWriter::add_address(std::string_view key, uint64_t address) {
    add(key, fmt::format("{:#x}", address));
}

void JsonWriter::add_document(std::string_view key, std::string_view document) {
    document = trim(document);
    state_->write_key(key);
    state_->writer.RawValue(document.data(), document.size(), rapidjson::kObjectType);
}

void JsonWriter::begin_object(std::string_view key) {
    const bool is_item = state_->open.back() == Root::array;
    state_->write_key(key);
    state_->begin(Root::object);
    if (!is_item) return;
    state_->text.Pop(1);
    for (const char c : {'\n', '{'}) state_->text.Put(c);
}

void JsonWriter::begin_array(std::string_view key) {
    state_->write_key(key);
    state_->begin(Root::array);
}

void JsonWriter::end() {
    state_->open.back() == Root::object ? state_->writer.EndObject() : state_->writer.EndArray();
    state_->open.pop_back();
}

void JsonWriter::add_object(std::string_view key, JsonMembers members) {
    begin_object(key);
    add(members);
    end();
}

// JSON allows characters that a terminal or an HTML parser would act on. Only strings have them.
std::string JsonWriter::take() {
    std::string_view rest(state_->text.GetString(), state_->text.GetSize());
    std::string safe;
    safe.reserve(rest.size() + 1);
    while (true) {
        const size_t plain =
            std::ranges::find_if(rest, [](uint8_t c) { return c == '<' || c > '~'; }) -
            rest.begin();
        safe += rest.substr(0, plain);
        rest.remove_prefix(plain);
        if (rest.empty()) break;
        const std::string_view character = rest.substr(0, character_length(rest));
        if (character == "<" || is_control_character(character))
            safe += fmt::format("\\u{:04x}", uint32_t(code_point(character)));
        else
            safe += character;
        rest.remove_prefix(character.size());
    }
    state_->text.Clear();
    return safe;
}

std::string JsonWriter::finish() {
    while (!state_->open.empty()) end();
    return take() + '\n';
}

} // namespace perfplug
