#include "read/totals_row.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace clearwood::reading {
namespace {

constexpr auto totals_labels = std::to_array<std::string_view>(
    {"total",        "totals", "grandtotal", "subtotal", "sum",  "average", "mean", "summe", "gesamt", "gesamtergebnis",
     "totalgeneral", "totale", "totaal",     "итого",    "合计", "总计",    "合計", "総計",  "총계",   "합계"});

bool is_last_value_sum(const Column& column, bool has_totals_label) {
    const std::size_t last_row = column.size() - 1;
    const double total = column[last_row];
    // This early exit rejects most columns without summing them.
    for (std::size_t row = 0; !has_totals_label && row < last_row; ++row) {
        if (std::abs(column[row]) >= std::abs(total)) {
            return false;
        }
    }
    double sum = 0;
    std::size_t term_count = 0;
    for (std::size_t row = 0; row < last_row; ++row) {
        const double value = column[row];
        sum += std::isnan(value) ? 0 : value;
        term_count += std::abs(value) > 0 ? 1 : 0;
    }
    const auto is_total = [&](double value) { return std::abs(value - total) <= 1e-9 * std::abs(total); };
    // Subtotal rows double the sum.
    return term_count >= (has_totals_label ? 2 : 4) && std::isfinite(total) &&
           (is_total(sum) || (has_totals_label && is_total(sum / 2)));
}

bool is_last_level_repeated(const Column& column) {
    const std::size_t last_row = column.size() - 1;
    for (std::size_t row = 0; row < last_row; ++row) {
        if (column[row] == column[last_row]) {
            return true;
        }
    }
    return false;
}

}  // namespace

bool is_totals_label(std::string_view text) {
    constexpr std::size_t max_label_length = 32;
    return text.size() <= max_label_length && std::ranges::contains(totals_labels, make_fuzzy_key(text));
}

bool has_totals_row(const Table& table, std::string_view label) {
    if (table.rows() < 2) {
        return false;
    }
    const bool has_totals_label = is_totals_label(label);
    std::size_t sum_count = 0;
    std::size_t numeric_count = 0;
    std::size_t missing_count = 0;
    std::size_t missing_non_numeric_count = 0;
    for (const Column& column : table.columns()) {
        const bool is_numeric = column.field().kind == Kind::numeric;
        if (std::isnan(column[table.rows() - 1])) {
            ++missing_count;
            missing_non_numeric_count += is_numeric ? 0 : 1;
        } else if (is_numeric) {
            ++numeric_count;
            sum_count += is_last_value_sum(column, has_totals_label) ? 1 : 0;
        } else if (column.field().kind == Kind::date || is_last_level_repeated(column)) {
            return false;
        }
    }
    if (has_totals_label) {
        return sum_count > 0 || missing_non_numeric_count > 0 || (numeric_count == 0 && missing_count > 0);
    }
    return 2 * sum_count >= numeric_count && sum_count >= (missing_non_numeric_count > 0 ? 1 : 2);
}

}  // namespace clearwood::reading
