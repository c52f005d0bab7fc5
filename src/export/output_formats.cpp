#include "export/output_formats.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "export/formats.hpp"

#include <clearwood/report.hpp>

#include <algorithm>
#include <array>
#include <filesystem>

namespace clearwood {
namespace {

constexpr std::array converted_formats{"png", "pdf", "xlsx"};

/// Returns the format that `extension` denotes, or an empty string. It includes common formats that nothing here
/// writes, so that such a file is refused instead of being written in another format.
std::string find_extension_format(const std::string& extension) {
    using Alias = std::pair<std::string_view, std::string_view>;
    constexpr std::array aliases{Alias{"py", "python"}, Alias{"h", "c"}, Alias{"xml", "pmml"}, Alias{"gv", "dot"},
                                 Alias{"htm", "html"}};
    constexpr auto formats = std::to_array<std::string_view>(
        {"sql",   "c",      "pmml",   "onnx",    "dot",   "svg",  "png", "pdf",  "xlsx",    "html",     "csv",
         "json",  "jpg",    "jpeg",   "gif",     "webp",  "bmp",  "tif", "tiff", "eps",     "ps",       "emf",
         "docx",  "doc",    "pptx",   "xls",     "xlsm",  "xlsb", "ods", "tsv",  "parquet", "pq",       "arff",
         "jsonl", "yaml",   "yml",    "feather", "arrow", "sav",  "dta", "xpt",  "rds",     "sas7bdat", "pkl",
         "npy",   "pickle", "joblib", "gz",      "zip",   "bz2",  "xz",  "zst"});
    if (const auto* alias = std::ranges::find(aliases, extension, &Alias::first); alias != aliases.end()) {
        return std::string(alias->second);
    }
    return std::ranges::contains(formats, extension) ? extension : "";
}

}  // namespace

std::string choose_output_format(std::string_view path, std::span<const std::string> formats,
                                 std::string_view requested_format) {
    std::string format = fold_case(requested_format);
    if (!format.empty() && !std::ranges::contains(formats, format)) {
        throw_usage_error("unknown export format {}; {}", quote_string(requested_format),
                          format_suggestion(requested_format, formats));
    }
    const std::string extension = fold_case(std::filesystem::path(path).extension().string());
    std::string implied_format = extension.empty() ? "" : find_extension_format(extension.substr(1));
    if (implied_format.empty()) {
        return format;
    }
    if (!std::ranges::contains(formats, implied_format)) {
        throw_usage_error("cannot write {} as {}; this output supports only {}", quote_string(path), implied_format,
                          join_strings({formats.begin(), formats.end()}));
    }
    if (!format.empty() && format != implied_format) {
        throw_usage_error("cannot write {} to {}, whose extension denotes {}", format, quote_string(path),
                          implied_format);
    }
    return implied_format;
}

bool needs_converter(std::string_view format) {
    return std::ranges::contains(converted_formats, format);
}

std::vector<std::string> list_export_formats() {
    std::vector<std::string> formats = export_formats();
    formats.append_range(converted_formats);
    return formats;
}

std::string export_source(const Model& model, std::string_view format, const ExportOptions& options) {
    if (format == "xlsx") {
        validate_format_options(format, options);
        return report_to_json(model, {}, {.title = options.title});
    }
    return export_model(model, needs_converter(format) ? "svg" : format, options);
}

}  // namespace clearwood
