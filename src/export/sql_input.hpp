#pragma once

#include "export/sql_dialect.hpp"

#include <clearwood/table.hpp>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace clearwood {

/// Converts a database column of any type to the values of one feature, as `predict` reads them: a double, a timestamp
/// or the text of a level, and NULL for a missing-value marker or code.
class SqlInput {
public:
    SqlInput(const Field& field, const SqlDialect& dialect);

    /// Records that the query compares the converted number with `cut`.
    void add_cut(double cut) { cuts_.insert(cut); }

    /// Formats the literals that the converted value of `level` may equal: also with composed or decomposed accents, or
    /// without leading zeros.
    [[nodiscard]] std::set<std::string> format_level_literals(const std::string& level) const;

    /// Formats the conversion as the expressions of consecutive subqueries. The first reads the table's column, and
    /// each other reads the previous result as `intermediate`, which must be a generated name.
    [[nodiscard]] std::vector<std::string> format_steps(const std::string& intermediate) const;

private:
    /// `whitespace` includes tabs, line breaks and no-break spaces.
    enum class Trim : std::uint8_t { none, spaces, whitespace };

    [[nodiscard]] std::string normalize_level(std::string level) const;
    [[nodiscard]] std::string format_level_literal(const std::string& level) const;
    [[nodiscard]] bool has_distinct_normalized_levels() const;
    [[nodiscard]] std::string format_text_cast(const std::string& column) const;
    [[nodiscard]] std::string format_missing_text_test(const std::string& text) const;
    [[nodiscard]] std::string format_number_conversion(const std::string& column) const;
    [[nodiscard]] std::string format_level_conversion(const std::string& text) const;
    [[nodiscard]] std::string format_boolean_clause(const std::string& text, bool value,
                                                    const std::string& result) const;

    const Field& field_;
    const SqlDialect& dialect_;
    std::map<bool, std::string> boolean_levels_;
    std::map<std::string, std::string> unpadded_levels_;  ///< `2139` for the level `02139`.
    std::set<double> cuts_;
    std::multiset<std::string> composed_levels_;
    Trim trim_;
    bool trims_fraction_zeros_ = false;  ///< Makes `3.00` the level `3`.
};

}  // namespace clearwood
