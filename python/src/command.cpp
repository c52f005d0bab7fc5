// Runs the command with the host callbacks that need Python: typed input files, PNG, PDF and XLSX output, and Dask.

#include "cli/predict.hpp"
#include "cli/run.hpp"
#include "cluster.hpp"
#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "model_handle.hpp"

namespace clearwood::python {
namespace {

/// Picklable form of `ParsedArguments::values`.
using ArgumentList = std::vector<std::pair<std::string, std::vector<nb::bytes>>>;
/// Picklable form of `PredictionChunk`.
using SerializedChunk = std::pair<nb::bytes, std::vector<std::tuple<std::string, std::size_t, std::string>>>;

/// Converts Python exceptions to `Error`. An `Error` from `call_cpp` that propagates through Python is rethrown
/// unchanged, so that it keeps its cause.
class ExceptionBridge {
public:
    /// Calls `function` with the GIL held.
    template <class Function>
    auto call_python(const Function& function) {
        const nb::gil_scoped_acquire gil;
        try {
            return function();
        } catch (const nb::python_error& error) {
            if (cpp_error_) {
                std::rethrow_exception(cpp_error_);
            }
            throw_data_error("{}", escape_control_characters(nb::str(error.value()).c_str()));
        }
    }

    /// Calls `function` with the GIL released. Use it in callbacks from Python.
    void call_cpp(FunctionRef<void()> function) {
        try {
            const nb::gil_scoped_release gil_release;
            function();
        } catch (const Error&) {
            cpp_error_ = std::current_exception();
            throw;
        }
    }

private:
    std::exception_ptr cpp_error_;
};

nb::object import_cluster_command(const char* function_name) {
    return nb::module_::import_("clearwood._cluster_command").attr(function_name);
}

void run_with_cluster(const cli::ParsedArguments& arguments, const ReadOptions& options,
                      FunctionRef<void(cluster::Transport&)> on_connected) {
    ExceptionBridge bridge;
    bridge.call_python([&] {
        const auto callback = nb::cpp_function([&](const nb::object& dask_transport) {
            PythonTransport transport(dask_transport);
            bridge.call_cpp([&] { on_connected(transport); });
        });
        import_cluster_command("train")(arguments.get_string("cluster"), string_to_bytes(arguments.get_string("DATA")),
                                        string_to_bytes(arguments.get_string("output")),
                                        nb::cast(options, nb::rv_policy::copy), callback);
    });
}

void predict_on_cluster(const cli::ParsedArguments& arguments, const Model& model,
                        FunctionRef<void(const cli::PredictionChunk&)> on_chunk) {
    ExceptionBridge bridge;
    bridge.call_python([&] {
        ArgumentList argument_list;
        for (const auto& [name, values] : arguments.values) {
            argument_list.emplace_back(name, transform_to_vector(values, string_to_bytes));
        }
        const auto callback = nb::cpp_function([&](const SerializedChunk& serialized_chunk) {
            cli::PredictionChunk chunk{bytes_to_string(serialized_chunk.first), {}};
            for (const auto& [column, row_count, example] : serialized_chunk.second) {
                chunk.unseen_levels.push_back({column, row_count, example});
            }
            bridge.call_cpp([&] { on_chunk(chunk); });
        });
        import_cluster_command("predict")(
            arguments.get_string("cluster"), string_to_bytes(arguments.get_string("DATA")),
            string_to_bytes(arguments.get_string("output")), argument_list, ModelHandle(model), callback);
    });
}

nb::object import_converters(const char* function_name) {
    return nb::module_::import_("clearwood._converters").attr(function_name);
}

cli::Converter load_converter(const std::string& format) {
    ExceptionBridge().call_python([&] { import_converters("load_converter")(format); });
    return [format](std::string_view source) {
        return ExceptionBridge().call_python([&] {
            return bytes_to_string(
                nb::cast<nb::bytes>(import_converters("convert_for_command")(format, string_to_bytes(source))));
        });
    };
}

/// `python_reader` reads typed files (Parquet, Excel, SPSS, Stata, SAS), and must outlive the result.
cli::HostCallbacks make_host_callbacks(const nb::callable& python_reader) {
    const auto read_typed_file = [&](const std::string& path, const std::string& sheet, const ReadOptions& options,
                                     const std::vector<std::string>& kept_column_names, NoteSink notes) {
        return ExceptionBridge().call_python([&] {
            auto [result, kept] = nb::cast<std::pair<ReadResult, decltype(Batch::kept)>>(
                python_reader(string_to_bytes(path), sheet, options, kept_column_names));
            for (const Note& note : result.notes) {
                notes.append(note);
            }
            return Batch{std::move(result.table), std::move(kept)};
        });
    };
    return {read_typed_file, run_with_cluster, predict_on_cluster, load_converter};
}

int run_command(const std::vector<nb::bytes>& encoded_arguments, const nb::callable& python_reader) {
    std::vector<std::string> arguments = transform_to_vector(encoded_arguments, bytes_to_string);
    const nb::gil_scoped_release gil_release;
    return cli::run_command_line(std::move(arguments), make_host_callbacks(python_reader));
}

/// Worker side of `predict_on_cluster`: predicts the one file that `argument_list` names.
SerializedChunk predict_chunk_on_worker(const ArgumentList& argument_list, ModelHandle& handle,
                                        const nb::callable& python_reader, int thread_count) {
    const cli::HostCallbacks host = make_host_callbacks(python_reader);
    cli::ParsedArguments arguments{host};
    for (const auto& [name, values] : argument_list) {
        arguments.values[name] = transform_to_vector(values, bytes_to_string);
    }
    const Predictor& predictor = handle.get_predictor();
    cli::PredictionChunk chunk;
    ExceptionBridge().call_cpp([&] {
        const ThreadLimit thread_limit(thread_count);
        chunk = cli::predict_chunk(arguments, predictor);
    });
    SerializedChunk serialized_chunk{string_to_bytes(chunk.text), {}};
    for (const UnseenLevelCount& unseen : chunk.unseen_levels) {
        serialized_chunk.second.emplace_back(unseen.column, unseen.rows, unseen.example);
    }
    return serialized_chunk;
}

}  // namespace

void bind_command(nb::module_& module) {
    module.def("run_command", run_command);
    module.def("predict_chunk", predict_chunk_on_worker);
    // A worker process reads its partitions outside `run_command`.
    module.def("call_with_flag_spelling", [](const nb::callable& function) {
        const FlagSpellingScope flag_spelling;
        return function();
    });
    module.def("needs_python_reader",
               [](const nb::bytes& path) { return cli::needs_python_reader(bytes_to_string(path)); });
}

}  // namespace clearwood::python
