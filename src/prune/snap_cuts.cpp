#include "prune/snap_cuts.hpp"

#include "split/threshold.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

namespace clearwood {
namespace {

bool is_float32_value(double value) {
    return static_cast<float>(value) == value;
}

/// Returns the upper end of the interval of the numbers that round to the same float32 as `value`.
double compute_float32_limit(double value) {
    const auto single = static_cast<float>(value);
    return std::midpoint<double>(single, std::nextafter(single, std::numeric_limits<float>::infinity()));
}

/// Returns a cut that is at least every number that equals `value` in float32, and below every such number of
/// `next_value`: for 0.6, the first of 0.65, 0.605 and so on. Returns `value` if there is none, or if it is exact in
/// float32 and in decimal, as 75 and 0.5 are.
double raise_inexact_cut(double value, double next_value) {
    const auto single = static_cast<float>(value);
    if (!std::isnormal(single) || !std::isfinite(compute_float32_limit(value))) {
        return value;
    }
    std::array<char, 32> buffer{};
    const char* text_end = std::to_chars(buffer.begin(), buffer.end(), single, std::chars_format::scientific).ptr;
    double decimal_value = 0;
    std::from_chars(buffer.data(), text_end, decimal_value);
    if (value == single && value == decimal_value) {
        return value;
    }
    const auto digit_count =
        std::count_if(buffer.begin(), std::ranges::find(buffer, 'e'), [](char c) { return c >= '0'; });
    const auto leading_exponent = static_cast<int>(std::floor(std::log10(std::abs(decimal_value))));
    const double limit = compute_float32_limit(value);
    for (auto digit = static_cast<int>(digit_count); digit <= std::numeric_limits<float>::max_digits10; ++digit) {
        // The next multiple of 5·10^exponent. Dividing by an exact power of ten gives the double nearest to it.
        const int exponent = leading_exponent - digit;
        const double power = std::pow(10.0, std::abs(exponent));
        const double multiple = 5 * (std::floor((exponent < 0 ? limit * power : limit / power) / 5) + 1);
        if (const double cut = exponent < 0 ? multiple / power : multiple * power;
            compute_float32_limit(cut) < next_value) {
            return cut;
        }
    }
    return limit < next_value ? limit : value;
}

}  // namespace

double compute_provisional_cut(Kind kind, double low, double high) {
    if (std::isinf(low) || std::isinf(high)) {
        return choose_threshold(kind, low, high);
    }
    const bool has_float32_error =
        is_float32_value(low) && is_float32_value(high) && (low != std::floor(low) || high != std::floor(high));
    const double cut =
        std::midpoint(low, high) + (has_float32_error ? 0x1p-23 : 0x1p-51) * std::max(std::abs(low), std::abs(high));
    return cut < high ? cut : low;
}

void snap_cuts_to_values(const std::vector<Tree*>& trees, const Backend& backend, const RowSetHandle& row_set) {
    std::vector<Test*> tests;
    CutsByColumn cuts(backend.schema().inputs.size());
    for (Tree* tree : trees) {
        for (Split& split : tree->splits) {
            if (!split.test.cuts.empty()) {
                tests.push_back(&split.test);
                cuts[split.test.column].push_back(split.test.cuts[0]);
            }
        }
    }
    for (std::vector<double>& column_cuts : cuts) {
        std::ranges::sort(column_cuts);
        column_cuts.erase(std::ranges::unique(column_cuts).begin(), column_cuts.end());
    }
    const CutsByColumn adjacent_values = backend.find_adjacent_values(cuts, row_set);
    for (Test* test : tests) {
        const auto index = std::ranges::lower_bound(cuts[test->column], test->cuts[0]) - cuts[test->column].begin();
        const double value = adjacent_values[test->column][2 * index] + 0.0;  // Adding 0 turns −0 into 0.
        const double next_value = -adjacent_values[test->column][2 * index + 1];
        if (std::isfinite(value)) {
            const bool is_numeric = backend.schema().inputs[test->column].kind == Kind::numeric;
            test->cuts[0] = is_numeric ? raise_inexact_cut(value, next_value) : value;
        }
    }
}

}  // namespace clearwood
