#pragma once

#include <string_view>

namespace clearwood {

/// Returns true if `name` is a conventional name for a row identifier, such as `Id`, `customer_no` or `编号`.
[[nodiscard]] bool is_identifier_name(std::string_view name);

/// Returns true if `name` is one of those, and identifies a person: `customer_no` or `email`, but not `store_id`.
[[nodiscard]] bool is_person_identifier_name(std::string_view name);

/// Returns true if `name` may also denote a count, as `employee_num` does.
[[nodiscard]] bool is_count_name(std::string_view name);

/// Returns true if `name` may also denote a feature, such as a price `index` or a production `line`.
[[nodiscard]] bool is_ambiguous_row_name(std::string_view name);

/// Returns true if `name` numbers periods of time, as `week_no` and `date_key` do.
[[nodiscard]] bool is_period_name(std::string_view name);

/// Returns true if `name` may denote a point in time: a date, a period number, or a unit such as `year` or `t`.
[[nodiscard]] bool is_time_name(std::string_view name);

/// Returns true if `name` is a conventional name for a date, such as `date`, `OrderDate` or `timestamp`.
[[nodiscard]] bool is_date_name(std::string_view name);

/// Returns true if `name` denotes the entries of a catalog, as `product_code`, `SKU` and `zip` do.
[[nodiscard]] bool is_catalog_name(std::string_view name);

/// Returns true if `name` denotes versions or codes, in which 1.10 is not 1.1: `OSVersion`, `dx_code` or `icd9`.
[[nodiscard]] bool is_code_name(std::string_view name);

}  // namespace clearwood
