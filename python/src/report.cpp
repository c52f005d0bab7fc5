#include "bindings.hpp"
#include "interrupt.hpp"
#include "model_handle.hpp"

#include <clearwood/report.hpp>

namespace clearwood::python {
namespace {

/// Each of `sample_tuples` is a name, a table and the name of its weight column.
std::string render_report(const ModelHandle& handle,
                          const std::vector<std::tuple<std::string, Table, std::string>>& sample_tuples, bool as_json,
                          const std::string& title, const std::optional<std::string>& positive,
                          std::optional<int> n_resamples, std::optional<int> n_jobs) {
    const std::vector<NamedSample> samples =
        transform_to_vector(sample_tuples, [](const auto& tuple) { return std::make_from_tuple<NamedSample>(tuple); });
    std::string content;
    run_interruptibly(SIZE_MAX, [&](const Monitor& monitor) {
        const ReportOptions options{
            .title = title, .positive = positive, .n_resamples = n_resamples, .n_jobs = n_jobs, .monitor = monitor};
        content = as_json ? report_to_json(handle.get_model(), samples, options)
                          : report(handle.get_model(), samples, options);
    });
    return content;
}

}  // namespace

void bind_report(nb::module_& module) {
    module.def("render_report", render_report, "model"_a, "samples"_a, "as_json"_a, "title"_a, "positive"_a.none(),
               "n_resamples"_a.none(), "n_jobs"_a.none());
}

}  // namespace clearwood::python
