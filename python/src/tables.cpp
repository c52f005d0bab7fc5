#include "bindings.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "data/missing_codes.hpp"
#include "read/arrow.hpp"
#include "read/dictionary_column.hpp"

#include <clearwood/read.hpp>

#include <nanobind/stl/map.h>

namespace clearwood::python {
namespace {

using StringList = std::vector<std::string>;

using FieldState = std::tuple<std::string, Kind, StringList, char, std::string, std::optional<std::string>, StringList,
                              std::vector<double>, decltype(MissingCodes::ranges)>;

template <class T>
Column make_column_from_field(Field field, const ArrayView<T, 1>& values) {
    return {std::move(field), StridedView<T>{values.data(), values.stride(0)}, values.shape(0),
            std::make_shared<const ArrayView<T, 1>>(values)};
}

template <class T>
Column make_column_from_array(const std::string& name, const ArrayView<T, 1>& values, Kind kind,
                              const ValueFormat& notation) {
    return make_column_from_field({.name = name, .kind = kind, .notation = notation}, values);
}

/// Returns a zero-copy view of the columns of `matrix` at `column_indices`, named `names`.
template <class T>
Table make_table_from_matrix(const ArrayView<T, 2>& matrix, const std::vector<std::size_t>& column_indices,
                             const StringList& names) {
    const auto owner = std::make_shared<const ArrayView<T, 2>>(matrix);
    std::vector<Column> columns;
    columns.reserve(column_indices.size());
    for (const std::size_t column_index : column_indices) {
        if (column_index >= matrix.shape(1)) {
            throw nb::index_error();
        }
        const T* const column_start = matrix.data() + static_cast<std::ptrdiff_t>(column_index) * matrix.stride(1);
        columns.emplace_back(Field{.name = names.at(columns.size())}, StridedView<T>{column_start, matrix.stride(0)},
                             matrix.shape(0), owner);
    }
    return Table(std::move(columns), matrix.shape(0));
}

/// Returns true if the levels of `column` differ from its sorted distinct values.
bool has_declared_levels(const Column& column) {
    const StringList& levels = column.field().levels;
    const auto& codes = std::get<StridedView<std::int32_t>>(column.values());
    std::vector<bool> is_observed(levels.size());
    std::size_t unobserved_count = levels.size();
    for (std::size_t row = 0; row < column.size() && unobserved_count > 0; ++row) {
        if (const std::int32_t code = codes.stored(row); code >= 0 && !is_observed[code]) {
            is_observed[code] = true;
            --unobserved_count;
        }
    }
    return unobserved_count > 0 || !std::ranges::is_sorted(levels);
}

StringList get_column_names(const Table& table) {
    return transform_to_vector(table.columns(), [](const Column& column) { return column.field().name; });
}

std::pair<Column, Notes> make_column_from_dictionary(
    std::string name, StringList dictionary, const nb::ndarray<const std::int32_t, nb::ndim<1>, nb::c_contig>& codes,
    std::optional<Kind> kind, bool is_level_set_declared, std::optional<Field> model_field) {
    Notes notes;
    Column column = read_dictionary_column({std::move(name),
                                            std::move(dictionary),
                                            {codes.data(), codes.size()},
                                            kind,
                                            is_level_set_declared,
                                            std::move(model_field)},
                                           &notes);
    return {std::move(column), std::move(notes)};
}

/// Returns the index in `names` of each of `requested_names`, matched as `Table` matches names. An inexact match must
/// not be one of `training_names`, since that was a different column in training.
std::vector<std::size_t> find_columns(StringList names, const StringList& requested_names,
                                      const StringList& training_names) {
    const NameIndex name_index(std::move(names));
    std::vector<std::size_t> column_indices;
    for (const std::string& name : requested_names) {
        const std::string& matched_name = name_index.names()[column_indices.emplace_back(name_index.at(name))];
        if (matched_name != name && std::ranges::contains(training_names, matched_name)) {
            throw_data_error("X has no column {}; the similar name {} was a different column in training",
                             quote_string(name), quote_string(matched_name));
        }
    }
    if (const auto duplicate_index = name_index.find_duplicate()) {
        throw_data_error("duplicate column name {} in X; rename one of the columns",
                         quote_string(name_index.names()[*duplicate_index]));
    }
    return column_indices;
}

/// Returns a zero-copy array that keeps the column alive. Set `writable` only if nothing else uses the column's memory.
nb::object to_numpy(const nb::handle& self, bool writable) {
    const auto& column = nb::cast<const Column&>(self);
    return std::visit(
        [&]<class T>(const StridedView<T>& values) -> nb::object {
            if (writable) {
                return nb::ndarray<nb::numpy, T>(const_cast<T*>(values.data), {column.size()}, self, {values.stride})
                    .cast();
            }
            return nb::ndarray<nb::numpy, const T>(values.data, {column.size()}, self, {values.stride}).cast();
        },
        column.values());
}

template <class Reader>
ReadResult read_without_gil(const Reader& reader) {
    const nb::gil_scoped_release gil_release;
    ReadResult result;
    result.table = reader(&result.notes);
    return result;
}

void bind_columns(nb::module_& module) {
    nb::enum_<Kind>(module, "Kind")
        .value("numeric", Kind::numeric)
        .value("categorical", Kind::categorical)
        .value("ordinal", Kind::ordinal)
        .value("date", Kind::date);
    nb::class_<ValueFormat>(module, "ValueFormat")
        .def(nb::init<>())
        .def(nb::init<char, std::string, std::optional<std::string>>(), "decimal"_a, "date_format"_a,
             "unit"_a.none() = "")
        .def_ro("decimal", &ValueFormat::decimal)
        .def_ro("date_format", &ValueFormat::date_format)
        .def_ro("unit", &ValueFormat::unit);
    nb::class_<MissingCodes>(module, "MissingCodes")
        .def(nb::init<StringList, std::vector<double>, decltype(MissingCodes::ranges)>())
        .def_ro("ranges", &MissingCodes::ranges)
        .def_ro("strings", &MissingCodes::strings)
        .def_ro("numbers", &MissingCodes::numbers);
    nb::class_<Field>(module, "Field")
        .def_ro("name", &Field::name)
        .def_ro("kind", &Field::kind)
        .def_ro("levels", &Field::levels)
        .def_ro("notation", &Field::notation)
        .def_ro("missing_codes", &Field::missing_codes)
        .def("__getstate__",
             [](const Field& self) {
                 return FieldState(self.name, self.kind, self.levels, self.notation.decimal, self.notation.date_format,
                                   self.notation.unit, self.missing_codes.strings, self.missing_codes.numbers,
                                   self.missing_codes.ranges);
             })
        .def("__setstate__", [](Field& self, const FieldState& state) {
            const auto& [name, kind, levels, decimal, date_format, unit, strings, numbers, ranges] = state;
            new (&self) Field{name, kind, levels, {decimal, date_format, unit}, {strings, numbers, ranges}};
        });
    nb::class_<Column>(module, "Column")
        .def_static("from_field", make_column_from_field<double>, "field"_a, "values"_a.noconvert())
        .def_static("from_field", make_column_from_field<float>, "field"_a, "values"_a.noconvert())
        .def_static("from_field", make_column_from_field<std::int32_t>, "field"_a, "values"_a.noconvert())
        .def_static("from_array", make_column_from_array<double>, "name"_a, "values"_a.noconvert(), "kind"_a,
                    "notation"_a)
        .def_static("from_array", make_column_from_array<float>, "name"_a, "values"_a.noconvert(), "kind"_a,
                    "notation"_a)
        .def_static("from_dictionary", make_column_from_dictionary, "name"_a, "dictionary"_a, "codes"_a,
                    "kind"_a.none(), "has_declared_levels"_a, "model_field"_a.none())
        .def_prop_ro("field", &Column::field)
        .def_prop_ro("kind", [](const Column& self) { return self.field().kind; })
        .def("to_numpy", to_numpy, "writable"_a = false,
             nb::sig("def to_numpy(self, writable: bool = False) -> typing.Any"))
        .def("has_declared_levels", has_declared_levels)
        .def("apply_missing_codes", apply_missing_codes)
        .def("__len__", &Column::size);
    module.def("find_columns", find_columns);
}

}  // namespace

void bind_tables(nb::module_& module) {
    bind_columns(module);
    nb::class_<Table>(module, "Table")
        .def(nb::init<std::vector<Column>, std::size_t>(), "columns"_a, "row_count"_a = 0)
        .def_static("from_matrix", make_table_from_matrix<double>, "matrix"_a.noconvert(), "column_indices"_a,
                    "names"_a)
        .def_static("from_matrix", make_table_from_matrix<float>, "matrix"_a.noconvert(), "column_indices"_a, "names"_a)
        .def_prop_ro("row_count", &Table::rows)
        .def_prop_ro("columns", [](const Table& table) { return table.columns(); })
        .def_prop_ro("column_names", get_column_names)
        .def("find_column", &Table::find);
    nb::class_<ReadResult>(module, "ReadResult")
        .def_ro("table", &ReadResult::table)
        // Returns copies: a reference to a note would keep the table in memory after a worker spills it to disk.
        .def_prop_ro("notes", [](const ReadResult& self) { return self.notes; });
    nb::class_<ReadOptions>(module, "ReadOptions")
        .def(nb::init<>())
        .def_rw("ignore", &ReadOptions::ignore)
        .def_rw("categorical", &ReadOptions::categorical)
        .def_rw("numeric", &ReadOptions::numeric)
        .def_rw("ordinal", &ReadOptions::ordinal)
        .def_rw("na", &ReadOptions::na)
        .def_rw("na_values", &ReadOptions::na_values)
        .def_rw("encoding", &ReadOptions::encoding)
        .def_rw("delimiter", &ReadOptions::delimiter, nb::arg().none())
        .def_rw("decimal", &ReadOptions::decimal, nb::arg().none())
        .def_rw("date_format", &ReadOptions::date_format)
        .def_rw("header", &ReadOptions::header, nb::arg().none())
        .def_rw("names", &ReadOptions::names)
        .def_rw("columns", &ReadOptions::columns)
        .def_rw("skip", &ReadOptions::skip, nb::arg().none())
        .def_rw("known", &ReadOptions::known);

    module.def("read_file", [](const nb::bytes& path, const ReadOptions& options) {
        return read_without_gil([&, name = bytes_to_string(path)](Notes* notes) { return read(name, options, notes); });
    });
    module.def("read_arrow", [](const nb::object& source, const ReadOptions& options) {
        const nb::object capsule = source.attr("__arrow_c_stream__")();
        auto* stream = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
        if (stream == nullptr) {
            throw nb::python_error();
        }
        return read_without_gil([&](Notes* notes) { return read_arrow(stream, options, notes); });
    });
}

}  // namespace clearwood::python
