#include "render/json_members.hpp"

namespace clearwood {

JsonWriter& write_json_members(JsonWriter& json, std::initializer_list<JsonMember> members) {
    for (const auto& [key, value] : members) {
        json.write_key(key);
        if (const auto* number = std::get_if<double>(&value)) {
            json.write_number(*number);
        } else if (const auto* flag = std::get_if<bool>(&value)) {
            json.write_literal(*flag ? "true" : "false");
        } else if (const auto* text = std::get_if<std::string_view>(&value)) {
            json.write_string(*text);
        } else {
            json.write_array(std::get<std::span<const std::string>>(value),
                             [&](const std::string& item) { json.write_string(item); });
        }
    }
    return json;
}

}  // namespace clearwood
