#pragma once

#include <clearwood/note.hpp>
#include <clearwood/options.hpp>
#include <clearwood/table.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <functional>
#include <ranges>

namespace clearwood::python {

namespace nb = nanobind;
using namespace nb::literals;

/// Read-only view of a NumPy array with arbitrary strides.
template <class T, std::size_t dimension_count>
using ArrayView = nb::ndarray<const T, nb::ndim<dimension_count>, nb::device::cpu>;

using RowIndexArray = nb::ndarray<const std::uint32_t, nb::ndim<1>, nb::c_contig>;
/// The training rows and the test rows of each fold.
using FoldArrays = std::vector<std::pair<RowIndexArray, RowIndexArray>>;

struct ReadResult {
    Table table;
    Notes notes;
};

/// Paths and arguments are passed as `os.fsencode` bytes, because they need not be valid UTF-8.
[[nodiscard]] inline std::string bytes_to_string(const nb::bytes& bytes) {
    return {bytes.c_str(), bytes.size()};
}

[[nodiscard]] inline nb::bytes string_to_bytes(std::string_view text) {
    return nb::bytes(text.data(), text.size());
}

template <class Range, class Function>
[[nodiscard]] auto transform_to_vector(const Range& range, const Function& function) {
    return range | std::views::transform(std::cref(function)) | std::ranges::to<std::vector>();
}

/// A value of `None` leaves the option at its default.
[[nodiscard]] Options to_options(const nb::dict& option_values, const FoldArrays& folds = {});
[[nodiscard]] nb::dict to_dict(const Options& options);

void bind_notes(nb::module_& module);
void bind_options(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_typed_files(nb::module_& module);
void bind_model(nb::module_& module);
void bind_export(nb::module_& module);
void bind_structure(nb::module_& module);
void bind_prediction(nb::module_& module);
void bind_evaluation(nb::module_& module);
void bind_report(nb::module_& module);
void bind_stability(nb::module_& module);
void bind_editor(nb::module_& module);
void bind_cluster(nb::module_& module);
void bind_command(nb::module_& module);

}  // namespace clearwood::python
