#include "core/file_io.hpp"
#include "core/huge_pages.hpp"
#include "model/read_json.hpp"
#include "model/write_json.hpp"

#include <clearwood/model_file.hpp>

#include <new>

namespace clearwood {
namespace {

/// Requests huge pages for the document's arrays. They are several times `byte_count` in size, and their page faults
/// otherwise take a third of the parsing time.
void preallocate_document(simdjson::dom::document& document, std::size_t byte_count) {
    if (byte_count <= simdjson::SIMDJSON_MAXSIZE_BYTES && document.allocate(byte_count) == simdjson::SUCCESS) {
        advise_huge_pages(document.tape.get(), byte_count * sizeof document.tape[0]);
        advise_huge_pages(document.string_buf.get(), byte_count);
    }
}

/// `source` names the input in error messages.
Model parse_model(UninitializedVector<char> bytes, std::string_view source) {
    const std::string name = escape_control_characters(source);
    const std::size_t byte_count = bytes.size();
    bytes.resize(byte_count + simdjson::SIMDJSON_PADDING, ' ');
    const std::string_view json(bytes.data(), byte_count);
    simdjson::dom::document document;
    preallocate_document(document, byte_count);
    simdjson::dom::element root;
    simdjson::dom::parser parser;
    const simdjson::error_code error = parser.parse_into_document(document, bytes.data(), byte_count, false).get(root);
    if (error == simdjson::MEMALLOC) {
        throw std::bad_alloc();
    }
    if (error == simdjson::CAPACITY) {
        throw_data_error("cannot load {}: its {} bytes exceed the 4 GB limit; train a smaller model", name, byte_count);
    }
    if (error != simdjson::SUCCESS && (trim_whitespace(json).empty() || trim_whitespace(json).starts_with('{'))) {
        throw_data_error("cannot load {}: invalid or truncated JSON ({}); copy or save the model again", name,
                         simdjson::error_message(error));
    }
    std::string_view format;
    if (error != simdjson::SUCCESS || root["format"].get(format) != simdjson::SUCCESS || format != model_format_name) {
        throw_data_error(
            "cannot load {}: not a Clearwood model; expected a file written by `clearwood train -o` or save()", name);
    }
    if (double version = 0; root["version"].get(version) == simdjson::SUCCESS && version > model_format_version) {
        throw_data_error("cannot load {}: model format version is {:g}, expected {}; upgrade Clearwood", name, version,
                         model_format_version);
    }
    try {
        return read_model(JsonValue(root, model_format_name));
    } catch (const Error& validation_error) {
        throw_data_error("cannot load {}: invalid model ({}); restore the file or train the model again", name,
                         validation_error.what());
    }
}

}  // namespace

Model from_json(std::string_view json, std::string_view source) {
    UninitializedVector<char> bytes;
    bytes.reserve(json.size() + simdjson::SIMDJSON_PADDING);
    bytes.resize(json.size());
    json.copy(bytes.data(), json.size());
    return parse_model(std::move(bytes), source);
}

Model load(const std::string& path) {
    return parse_model(read_file(path), path == "-" ? "standard input" : '"' + path + '"');
}

}  // namespace clearwood
