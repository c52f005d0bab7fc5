#include "read/units.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "read/number.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace clearwood {
namespace {

struct UnitDefinition {
    std::string_view spellings;  ///< Separated by spaces.
    std::string_view base_unit;
    double size = 1;  ///< In `base_unit`, exactly.
};

/// Omits units whose size depends on the country, such as ounces, tons and gallons.
constexpr auto unit_definitions = std::to_array<UnitDefinition>({
    {"$ US$ USD", "$"},
    {"€ EUR", "€"},
    {"£ GBP", "£"},
    {"¥ ￥", "¥"},
    {"µg μg mcg", "g", 1e-6},
    {"mg", "g", 1e-3},
    {"g", "g"},
    {"kg Kg KG", "g", 1e3},
    {"lb lbs", "g", 453.59237},
    {"mm", "m", 1e-3},
    {"cm", "m", 1e-2},
    {"m", "m"},
    {"km", "m", 1e3},
    {"in inch inches", "m", 0.0254},
    {"ft", "m", 0.3048},
    {"mi mile miles", "m", 1609.344},
    {"ml mL", "l", 1e-3},
    {"l L", "l"},
    {"ms", "s", 1e-3},
    {"s sec second seconds", "s"},
    {"min minute minutes", "s", 60},
    {"h hr hour hours", "s", 3600},
    {"day days", "s", 86'400},
    {"week weeks", "s", 604'800},
    {"month months", "month"},
    {"yr yrs year years", "month", 12},
});

UnitDefinition find_unit_definition(std::string_view unit) {
    const auto* match = std::ranges::find_if(unit_definitions, [&](const UnitDefinition& definition) {
        return std::ranges::any_of(std::views::split(definition.spellings, ' '),
                                   [&](auto spelling) { return std::string_view(spelling) == unit; });
    });
    return match != unit_definitions.end() ? *match : UnitDefinition{.spellings = unit, .base_unit = unit};
}

}  // namespace

std::optional<double> find_unit_factor(const ValueFormat& source, const ValueFormat& target) {
    // A currency does not scale a plain number, whereas 5% could have been written as 5 or as 0.05 in training.
    if (!source.unit || !target.unit || source.unit->empty() ||
        (target.unit->empty() && reading::is_currency(*source.unit))) {
        return 1;
    }
    const UnitDefinition source_definition = find_unit_definition(*source.unit);
    const UnitDefinition target_definition = find_unit_definition(*target.unit);
    return source_definition.base_unit == target_definition.base_unit
               ? std::optional(source_definition.size / target_definition.size)
               : std::nullopt;
}

Column convert_unit(const Column& column, const Field& target) {
    const std::optional<double> factor = find_unit_factor(column.field().notation, target.notation);
    if (!factor) {
        const std::string target_unit = target.notation.unit.value_or("");
        throw_data_error("column {} has the unit {}, expected {} as in the training data; convert the column",
                         quote_string(column.field().name), quote_string(column.field().notation.unit.value_or("")),
                         target_unit.empty() ? "numbers without a unit" : quote_string(target_unit));
    }
    if (*factor == 1) {
        return column;
    }
    const auto values = std::make_shared<std::vector<double>>(column.size());
    for (std::size_t row = 0; row < column.size(); ++row) {
        // Rounding removes the product's error, so that 1.1 kg is on the same side of a threshold as 1100 g.
        const double product = column[row] * *factor;
        (*values)[row] = parse_double(format_text("{:.15g}", product)).value_or(product);
    }
    return {target, StridedView<double>{values->data()}, values->size(), values};
}

}  // namespace clearwood
