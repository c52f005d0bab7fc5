#include "cluster.hpp"

#include "cluster/worker.hpp"
#include "core/parallel.hpp"
#include "model_handle.hpp"

namespace clearwood::python {
namespace {

using Messages = std::vector<nb::bytes>;

std::string_view to_string_view(const nb::bytes& bytes) {
    return {bytes.c_str(), bytes.size()};
}

template <class Function>
void run_without_gil(int thread_count, const Function& function) {
    const nb::gil_scoped_release gil_release;
    const ThreadLimit thread_limit(thread_count);
    function();
}

FitResult fit_on_cluster(const nb::object& dask_transport, const std::string& target, const std::string& weight,
                         const std::string& group, const nb::dict& option_values) {
    const Options options = to_options(option_values);
    PythonTransport transport(dask_transport);
    const Extras extras{.weight = weight, .group = group};
    TrainResult result;
    run_without_gil(-1, [&] { result = cluster::train(transport, target, options, extras).train_result; });
    return make_fit_result(std::move(result.model), std::move(result.findings));
}

}  // namespace

PythonTransport::PythonTransport(nb::object transport)
    : transport_(std::move(transport)),
      resources_{nb::cast<std::size_t>(transport_.attr("worker_count")),
                 nb::cast<std::size_t>(transport_.attr("memory_limit_bytes"))} {}

Notes PythonTransport::load_shards(const std::vector<Field>& model_fields) {
    const nb::gil_scoped_acquire gil;
    return nb::cast<Notes>(transport_.attr("load_shards")(nb::cast(model_fields, nb::rv_policy::copy)));
}

std::vector<std::string> PythonTransport::broadcast_request(std::string_view request) {
    const nb::gil_scoped_acquire gil;
    const nb::object responses = transport_.attr("broadcast_request")(string_to_bytes(request));
    return transform_to_vector(nb::cast<Messages>(responses), bytes_to_string);
}

std::vector<std::string> PythonTransport::shuffle_and_run(std::string_view request,
                                                          std::span<const std::string> tasks) {
    const nb::gil_scoped_acquire gil;
    const nb::object results =
        transport_.attr("shuffle_and_run")(string_to_bytes(request), transform_to_vector(tasks, string_to_bytes));
    return transform_to_vector(nb::cast<Messages>(results), bytes_to_string);
}

void bind_cluster(nb::module_& module) {
    using cluster::RequestHandler;
    using cluster::Shard;
    nb::class_<Shard>(module, "Shard")
        .def(
            "__init__",
            [](Shard* self, const Table& table, std::size_t shard_index,
               const nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig>& bin_buffer) {
                new (self) Shard(table, shard_index, {bin_buffer.data(), bin_buffer.size()});
            },
            "table"_a, "shard_index"_a, "bin_buffer"_a.noconvert(), nb::keep_alive<1, 4>());
    nb::class_<RequestHandler>(module, "RequestHandler")
        .def("__init__",
             [](RequestHandler* self, const nb::bytes& request) { new (self) RequestHandler(to_string_view(request)); })
        .def("process_shard",
             [](RequestHandler& self, Shard& shard, int thread_count) {
                 run_without_gil(thread_count, [&] { self.process_shard(shard); });
             })
        .def("take_responses", [](RequestHandler& self) {
            std::vector<std::string> responses;
            run_without_gil(1, [&] { responses = self.take_responses(); });
            return transform_to_vector(responses, string_to_bytes);
        });
    module.def("merge_responses", [](const Messages& responses) {
        const auto response_views = transform_to_vector(responses, to_string_view);
        std::string merged_response;
        run_without_gil(1, [&] { merged_response = cluster::merge_responses(response_views); });
        return string_to_bytes(merged_response);
    });
    module.def("reduce_and_run_task", [](const nb::bytes& task, const Messages& responses, int thread_count) {
        const std::string_view task_view = to_string_view(task);
        const auto response_views = transform_to_vector(responses, to_string_view);
        std::string result;
        run_without_gil(thread_count, [&] { result = cluster::reduce_and_run_task(task_view, response_views); });
        return string_to_bytes(result);
    });
    module.def("check_cluster_options",
               [](const nb::dict& option_values) { cluster::check_options(to_options(option_values)); });
    module.def("fit_on_cluster", fit_on_cluster, "transport"_a, "target"_a, "weight"_a, "group"_a, "options"_a);
}

}  // namespace clearwood::python
