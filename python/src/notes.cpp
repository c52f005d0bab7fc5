#include "bindings.hpp"

#include <utility>

namespace clearwood::python {
namespace {

/// Pickled state of a `Note`: code, severity and message. Dask workers return notes to the client.
using NoteState = std::tuple<std::uint8_t, std::uint8_t, std::string>;

}  // namespace

void bind_notes(nb::module_& module) {
    nb::enum_<Severity>(module, "Severity").value("info", Severity::info).value("warning", Severity::warning);
    nb::class_<Note>(module, "Note")
        .def_ro("severity", &Note::severity)
        .def_prop_ro("message", [](const Note& self) -> const std::string& { return self; })
        .def_prop_ro("is_categorical_fallback",
                     [](const Note& self) { return self.code == NoteCode::column_read_as_categorical; })
        .def("__getstate__",
             [](const Note& self) {
                 return NoteState(std::to_underlying(self.code), std::to_underlying(self.severity), self);
             })
        .def("__setstate__", [](Note& self, const NoteState& state) {
            const auto& [code, severity, message] = state;
            new (&self) Note(NoteCode{code}, Severity{severity}, message);
        });
}

}  // namespace clearwood::python
