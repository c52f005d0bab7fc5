#include "data/column_names.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <ranges>

namespace clearwood {
namespace {

// Each list holds case-folded entries, separated by spaces.

/// Identifies as the first or last word: `id_client`, `PassengerId`.
constexpr std::string_view identifier_words = "id uid uuid guid identifier";
/// Identifies as the last word: `InvoiceNo`, but not `no_of_children`.
constexpr std::string_view identifier_last_words = "no nr nbr # key pk idx serial";
/// Identifies as the whole name: `index`, but not `price_index`.
constexpr std::string_view identifier_whole_names =
    "index indexlevel unnamed row rownames line record obs observation seq sequence serial sn sno slno srno case "
    "sample name level_0 account pid objectid nº n°";
/// Identifies as the whole name, or with a suffix.
constexpr std::string_view person_names =
    "subject subj usubj patient participant respondent customer client user member student employee passenger person "
    "household cliente paciente kunde";
/// Identifies a person as the whole name, or after one of `person_names`.
constexpr std::string_view personal_data_names = "email emailaddress phone phonenumber ssn mrn fullname username";
/// Identifies if one of `entity_suffixes` follows, with or without a separator: `RowNumber` and `orderid`, but not
/// `mach_number` or `humid`. The whole names and the persons above are entities too.
constexpr std::string_view entity_names =
    "id account acct application claim contract cust emp invoice item loan order policy product ticket transaction "
    "pat konto kunden patienten";
constexpr std::string_view entity_suffixes = "id no nr num nbr number nummer index idx key code";
constexpr std::string_view period_names = "year quarter month week day hour date time period";
/// As any word, names a catalog whose entries recur in new data, unlike accounts or patients.
constexpr std::string_view catalog_words =
    "product sku item article brand category class type tariff mcc zip zipcode postcode postal city country";
/// Endings in scripts that do not separate words.
constexpr std::string_view identifier_endings =
    "编号 編號 序号 序號 行号 学号 學號 工号 账号 帳號 卡号 单号 單號 流水号 序列号 客户号 编码 索引 番号 連番 번호 "
    "순번 № номер";

template <class Predicate>
bool has_matching_entry(std::string_view list, const Predicate& is_match) {
    return std::ranges::any_of(std::views::split(list, ' '),
                               [&](const auto& entry) { return is_match(std::string_view(entry)); });
}

bool has_entry(std::string_view list, std::string_view word) {
    return has_matching_entry(list, [&](std::string_view entry) { return entry == word; });
}

/// Splits `name` at punctuation, at camel-case boundaries and between ASCII and other characters, and folds the case. A
/// final number is omitted.
std::vector<std::string> split_name_words(std::string_view name) {
    enum class ByteClass : std::uint8_t { separator, lower, upper, non_ascii };
    using enum ByteClass;
    std::vector<std::string> words;
    ByteClass previous_class = separator;
    for (const char c : name) {
        const ByteClass byte_class = static_cast<unsigned char>(c) >= 0x80                          ? non_ascii
                                     : c >= 'A' && c <= 'Z'                                         ? upper
                                     : (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '#' ? lower
                                                                                                    : separator;
        if (byte_class != separator) {
            if (byte_class != previous_class && (previous_class != upper || byte_class != lower)) {
                words.emplace_back();
            }
            words.back() += c;
        }
        previous_class = byte_class;
    }
    std::ranges::transform(words, words.begin(), fold_case);
    if (!words.empty() && words.back().find_first_not_of("0123456789") == std::string::npos) {
        words.pop_back();  // pandas numbers its generated names: `Unnamed: 0`, `Id.1`.
    }
    return words;
}

bool has_listed_word(std::string_view name, std::string_view list) {
    return std::ranges::any_of(split_name_words(name), [&](std::string_view word) { return has_entry(list, word); });
}

std::string normalize_name(std::string_view name) {
    return join_strings(split_name_words(name), "");
}

/// Returns true if `text` is an entry of `prefixes` followed by an entry of `suffixes`.
bool is_compound(std::string_view text, std::string_view prefixes, std::string_view suffixes) {
    return has_matching_entry(suffixes, [&](std::string_view suffix) {
        return text.ends_with(suffix) && has_entry(prefixes, text.substr(0, text.size() - suffix.size()));
    });
}

}  // namespace

bool is_identifier_name(std::string_view name) {
    const std::vector<std::string> words = split_name_words(name);
    if (words.empty()) {
        return false;
    }
    const std::string joined_words = join_strings(words, "");
    return has_entry(identifier_words, words.front()) || has_entry(identifier_words, words.back()) ||
           has_entry(identifier_last_words, words.back()) || has_entry(identifier_whole_names, joined_words) ||
           has_entry(identifier_whole_names, name) || has_entry(person_names, joined_words) ||
           is_person_identifier_name(name) || is_compound(joined_words, entity_names, entity_suffixes) ||
           is_compound(joined_words, identifier_whole_names, entity_suffixes) ||
           has_matching_entry(identifier_endings,
                              [&](std::string_view ending) { return joined_words.ends_with(ending); });
}

bool is_person_identifier_name(std::string_view name) {
    const std::string joined_words = normalize_name(name);
    return has_entry(personal_data_names, joined_words) ||
           std::ranges::any_of(
               std::array{entity_suffixes, personal_data_names, std::string_view("name")},
               [&](std::string_view suffixes) { return is_compound(joined_words, person_names, suffixes); });
}

bool is_count_name(std::string_view name) {
    const std::string joined_words = normalize_name(name);
    return joined_words.ends_with("num") || joined_words.ends_with("number");
}

bool is_ambiguous_row_name(std::string_view name) {
    return has_entry("index line row", normalize_name(name));
}

bool is_period_name(std::string_view name) {
    return is_compound(normalize_name(name), period_names, entity_suffixes);
}

bool is_time_name(std::string_view name) {
    return fold_case(name) == "t" || has_entry(period_names, normalize_name(name)) || is_period_name(name) ||
           is_date_name(name);
}

bool is_date_name(std::string_view name) {
    return has_listed_word(name, "date datetime timestamp 日期");
}

bool is_catalog_name(std::string_view name) {
    return has_listed_word(name, catalog_words);
}

bool is_code_name(std::string_view name) {
    const std::vector<std::string> words = split_name_words(name);
    return name.ends_with("Version") || (!words.empty() && has_entry("version code", words.back())) ||
           has_listed_word(name, "icd icd9");
}

}  // namespace clearwood
