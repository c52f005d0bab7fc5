#include "read/binary_format.hpp"

#include "core/errors.hpp"
#include "core/install_advice.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

namespace clearwood::reading {
namespace {

using namespace std::string_view_literals;

struct FileSignature {
    std::string_view bytes;
    std::string_view description;
    std::string_view remedy = "convert it to CSV or Parquet";
    std::size_t offset = 0;
    std::optional<StatisticalFormat> statistical_format{};
};

constexpr std::string_view decompression_remedy = "decompress it first, since only gzip is read directly";
constexpr std::string_view extraction_remedy = "extract the table from it";
constexpr std::string_view statistics_remedy = "convert it to CSV, or pass the path of the uncompressed file and";

constexpr auto file_signatures = std::to_array<FileSignature>({
    {"PK\x03\x04", "a zip archive or a workbook",
     "extract the table from an archive; save a workbook as CSV, or give it the extension .xlsx or .ods"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook", "save it as CSV, or give it the extension .xls"},
    {"PAR1\x15", "a Parquet file", "convert it to CSV, or give it the extension .parquet"},
    {"\x28\xb5\x2f\xfd", "a zstd file", decompression_remedy},
    {"\xfd\x37zXZ", "an xz file", decompression_remedy},
    {"1AY&SY", "a bzip2 file", decompression_remedy, 4},
    {"\x04\x22\x4d\x18", "an LZ4 file", decompression_remedy},
    {"7z\xbc\xaf", "a 7z archive", extraction_remedy},
    {"Rar!\x1a\x07", "a RAR archive", extraction_remedy},
    {"ustar\0"sv, "a tar archive", extraction_remedy, 257},
    {"ustar  \0"sv, "a tar archive", extraction_remedy, 257},
    {"<stata_dta>", "a Stata file", statistics_remedy, 0, StatisticalFormat::stata},
    // Before Stata 13: the version, the byte order and the file type.
    {"\x01\x01", "a Stata file", statistics_remedy, 1, StatisticalFormat::stata},
    {"\x02\x01", "a Stata file", statistics_remedy, 1, StatisticalFormat::stata},
    {"$FL2", "an SPSS file", statistics_remedy, 0, StatisticalFormat::spss},
    {"$FL3", "an SPSS file", statistics_remedy, 0, StatisticalFormat::spss},
    {"\xc2\xea\x81\x60", "a SAS file", statistics_remedy, 12, StatisticalFormat::sas},
    {"\xc2\xea\x81\x63", "a SAS format catalog", "pass the .sas7bdat file that it belongs to", 12},
    {"HEADER RECORD*******", "a SAS transport file"},
    {"X\n\0\0\0"sv, "an R data file"},
    {"RDX2\nX\n", "an R data file"},
    {"RDX3\nX\n", "an R data file"},
    {"ARROW1\0"sv, "an Arrow (Feather) file"},
    {"SQLite format 3\0"sv, "an SQLite database"},
    {"\x89HDF\r\n", "an HDF5 file"},
    {"\x93NUMPY", "a NumPy file"},
    {"\x80\x04\x95", "a Python pickle"},
    {"\x80\x05\x95", "a Python pickle"},
    {"%PDF-", "a PDF document"},
    {"{\"", "a JSON file"},
    {"{\n", "a JSON file"},
    {"[{\"", "a JSON file"},
    {"[\n", "a JSON file"},
});

const FileSignature* find_file_signature(std::string_view prefix) {
    const auto signature = std::ranges::find_if(file_signatures, [&](const FileSignature& candidate) {
        return candidate.offset < prefix.size() && prefix.substr(candidate.offset).starts_with(candidate.bytes);
    });
    return signature == file_signatures.end() ? nullptr : &*signature;
}

}  // namespace

std::optional<StatisticalFormat> detect_statistical_format(const std::string& path) {
    if (std::error_code error; path == "-" || !std::filesystem::is_regular_file(path, error)) {
        return std::nullopt;
    }
    std::array<char, 512> prefix{};
    std::ifstream file(path, std::ios::binary);
    const auto byte_count = static_cast<std::size_t>(file.read(prefix.data(), prefix.size()).gcount());
    const FileSignature* signature = find_file_signature({prefix.data(), byte_count});
    return signature != nullptr ? signature->statistical_format : std::nullopt;
}

void reject_binary_format(std::string_view prefix, const std::string& name) {
    if (const FileSignature* signature = find_file_signature(prefix)) {
        throw_data_error("{} is {}; {}{}", name, signature->description, signature->remedy,
                         signature->statistical_format ? ' ' + format_install_advice("statistics") : "");
    }
}

}  // namespace clearwood::reading
