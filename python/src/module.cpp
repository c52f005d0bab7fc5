#include "bindings.hpp"
#include "core/limits.hpp"
#include "data/column_names.hpp"

#include <clearwood/error.hpp>

namespace clearwood::python {
namespace {

void translate_exception(const std::exception_ptr& exception, void* /*payload*/) {
    try {
        std::rethrow_exception(exception);
    } catch (const Error& error) {
        PyErr_SetString(error.cause() == Error::Cause::system ? PyExc_OSError : PyExc_ValueError, error.what());
    }
}

}  // namespace
}  // namespace clearwood::python

NB_MODULE(_core, module) {
    using namespace clearwood::python;
    module.attr("__version__") = CLEARWOOD_VERSION;
    module.attr("MAX_CLASSES") = clearwood::limits::max_classes;
    module.def("is_identifier_name", clearwood::is_identifier_name);
    nb::set_leak_warnings(false);  // Other packages keep estimators alive past interpreter shutdown.
    nb::register_exception_translator(translate_exception);
    bind_notes(module);
    bind_options(module);
    bind_tables(module);
    bind_typed_files(module);
    bind_model(module);
    bind_export(module);
    bind_structure(module);
    bind_prediction(module);
    bind_evaluation(module);
    bind_report(module);
    bind_stability(module);
    bind_editor(module);
    bind_cluster(module);
    bind_command(module);
}
