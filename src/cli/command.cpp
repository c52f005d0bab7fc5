#include "cli/command.hpp"

#include "cli/console.hpp"
#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"

#include <climits>

namespace clearwood::cli {

std::vector<std::string> split_escaped(std::string_view text, char separator) {
    std::vector<std::string> tokens(1);
    for (const char character : text) {
        if (character != separator) {
            tokens.back() += character;
        } else if (tokens.back().ends_with('\\')) {
            tokens.back().back() = character;
        } else {
            tokens.emplace_back();
        }
    }
    return tokens;
}

std::vector<std::string> ParsedArguments::get_strings(std::string_view name) const {
    const auto entry = values.find(name);
    return entry == values.end() ? std::vector<std::string>() : entry->second;
}

std::vector<std::string> ParsedArguments::get_name_list(std::string_view name) const {
    std::vector<std::string> names;
    for (const std::string& list : get_strings(name)) {
        for (const std::string& token : split_escaped(list, ',')) {
            names.emplace_back(trim_whitespace(token));
        }
    }
    return names;
}

std::optional<int> ParsedArguments::get_count(std::string_view name) const {
    if (!contains(name)) {
        return {};
    }
    const std::int64_t value = parse_integer(get_string(name)).value_or(-1);
    if (value < 0 || value > INT_MAX) {
        throw_usage_error("--{} must be a non-negative integer, not {}", name, quote_string(get_string(name)));
    }
    return static_cast<int>(value);
}

std::optional<double> ParsedArguments::get_number(std::string_view name) const {
    const std::optional<double> number = parse_double(get_string(name));
    if (contains(name) && !number) {
        throw_usage_error("--{} must be a finite number, not {}", name, quote_string(get_string(name)));
    }
    return number;
}

std::vector<std::int32_t> ParsedArguments::get_node_numbers(std::string_view name) const {
    std::vector<std::int32_t> nodes;
    for (const std::string& token : get_name_list(name)) {
        const std::int64_t number = parse_integer(token).value_or(-1);
        if (number < 0 || number > INT32_MAX) {
            throw_usage_error("--{} must list node numbers, as in 16,17, not {}", name, quote_string(token));
        }
        nodes.push_back(static_cast<std::int32_t>(number));
    }
    return nodes;
}

void ParsedArguments::check_mutually_exclusive(std::string_view first, std::string_view second) const {
    if (contains(first) && contains(second)) {
        throw_usage_error("--{} and --{} are mutually exclusive", first, second);
    }
}

void ParsedArguments::report_ignored(bool is_ignored, std::initializer_list<std::string_view> names,
                                     std::string_view reason) const {
    for (const std::string_view name : names) {
        if (is_ignored && contains(name)) {
            print_diagnostic("note", format_text("Ignored --{}, which {}.", name, reason));
        }
    }
}

}  // namespace clearwood::cli
