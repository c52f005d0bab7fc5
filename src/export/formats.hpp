#pragma once

#include <clearwood/export.hpp>

namespace clearwood {

[[nodiscard]] std::string to_sql(const Model& model, const ExportOptions& options);
[[nodiscard]] std::string to_python(const Model& model, const ExportOptions& options);
[[nodiscard]] std::string to_c(const Model& model, const ExportOptions& options);
[[nodiscard]] std::string to_pmml(const Model& model, const ExportOptions& options);
[[nodiscard]] std::string to_onnx(const Model& model, const ExportOptions& options);

/// Throws a usage error if `options` selects rows or affects the display in a way that `format` would ignore.
void validate_format_options(std::string_view format, const ExportOptions& options);

/// Appends underscores to `name` until no column of `schema` has that name.
[[nodiscard]] std::string make_unique_name(std::string name, const Schema& schema);

/// Returns the indices of the input columns that prediction reads.
[[nodiscard]] std::vector<std::int32_t> get_used_input_indices(const Model& model);

}  // namespace clearwood
