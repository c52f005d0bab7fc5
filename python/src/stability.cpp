#include "bindings.hpp"
#include "interrupt.hpp"
#include "model_handle.hpp"

#include <clearwood/stability.hpp>

namespace clearwood::python {
namespace {

/// Returns the command's text, its JSON, and the notes.
std::tuple<std::string, std::string, Notes> assess_model_stability(const ModelHandle& handle, const Table& table,
                                                                   const std::string& weight, const std::string& group,
                                                                   int n_resamples, double confidence_level,
                                                                   std::optional<std::int64_t> random_state,
                                                                   std::optional<int> n_jobs, std::optional<int> cv) {
    constexpr std::size_t max_printed_rows = 20;
    Stability stability;
    Notes notes;
    run_interruptibly(SIZE_MAX, [&](const Monitor& monitor) {
        stability =
            assess_stability(handle.get_model(), table, {n_resamples, confidence_level, random_state, n_jobs, cv},
                             {.weight = weight, .monitor = monitor, .group = group}, &notes);
    });
    return {to_text(stability, handle.get_model(), max_printed_rows), to_json(stability), std::move(notes)};
}

}  // namespace

void bind_stability(nb::module_& module) {
    module.def("assess_stability", assess_model_stability, "model"_a, "table"_a, "weight"_a, "group"_a, "n_resamples"_a,
               "confidence_level"_a, "random_state"_a.none(), "n_jobs"_a.none(), "cv"_a.none());
}

}  // namespace clearwood::python
