#pragma once

#include "core/json_writer.hpp"

#include <concepts>
#include <initializer_list>
#include <span>
#include <variant>

namespace clearwood {

/// A member of a JSON object. It borrows its strings, so it must be a temporary.
struct JsonMember {
    template <class T>
    JsonMember(std::string_view member_key, const T& member_value) : key(member_key) {
        if constexpr (std::is_arithmetic_v<T> && !std::same_as<T, bool>) {
            value = static_cast<double>(member_value);
        } else {
            value = member_value;
        }
    }

    std::string_view key;
    std::variant<double, bool, std::string_view, std::span<const std::string>> value;
};

/// Writes `members` into the open object of `json`, and returns `json`.
JsonWriter& write_json_members(JsonWriter& json, std::initializer_list<JsonMember> members);

}  // namespace clearwood
