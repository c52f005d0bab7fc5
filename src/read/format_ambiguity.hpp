#pragma once

// Ambiguities that remain when a column has been parsed. Each of `candidates` parses every value of `dictionary`.

#include "read/format_candidates.hpp"

#include <set>

namespace clearwood::reading {

/// Like `try_parse_as`, but a `spec.date_format` with the month first also applies to dates with dots.
[[nodiscard]] TypeCandidate try_parse_as_dates(const StringDictionary& dictionary, std::span<const std::size_t> counts,
                                               const ColumnSpec& spec);

/// The decimal marks and date formats that at least one column of the file confirms.
class FileFormatHints {
public:
    void add(Kind kind, const ValueFormat& value_format, const ColumnSpec& spec);

    /// Ignores a column whose format equals the model's: it implies nothing about the other columns, whose formats the
    /// model also records.
    [[nodiscard]] std::optional<ValueFormat> get_expected_format(Kind kind, const ColumnSpec& spec) const;

    /// Unlike `get_expected_format`, counts every column.
    [[nodiscard]] bool has_decimal_mark(char mark) const { return all_decimal_marks_.contains(mark); }

private:
    std::set<char> all_decimal_marks_;
    std::set<char> decimal_marks_;
    std::set<std::string> date_formats_;
};

/// Returns true if a point in the plain numbers of `candidate` is conventionally a decimal mark, as in `1.250` in a
/// comma-delimited file.
[[nodiscard]] bool has_conventional_point(const FormatCandidate& candidate, const StringDictionary& dictionary,
                                          const SourceInfo& source_info);

/// Returns the code of the first dictionary entry that two `candidates` parse to different values.
[[nodiscard]] std::optional<std::size_t> find_first_mismatch(std::span<const FormatCandidate> candidates);

/// Selects one of `candidates`. Throws if they disagree and no hint resolves the ambiguity.
[[nodiscard]] const FormatCandidate& resolve_format(Kind kind, std::span<const FormatCandidate> candidates,
                                                    const FileFormatHints& hints, const StringDictionary& dictionary,
                                                    const ColumnSpec& spec, const SourceInfo& source_info,
                                                    Notes& notes);

/// Adds the reading of `24/01/31` as 2024-01-31 if the years of `candidates`, from 01 to 31, resemble days of the
/// month.
void append_year_first_candidate(std::vector<FormatCandidate>& candidates, const StringDictionary& dictionary,
                                 std::span<const std::size_t> counts, ColumnSpec spec);

/// Keeps only the candidate whose format determines the century, if there is one. Otherwise returns the code of the
/// first date whose two-digit year is plausible in either century.
[[nodiscard]] std::optional<std::size_t> resolve_century(std::vector<FormatCandidate>& candidates,
                                                         const StringDictionary& dictionary);

[[noreturn]] void throw_century_error(const StringDictionary& dictionary, std::size_t code, const ColumnSpec& spec,
                                      const SourceInfo& source_info);

}  // namespace clearwood::reading
