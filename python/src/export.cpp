#include "bindings.hpp"
#include "export/output_formats.hpp"
#include "model_handle.hpp"

#include <nanobind/stl/map.h>

namespace clearwood::python {

void bind_export(nb::module_& module) {
    module.def(
        "export_source",
        [](const ModelHandle& handle, std::string_view format, const std::string& table, const std::string& dialect,
           bool probabilities, bool leaf, const std::vector<std::string>& keep, const std::string& prefix,
           bool integer_labels, std::optional<std::size_t> max_leaves, std::optional<int> max_depth, std::size_t member,
           const std::vector<std::int32_t>& nodes, const std::string& orientation, const std::string& title,
           const std::map<std::string, std::string>& labels) {
            const ExportOptions options{.table = table,
                                        .dialect = dialect,
                                        .probabilities = probabilities,
                                        .leaf = leaf,
                                        .keep = keep,
                                        .prefix = prefix,
                                        .integer_labels = integer_labels,
                                        .max_leaves = max_leaves,
                                        .max_depth = max_depth,
                                        .member = member,
                                        .nodes = nodes,
                                        .orientation = orientation,
                                        .title = title,
                                        .labels = labels};
            return string_to_bytes(export_source(handle.get_model(), format, options));
        },
        "model"_a, "format"_a, "table"_a, "dialect"_a, "probabilities"_a, "leaf"_a, "keep"_a, "prefix"_a,
        "integer_labels"_a, "max_leaves"_a.none(), "max_depth"_a.none(), "member"_a, "nodes"_a, "orientation"_a,
        "title"_a, "labels"_a);
    module.def("choose_output_format",
               [](const nb::bytes& path, const std::vector<std::string>& formats, std::string_view requested_format) {
                   return choose_output_format(bytes_to_string(path), formats, requested_format);
               });
    module.def("list_export_formats", list_export_formats);
    module.def("needs_converter", needs_converter);
}

}  // namespace clearwood::python
