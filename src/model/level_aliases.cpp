#include "model/level_aliases.hpp"

#include "core/text.hpp"
#include "read/number.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace clearwood {
namespace {

std::map<std::string, std::int32_t> find_boolean_aliases(std::span<const std::string> levels) {
    constexpr auto spellings =
        std::to_array<std::string_view>({"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1", "0.0", "1.0"});
    std::map<std::string, std::int32_t> aliases;
    for (const auto [index, level] : std::views::enumerate(levels)) {
        const auto* spelling = std::ranges::find(spellings, fold_case(trim_whitespace(level)));
        for (const char alias : std::string_view((spelling - spellings.begin()) % 2 == 1 ? "1tT" : "0fF")) {
            if (spelling == spellings.end() || !aliases.emplace(std::string(1, alias), index).second) {
                return {};
            }
        }
    }
    return aliases;
}

}  // namespace

std::map<std::string, std::int32_t> find_level_aliases(std::span<const std::string> levels) {
    std::map<std::string, std::int32_t> aliases = find_boolean_aliases(levels);
    std::size_t width = 0;
    for (const auto [index, level] : std::views::enumerate(levels)) {
        if (!std::ranges::all_of(level, reading::is_digit)) {
            continue;
        }
        if (width > 0 && level.size() != width) {
            return {};
        }
        width = level.size();
        if (width > 1 && level.starts_with('0')) {
            aliases.emplace(level.substr(std::min(level.find_first_not_of('0'), width - 1)), index);
        }
    }
    return aliases;
}

}  // namespace clearwood
