#include "core/text.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <numeric>

namespace clearwood {
namespace {

constexpr std::size_t max_quoted_length = 60;

struct CodePoint {
    std::int32_t code;  ///< Negative for a byte that is not valid UTF-8.
    std::string_view bytes;
};

const utf8proc_uint8_t* get_utf8_bytes(std::string_view text) {
    return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

CodePoint consume_code_point(std::string_view& text) {
    std::int32_t code = -1;
    const auto length = std::max<utf8proc_ssize_t>(1, utf8proc_iterate(get_utf8_bytes(text), std::ssize(text), &code));
    const std::string_view bytes = text.substr(0, length);
    text.remove_prefix(length);
    return {code, bytes};
}

bool is_ascii(std::string_view text) {
    return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

/// Applies the utf8proc `options` to `text`. Invalid UTF-8 is returned unchanged.
std::string map_utf8(std::string_view text, int options) {
    utf8proc_uint8_t* result = nullptr;
    const auto length =
        utf8proc_map(get_utf8_bytes(text), std::ssize(text), &result, static_cast<utf8proc_option_t>(options));
    const std::unique_ptr<void, decltype(&std::free)> owner(result, &std::free);
    return length < 0 ? std::string(text) : std::string(reinterpret_cast<const char*>(result), length);
}

bool is_bidi_control_or_line_separator(std::int32_t code) {
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/// Optimal string alignment distance: counts insertions, deletions, substitutions and adjacent transpositions.
std::size_t compute_edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> second_previous_row(b.size() + 1);
    std::vector<std::size_t> previous_row(b.size() + 1);
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        second_previous_row.swap(previous_row);
        previous_row.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            row[j] =
                std::min({previous_row[j] + 1, row[j - 1] + 1, previous_row[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = std::min(row[j], second_previous_row[j - 2] + 1);
            }
        }
    }
    return row.back();
}

}  // namespace

bool is_utf8(std::string_view text) {
    if (is_ascii(text)) {
        return true;
    }
    while (!text.empty()) {
        if (consume_code_point(text).code < 0) {
            return false;
        }
    }
    return true;
}

std::string normalize_nfc(std::string_view text) {
    return is_ascii(text) ? std::string(text) : map_utf8(text, UTF8PROC_COMPOSE | UTF8PROC_STABLE);
}

std::string normalize_nfd(std::string_view text) {
    return map_utf8(text, UTF8PROC_DECOMPOSE | UTF8PROC_STABLE);
}

std::string fold_case(std::string_view text) {
    if (!is_ascii(text)) {
        return map_utf8(text, UTF8PROC_COMPOSE | UTF8PROC_STABLE | UTF8PROC_CASEFOLD);
    }
    std::string lowercase(text);
    std::ranges::transform(lowercase, lowercase.begin(),
                           [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
    return lowercase;
}

std::string make_fuzzy_key(std::string_view text) {
    constexpr int options = UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    std::string key = is_ascii(text) ? fold_case(text) : map_utf8(text, options | UTF8PROC_STRIPMARK);
    std::erase_if(key, [](char c) { return c < 'a' && std::string_view(" \t\r\n.,;:_'\"").contains(c); });
    return key;
}

std::string_view trim_whitespace(std::string_view text) {
    constexpr std::string_view no_break_space = "\u00a0";
    const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
    while (!text.empty() && (is_space(text.front()) || text.starts_with(no_break_space))) {
        text.remove_prefix(is_space(text.front()) ? 1 : no_break_space.size());
    }
    while (!text.empty() && (is_space(text.back()) || text.ends_with(no_break_space))) {
        text.remove_suffix(is_space(text.back()) ? 1 : no_break_space.size());
    }
    return text;
}

std::string_view remove_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\ufeff";
    return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

std::string escape_control_characters(std::string_view text) {
    std::string escaped;
    while (!text.empty()) {
        const auto [code, bytes] = consume_code_point(text);
        if (code == '\n' || code == '\r' || code == '\t') {
            escaped += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
        } else if (code < 0x20 || code == 0x7f) {
            escaped += format_text("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
        } else if ((code >= 0x80 && code < 0xa0) || is_bidi_control_or_line_separator(code)) {
            escaped += format_text("\\u{:04x}", code);
        } else {
            escaped += bytes;
        }
    }
    return escaped;
}

std::string quote_string(std::string_view text) {
    std::string_view remainder = text;
    for (std::size_t count = 0; count < max_quoted_length && !remainder.empty(); ++count) {
        consume_code_point(remainder);
    }
    text.remove_suffix(remainder.size());
    return format_text("\"{}{}\"", escape_control_characters(text), remainder.empty() ? "" : "...");
}

std::string format_list(std::span<const std::string> items, std::size_t max_items) {
    std::string list;
    for (const std::string& text : items.first(std::min(max_items, items.size()))) {
        append_with_separator(list, ", ", quote_string(text));
    }
    return items.size() > max_items ? format_text("{} and {} more", list, items.size() - max_items) : list;
}

std::size_t compute_display_width(std::string_view text) {
    std::size_t width = 0;
    while (!text.empty()) {
        if (text.front() >= ' ' && text.front() <= '~') {
            ++width;
            text.remove_prefix(1);
            continue;
        }
        const std::int32_t code = consume_code_point(text).code;
        width += code < 0 ? 1 : utf8proc_charwidth(code);
    }
    return width;
}

const std::string* find_similar_name(std::string_view name, std::span<const std::string> names) {
    const std::string name_key = make_fuzzy_key(name.substr(0, max_quoted_length));
    const std::string_view stem = std::string_view(name_key).substr(name_key.starts_with("--") ? 2 : 0);
    std::size_t min_distance = 2 + name_key.size() / 5;
    const std::string* best_match = nullptr;
    for (const std::string& candidate : names) {
        const std::string candidate_key = make_fuzzy_key(candidate.substr(0, max_quoted_length));
        const bool contains_stem = stem.size() >= 3 && candidate_key.contains(stem);
        const std::size_t distance = std::min(compute_edit_distance(name_key, candidate_key),
                                              contains_stem ? 1 + name_key.size() / 5 : min_distance);
        if (distance < min_distance && distance < std::max(name_key.size(), candidate_key.size())) {
            min_distance = distance;
            best_match = &candidate;
        }
    }
    return best_match;
}

std::string format_suggestion(std::string_view name, std::span<const std::string> names) {
    if (const std::string* best_match = find_similar_name(name, names)) {
        return format_text("did you mean {}?", quote_string(*best_match));
    }
    return names.empty() ? "there are none" : "choose from " + format_list(names, 20);
}

NameIndex::NameIndex(std::vector<std::string> names) : names_(std::move(names)) {
    for (std::size_t index = 0; index < names_.size(); ++index) {
        index_by_name_.emplace(normalize_nfc(names_[index]), index);
        const std::string folded_name = fold_case(trim_whitespace(names_[index]));
        if (const auto [entry, is_new] = index_by_folded_name_.emplace(folded_name, index); !is_new) {
            entry->second.reset();
        }
    }
}

std::optional<std::size_t> NameIndex::find(std::string_view name) const {
    if (const auto exact = index_by_name_.find(normalize_nfc(name)); exact != index_by_name_.end()) {
        return exact->second;
    }
    const auto folded = index_by_folded_name_.find(fold_case(trim_whitespace(name)));
    return folded == index_by_folded_name_.end() ? std::nullopt : folded->second;
}

std::size_t NameIndex::at(std::string_view name, std::string_view noun) const {
    const auto index = find(name);
    if (!index) {
        throw_data_error("there is no {} {}; {}", noun, quote_string(name), format_suggestion(name, names_));
    }
    return *index;
}

std::optional<std::size_t> NameIndex::find_duplicate() const {
    for (std::size_t index = 0; index_by_name_.size() < names_.size(); ++index) {
        if (find(names_[index]) != index) {
            return index;
        }
    }
    return std::nullopt;
}

void append_with_separator(std::string& text, std::string_view separator, std::string_view item) {
    text.append(text.empty() ? "" : separator).append(item);
}

std::string format_count_noun(double count, std::string_view singular, std::string_view plural) {
    return format_text("{} {}", format_count(count), count == 1 ? singular : plural);
}

std::string join_strings(const std::vector<std::string>& strings, std::string_view separator) {
    std::string joined;
    for (const std::string& element : strings) {
        joined.append(&element == strings.data() ? "" : separator).append(element);
    }
    return joined;
}

}  // namespace clearwood
