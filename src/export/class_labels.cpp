#include "export/class_labels.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"

#include <array>
#include <numeric>
#include <tuple>

namespace clearwood {
namespace {

bool has_numeric_label_type(const Schema& schema) {
    return std::ranges::any_of(std::array{"int", "uint", "float", "object[integer", "object[floating",
                                          "object[mixed-integer-float", "object[decimal"},
                               [&](const char* prefix) { return schema.label_type.starts_with(prefix); });
}

bool is_canonical_integer(const std::string& text) {
    return std::to_string(parse_integer(text).value_or(0)) == text;
}

bool has_integer_class_names(const Schema& schema) {
    return std::ranges::all_of(schema.target.levels, is_canonical_integer);
}

}  // namespace

bool has_integer_labels(const Schema& schema) {
    return has_numeric_label_type(schema) && has_integer_class_names(schema);
}

std::int64_t parse_integer_label(const std::string& label) {
    if (!is_canonical_integer(label)) {
        throw_usage_error("class {} is not an integer; export without {}", quote_string(label),
                          format_option("integer_labels"));
    }
    return *parse_integer(label);
}

std::vector<std::int64_t> compute_class_order(const Schema& schema) {
    const bool is_numeric =
        schema.label_type.empty() ? has_integer_class_names(schema) : has_numeric_label_type(schema);
    std::vector<std::int64_t> order(schema.target.levels.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::int64_t index) {
        const std::string_view name = schema.target.levels[index];
        std::string_view number = is_numeric ? name : "";
        if (schema.label_type == "object[interval]" && !name.empty()) {
            number = name.substr(1, name.find(',') - 1);  // The lower bound of `(0, 2.5]`.
        }
        // The integer orders the labels above 2^53 that round to the same double.
        return std::tuple(parse_double(number), parse_integer(number), name);
    });
    return order;
}

}  // namespace clearwood
